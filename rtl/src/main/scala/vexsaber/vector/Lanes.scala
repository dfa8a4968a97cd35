package vexsaber.vector

import spinal.core._
import spinal.lib._

/** Arithmetic on one beat: a 32-bit lane if `wide`, else two 16-bit lanes. Two-bit arguments and
  * results have a bit for each half.
  */
object Lanes {
  implicit class Halves(private val beat: Bits) extends AnyVal {
    def lo: Bits = beat(15 downto 0)
    def hi: Bits = beat(31 downto 16)
  }

  /** `negative` is the sign of the exact signed sum, one bit above each lane. */
  case class Sum(value: Bits, negative: Bits)

  /** One carry chain serves both widths: a spare bit in its middle passes the carry or sets it.
    *
    * A carry chain takes one operand without a LUT before it, so let `a` come straight from a register.
    * Only a subtraction makes Yosys keep the operands in their order, and a + b = a - ~b - 1.
    */
  def add(a: Bits, b: Bits, wide: Bool, carries: Bits = B"00"): Sum = {
    val left = False ## a.hi ## (wide || carries(1)) ## a.lo ## False
    val right = False ## b.hi ## (!wide && carries(1)) ## b.lo ## carries(0)
    val sum = (left.asUInt - ~right.asUInt).asBits
    val highNegative = a(31) ^ b(31) ^ sum(34)
    val lowNegative = Mux(wide, highNegative, a(15) ^ b(15) ^ sum(17))
    Sum(sum(33 downto 18) ## sum(16 downto 1), highNegative ## lowNegative)
  }

  def addOrSubtract(a: Bits, b: Bits, wide: Bool, subtract: Bool): Sum =
    add(a, b ^ (subtract #* 32), wide, subtract #* 2)

  def subtract(a: Bits, b: Bits, wide: Bool): Bits = add(a, ~b, wide, B"11").value

  def broadcast(scalar: Bits, wide: Bool): Bits = Mux(wide, scalar.hi, scalar.lo) ## scalar.lo

  def pack(a: Bits, b: Bits, high: Bool): Bits = Mux(high, b.hi ## a.hi, b.lo ## a.lo)

  /** Each half filled with its bit of `flags`. */
  def spread(flags: Bits): Bits = (flags(1) #* 16) ## (flags(0) #* 16)

  /** `width` bits, of which the lowest `count` are ones. */
  def ones(count: UInt, width: Int): Bits =
    Cat((0 until width).map(bit => if (bit < count.maxValue) count > bit else False))
}
