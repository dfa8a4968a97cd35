package vexsaber.cpu

import spinal.core._
import vexriscv.plugin.Plugin
import vexriscv.{DecoderService, Stage, Stageable, VexRiscv}
import vexsaber.isa.{Decoder, Instruction}
import vexsaber.soc.SocConfig

/** The base of a plugin that implements the instructions of `isa.toml` that satisfy `owns`. Their
  * legality, register operands and bypassing are already declared, by `CustomDecodePlugin`.
  *
  * An instruction is final once it fires in execute: older branches and faults flush that stage
  * in time, and the later stages never hold it. State may change then, and no earlier.
  */
abstract class CustomPlugin(soc: SocConfig, owns: Instruction => Boolean) extends Plugin[VexRiscv] {
  protected val instructions: Seq[Instruction] = soc.isa.instructions.filter(owns)

  private val OWNED = new Stageable(Bool()).setName(s"${getName()}_OWNED")

  override def setup(cpu: VexRiscv): Unit = {
    val decoder = cpu.service(classOf[DecoderService])
    decoder.addDefault(OWNED, False)
    instructions.foreach(row => decoder.add(row.pattern, Seq(OWNED -> True)))
  }

  /** Whether the word in `stage` is one of `instructions`. In a bubble it can be anything. */
  protected def owned(stage: Stage): Bool = stage.input(OWNED)

  /** True exactly once for each of `instructions` that is not flushed. */
  protected def issuing: Bool = pipeline.execute.arbitration.isFiring && owned(pipeline.execute)

  /** Tells `instructions` apart in `stage`. */
  protected def decoder(stage: Stage): Decoder =
    new Decoder(soc.isa, instructions, stage.input(pipeline.config.INSTRUCTION))

  /** Makes `value` the result for rd. Latency 1, 2 and 3 are execute, memory and write-back. */
  protected def result(stage: Stage, value: Bits, condition: Bool = True): Unit =
    when(owned(stage) && condition)(stage.output(pipeline.config.REGFILE_WRITE_DATA) := value)
}
