package vexsaber.formal

import spinal.core._
import spinal.lib._
import vexsaber.keccak.{KeccakRound, KeccakUnit, SampleCommand, Sampler}
import vexsaber.soc.SocConfig

/** The Keccak unit under any delivery, and as early as the table allows any `kgather` or `kappend`, on any
  * lanes. Their timing does not depend on the lanes, and the second never disturbs the first.
  */
class GatherHarness(config: SocConfig) extends Harness {
  val command = in(SampleCommand(config))
  val refused = in Bool ()

  val checks = new ClockingArea(domain) {
    private val (deliveryAt, fillingAt) = (1, 3)
    val age = Reg(UInt(10 bits)) init (0)
    age := age + 1

    private val rows = anyConstant(6) +^ 1
    private val steps = anyConstant(6) +^ 1
    private val blocks = anyConstant(3)
    private val firstRow = anyConstant(config.ramAddressBits - 4)

    val unit = new KeccakUnit(config)
    unit.io.flatten.filter(_.isInput).foreach(_.allowOverride().clearAll())
    unit.io.refused := refused
    unit.io.command.valid := age === deliveryAt || age === fillingAt
    unit.io.command.deliver := age === deliveryAt
    unit.io.command.permute := age === fillingAt && blocks =/= 0
    unit.io.command.count := rows
    unit.io.command.word := firstRow << 2
    unit.io.sample.valid := age === fillingAt
    unit.io.sample.payload := command
    unit.io.sample.buffered := True
    unit.io.sample.steps := steps
    unit.io.sample.blocks := blocks
    unit.io.sample.halfword := 0

    // Row n is read in the cycle deliveryAt + 1 + n, and stored in the next.
    private val wasRefused = RegNextWhen(refused, age === deliveryAt + 1) init (False)
    private val storedRow = age - (deliveryAt + 2)
    private val isDue = storedRow < rows && !wasRefused
    holds(
      "stores_the_rows_and_nothing_else",
      unit.io.ram.banks.map { bank =>
        bank.valid === isDue && (!isDue || bank.mask.andR && bank.row === (firstRow + storedRow).resized && bank.data === 0)
      }.andR
    )
    holds("delivers_nothing_at_other_times", age === 0 || isDue || unit.io.delivered === 0)

    private val buffer = unit.gather.buffer
    private val storing = buffer.storing.pull()
    private val written = buffer.halfwords.pull().subdivideIn(2 slices).zip(buffer.writeRows.map(_.pull()))
    holds("never_overtakes_the_delivery", !storing || written.map { case (some, row) => some === 0 || row <= storedRow }.andR)

    // The filling, told by counting alone. It is `Stages` cycles ahead of its stores.
    private val phase = Reg(UInt(7 bits)) init (0)
    private val passesLeft = Reg(UInt(3 bits)) init (0)
    private val rounds = Mux(blocks === 0, U(0), U(KeccakRound.Rounds))
    phase := phase + 1
    when(passesLeft =/= 0 && phase === rounds + steps - 1) {
      phase := 0
      passesLeft := passesLeft - 1
    }
    when(age === fillingAt) {
      phase := 0
      passesLeft := blocks.max(U(1, 3 bits))
    }
    private val isStep = passesLeft =/= 0 && phase >= rounds
    holds("takes_its_cycles_whatever_the_data", storing === past(isStep, Sampler.Stages))
    holds("pauses_the_count_until_the_last_steps", unit.io.gathering === (passesLeft > 1 || passesLeft === 1 && !isStep))

    covers("a_filling_writes_during_a_delivery", storing && isDue && blocks =/= 0)
    covers("a_second_block_is_stored", storing && blocks === 2 && passesLeft === 0)
    covers("a_delivery_is_refused", wasRefused && storing)
  }
}
