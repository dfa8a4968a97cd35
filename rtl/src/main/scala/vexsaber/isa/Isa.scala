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
    powers: Boolean,
    limits: Option[(Int, Int)]
) {
  def field(word: Bits): UInt = Cat(bits.map(word(_))).asUInt

  def value(word: Bits): SInt = {
    require(isPow2(scale.abs))
    val units = if (powers) (U(1) << field(word)).intoSInt else if (signed) field(word).asSInt else field(word).intoSInt
    val magnitude = units << log2Up(scale.abs)
    if (scale < 0) -magnitude else magnitude
  }

  def inRange(word: Bits): Bool = limits.fold(True) { case (min, max) =>
    // Verilator warns of a comparison that always holds.
    val number = field(word)
    (Option.when(min != 0)(number >= min / scale) ++ Option.when(max / scale != number.maxValue)(number <= max / scale))
      .foldLeft(True)(_ && _)
  }
}

/** One form of one entry of `isa.toml`, where its fields are described.
  *
  * @param group    the first of its groups that the SoC has
  * @param ratified whether that group is a ratified extension
  * @param paired   whether it goes on to the twins of its registers
  */
case class Instruction(
    name: String,
    group: String,
    pattern: MaskedLiteral,
    operands: Seq[String],
    pipe: String,
    latency: Int,
    hold: Int,
    multiplies: Boolean,
    bytes: Int,
    memory: Option[String],
    inPlace: Boolean,
    reads: Seq[String],
    writes: Seq[String],
    whole: Seq[String],
    module: Option[String],
    ratified: Boolean,
    paired: Boolean
) {
  val (stem, suffix) = name.span(_ != '.')

  def is(stems: String*): Boolean = stems.contains(stem)
  def has(anyOperand: String*): Boolean = anyOperand.exists(operands.contains)
  def hasHalfLanes: Boolean = suffix.startsWith(".h")
  def isStore: Boolean = memory.contains("store")

  def refuse(reason: String): Nothing = throw new Refusal(name, reason)

  def refuseAsUnbuilt(): Nothing = {
    def offer(className: String) = s"has no RTL: name a Verilog `module` in its entry, or build it in the class $className"
    refuse(pipe match {
      case "scalar"           => offer(s"vexsaber.scalar.${Group.className(group)}Plugin")
      case "add" | "multiply" => offer(s"vexsaber.vector.${Group.className(group)}Datapath")
      case _                  => s"has no RTL in the $pipe pipe"
    })
  }
}

/** The names and widths of a Verilog module's ports, and the values to give its parameters. */
case class ModuleInterface(inputs: Seq[(String, Int)], outputs: Seq[(String, Int)], parameters: Seq[(String, Int)])

/** A group that is one Verilog module, with the name of the instruction that resets it. */
case class UnitGroup(name: String, module: String, reset: String)

/** The part of `isa.toml` that a SoC implements.
  *
  * @param modules   the Verilog modules that groups and instructions name
  * @param stallCode the trace port's codes, by their names in `vexsaber.isa.pipeline`
  */
case class Isa(
    instructions: Seq[Instruction],
    operand: Map[String, Operand],
    csr: Map[String, Int],
    units: Seq[UnitGroup],
    modules: Map[String, ModuleInterface],
    stallCode: Map[String, Int]
) {
  def stallBits: Int = log2Up(stallCode.values.max + 1)
  def inPipe(pipes: String*): Seq[Instruction] = instructions.filter(row => pipes.contains(row.pipe))
}

object Isa {
  def fromJson(json: ujson.Value): Isa = {
    def strings(list: ujson.Value) = list.arr.map(_.str).toList
    def int(number: ujson.Value) = number.num.toInt
    def numbers(table: ujson.Value) = table.obj.view.mapValues(int).toList
    def optional(key: String) = json.obj.getOrElse(key, ujson.Obj())

    val operands = json("operands").obj.map { case (name, entry) =>
      name -> Operand(
        bits = entry("bits").arr.map(int).toList,
        kind = entry("kind").str,
        access = entry("access").str,
        span = int(entry("span")),
        signed = entry("signed").bool,
        scale = int(entry("scale")),
        powers = entry("powers").bool,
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
        multiplies = entry("multiplies").bool,
        bytes = entry.obj.get("bytes").fold(0)(int),
        memory = entry.obj.get("memory").map(_.str),
        inPlace = entry.obj.get("in_place").exists(_.bool),
        reads = strings(entry("reads")),
        writes = strings(entry("writes")),
        whole = strings(entry("whole")),
        module = entry.obj.get("module").map(_.str),
        ratified = entry.obj.get("ratified").exists(_.bool),
        paired = entry.obj.get("paired").exists(_.bool)
      )
    }
    Isa(
      instructions = instructions.toList,
      operand = operands.toMap,
      csr = numbers(json("csrs")).toMap,
      units = json.obj.get("units").toList.flatMap(_.arr).map(unit => UnitGroup(unit("name").str, unit("module").str, unit("reset").str)),
      modules = optional("modules").obj.view.mapValues { module =>
        ModuleInterface(numbers(module("inputs")), numbers(module("outputs")), numbers(module("parameters")))
      }.toMap,
      stallCode = numbers(optional("stalls")).toMap
    )
  }
}
