package vexsaber.isa

import spinal.core._

/** An operand's place in the instruction word. `bits` starts at the least significant. */
case class Operand(
    bits: Seq[Int],
    kind: String,
    access: String,
    span: Int,
    signed: Boolean,
    scale: Int,
    limits: Option[(Int, Int)]
) {
  def field(word: Bits): UInt = Cat(bits.map(word(_))).asUInt

  def value(word: Bits): SInt = {
    require(isPow2(scale.abs))
    val magnitude = (if (signed) field(word).asSInt else field(word).intoSInt) << log2Up(scale.abs)
    if (scale < 0) -magnitude else magnitude
  }

  def inRange(word: Bits): Bool = limits.fold(True) { case (min, max) =>
    field(word) >= min / scale && field(word) <= max / scale
  }
}

/** One form of one entry of `isa.toml`, where its fields are described. */
case class Instruction(
    name: String,
    group: String,
    pattern: MaskedLiteral,
    operands: Seq[String],
    pipe: String,
    latency: Int,
    hold: Int,
    memory: Option[String],
    writes: Seq[String],
    whole: Seq[String]
) {
  val (stem, suffix) = name.span(_ != '.')

  def is(stems: String*): Boolean = stems.contains(stem)
  def has(anyOperand: String*): Boolean = anyOperand.exists(operands.contains)
  def hasHalfLanes: Boolean = suffix.startsWith(".h")
  def isStore: Boolean = memory.contains("store")
}

/** The part of `isa.toml` that a SoC implements. */
case class Isa(instructions: Seq[Instruction], operand: Map[String, Operand], csr: Map[String, Int]) {
  def inPipe(pipes: String*): Seq[Instruction] = instructions.filter(row => pipes.contains(row.pipe))
}

object Isa {
  def fromJson(json: ujson.Value): Isa = {
    def strings(list: ujson.Value) = list.arr.map(_.str).toList
    def int(number: ujson.Value) = number.num.toInt

    val operands = json("operands").obj.map { case (name, entry) =>
      name -> Operand(
        bits = entry("bits").arr.map(int).toList,
        kind = entry("kind").str,
        access = entry("access").str,
        span = int(entry("span")),
        signed = entry("signed").bool,
        scale = int(entry("scale")),
        limits = entry.obj.get("max").map(max => (entry.obj.get("min").fold(0)(int), int(max)))
      )
    }
    val instructions = json("instructions").arr.map { entry =>
      Instruction(
        name = entry("name").str,
        group = entry("group").str,
        pattern = new MaskedLiteral(entry("match").num.toLong, entry("mask").num.toLong, 32),
        operands = strings(entry("operands")),
        pipe = entry("pipe").str,
        latency = int(entry("latency")),
        hold = int(entry("hold")),
        memory = entry.obj.get("memory").map(_.str),
        writes = strings(entry("writes")),
        whole = strings(entry("whole"))
      )
    }
    Isa(instructions.toList, operands.toMap, json("csrs").obj.view.mapValues(int).toMap)
  }
}
