package vexsaber.soc

import spinal.core._
import spinal.lib._
import vexsaber.cpu.{Core, Retirement, Trap}
import vexsaber.vector.WrittenBeat

/** What simulation can watch. Each event is valid in the cycle in which it takes effect. */
case class Trace(verilogUnits: Int) extends Bundle {
  val retire = Retirement()
  val trap = Trap()
  val fetch = new Bundle {
    val valid = Bool()
    val address = UInt(32 bits)
  }
  val execute = new Bundle {
    val valid = Bool()
    val pc = UInt(32 bits)
  }

  /** A code of `vexsaber.cpu.Stall`, or 0 if an instruction issues. */
  val stall = UInt(4 bits)

  /** The load/store, add and multiply pipes start beats; the Keccak, Toeplitz and Verilog units are busy. */
  val pipes = Bits(5 + verilogUnits bits)

  /** The status of each Verilog unit. */
  val units = Vec.fill(verilogUnits)(Bits(7 bits))
  val bank = Vec.fill(Ram.Banks)(new Bundle {
    val valid = Bool()
    val address = UInt(32 bits)
    val mask = Bits(4 bits)
    val data = Bits(32 bits)
  })

  /** Register writes, by write port and beat. Registers 16 to 31 are the twins. */
  val vector = Vec.fill(4, 4)(new Bundle {
    val valid = Bool()
    val register = UInt(5 bits)
    val data = Bits(32 bits)
  })

  def tap(config: SocConfig, core: Core, ram: Ram): this.type = {
    retire := core.tracer.retirement
    trap := core.tracer.trap
    fetch.valid := core.iBus.cmd.valid
    fetch.address := core.iBus.cmd.pc
    execute.valid := core.tracer.executing.valid
    execute.pc := core.tracer.executing.payload
    stall := core.tracer.stall

    for (((event, access), index) <- bank.zip(ram.io.data.banks).zipWithIndex) {
      event.valid := access.valid
      event.address := U(config.map("RAM_BASE"), 32 bits) | (access.row @@ U(4 * index, 4 bits)).resized
      event.mask := access.mask
      event.data := access.data
    }

    for ((status, plugin) <- units.zip(core.verilogUnits)) status := plugin.status.pull()

    val unit = core.vector.map(_.unit)
    val unitsBusy = Seq(core.keccak, core.toeplitz).map(_.fold(False)(_.busy.pull())) ++ core.verilogUnits.map(_.busy.pull())
    pipes := Cat(unitsBusy) ## unit.fold(B"000")(_.pipesStarting.pull())
    for ((port, index) <- vector.zipWithIndex; (event, beat) <- port.zipWithIndex)
      unit.flatMap(_.registers.io.writes.lift(index)) match {
        case None => event.clearAll()
        case Some(write) =>
          val written = WrittenBeat.at(write, beat)
          event.valid := written.valid
          event.register := written.register
          event.data := written.data
      }
    this
  }
}
