package vexsaber.board

import spinal.core._
import spinal.lib._
import vexsaber.soc.SocConfig

/** What `vexsaber.fpga.design` decides about a board. `highPins` are outputs to hold high. */
case class BoardConfig(
    family: String,
    pll: PllConfig,
    buttonPressedLevel: Boolean,
    highPins: Seq[String],
    link: LinkConfig,
    platform: Long,
    bootRom: Seq[Long]
)

object BoardConfig {
  def fromJson(json: ujson.Value): BoardConfig = {
    def pll(key: String) = json("pll")(key).num.toInt
    def link(key: String) = json("link")(key).num.toInt
    BoardConfig(
      family = json("family").str,
      pll = PllConfig(pll("input_mhz"), pll("predivide"), pll("multiply"), pll("divide")),
      buttonPressedLevel = json("button_pressed_level").bool,
      highPins = json("high_pins").arr.toSeq.map(_.str),
      link = LinkConfig(
        cyclesPerBit = link("cycles_per_bit"),
        escape = link("escape"),
        literal = link("literal"),
        restart = link("restart"),
        ping = link("ping"),
        tickBits = link("tick_bits"),
        tickShift = link("tick_shift")
      ),
      platform = json("platform").num.toLong,
      bootRom = json("boot_rom").arr.toSeq.map(_.num.toLong)
    )
  }
}

/** The pins of every board, under the names that the constraints in fpga/ use. */
class BoardTop(config: SocConfig, board: BoardConfig) extends Component {
  val oscillator, reset_button, uart_rx = in Bool ()
  val uart_tx, trigger = out Bool ()
  val led = out Bits (4 bits)
  for (name <- board.highPins) out(True).setName(name)

  /** Lets the virtual board sleep until the host speaks. */
  val idle = (board.family == "simulated") generate out(Bool())

  private val managed = ClockManager(board.family, board.pll, oscillator)

  // These registers start high from the bitstream, so there is a reset even if the PLL locks at once.
  val startUp = new ClockingArea(ClockDomain(managed.clock, config = ClockDomainConfig(resetKind = BOOT))) {
    val wanted = reset_button === Bool(board.buttonPressedLevel) || !managed.locked
    val reset = BufferCC(wanted, init = True, bufferDepth = Some(3))
  }

  private val domain = ClockDomain(managed.clock, startUp.reset, config = ClockDomainConfig(resetKind = SYNC))
  val system = domain(new SerialSoc(config, board))

  system.io.uart.rxd := uart_rx
  uart_tx := system.io.uart.txd
  trigger := system.io.measuring
  led := system.io.halted ## system.io.measuring ## system.io.loading ## system.io.heartbeat
  if (idle != null) idle := system.io.idle
}
