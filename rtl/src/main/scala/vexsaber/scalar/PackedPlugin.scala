package vexsaber.scalar

import spinal.core._
import vexriscv.{Stageable, VexRiscv}
import vexsaber.cpu.{CustomPlugin, RS3}
import vexsaber.soc.SocConfig
import vexsaber.vector.Lanes
import vexsaber.vector.Lanes.Halves

/** Arithmetic on the halves of a register. A dual MAC sums its products in execute, and adds rs3 in memory. */
class PackedPlugin(soc: SocConfig)
    extends CustomPlugin(soc, _.is("mac2", "mac2x", "msc2", "msc2x", "add16", "sub16", "pack", "packhi")) {
  private object PRODUCTS_SUM extends Stageable(SInt(32 bits))

  override def build(cpu: VexRiscv): Unit = {
    import cpu._
    import cpu.config._

    execute plug new Area {
      import execute._
      private val op = decoder(execute)
      private val (a, b) = (input(RS1), input(RS2))

      val factors = Mux(op.is("mac2x", "msc2x"), b.rotateLeft(16), b)
      insert(PRODUCTS_SUM) := a.lo.asSInt * factors.lo.asSInt + a.hi.asSInt * factors.hi.asSInt

      val sum = Lanes.addOrSubtract(a, b, wide = False, subtract = op.is("sub16")).value
      result(execute, Mux(op.is("pack", "packhi"), Lanes.pack(a, b, op.is("packhi")), sum))
    }

    memory plug new Area {
      import memory._
      private val op = decoder(memory)
      val total = Lanes.addOrSubtract(input(RS3), input(PRODUCTS_SUM).asBits, wide = True, op.is("msc2", "msc2x")).value
      resultOf(_.has("rs3"))(memory, total)
    }
  }
}
