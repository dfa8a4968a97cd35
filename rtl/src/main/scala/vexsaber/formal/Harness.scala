package vexsaber.formal

import spinal.core._
import spinal.lib._
import vexsaber.isa.Instruction

/** A design under free inputs, reset in its first cycle. `vexsaber.verification.formal` checks it. */
abstract class Harness extends Component {
  val clock = in Bool ()
  private val powerUp = ClockDomain(clock, config = ClockDomainConfig(resetKind = BOOT))
  private val resetting = powerUp(RegNext(False) init (True))
  protected val domain = ClockDomain(clock, resetting, config = ClockDomainConfig(resetKind = SYNC))

  protected def holds(name: String, condition: Bool): Unit = out(resetting || condition).setName(s"holds_$name")
  protected def covers(name: String, condition: Bool): Unit = out(!resetting && condition).setName(s"covers_$name")

  /** A free choice that stays the same. */
  protected def anyConstant(width: Int): UInt = {
    val chosen = Reg(UInt(width bits)).allowUnsetRegToAvoidLatch()
    chosen := chosen
    chosen
  }

  protected def past(signal: Bool, cycles: Int = 1): Bool = Delay(signal, cycles, init = False)
  protected def isAny(word: Bits, rows: Seq[Instruction]): Bool = rows.map(word === _.pattern).orR
}
