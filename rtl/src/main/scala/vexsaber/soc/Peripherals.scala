package vexsaber.soc

import spinal.core._
import spinal.lib._

/** A bus that never waits: `rdata` and `error` answer in the cycle after `valid`. */
case class PeripheralBus() extends Bundle with IMasterSlave {
  val valid, write = Bool()
  val address = UInt(32 bits)
  val wdata = Bits(32 bits)
  val mask = Bits(4 bits)
  val rdata = Bits(32 bits)
  val error = Bool()

  override def asMaster(): Unit = {
    out(valid, write, address, wdata, mask)
    in(rdata, error)
  }
}

/** The UART's registers, the timer, the output pins and the platform word. A request is only
  * decoded at first, and takes effect a cycle later, which keeps it off the core's address path.
  */
class Peripherals(config: SocConfig) extends Component {
  val io = new Bundle {
    val bus = slave(PeripheralBus())
    val tx = master Stream (Bits(8 bits))
    val rx = slave Stream (Bits(8 bits))
    val pins = out(Reg(Bits(8 bits)) init (0))
    val platform = in Bits (32 bits)
    val timerInterrupt = out(RegInit(False))
  }

  val valid = RegNext(io.bus.valid) init (False)
  val write = RegNext(io.bus.write)
  val wdata = RegNext(io.bus.wdata)

  val isKnown = False
  io.bus.error := RegNext(!isKnown)
  io.bus.rdata := 0

  private def register(name: String, value: Bits)(onRead: => Unit)(onWrite: => Unit): Unit = {
    val isAddressed = io.bus.address >> 2 === config.map(name) >> 2
    isKnown setWhen (isAddressed)
    when(RegNext(isAddressed).setName(s"at_$name")) {
      io.bus.rdata := value.resized
      when(valid && !write)(onRead)
      when(valid && write)(onWrite)
    }
  }

  val uart = new Area {
    val sending = RegInit(False) clearWhen (io.tx.ready)
    val byte = Reg(Bits(8 bits))
    io.tx.valid := sending
    io.tx.payload := byte
    io.rx.ready := False
    register("UART_DATA", !io.rx.valid ## io.rx.payload.resize(31)) { io.rx.ready := True } {
      sending := True
      byte := wdata.resized
    }
    register("UART_READY", B(!sending))(())(())
  }

  val timer = new Area {
    val left = Reg(UInt(32 bits)) init (0)
    when(left =/= 0)(left := left - 1)
    io.timerInterrupt setWhen (left === 1)
    register("TIMER", left.asBits)(()) {
      left := wdata.asUInt
      io.timerInterrupt := False
    }
  }

  register("PINS", io.pins)(())(io.pins := wdata.resized)
  register("PLATFORM", io.platform)(())(())
}
