package vexsaber.cpu

import spinal.core._
import spinal.lib._
import vexriscv.plugin.{DecodePredictionBus, Plugin, PredictionInterface}
import vexriscv.{JumpService, Riscv, VexRiscv}
import vexsaber.isa.Decoder
import vexsaber.soc.SocConfig

/** Static prediction: `jal`, a backward branch and `loop` are taken in decode.
  *
  * The way from there to the RAM's address is the longest in the core. So this looks at the word's own
  * bits, where VexRiscv's predictor waits for the whole decoder.
  */
class PredictionPlugin(soc: SocConfig) extends Plugin[VexRiscv] {
  private val loops = soc.isa.instructions.filter(_.is("loop"))
  private var jump: Flow[UInt] = _
  private var prediction: DecodePredictionBus = _

  override def setup(cpu: VexRiscv): Unit = {
    jump = cpu.service(classOf[JumpService]).createJumpInterface(cpu.decode)
    prediction = cpu.service(classOf[PredictionInterface]).askDecodePrediction()
  }

  override def build(cpu: VexRiscv): Unit = cpu.decode plug new Area {
    import cpu.decode._
    private val word = input(cpu.config.INSTRUCTION)
    private val (far, near) = (Riscv.IMM(word).j_sext, Riscv.IMM(word).b_sext)

    // A misaligned target is left to trap later.
    private val jumps = word(6 downto 0) === B"1101111" && !far(1)
    private val branchesBack = word(6 downto 0) === B"1100011" && near.msb && !near(1)
    prediction.cmd.hadBranch := jumps || branchesBack || loops.map(word === _.pattern).orR

    // Two bits of the opcode tell the three apart. `loop` counts its words backwards, and -n = ~n + 1.
    private val isLoop = Bool(loops.nonEmpty) && !word(6)
    private val standard = Mux(word(2), far, near)(31 downto 2).asUInt
    private def backwards = ~new Decoder(soc.isa, loops, word).field("target").resize(30)
    private val words = if (loops.isEmpty) standard else Mux(isLoop, backwards, standard)

    jump.valid := arbitration.isValid && prediction.cmd.hadBranch
    jump.payload := (input(cpu.config.PC)(31 downto 2) + words + U(isLoop)) @@ U"00"
    arbitration.flushNext setWhen (jump.valid)
  }
}
