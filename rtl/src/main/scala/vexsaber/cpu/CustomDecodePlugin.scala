package vexsaber.cpu

import spinal.core._
import vexriscv.plugin.Plugin
import vexriscv.{DecoderService, VexRiscv}
import vexsaber.soc.SocConfig

/** Declares every custom instruction to the core's decoder and hazard logic, from `isa.toml`. */
class CustomDecodePlugin(config: SocConfig) extends Plugin[VexRiscv] {
  import config.isa

  override def setup(cpu: VexRiscv): Unit = {
    import cpu.config._
    for (row <- isa.instructions) {
      // The vector unit's scalar result is ready at once, unless it must first read a vector register.
      val latency = if (Seq("scalar", "keccak").contains(row.pipe)) row.latency else if (row.whole.exists(row.has(_))) 2 else 1
      cpu
        .service(classOf[DecoderService])
        .add(
          row.pattern,
          Seq(RS1_USE -> Bool(row.has("rs1")), RS2_USE -> Bool(row.has("rs2"))) ++
            (if (row.has("rd"))
               Seq(
                 REGFILE_WRITE_VALID -> True,
                 BYPASSABLE_EXECUTE_STAGE -> Bool(latency <= 1),
                 BYPASSABLE_MEMORY_STAGE -> Bool(latency <= 2)
               )
             else Nil)
        )
    }
  }

  override def build(cpu: VexRiscv): Unit = {
    val word = cpu.decode.input(cpu.config.INSTRUCTION)
    for (row <- isa.instructions; operand <- row.operands.map(isa.operand) if operand.limits.nonEmpty)
      when(word === row.pattern && !operand.inRange(word))(cpu.service(classOf[DecoderService]).forceIllegal())
  }
}
