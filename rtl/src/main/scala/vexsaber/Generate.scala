package vexsaber

import java.nio.file.Paths
import spinal.core._
import vexsaber.bench.VectorUnitAlone
import vexsaber.board.{BoardConfig, BoardTop}
import vexsaber.formal.{CommitHarness, GatherHarness, HazardHarness, SamplerHarness, SharesHarness, ToeplitzHarness}
import vexsaber.isa.Refusal
import vexsaber.soc.{Soc, SocConfig}

/** Usage: Generate CONFIG.json OUT_DIR. Writes OUT_DIR/<top>.v, or ends with a line `error: SUBJECT REASON`. */
object Generate {
  def main(args: Array[String]): Unit =
    try generate(ujson.read(Paths.get(args(0))), args(1))
    catch {
      case failure: Exception =>
        // Reflection and SpinalHDL wrap what a plugin throws.
        val causes = Iterator.iterate[Throwable](failure)(_.getCause).takeWhile(_ != null)
        val refusal = causes.collectFirst { case refusal: Refusal => refusal }.getOrElse(throw failure)
        println(s"error: ${refusal.getMessage}")
        sys.exit(2)
    }

  private def generate(json: ujson.Value, folder: String): Unit = {
    val config = SocConfig.fromJson(json)
    val useDsp = json.obj.get("board").forall(_("dsp").bool)
    SpinalConfig(
      targetDirectory = folder,
      defaultConfigForClockDomains = ClockDomainConfig(resetKind = SYNC),
      inlineRom = true,
      headerWithRepoHash = false
    ).addTransformationPhase(new Multipliers.Marking(useDsp)).generateVerilog(json.obj.get("top").fold("Soc")(_.str) match {
      case "Soc"             => new Soc(config)
      case "BoardTop"        => new BoardTop(config, BoardConfig.fromJson(json("board")))
      case "HazardHarness"   => new HazardHarness(config)
      case "CommitHarness"   => new CommitHarness(config)
      case "SamplerHarness"  => new SamplerHarness(config)
      case "GatherHarness"   => new GatherHarness(config)
      case "SharesHarness"   => new SharesHarness(config)
      case "ToeplitzHarness" => new ToeplitzHarness(config)
      case "VectorUnitAlone" => new VectorUnitAlone(config)
    })
  }
}
