package vexsaber.formal

import spinal.core._
import spinal.lib._
import vexsaber.keccak.{SampleCommand, Sampler}
import vexsaber.soc.SocConfig

/** The sampler under any one command, refused or not, on any lanes. Its timing does not depend on them, and
  * its stores follow each other without a gap.
  */
class SamplerHarness(config: SocConfig) extends Harness {
  val command = in(SampleCommand(config))
  val lane = in Bits (64 bits)
  val refused = in Bool ()

  val checks = new ClockingArea(domain) {

    /** The cycles since the command arrived. */
    val age = Reg(UInt(8 bits)) init (0)
    age := age + 1

    val sampler = new Sampler(config)
    sampler.io.command.valid := age === 0 && command.steps =/= 0
    sampler.io.command.payload := command
    sampler.io.start := sampler.io.command.valid
    sampler.io.refused := refused
    sampler.io.clear := False
    sampler.io.lane := lane
    sampler.io.sampled.write.setIdle()

    private val steps = RegNextWhen(command.steps, age === 0) init (0)
    private val start = RegNextWhen(command.halfword, age === 0)
    private val buffered = RegNextWhen(command.buffered, age === 0) init (False)
    private val keepsAll = RegNextWhen(command.keepsAll && command.wide, age === 0)
    private val wasRefused = RegNextWhen(refused && !buffered, age === 1) init (False)
    private val store = sampler.io.store
    private val stored = Reg(UInt(Sampler.CountBits - 1 bits)) init (0)
    private val count = CountOne(store.halfwords)
    when(store.valid)(stored := stored + count)

    // The Keccak unit passes a store on to RAM a cycle later.
    private val due = age >= Sampler.Stages && age < steps +^ Sampler.Stages && !wasRefused
    private val next = start + stored
    private val places = store.halfwords.rotateRight(next(2 downto 0)).asUInt
    holds("takes_one_cycle_a_step_whatever_the_data", store.valid === due)
    holds("stores_side_by_side", !store.valid || (store.word === (next >> 1) && places < 16 && (places & (places + 1)) === 0))
    holds("counts_what_it_stores", sampler.io.sampled.value === (stored << 1).asBits.andMask(!buffered))
    holds("says_where_it_ends", !due || sampler.io.end === next)
    holds("keeps_all_if_told_to", !due || !keepsAll || count === 4)

    covers("a_step_keeps_some", store.valid && count === 3 && stored === 5)
    covers("a_step_goes_to_the_buffer", store.valid && buffered && past(refused, Sampler.Stages - 1))
    covers("a_command_ends", past(store.valid) && !store.valid && steps === 4)
    covers("a_command_is_refused", wasRefused && steps =/= 0)
  }
}
