package vexsaber.scalar

import spinal.core._
import vexriscv.VexRiscv
import vexsaber.cpu.CustomPlugin
import vexsaber.soc.SocConfig

class SpinalPlugin(soc: SocConfig) extends CustomPlugin(soc, _.is("mirror")) {
  override def build(cpu: VexRiscv): Unit =
    cpu plug new Area {
      result(cpu.execute, cpu.execute.input(cpu.config.RS1).reversed)
    }
}
