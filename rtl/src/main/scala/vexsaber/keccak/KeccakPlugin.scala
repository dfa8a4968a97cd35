package vexsaber.keccak

import spinal.core._
import spinal.lib._
import vexriscv.{Stage, VexRiscv}
import vexsaber.cpu._
import vexsaber.isa.Timing
import vexsaber.soc.{RamPort, SocConfig}

/** Hands Keccak instructions to the unit. */
class KeccakPlugin(soc: SocConfig) extends BackgroundPlugin(soc, "keccak", Stall.Keccak) {
  var unit: KeccakUnit = _

  Timing.require("the Keccak unit", instructions, KeccakUnit.Timings)

  private val gathers = soc.hasOurs("gather")

  /** The count, steps, lanes or rows of the instruction in `stage`, modulo 128, or zero if it has none.
    * The low bits of `lanes` are those of `steps`.
    */
  private def moves(stage: Stage): UInt = {
    val op = decoder(stage)
    val lanes = Mux(op.has("steps", "lanes"), op.field("steps"), op.field("count").resize(7))
    if (gathers) Mux(op.has("rows"), op.field("rows"), lanes) else lanes
  }

  /** Outside the unit, this OR shares a LUT with the choice among the units. */
  private def withDelivery(unit: KeccakUnit): RamPort = {
    val port = RamPort(soc)
    unit.io.ram.words := port.words
    for (((bank, own), delivered) <- port.banks.zip(unit.io.ram.banks).zip(unit.io.delivered.subdivideIn(32 bits))) {
      bank := own
      bank.data.allowOverride() := own.data | delivered
    }
    port
  }

  override def build(cpu: VexRiscv): Unit = cpu plug new Area {
    import cpu._
    private val ram = service(classOf[UnitMemoryPlugin])

    when(owned(decode)) {
      ram.claim.offset := 0
      ram.claim.wholeRows := decoder(decode).has("rows")
      ram.claim.bytes := Mux(ram.claim.wholeRows, moves(decode) << 4, moves(decode) << 3).resized
      ram.claim.alignment := !decoder(decode)(_.hasHalfLanes) ## True
      ram.claim.cycles := moves(decode) + tabulated(decode, 3)(_.hold)
    }

    private val op = decoder(execute)
    unit = new KeccakUnit(soc).setName("keccakUnit")
    private val command = unit.io.command
    command.valid := issuing
    command.clear := op.is("kclear")
    command.permute := op.is("kpermute", "kgather")
    command.absorb := op.is("kabsorb")
    command.squeeze := op.is("ksqueeze")
    command.deliver := op.is("kdeliver")
    command.lane := execute.input(config.RS2).asUInt.resized
    command.count := moves(execute)
    command.word := ram.address >> 2
    unit.io.refused := ram.refused
    ram.attach(if (gathers) withDelivery(unit) else unit.io.ram)

    if (soc.has("sample")) {
      val sample = unit.io.sample
      sample.valid := issuing && op.has("steps", "lanes")
      sample.wide := !op(_.hasHalfLanes)
      sample.buffered := op.is("kgather", "kappend")
      sample.keepsAll := op.is("kappend")
      sample.blocks := (if (gathers) Mux(op.has("blocks"), op.field("blocks"), U(0)) else U(0))
      sample.stride := Mux(sample.keepsAll, U(4), op.field("bits16"))
      sample.steps := op.field("steps")
      sample.bound := execute.input(config.RS2)
      sample.halfword := ram.address >> 1
      service(classOf[CustomCsrPlugin]).attach("sampled", unit.io.sampled)
    }

    private val latency = tabulated(execute, 5)(_.latency)
    if (gathers) {
      val gathered = unit.io.gathered
      service(classOf[CustomCsrPlugin]).attach("gathered", gathered)
      when(unit.io.sample.buffered) {
        unit.io.sample.halfword := Mux(unit.io.sample.keepsAll, gathered.value.asUInt >> 1, U(0)).resized
      }
      result(memory, gathered.value.resize(32))
      val added = U(op.has("lanes") && op.field("lanes").msb) @@ Mux(command.deliver, U(0), moves(execute))
      occupy(latency + added, paused = unit.io.gathering, lingering = unit.io.delivering)
    } else occupy(latency + moves(execute))

    if (soc.hasOurs("shares")) {
      val named = execute.input(config.RS2)(command.lane.getWidth, SharedState.Shares bits)
      command.shares := Mux(op.has("count26"), named, B(1, SharedState.Shares bits))
    }
  }
}
