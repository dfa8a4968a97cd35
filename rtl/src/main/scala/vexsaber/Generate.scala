package vexsaber

import java.nio.file.Paths
import spinal.core._
import vexsaber.board.{BoardConfig, BoardTop}
import vexsaber.formal.{CommitHarness, HazardHarness}
import vexsaber.soc.{Soc, SocConfig}

/** Usage: Generate CONFIG.json OUT_DIR. Writes OUT_DIR/<top>.v. */
object Generate {
  def main(args: Array[String]): Unit = {
    val json = ujson.read(Paths.get(args(0)))
    val config = SocConfig.fromJson(json)
    SpinalConfig(
      targetDirectory = args(1),
      defaultConfigForClockDomains = ClockDomainConfig(resetKind = SYNC),
      inlineRom = true,
      headerWithRepoHash = false
    ).generateVerilog(json.obj.get("top").fold("Soc")(_.str) match {
      case "Soc"           => new Soc(config)
      case "BoardTop"      => new BoardTop(config, BoardConfig.fromJson(json("board")))
      case "HazardHarness" => new HazardHarness(config)
      case "CommitHarness" => new CommitHarness(config)
    })
  }
}
