package vexsaber.vector

import spinal.core._
import spinal.lib._

/** A write to the register file, as simulation sees it. The twin of register n has the number 16 + n. */
case class WrittenBeat() extends Bundle {
  val register = UInt(5 bits)
  val data = Bits(32 bits)
}

object WrittenBeat {

  /** Watches `beat` at `port`, from any component. */
  def at(port: WritePort, beat: Int): Flow[WrittenBeat] = {
    import port.soc
    val (step, column) = (port.step.pull(), port.columns(beat % soc.beats))
    val event = Flow(WrittenBeat())
    event.valid := port.valid.pull() && (if (soc.paired) True else step === beat / soc.beats)
    event.register := (if (soc.paired) step else U(0, 1 bits)) @@ column.register.pull()
    event.data := column.data.pull()
    event
  }
}
