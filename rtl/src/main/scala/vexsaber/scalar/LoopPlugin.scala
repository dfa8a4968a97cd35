package vexsaber.scalar

import spinal.core._
import vexriscv.VexRiscv
import vexriscv.plugin.BranchPlugin
import vexsaber.cpu.CustomPlugin
import vexsaber.soc.SocConfig

/** `loop`, a decrement and branch. Like any backward branch, it is taken by `PredictionPlugin` and undone
  * from the memory stage if that was wrong. It has no state of its own for an interrupt to save.
  */
class LoopPlugin(soc: SocConfig) extends CustomPlugin(soc, _.is("loop")) {
  override def build(cpu: VexRiscv): Unit = {
    import cpu._
    import cpu.config._

    result(execute, (execute.input(RS1).asUInt - 1).asBits)
    when(owned(execute))(execute.output(service(classOf[BranchPlugin]).BRANCH_DO) := execute.input(RS1) === 1)
  }
}
