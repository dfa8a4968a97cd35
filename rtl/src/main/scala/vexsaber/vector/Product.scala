package vexsaber.vector

import spinal.core._
import vexsaber.vector.Lanes.Halves

/** The signed products of a beat's lanes: one of 64 bits if `wide`, else two of 32. */
class Product(val bits: Bits, wide: Bool) {

  /** From each lane's product, as many bits as the lane has, ending `skip` below the top. */
  def high(skip: Int = 0): Bits =
    bits(48 - skip, 16 bits) ## Mux(wide, bits(32 - skip, 16 bits), bits(16 - skip, 16 bits))

  def low: Bits = Mux(wide, bits(31 downto 16), bits(47 downto 32)) ## bits(15 downto 0)

  /** The bits just below `high(1)`, which round it to nearest. */
  def halves: Bits = bits(46) ## Mux(wide, bits(30), bits(14))
}

object Product {

  /** The low half of a beat as a number: it has a sign only if it is a lane by itself. */
  def lowFactor(half: Bits, wide: Bool): SInt = ((half.msb && !wide) ## half).asSInt

  /** `a` times `b`, a cycle later. Four multipliers of at most 17 x 17 bits fit any FPGA's DSP
    * blocks; two 16-bit lanes are the same sum without its cross terms.
    */
  def pipelined(a: Bits, b: Bits, wide: Bool): Bits = {
    def lowHalf(beat: Bits) = lowFactor(beat.lo, wide)
    def cross(low: Bits, high: Bits) = RegNext(Mux(wide, low.asUInt.intoSInt * high.asSInt, S(0)))

    val straight = RegNext(a.hi.asSInt * b.hi.asSInt) ## RegNext((lowHalf(a) * lowHalf(b)).resize(32))
    val upper = straight(63 downto 16).asSInt + cross(a.lo, b.hi) + cross(b.lo, a.hi)
    upper ## straight(15 downto 0)
  }
}
