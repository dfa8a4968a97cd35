package vexsaber.cpu

import spinal.core._
import vexsaber.isa.Instruction
import vexsaber.soc.SocConfig

/** The base of a plugin whose unit takes its instructions one at a time, while the core runs on. */
abstract class BackgroundPlugin(soc: SocConfig, owns: Instruction => Boolean, stall: Stall.Value) extends CustomPlugin(soc, owns) {

  /** Whether the unit is still at work. */
  var busy: Bool = _

  /** A number that the table gives for each of `instructions`, for the one in `stage`. */
  protected def tabulated(stage: vexriscv.Stage, width: Int)(number: Instruction => Int): UInt =
    Cat((0 until width).map(bit => decoder(stage)(row => ((number(row) >> bit) & 1) == 1))).asUInt

  /** The unit's next instruction, and any CSR access, wait for `latency` cycles after an instruction issues.
    * Cycles in which the unit is `paused` do not count. A CSR access also waits in the cycle after `lingering`.
    */
  protected def occupy(latency: UInt, paused: Bool = False, lingering: Bool = False): Unit = new Composite(this, "occupancy") {
    val cyclesLeft = Reg(cloneOf(latency)) init (0)
    val goesOn = Mux(issuing, decoder(pipeline.execute)(row => row.latency > 1 || row.memory.nonEmpty), cyclesLeft > 2)
    val waiting = RegNext(goesOn) init (False)
    val working = RegNext(goesOn || lingering) init (False)
    when(waiting && !paused)(cyclesLeft := cyclesLeft - 1)
    when(issuing)(cyclesLeft := latency)
    await(waiting, working)
  }: Unit

  /** The unit's instruction stays in execute while `waiting`, and a CSR access while the unit is `working`. */
  protected def await(waiting: Bool, working: Bool): Unit = {
    pipeline.service(classOf[StallPlugin]).hold(stall, owned(pipeline.execute) && waiting)
    pipeline.service(classOf[CustomCsrPlugin]).drainWhile(working)
    busy = working
  }

  /** For a unit that has all the instructions of `pipe`. */
  def this(soc: SocConfig, pipe: String, stall: Stall.Value) = this(soc, (row: Instruction) => row.pipe == pipe, stall)
}
