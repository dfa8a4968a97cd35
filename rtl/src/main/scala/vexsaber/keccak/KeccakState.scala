package vexsaber.keccak

import spinal.core._
import spinal.lib._
import vexsaber.MappedAlone
import vexsaber.keccak.KeccakRound._

/** What the unit sees of its state, whether that is plain or in shares.
  *
  * In a cycle the state does a round, or else one lane is read and one may absorb a value. Only the first
  * `laneCount` lanes exist, and the others are zero.
  */
abstract class KeccakLanes(laneCount: Int) extends Component {
  val io = new Bundle {

    /** What happens in the next cycle: a round, or else `lane` shows that lane. */
    val nextIsRound = in Bool ()
    val nextLane = in UInt (5 bits)
    val lane = out Bits (64 bits)

    /** The number of this cycle's round. */
    val round = in UInt (5 bits)

    /** A bit for each lane that is XORed with `absorbed` in this cycle, which must have no round. */
    val absorbs = in Bits (laneCount bits)
    val absorbed = in Bits (64 bits)
    val clear = in Bool ()
  }
}

/** The 1,600 bits.
  *
  * A bit takes two LUTs, one for theta and one for chi, and transfers use their spare inputs. One LUT could
  * do both steps, but theta's effect would then cross the chip beside each lane, and routing often fails.
  */
class KeccakState extends KeccakLanes(Lanes) {
  val lanes = Vec(Reg(Bits(64 bits)), Lanes)
  val isRound = RegNext(io.nextIsRound)
  val readsRow = RegNext(Vec.tabulate(32)(lane => B(1 << (lane / 5 % 5), 5 bits))(io.nextLane))
  val readColumn = RegNext(Vec.tabulate(32)(lane => U(if (lane < Lanes) lane % 5 else 5, 3 bits))(io.nextLane))

  val parities = Seq.tabulate(5)(x => (x until Lanes by 5).map(lanes(_)).reduce(_ ^ _))
  val thetas = Seq.fill(Lanes)(new ThetaOrRead)
  ThetaOrRead.connect(thetas, lanes, parities, isRound, readsRow)
  io.lane := Vec(thetas.takeRight(5).map(_.io.result).padTo(8, B(0, 64 bits)))(readColumn)

  val constant = Vec(constants.map(B(_, 64 bits)))(io.round)
  val permuted = Vec.tabulate(Lanes) { lane =>
    val sources = Seq.tabulate(3)(step => source(lane % 5 + step, lane / 5))
    val Seq(own, first, second) = sources.map(from => thetas(from).io.result.rotateLeft(rotations(from))): @unchecked
    val chi = own ^ (~first & second)
    if (lane == 0) chi ^ constant else chi
  }

  for ((lane, index) <- lanes.zipWithIndex) {
    when(isRound || io.absorbs(index))(lane := Mux(isRound, permuted(index), lane ^ io.absorbed))
    when(io.clear)(lane := 0)
  }
}

/** In a round, a lane after theta. Otherwise a link of the chain that takes the lane being read up its column. */
class ThetaOrRead extends MappedAlone {
  val io = new Bundle {
    val isRound, isRead = in Bool ()
    val lane, below = in Bits (64 bits)

    /** The parities of the neighbouring columns. */
    val left, right = in Bits (64 bits)
    val result = out Bits (64 bits)
  }

  io.result := Mux(io.isRound, io.lane ^ io.left ^ io.right.rotateLeft(1), Mux(io.isRead, io.lane, io.below))
}

object ThetaOrRead {

  /** One for each lane. Outside a round, the last five show the row that has its bit in `readsRow`. */
  def connect(thetas: Seq[ThetaOrRead], lanes: Vec[Bits], parities: Seq[Bits], isRound: Bool, readsRow: Bits): Unit =
    for ((theta, lane) <- thetas.zipWithIndex) {
      theta.io.isRound := isRound
      theta.io.lane := lanes(lane)
      theta.io.left := parities((lane + 4) % 5)
      theta.io.right := parities((lane + 1) % 5)
      theta.io.isRead := readsRow(lane / 5)
      theta.io.below := (if (lane < 5) B(0, 64 bits) else thetas(lane - 5).io.result)
    }
}
