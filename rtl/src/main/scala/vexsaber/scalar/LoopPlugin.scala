package vexsaber.scalar

import spinal.core._
import spinal.lib._
import vexriscv.{JumpService, Stageable, VexRiscv}
import vexsaber.cpu.CustomPlugin
import vexsaber.soc.SocConfig

/** `loop`, a decrement and branch. Like any backward branch, it is taken in decode and undone
  * from the memory stage if that was wrong. It has no state of its own for an interrupt to save.
  */
class LoopPlugin(soc: SocConfig) extends CustomPlugin(soc, _.is("loop")) {
  private object FINISHED extends Stageable(Bool())
  private object FOLLOWING extends Stageable(UInt(32 bits))
  private var again, leave: Flow[UInt] = _

  override def setup(cpu: VexRiscv): Unit = {
    super.setup(cpu)
    again = cpu.service(classOf[JumpService]).createJumpInterface(cpu.decode, priority = -1)
    leave = cpu.service(classOf[JumpService]).createJumpInterface(cpu.memory, priority = -11)
  }

  override def build(cpu: VexRiscv): Unit = {
    import cpu._
    import cpu.config._

    // The core's own flag is a don't-care on illegal words; matching the word is also quicker.
    again.valid := decode.arbitration.isValid && decode.input(INSTRUCTION) === instructions.head.pattern
    again.payload := decode.input(PC) - (decoder(decode).field("target") << 2)
    decode.arbitration.flushNext setWhen (again.valid)

    result(execute, (execute.input(RS1).asUInt - 1).asBits)
    execute.insert(FINISHED) := owned(execute) && execute.input(RS1) === 1
    execute.insert(FOLLOWING) := execute.input(PC) + 4

    leave.valid := memory.arbitration.isValid && memory.input(FINISHED)
    leave.payload := memory.input(FOLLOWING)
    memory.arbitration.flushNext setWhen (leave.valid)
  }
}
