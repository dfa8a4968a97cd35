package vexsaber.keccak

/** The constants of a round of Keccak-f[1600] (FIPS 202, section 3), for lanes numbered x + 5 y. */
object KeccakRound {
  val Rounds = 24
  val Lanes = 25

  /** Algorithms 5 and 6: bit 2^j - 1 of round i's constant is output j + 7 i of an LFSR. */
  val constants: Seq[BigInt] = Seq
    .iterate(1, 7 * Rounds)(lfsr => (lfsr << 1) ^ ((lfsr >> 7) * 0x171))
    .grouped(7)
    .map(_.zipWithIndex.map { case (lfsr, j) => BigInt(lfsr & 1) << ((1 << j) - 1) }.sum)
    .toSeq

  /** How far rho turns each lane. Algorithm 2: pi's walk from (1, 0) meets the triangular offsets in order. */
  val rotations: Map[Int, Int] = Seq
    .iterate((1, 0), Lanes - 1) { case (x, y) => (y, (2 * x + 3 * y) % 5) }
    .zipWithIndex
    .map { case ((x, y), t) => (x + 5 * y) -> (t + 1) * (t + 2) / 2 % 64 }
    .toMap
    .withDefaultValue(0)

  /** The lane that pi moves to (x, y). */
  def source(x: Int, y: Int): Int = (x + 3 * y) % 5 + 5 * (x % 5)
}
