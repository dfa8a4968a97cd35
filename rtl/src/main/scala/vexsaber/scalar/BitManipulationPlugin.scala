package vexsaber.scalar

import spinal.core._
import spinal.lib._
import vexriscv.VexRiscv
import vexsaber.cpu.CustomPlugin
import vexsaber.soc.SocConfig

/** The ratified extensions. They share instructions, so one plugin builds those that the SoC has.
  * Every result is combinational in execute, so no timing depends on data.
  */
class BitManipulationPlugin(soc: SocConfig) extends CustomPlugin(soc, _.ratified) {
  override def build(cpu: VexRiscv): Unit = cpu.execute plug new Area {
    import cpu.config._
    import cpu.execute

    private val op = decoder(execute)
    private val (a, b) = (execute.input(RS1), execute.input(RS2))
    private val bytes = a.subdivideIn(8 bits).toSeq
    private lazy val amount = Mux(op.has("shamt"), op.field("shamt"), b(4 downto 0).asUInt)

    /** Some instructions' result, which is built only if the SoC has one of them. */
    private def of(stems: String*)(value: => Bits): Option[(Seq[String], Bits)] =
      Option.when(instructions.exists(_.is(stems: _*)))(stems -> value.resize(32))

    private val results = Seq(
      of("sh1add", "sh2add", "sh3add") {
        val shifted = Mux(op.is("sh1add"), a |<< 1, Mux(op.is("sh2add"), a |<< 2, a |<< 3))
        (shifted.asUInt + b.asUInt).asBits
      },
      of("andn", "orn", "xnor")(Mux(op.is("andn"), a & ~b, Mux(op.is("orn"), a | ~b, a ^ ~b))),
      of("rol", "ror", "rori")(a.rotateRight(Mux(op.is("rol"), U(0, 5 bits) - amount, amount))),
      of("clz", "ctz")(trailingZeros(Mux(op.is("clz"), a.reversed, a))),
      of("cpop")(CountOne(a).asBits),
      of("min", "minu", "max", "maxu") {
        // With their sign bits inverted, signed numbers compare as unsigned ones.
        val signBit = op.is("min", "max") ## B(0, 31 bits)
        val isLess = (a ^ signBit).asUInt < (b ^ signBit).asUInt
        Mux(isLess ^ op.is("max", "maxu"), a, b)
      },
      of("sext")(Mux(op(_.name == "sext.b"), a(7 downto 0).asSInt.resize(16), a(15 downto 0).asSInt).resize(32).asBits),
      of("zext")(a(15 downto 0)),
      of("pack")(b(15 downto 0) ## a(15 downto 0)),
      of("packh")(b(7 downto 0) ## a(7 downto 0)),
      of("orc")(Cat(bytes.map(_.orR #* 8))),
      of("rev8")(Cat(bytes.reverse)),
      of("brev8")(Cat(bytes.map(_.reversed))),
      of("zip")(Cat((0 until 16).flatMap(bit => Seq(a(bit), a(bit + 16))))),
      of("unzip")(Cat(((0 until 32 by 2) ++ (1 until 32 by 2)).map(a(_)))),
      of("bext", "bexti")(a(amount).asBits),
      of("bclr", "bclri", "bset", "bseti", "binv", "binvi") {
        val chosen = UIntToOh(amount)
        val replacement = Mux(op.is("binv", "binvi"), ~a, op.is("bset", "bseti") #* 32)
        (a & ~chosen) | (replacement & chosen)
      },
      of("clmul", "clmulh", "clmulr") {
        // Reversed factors give the reversed product, so the gates of the low word serve for bits 62:31 too.
        val isLow = op.is("clmul")
        val product = lowCarrylessProduct(Mux(isLow, a, a.reversed), Mux(isLow, b, b.reversed))
        Mux(isLow, product, Mux(op.is("clmulh"), product.reversed |>> 1, product.reversed))
      },
      of("sha256sum0")(bigSigma(a, 2, 13, 22)),
      of("sha256sum1")(bigSigma(a, 6, 11, 25)),
      of("sha256sig0")(smallSigma(a, 7, 18, 3)),
      of("sha256sig1")(smallSigma(a, 17, 19, 10)),
      of("sha512sum0r")(bigSigma(b ## a, 28, 34, 39)),
      of("sha512sum1r")(bigSigma(b ## a, 14, 18, 41)),
      of("sha512sig0l")(smallSigma(b ## a, 1, 8, 7)),
      of("sha512sig0h")(smallSigma(a ## b, 1, 8, 7) >> 32),
      of("sha512sig1l")(smallSigma(b ## a, 19, 61, 6)),
      of("sha512sig1h")(smallSigma(a ## b, 19, 61, 6) >> 32)
    ).flatten

    instructions.find(row => !results.exists { case (stems, _) => row.is(stems: _*) }).foreach(_.refuseAsUnbuilt())
    result(execute, results.map { case (stems, value) => value.andMask(op.is(stems: _*)) }.reduceBalancedTree(_ | _))
  }

  private def lowCarrylessProduct(a: Bits, b: Bits): Bits =
    (0 until 32).map(bit => (a |<< bit).andMask(b(bit))).reduceBalancedTree(_ ^ _)

  private def bigSigma(word: Bits, rotations: Int*): Bits = rotations.map(word.rotateRight(_)).reduce(_ ^ _)

  private def smallSigma(word: Bits, first: Int, second: Int, shift: Int): Bits =
    word.rotateRight(first) ^ word.rotateRight(second) ^ (word |>> shift)

  /** Counts in each half, and combines the two. A count's top bit is set only if its word is all zeros. */
  private def trailingZeros(word: Bits): Bits =
    if (word.getWidth == 1) ~word
    else {
      val Seq(low, high) = word.subdivideIn(2 slices).toSeq.map(trailingZeros)
      val within = Mux(low.msb, high, low).dropHigh(1)
      (low.msb && high.msb) ## (low.msb && !high.msb) ## within
    }
}
