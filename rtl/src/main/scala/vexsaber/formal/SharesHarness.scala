package vexsaber.formal

import spinal.core._
import spinal.lib._
import vexsaber.keccak.{KeccakRound, KeccakUnit, SharedState}
import vexsaber.soc.SocConfig

/** The Keccak unit under any transfers and permutations, as early as the table allows, refused or not, on any
  * data. The registers on the way to and from the state hold the lanes that were asked for, and else zero.
  */
class SharesHarness(config: SocConfig) extends Harness {
  val starts, permutes, absorbs, refused = in Bool ()
  val lane, count = in UInt (5 bits)
  val shares = in Bits (SharedState.Shares bits)
  val words = in Vec (Bits(32 bits), 4)

  val checks = new ClockingArea(domain) {
    private val waits = Reg(UInt(6 bits)) init (1)
    private val issues = starts && waits === 0 && count =/= 0
    when(waits =/= 0)(waits := waits - 1)
    when(issues)(waits := Mux(permutes, U(KeccakRound.Rounds - 1, 6 bits), count +^ Mux(absorbs, U(2), U(0))))

    val unit = new KeccakUnit(config)
    unit.io.flatten.filter(_.isInput).foreach(_.allowOverride().clearAll())
    unit.io.refused := refused
    unit.io.ram.words := words
    unit.io.command.valid := issues
    unit.io.command.permute := permutes
    unit.io.command.absorb := !permutes && absorbs
    unit.io.command.squeeze := !permutes && !absorbs
    unit.io.command.lane := lane
    unit.io.command.shares := shares
    unit.io.command.count := count.resized

    // The transfer, told by counting alone.
    private val left = Reg(UInt(5 bits)) init (0)
    private val chosen = Reg(UInt(5 bits))
    private val set = RegNextWhen(shares, issues)
    private val isAbsorb = RegNextWhen(absorbs, issues)
    private val isRefused = past(issues) && refused
    chosen := Mux(issues, lane, chosen + 1)
    when(left =/= 0)(left := Mux(isRefused, U(0), left - 1))
    when(issues && !permutes)(left := count)
    private val reads = set.andMask(left =/= 0 && !isAbsorb)
    private val absorbing = past(left =/= 0 && isAbsorb && !isRefused, 3)

    // The lowest bit of each lane stands for all 64, which are built alike.
    private val states = unit.state.asInstanceOf[SharedState].shares
    private val bits = states.map(share => Cat((share.lanes ++ Option(share.guards)).map(_.pull().lsb)).resize(32))
    private val wanted = bits.zip(reads.asBools).map { case (share, isRead) => isRead && share(chosen) }.xorR
    private val isSettled = past(True, 3)
    private val value = unit.absorb.value.pull()
    holds("reads_the_shares_of_the_set", !isSettled || unit.choose.value.pull().lsb === wanted)
    holds("reads_nothing_at_other_times", !isSettled || past(reads.orR) || unit.access.data.pull() === 0)
    holds("shows_the_sampler_nothing", !isSettled || unit.sampler.cutting.lane.pull() === 0)
    holds("takes_nothing_from_ram_at_other_times", !isSettled || absorbing || value === 0)

    private val isRound = states.head.isRound.pull()
    private val target = UIntToOh(Delay(chosen, 3)).andMask(absorbing && value.lsb)
    private val absorbed = bits.zip(Delay(set, 3).asBools).zip(states).map { case ((share, isNamed), state) =>
      (share === RegNext(share ^ target.resize(state.io.absorbs.getWidth).resize(32).andMask(isNamed)))
    }
    holds("absorbs_into_the_shares_of_the_set", !isSettled || past(isRound) || absorbed.andR)

    covers("two_shares_are_read", reads === B"110" && wanted)
    covers("a_guard_is_set", bits(2)(SharedState.GuardLane))
    covers("a_transfer_is_refused", isRefused && left =/= 0)
    covers("a_round_runs", isSettled && isRound)
  }
}
