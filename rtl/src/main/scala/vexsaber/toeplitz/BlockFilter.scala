package vexsaber.toeplitz

import spinal.core._
import spinal.lib._
import vexsaber.Multipliers
import vexsaber.toeplitz.BlockFilter._

/** A transposed FIR filter whose samples are blocks of eight coefficients, and whose `length` weights are
  * 8 x 8 Toeplitz matrices: output n is the sum over k of weight k times sample n - k.
  *
  * The weights stay while the partial sums move on by one weight a cycle, inside the DSP blocks. `Tmvp`
  * makes a weight 27 multipliers, not 64, and its additions are done once for the whole filter.
  */
class BlockFilter(length: Int) extends Component {
  val io = new Bundle {

    /** Nothing moves without this. */
    val running = in Bool ()

    /** With `shift`, these become the last of the next weights. With `switch` too, the next weights are
      * complete, and apply from this cycle's sample on.
      */
    val diagonals = in(Vec.fill(2 * Block - 1)(SInt(DiagonalBits bits)))
    val shift, switch = in Bool ()

    val sample = in(Vec.fill(Block)(SInt(SumBits bits)))
    val output = out(Vec.fill(Block)(SInt(SumBits bits)))
  }

  private def next(value: SInt): SInt = RegNextWhen(value, io.running)

  private val weightFactors = Tmvp.matrixFactors(io.diagonals.toSeq)
  private val inLuts = weightFactors.indices.sortBy(weightFactors(_).getWidth).dropRight(MostDspBlocks / length)

  private val sums = for (((weight, sample), index) <- weightFactors.zip(Tmvp.vectorFactors(io.sample.toSeq)).zipWithIndex) yield {
    val multiply = if (inLuts.contains(index)) Multipliers.inLuts _ else Multipliers.inDsp _
    val factor = next(sample)
    // From the last weight to the first. They are reset so that a zero sample gives zero in any simulator.
    val weights = History(weight, length, when = io.shift).map(RegNextWhen(_, io.switch) init (0))
    val products = weights.map(weight => next(multiply(factor, weight)))
    products.tail.foldLeft(next(products.head))((sum, product) => next(sum + product))
  }
  // The DSP blocks lie all over the chip, so there is time for only two levels of adders behind them.
  io.output := Vec(Tmvp.joined(Tmvp.thirds(sums).map(_.map(next))))
}

object BlockFilter {
  val Block = 8
  val SumBits = 16

  /** A small coefficient or its negative. */
  val DiagonalBits = 5

  /** From a sample to its first output: the factors, the products, their sums and the recombination. */
  val Latency = 4

  /** What `wide`'s budget of 228 leaves beside the core and the vector unit. The narrowest products beyond use LUTs. */
  private val MostDspBlocks = 173
}
