package vexsaber.keccak

import spinal.core._
import spinal.lib._
import vexsaber.MappedAlone
import vexsaber.keccak.KeccakRound._
import vexsaber.keccak.SharedState._

/** The state as three shares, whose XOR is its value: the threshold implementation of Bertoni, Daemen, Peeters
  * and Van Assche. Each share's round reads itself and the next share, and never the third.
  *
  * That sharing of chi is not uniform by itself. Daemen's changing of the guards makes it so: two bits of shares 1
  * and 2 of each row go into the next row. Each is added to the two shares that read its own anyway, so it
  * cancels. While shares 1 and 2 and their guards are zero they stay so, and share 0 is the plain state.
  */
class SharedState extends KeccakLanes(GuardLane + 1) {

  /** A bit for each share. `io.lane` is the XOR of those that are read, and so is zero if there is none. */
  val sets = new Bundle {
    val nextRead, absorbing = in Bits (Shares bits)
  }

  val shares = Seq.tabulate(Shares)(new KeccakShare(_))
  for ((share, index) <- shares.zipWithIndex) {
    val next = shares((index + 1) % Shares)
    share.io.nextIsRound := io.nextIsRound
    share.io.nextIsRead := sets.nextRead(index)
    share.io.nextLane := io.nextLane
    share.io.absorbs := io.absorbs.resize(share.io.absorbs.getWidth).andMask(sets.absorbing(index))
    share.io.absorbed := io.absorbed
    share.io.clear := io.clear
    share.io.next := next.io.own
  }
  shares.head.io.round := io.round
  io.lane := shares.map(_.io.lane).reduce(_ ^ _)
}

object SharedState {
  val Shares = 3

  /** The columns whose bits guard the next row. Any two neighbours would do. */
  val GuardColumns = Seq(3, 4)

  /** The low bits of this lane of shares 1 and 2 guard the first row, and a round leaves the last row's there. */
  val GuardLane = Lanes

  def hasGuards(share: Int): Boolean = share % Shares != 0
}

/** What chi reads of one share: its lanes after theta, and the guards of the first row. */
case class ChiInput(share: Int) extends Bundle {
  val lanes = Vec(Bits(64 bits), Lanes)
  val guards = hasGuards(share) generate Bits(GuardColumns.size bits)

  /** After rho and pi. */
  def moved(x: Int, y: Int): Bits = lanes(source(x, y)).rotateLeft(rotations(source(x, y)))

  /** `value`, which is meant for lane (x, y), with this share's guards. Row 5 z + y takes those of the row
    * before it, which mostly lies in its own slice.
    */
  def guarded(value: Bits, x: Int, y: Int): Bits =
    if (!hasGuards(share) || !GuardColumns.contains(x)) value
    else if (y > 0) value ^ moved(x, y - 1)
    else value ^ (moved(x, 4).dropHigh(1) ## guards(GuardColumns.indexOf(x)))

  def lastGuards: Bits = Cat(GuardColumns.map(moved(_, 4).msb))
}

/** One share, with the ports of `KeccakLanes`. The third share has no way in, so synthesis cannot merge them.
  *
  * A bit takes three LUTs: theta, chi, and the choice between a round and a transfer. No flip-flop has an
  * enable, so those of any lanes can lie in one slice.
  */
class KeccakShare(share: Int) extends MappedAlone {
  setDefinitionName(s"KeccakShare$share")
  private val laneCount = if (hasGuards(share)) GuardLane + 1 else Lanes

  val io = new Bundle {
    val nextIsRound, nextIsRead = in Bool ()
    val nextLane = in UInt (5 bits)
    val lane = out Bits (64 bits)
    val round = (share == 0) generate (in UInt (5 bits))
    val absorbs = in Bits (laneCount bits)
    val absorbed = in Bits (64 bits)
    val clear = in Bool ()
    val own = out(ChiInput(share))
    val next = in(ChiInput(share + 1))
  }

  val lanes = Vec(Reg(Bits(64 bits)), Lanes)
  val guards = hasGuards(share) generate Reg(Bits(GuardColumns.size bits))
  val isRound = RegNext(io.nextIsRound)

  // The guards are read as a sixth column, and the others from there on are zero.
  private val noColumn = 7
  private def columnOf(lane: Int) = if (lane < Lanes) lane % 5 else if (lane < laneCount) 5 else noColumn
  val readsRow = RegNext(Vec.tabulate(32)(lane => B(1 << (lane / 5 % 5), 5 bits))(io.nextLane).andMask(io.nextIsRead))
  val readColumn = RegNext(Vec.tabulate(32)(lane => U(columnOf(lane), 3 bits))(io.nextLane).orMask(!io.nextIsRead))

  val parities = Seq.tabulate(5)(x => (x until Lanes by 5).map(lanes(_)).reduce(_ ^ _))
  val thetas = Seq.fill(Lanes)(new ThetaOrRead)
  ThetaOrRead.connect(thetas, lanes, parities, isRound, readsRow)
  io.own.lanes := Vec(thetas.map(_.io.result))
  private val columns = thetas.takeRight(5).map(_.io.result) ++ Option(guards).map(_.resize(64))
  io.lane := Vec(columns.padTo(noColumn + 1, B(0, 64 bits)))(readColumn)

  val chi = new SharedChi(share)
  chi.io.own := io.own.lanes
  chi.io.next := io.next

  val constant = (share == 0) generate Vec(constants.map(B(_, 64 bits)))(io.round)
  val permuted = Vec.tabulate(Lanes) { lane =>
    val guarded = io.own.guarded(chi.io.result(lane), lane % 5, lane / 5)
    if (share == 0 && lane == 0) guarded ^ constant else guarded
  }

  private def update(register: Bits, afterRound: Bits, lane: Int): Unit = {
    register := Mux(isRound, afterRound, register ^ io.absorbed.resize(register.getWidth).andMask(io.absorbs(lane)))
    when(io.clear)(register := 0)
  }
  for (lane <- 0 until Lanes) update(lanes(lane), permuted(lane), lane)
  if (hasGuards(share)) {
    io.own.guards := guards
    update(guards, io.own.lastGuards, GuardLane)
  }
}

/** Rho, pi and one share of chi, with the guards of the next share. A bit has at most six inputs. */
class SharedChi(share: Int) extends MappedAlone {
  setDefinitionName(s"SharedChi$share")

  val io = new Bundle {
    val own = in Vec (Bits(64 bits), Lanes)
    val next = in(ChiInput(share + 1))
    val result = out Vec (Bits(64 bits), Lanes)
  }

  val p = Vec.tabulate(Lanes)(lane => io.own(source(lane % 5, lane / 5)).rotateLeft(rotations(source(lane % 5, lane / 5))))
  val q = Vec.tabulate(Lanes)(lane => io.next.moved(lane % 5, lane / 5))
  for (y <- 0 until 5; x <- 0 until 5) {
    val Seq(own, first, second) = Seq.tabulate(3)(step => (x + step) % 5 + 5 * y): @unchecked
    val plain = p(own) ^ (~p(first) & p(second)) ^ (p(first) & q(second)) ^ (q(first) & p(second))
    io.result(own) := io.next.guarded(plain, x, y)
  }
}
