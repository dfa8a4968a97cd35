package vexsaber.keccak

import spinal.core._
import spinal.lib._
import vexsaber.MappedAlone
import vexsaber.keccak.KeccakRound._

/** The 1,600 bits. In a cycle they do a round, or else one lane is read and one may be written.
  *
  * Transfers borrow the logic of the round, which makes 2 LUTs a bit where plain multiplexers make 3:
  *
  *  - A lane is read as the parity of its column, with all other lanes masked.
  *  - Chi takes three lanes, each XORed with theta's effect on its column. Those six inputs fill a LUT, and
  *    leave none for a written value. So two columns get their effect beforehand, in `Theta`, and outside a
  *    round they carry the written value. Any three lanes of chi include one of these carriers.
  */
class KeccakState extends Component {
  val io = new Bundle {

    /** What happens in the next cycle: a round, or else `lane` shows that lane. Those from 25 on are zero. */
    val nextIsRound = in Bool ()
    val nextLane = in UInt (5 bits)
    val lane = out Bits (64 bits)

    /** The number of this cycle's round. */
    val round = in UInt (5 bits)

    /** A bit for each lane that takes `written` in this cycle, which must have no round. */
    val writes = in Bits (Lanes bits)
    val written = in Bits (64 bits)
    val clear = in Bool ()
  }

  val lanes = Vec(Reg(Bits(64 bits)), Lanes)
  val isRound = RegNext(io.nextIsRound)
  val unmasked = RegNext(UIntToOh(io.nextLane, Lanes).orMask(io.nextIsRound))

  val columns = for (x <- 0 until 5) yield new Area {
    private val members = (x until Lanes by 5).map(lane => lanes(lane) -> unmasked(lane))
    val lower = MaskedParity(members.take(3), None)
    val whole = MaskedParity(members.drop(3), Some(lower.io.parity))
  }
  private val parities = columns.map(_.whole.io.parity)
  io.lane := parities.reduce(_ | _)

  val theta = new Theta
  theta.io.lanes := lanes
  theta.io.parities := Vec(parities)
  theta.io.isRound := isRound
  theta.io.written := io.written

  val chi = new Chi
  chi.io.lanes := lanes
  chi.io.terms := theta.io.terms
  chi.io.isRound := isRound

  val constant = Vec(constants.map(B(_, 64 bits)))(io.round).andMask(isRound)
  for (((lane, next), index) <- lanes.zip(chi.io.next).zipWithIndex) {
    when(isRound || io.writes(index))(lane := (if (index == 0) next ^ constant else next))
    when(io.clear)(lane := 0)
  }
}

/** The XOR of the lanes that are unmasked, and of `earlier`: as much of a column as fits one LUT a bit. */
class MaskedParity(count: Int, continues: Boolean) extends MappedAlone {
  val io = new Bundle {
    val lanes = in(Vec(Bits(64 bits), count))
    val unmasked = in(Vec(Bool(), count))
    val earlier = continues generate (in Bits (64 bits))
    val parity = out Bits (64 bits)
  }

  private val masked = for ((lane, unmasked) <- io.lanes.zip(io.unmasked)) yield lane.andMask(unmasked)
  io.parity := (masked ++ Option(io.earlier)).reduce(_ ^ _)
}

object MaskedParity {
  def apply(lanes: Seq[(Bits, Bool)], earlier: Option[Bits]): MaskedParity = {
    val part = new MaskedParity(lanes.size, earlier.nonEmpty)
    part.io.lanes := Vec(lanes.map { case (lane, _) => lane })
    part.io.unmasked := Vec(lanes.map { case (_, unmasked) => unmasked })
    earlier.foreach(part.io.earlier := _)
    part
  }
}

/** Gives the carriers after theta and rho, and for the other columns only theta's effect. */
class Theta extends MappedAlone {
  val io = new Bundle {
    val lanes = in(Vec(Bits(64 bits), Lanes))
    val parities = in(Vec(Bits(64 bits), 5))
    val isRound = in Bool ()
    val written = in Bits (64 bits)
    val terms = out(ThetaTerms())
  }

  val effects = Seq.tabulate(5)(x => io.parities((x + 4) % 5) ^ io.parities((x + 1) % 5).rotateLeft(1))
  for ((effect, x) <- io.terms.effects.zip(ThetaTerms.OtherColumns)) effect := effects(x)
  for ((carrier, lane) <- io.terms.carriers.zip(ThetaTerms.Carriers))
    carrier := Mux(io.isRound, (io.lanes(lane) ^ effects(lane % 5)).rotateLeft(rotations(lane)), io.written)
}

case class ThetaTerms() extends Bundle {
  val carriers = Vec(Bits(64 bits), ThetaTerms.Carriers.size)
  val effects = Vec(Bits(64 bits), ThetaTerms.OtherColumns.size)

  def carrier(lane: Int): Option[Bits] = carriers.lift(ThetaTerms.Carriers.indexOf(lane))
  def effect(lane: Int): Bits = effects(ThetaTerms.OtherColumns.indexOf(lane % 5))
}

object ThetaTerms {

  /** Columns 0 and 2 carry, since any three neighbours in a ring of five include one of them. */
  val OtherColumns = Seq(1, 3, 4)
  val Carriers: Seq[Int] = (0 until Lanes).filterNot(lane => OtherColumns.contains(lane % 5))
}

class Chi extends MappedAlone {
  val io = new Bundle {
    val lanes = in(Vec(Bits(64 bits), Lanes))
    val terms = in(ThetaTerms())
    val isRound = in Bool ()
    val next = out(Vec(Bits(64 bits), Lanes))
  }

  val moved = Seq.tabulate(Lanes) { lane =>
    io.terms.carrier(lane).getOrElse((io.lanes(lane) ^ io.terms.effect(lane)).rotateLeft(rotations(lane)))
  }
  for (y <- 0 until 5; x <- 0 until 5) {
    val sources = (x to x + 2).map(source(_, y))
    val Seq(own, first, second) = sources.map(moved): @unchecked
    io.next(x + 5 * y) := Mux(io.isRound, own ^ (~first & second), sources.flatMap(io.terms.carrier).head)
  }
}
