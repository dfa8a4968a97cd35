package vexsaber.toeplitz

import spinal.core._

/** A Toeplitz matrix times a vector with three products of half the size, not four, down to single numbers:
  *
  * {{{
  * | T1 T0 |   | v0 |   | P0 + P1 |
  * | T2 T1 | x | v1 | = | P2 - P1 |    P0 = (T0 + T1) v1,  P1 = T1 (v0 - v1),  P2 = (T1 + T2) v0
  * }}}
  *
  * A matrix of size n is given by its 2 n - 1 diagonals, from the top right. Its side of the products
  * grows by up to a bit a level. The vector's side and the results wrap.
  */
object Tmvp {
  def matrixFactors(diagonals: Seq[SInt]): Seq[SInt] =
    if (diagonals.size == 1) diagonals
    else {
      val half = (diagonals.size + 1) / 2 / 2
      val sums = diagonals.zip(diagonals.drop(half)).map { case (upper, lower) => upper +^ lower }
      Seq(sums.dropRight(half), diagonals.drop(half).dropRight(half), sums.drop(half)).flatMap(matrixFactors)
    }

  def vectorFactors(vector: Seq[SInt]): Seq[SInt] =
    if (vector.size == 1) vector
    else {
      val (v0, v1) = vector.splitAt(vector.size / 2)
      Seq(v1, v0.lazyZip(v1).map(_ - _), v0).flatMap(vectorFactors)
    }

  /** The result, from the product of each two factors, or from sums of such products. */
  def recombined(products: Seq[SInt]): Seq[SInt] =
    if (products.size == 1) products else joined(thirds(products))

  /** P0, P1 and P2, which is all of `recombined` but its last level. */
  def thirds(products: Seq[SInt]): Seq[Seq[SInt]] = products.grouped(products.size / 3).map(recombined).toSeq

  def joined(thirds: Seq[Seq[SInt]]): Seq[SInt] = {
    val Seq(p0, p1, p2) = thirds: @unchecked
    p0.lazyZip(p1).map(_ + _) ++ p2.lazyZip(p1).map(_ - _)
  }
}
