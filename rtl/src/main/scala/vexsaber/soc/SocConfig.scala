package vexsaber.soc

import spinal.core._
import vexsaber.isa.{Isa, Refusal}

/** Everything that varies between SoCs, as `vexsaber.soc.Soc.elaboration` writes it. */
case class SocConfig(
    groups: Seq[String],
    namesakes: Seq[String],
    beats: Int,
    overlap: Boolean,
    taps: Int,
    parameters: Map[String, Int],
    trace: Boolean,
    features: Long,
    map: Map[String, Long],
    isa: Isa
) {
  def has(group: String): Boolean = groups.contains(group)

  /** `has`, for a group that yields: the `namesakes` are extensions' groups with the name of such a one. */
  def hasOurs(group: String): Boolean = has(group) && !namesakes.contains(group)

  /** Whether each vector register has a twin. */
  val paired: Boolean = hasOurs("paired")
  if (paired && beats != 4) throw new Refusal("paired", "needs beats=4")

  /** The cycles over which an instruction starts the four beats of a register. */
  def plainSteps: Int = 4 / beats

  /** The most steps that an instruction takes. A paired one has a second, for the twins. */
  def steps: Int = if (paired) 2 else plainSteps

  def ramBytes: Int = map("RAM_BYTES").toInt
  def ramAddressBits: Int = log2Up(ramBytes)

  /** Whether `address` lies in the power-of-two window around RAM; its top may be unpopulated. */
  def inRamWindow(address: UInt): Bool = (address >> ramAddressBits) === (map("RAM_BASE") >> ramAddressBits)
  def inRam(address: UInt): Bool =
    if (isPow2(ramBytes)) inRamWindow(address)
    else inRamWindow(address) && address.resize(ramAddressBits) < ramBytes
}

object SocConfig {
  def fromJson(json: ujson.Value): SocConfig = SocConfig(
    groups = json("groups").arr.map(_.str).toList,
    namesakes = json.obj.get("namesakes").toList.flatMap(_.arr.map(_.str)),
    beats = json("beats").num.toInt,
    overlap = json("overlap").bool,
    taps = json("taps").num.toInt,
    parameters = json.obj.get("parameters").toList.flatMap(_.obj.view.mapValues(_.num.toInt)).toMap,
    trace = json("trace").bool,
    features = json("features").num.toLong,
    map = json("map").obj.view.mapValues(_.num.toLong).toMap,
    isa = Isa.fromJson(json)
  )
}
