package vexsaber.board

import spinal.core._
import spinal.lib._
import spinal.lib.com.uart.Uart
import vexsaber.soc.{Soc, SocConfig}

/** The SoC behind a serial link, booting from its ROM: all of a board that is not the vendor's. */
class SerialSoc(config: SocConfig, board: BoardConfig) extends Component {
  val io = new Bundle {
    val uart = master(Uart())
    val heartbeat, loading, measuring, halted, idle = out Bool ()
  }

  val link = new SerialLink(board.link)
  val soc = clockDomain.copy(reset = link.io.socReset)(new Soc(config, board.bootRom))

  link.io.uart <> io.uart
  link.io.toSoc >> soc.io.rx
  link.io.fromSoc << soc.io.tx
  link.io.halted := io.halted
  soc.io.platform := board.platform
  soc.io.bus.rdata := 0
  soc.io.bus.error := True

  io.measuring := soc.io.pins(0)
  io.loading := soc.io.pins(1)
  io.halted := soc.io.pins(7)
  io.idle := link.io.idle
  io.heartbeat := link.io.heartbeat
}
