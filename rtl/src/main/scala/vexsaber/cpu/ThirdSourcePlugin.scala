package vexsaber.cpu

import spinal.core._
import vexriscv.{Stageable, VexRiscv}
import vexsaber.soc.SocConfig

object RS3 extends Stageable(Bits(32 bits))

/** A third register operand. The core's register file and hazard logic know only two, so this is
  * a copy of the file, with the same bypasses.
  */
class ThirdSourcePlugin(soc: SocConfig) extends CustomPlugin(soc, _.has("rs3")) {
  override def build(cpu: VexRiscv): Unit = cpu plug new Area {
    import cpu._
    import cpu.config._

    private def destination(stage: vexriscv.Stage) = decoder(stage).field("rd")

    val file = Mem(Bits(32 bits), 32)
    file.write(
      destination(writeBack),
      writeBack.output(REGFILE_WRITE_DATA),
      writeBack.arbitration.isFiring && writeBack.input(REGFILE_WRITE_VALID)
    )

    val source = decoder(decode).field("rs3")
    val value = file.readAsync(source).andMask(source =/= 0)
    decode.insert(RS3) := value

    // Oldest first, so that the youngest writer wins.
    for (
      (stage, ready) <- Seq(
        writeBack -> True,
        memory -> memory.input(BYPASSABLE_MEMORY_STAGE),
        execute -> execute.input(BYPASSABLE_EXECUTE_STAGE)
      )
    ) when(stage.arbitration.isValid && stage.input(REGFILE_WRITE_VALID) && destination(stage) === source) {
      decode.input(RS3) := stage.output(REGFILE_WRITE_DATA)
      decode.arbitration.haltByOther setWhen (decode.arbitration.isValid && owned(decode) && !ready)
    }
  }
}
