package vexsaber.verilog

import spinal.core._
import vexriscv.VexRiscv
import vexsaber.cpu.{CustomCsrPlugin, CustomPlugin, RS3}
import vexsaber.soc.SocConfig

/** The scalar instructions that one Verilog module computes. Its registers need no enable: an
  * instruction waits only in execute, where its operands stand still, and never after that.
  */
class VerilogPlugin(soc: SocConfig, module: String) extends CustomPlugin(soc, _.module.contains(module)) {
  setName(s"VerilogPlugin_$module")

  override def build(cpu: VexRiscv): Unit = cpu plug new Area {
    val value = VerilogModule.result(soc.isa, module, decoder(cpu.execute))(VerilogPlugin.sources(soc, cpu))
    result(resultStages(instructions.head.latency - 1), value)
  }
}

object VerilogPlugin {

  /** The registers that the instruction in execute may read, by the names of a module's inputs. */
  def sources(soc: SocConfig, cpu: VexRiscv): PartialFunction[String, Data] = {
    case "rs1"                            => cpu.execute.input(cpu.config.RS1)
    case "rs2"                            => cpu.execute.input(cpu.config.RS2)
    case "rs3"                            => cpu.execute.input(RS3)
    case csr if soc.isa.csr.contains(csr) => cpu.service(classOf[CustomCsrPlugin]).register(csr)
  }

  def all(soc: SocConfig): Seq[VerilogPlugin] =
    soc.isa.inPipe("scalar").flatMap(_.module).distinct.map(new VerilogPlugin(soc, _))
}
