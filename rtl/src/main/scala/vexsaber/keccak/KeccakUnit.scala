package vexsaber.keccak

import spinal.core._
import spinal.lib._
import vexsaber.cpu.CsrPort
import vexsaber.isa.Timing
import vexsaber.soc.{RamPort, SocConfig}

case class KeccakCommand(soc: SocConfig) extends Bundle {
  val clear, permute, absorb, squeeze, deliver = Bool()
  val lane = UInt(5 bits)
  val shares = soc.hasOurs("shares") generate Bits(SharedState.Shares bits)
  val count = UInt(7 bits)
  val word = UInt(soc.ramAddressBits - 2 bits)
}

/** Up to four consecutive halfwords of RAM, which lie in the three words from `word` on. `halfwords` has
  * a bit for each halfword of a row. That at place h of its row is in place h % 4 of `data`.
  */
case class LaneAccess(soc: SocConfig) extends Bundle {
  val store = Bool()
  val word = UInt(soc.ramAddressBits - 2 bits)
  val halfwords = Bits(8 bits)
  val data = Bits(64 bits)
}

/** The Keccak state, which does a round or moves a lane in each cycle.
  *
  * A command starts in the cycle after it arrives, unless `refused` is high then. The next must wait for its latency.
  * Lane i of a transfer that arrives in cycle t is chosen in t + 1 + i, uses RAM a cycle later and is absorbed two after
  * that. A delivery moves rows of the buffer in the same way, and beside it the unit takes any command but a transfer.
  */
class KeccakUnit(soc: SocConfig) extends Component {
  val io = new Bundle {
    val command = slave Flow (KeccakCommand(soc))
    val sample = soc.has("sample") generate (slave Flow (SampleCommand(soc)))
    val sampled = soc.has("sample") generate slave(CsrPort(Sampler.CountBits))
    val gathered = soc.hasOurs("gather") generate slave(CsrPort(GatherBuffer.CountBits))

    /** A gathering has yet to start its last block's steps. A delivery has rows left after this cycle's. */
    val gathering, delivering = soc.hasOurs("gather") generate out(Bool())
    val refused = in Bool ()
    val ram = master(RamPort(soc))

    /** What a delivery stores. At any time either this or the data of `ram` is zero. */
    val delivered = soc.hasOurs("gather") generate out(Bits(128 bits))
  }

  val state: KeccakLanes = if (soc.hasOurs("shares")) new SharedState().setName("sharedState") else new KeccakState

  val rounds = new Area {
    val running = RegInit(False)
    val index = Reg(UInt(5 bits))
    val continues = running && index =/= KeccakRound.Rounds - 1
    index := Mux(continues, index + 1, U(0))
    running := state.io.nextIsRound
    state.io.nextIsRound := continues || (io.command.valid && io.command.permute)
    state.io.round := index
  }

  val choose = new Area {
    val running = RegInit(False)
    val first = RegNext(!running)
    val transfer = Reg(KeccakCommand(soc))
    val valid = running && !(first && io.refused)
    val continues = valid && transfer.count =/= 1
    running := continues || io.command.valid && (io.command.absorb || io.command.squeeze || io.command.deliver)
    when(running) {
      transfer.count := transfer.count - 1
      transfer.word := transfer.word + Mux(transfer.deliver, U(4), U(2))
    } otherwise {
      transfer := io.command.payload
    }
    state.io.nextLane := Mux(running, transfer.lane + 1, io.command.lane)
    transfer.lane.allowOverride() := state.io.nextLane
    val value = state.io.lane

    val request = LaneAccess(soc)
    request.store := !transfer.absorb
    request.word := transfer.word
    request.halfwords := B"00001111".rotateLeft(transfer.word(1 downto 0) << 1).orMask(transfer.deliver).andMask(valid)
    request.data := Mux(transfer.word.lsb, value.rotateLeft(32), value)
  }

  val clearing = RegNext(io.command.valid && io.command.clear) init (True)
  state.io.clear := clearing

  val access = Reg(LaneAccess(soc))
  access.halfwords.init(0)
  access := choose.request
  io.ram.aim(access.word)
  for (((bank, halfwords), index) <- io.ram.banks.zip(access.halfwords.subdivideIn(2 bits)).zipWithIndex) {
    bank.valid := halfwords.orR
    bank.mask := ((halfwords(1) #* 2) ## (halfwords(0) #* 2)).andMask(access.store)
    bank.data := access.data(32 * (index % 2), 32 bits)
  }

  val sampler = soc.has("sample") generate new Sampler(soc)
  if (soc.has("sample")) {
    sampler.io.command := io.sample
    sampler.io.start := io.sample.valid && !io.command.permute
    sampler.io.refused := io.refused
    sampler.io.clear := clearing
    sampler.io.lane := choose.value
    io.sampled <> sampler.io.sampled
    when(sampler.io.nextLane.valid)(state.io.nextLane := sampler.io.nextLane.payload)
    when(sampler.io.store.valid && !sampler.io.buffered)(access := sampler.io.store.payload)
  }

  val gather = soc.hasOurs("gather") generate new Area {

    // The sampler and the permutation start each other, with no cycle between them.
    val blocksLeft = Reg(cloneOf(io.sample.blocks)) init (0)
    io.gathering := blocksLeft =/= 0
    when(io.gathering && rounds.running && !rounds.continues) {
      sampler.io.start := True
      blocksLeft := blocksLeft - 1
    }
    when(io.sample.valid)(blocksLeft := io.sample.blocks)
    state.io.nextIsRound setWhen (io.gathering && sampler.io.ending)

    val buffer = new GatherBuffer(soc)
    buffer.io.store := sampler.io.store.takeWhen(sampler.io.buffered)
    buffer.io.end := sampler.io.end.resized
    buffer.io.delivers := choose.valid && choose.transfer.deliver
    io.gathered <> buffer.io.gathered
    io.delivering := choose.continues && choose.transfer.deliver
    when(buffer.io.delivers)(access.data := 0)
    io.delivered := buffer.io.row
  }

  val absorb = new Area {
    val arriving = Delay(choose.valid && choose.transfer.absorb, 2, init = False)
    val firstBank = RegNext(access.word(1 downto 0))
    val lane = Delay(choose.transfer.lane, 2)
    val lanes = RegNext(UIntToOh(lane, state.io.absorbs.getWidth).andMask(arriving)) init (0)
    val value = RegNext(io.ram.words(firstBank + 1) ## io.ram.words(firstBank))
    state.io.absorbs := lanes
    state.io.absorbed := value
  }

  /** Two shares meet wherever one overwrites the other. So each register on the way to or from the state holds
    * zero unless it has a lane to carry, and a cycle of zeros lies between any two transfers.
    */
  val sharing = Some(state).collect { case shared: SharedState =>
    new Area {
      val squeezesNext = Mux(choose.running, choose.continues && choose.transfer.squeeze, io.command.valid && io.command.squeeze)
      shared.sets.nextRead := Mux(choose.running, choose.transfer.shares, io.command.shares).andMask(squeezesNext)
      shared.sets.absorbing := Delay(choose.transfer.shares.andMask(choose.valid && choose.transfer.absorb), 3)
      when(!absorb.arriving)(absorb.value := 0)

      val sampling = soc.has("sample") generate RegNext(sampler.io.nextLane.valid)
      if (soc.has("sample")) {
        shared.sets.nextRead(0) setWhen sampler.io.nextLane.valid
        sampler.io.lane.removeAssignments() := choose.value.andMask(sampling)
      }
    }
  }.orNull
}

object KeccakUnit {

  /** A transfer adds its count to both figures, and a delivery to the hold.
    * The last lane uses RAM a cycle after it is chosen.
    */
  val Timings = Seq(
    Seq("kclear") -> Timing(latency = 1),
    Seq("kpermute") -> Timing(latency = KeccakRound.Rounds),
    Seq("kabsorb") -> Timing(latency = 3, hold = 1),
    Seq("ksqueeze") -> Timing(latency = 1, hold = 1),
    Seq("ksample") -> Timing(latency = Sampler.Stages, hold = Sampler.Stages),
    Seq("kgather", "kappend") -> Timing(latency = Sampler.Stages + 1),
    Seq("kdeliver") -> Timing(latency = 2, hold = 1)
  )
}
