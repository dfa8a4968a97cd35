package vexsaber.vector

import spinal.core._
import spinal.lib._
import vexsaber.vector.Lanes.Halves

/** What Montgomery's reduction subtracts from the high half of a product p: the high half of m * `modulus`,
  * where m is the low half of p * `modinv`.
  *
  * The low 16 bits of p are known a cycle before the others, and they alone decide those of m. So they
  * run a cycle ahead, and no stage has more than two multipliers in a row.
  *
  * {{{
  * cycle 0: m.lo    1: m.hi, and m.lo * modulus    2: plus m.hi * modulus    3: the correction
  * }}}
  *
  * @param wide in cycle 0
  */
class Montgomery(modulus: Bits, modinv: Bits, wide: Bool) extends Area {
  val wideIn = History(wide, 4)

  // For two lanes, each half of m meets only the modulus of 16 bits.
  val forLow = RegNext(Mux(wide, modulus.asSInt, modulus.lo.asSInt.resize(32)))
  val acrossHalves = RegNext(modulus.lo.andMask(wideIn(1)).asUInt)
  val forHigh = RegNext(Mux(wideIn(1), modulus.hi, modulus.lo).asSInt)

  /** For one beat. `low` and `high` are the halves of `Product.low`, in cycles 0 and 1. */
  class Correction(low: Bits, high: Bits) extends Area {
    val lowByLow = RegNext(low.asUInt * modinv.lo.asUInt)
    val lowByHigh = RegNext((low.asUInt * modinv.hi.asUInt).resize(16))

    val mLow = Product.lowFactor(lowByLow(15 downto 0).asBits, wideIn(1))
    // Masking the sum would let it move into a DSP block, and put a third on this path.
    val carried = lowByLow(31 downto 16).andMask(wideIn(1)) + lowByHigh.andMask(wideIn(1))
    val mHigh = RegNext((high.asUInt * modinv.lo.asUInt).resize(16) + carried).asSInt
    val lowRow = RegNext((mLow * forLow)(47 downto 16))

    // A lane by itself must lend nothing to its neighbour, so its sign is dropped.
    val lent = (lowRow(31 downto 16).andMask(wideIn(2)) ## lowRow(15 downto 0)).asSInt
    val middle = (mHigh * acrossHalves.intoSInt).resize(34) + lent
    val top = RegNext(mHigh * forHigh + (middle >> 16))
    val lowLane = RegNext(lowRow(15 downto 0))
    val value = top(31 downto 16) ## Mux(wideIn(3), top(15 downto 0), lowLane)
  }
}
