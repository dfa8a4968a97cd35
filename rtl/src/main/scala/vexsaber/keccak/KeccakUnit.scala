package vexsaber.keccak

import spinal.core._
import spinal.lib._
import vexsaber.cpu.CsrPort
import vexsaber.isa.Timing
import vexsaber.soc.{RamPort, SocConfig}

case class KeccakCommand(soc: SocConfig) extends Bundle {
  val clear, permute, absorb, squeeze = Bool()
  val lane, count = UInt(5 bits)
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
  * A command starts in the cycle after it arrives, unless `refused` is high then. The next one
  * must not arrive before this one's latency has passed. Lane i of a transfer that arrives in
  * cycle t is chosen in t + 1 + i, uses RAM a cycle later and is absorbed two after that.
  */
class KeccakUnit(soc: SocConfig) extends Component {
  val io = new Bundle {
    val command = slave Flow (KeccakCommand(soc))
    val sample = soc.has("sample") generate (slave Flow (SampleCommand(soc)))
    val sampled = soc.has("sample") generate slave(CsrPort(Sampler.CountBits))
    val refused = in Bool ()
    val ram = master(RamPort(soc))
  }

  val state = new KeccakState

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
    val first = RegNext(io.command.valid)
    val running = RegInit(False)
    val transfer = Reg(KeccakCommand(soc))
    val valid = running && !(first && io.refused)
    running := valid && transfer.count =/= 1
    running setWhen (io.command.valid && (io.command.absorb || io.command.squeeze))
    when(running) {
      transfer.count := transfer.count - 1
      transfer.word := transfer.word + 2
    } otherwise {
      transfer := io.command.payload
    }
    state.io.nextLane := Mux(running, transfer.lane + 1, io.command.lane)
    transfer.lane.allowOverride() := state.io.nextLane
    val value = state.io.lane

    val request = LaneAccess(soc)
    request.store := transfer.squeeze
    request.word := transfer.word
    request.halfwords := B"00001111".rotateLeft(transfer.word(1 downto 0) << 1).andMask(valid)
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
    sampler.io.refused := io.refused
    sampler.io.clear := clearing
    sampler.io.lane := choose.value
    io.sampled <> sampler.io.sampled
    when(sampler.io.nextLane.valid)(state.io.nextLane := sampler.io.nextLane.payload)
    when(sampler.io.store.valid)(access := sampler.io.store.payload)
  }

  val absorb = new Area {
    val arriving = Delay(choose.valid && choose.transfer.absorb, 2, init = False)
    val firstBank = RegNext(access.word(1 downto 0))
    val lane = Delay(choose.transfer.lane, 2)
    val before = Delay(choose.value, 2)
    val lanes = RegNext(UIntToOh(lane, KeccakRound.Lanes).andMask(arriving)) init (0)
    val value = RegNext(before ^ (io.ram.words(firstBank + 1) ## io.ram.words(firstBank)))
    state.io.writes := lanes
    state.io.written := value
  }
}

object KeccakUnit {

  /** A transfer adds its count to both figures. Its last lane uses RAM a cycle after it is chosen. */
  val Timings = Seq(
    Seq("kclear") -> Timing(latency = 1),
    Seq("kpermute") -> Timing(latency = KeccakRound.Rounds),
    Seq("kabsorb") -> Timing(latency = 3, hold = 1),
    Seq("ksqueeze") -> Timing(latency = 1, hold = 1),
    Seq("ksample") -> Timing(latency = Sampler.Stages, hold = Sampler.Stages)
  )
}
