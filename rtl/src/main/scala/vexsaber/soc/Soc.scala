package vexsaber.soc

import spinal.core._
import spinal.lib._
import vexsaber.cpu.Core

/** The core, its RAM and the peripherals. Reset goes to `bootRom` if there is one, else to RAM. */
class Soc(config: SocConfig, bootRom: Seq[Long] = Nil) extends Component {
  val io = new Bundle {
    val tx = master Stream (Bits(8 bits))
    val rx = slave Stream (Bits(8 bits))
    val pins = out Bits (8 bits)
    val platform = in Bits (32 bits)
    val bus = master(PeripheralBus())
  }
  noIoPrefix()

  val core = new Core(config, resetVector = config.map(if (bootRom.isEmpty) "RAM_BASE" else "ROM_BASE"))
  val ram = new Ram(config)
  val peripherals = new Peripherals(config)

  peripherals.io.tx >> io.tx
  peripherals.io.rx << io.rx
  peripherals.io.platform := io.platform
  io.pins := peripherals.io.pins
  core.timerInterrupt := peripherals.io.timerInterrupt

  val fetch = new Area {
    private val (cmd, rsp) = (core.iBus.cmd, core.iBus.rsp)
    val address = RegNext(cmd.pc)
    cmd.ready := True
    ram.io.fetchAddress := cmd.pc.resized
    rsp.valid := RegNext(cmd.valid) init (False)
    rsp.inst := ram.io.instruction
    rsp.error := !config.inRam(address)

    val boot = bootRom.nonEmpty generate new Area {
      val addressBits = log2Up(config.map("ROM_BYTES"))
      val rom = new BootRom(bootRom, addressBits)
      rom.io.address := cmd.pc.resized
      when(!address.msb)(rsp.inst := rom.io.word)
      rsp.error clearWhen ((address >> addressBits) === (config.map("ROM_BASE") >> addressBits))
    }
  }

  val data = new Area {
    private val (cmd, rsp) = (core.dBus.cmd, core.dBus.rsp)
    val mask = core.dBus.genMask(cmd.payload)
    val toRam = config.inRam(cmd.address)
    val toOutside = cmd.address >= config.map("BUS_BASE")

    // While a unit holds the port, `UnitMemoryPlugin` stalls the access.
    val fires = cmd.valid && !core.units.held
    cmd.ready := True
    core.units.port.words := ram.io.data.words
    for ((bank, index) <- ram.io.data.banks.zipWithIndex) {
      bank.valid := cmd.valid && toRam && cmd.address(3 downto 2) === index
      bank.row := (cmd.address >> 4).resized
      bank.mask := mask.andMask(cmd.wr)
      bank.data := cmd.data
      when(core.units.held)(bank := core.units.port.banks(index))
    }

    io.bus.valid := fires && toOutside
    peripherals.io.bus.valid := fires
    for (bus <- Seq(io.bus, peripherals.io.bus)) {
      bus.write := cmd.wr
      bus.address := cmd.address
      bus.wdata := cmd.data
      bus.mask := mask
    }

    val asked = RegNext(fires) init (False)
    val fromRam = RegNext(toRam)
    val fromOutside = RegNext(toOutside)
    val word = ram.io.data.words(RegNext(cmd.address(3 downto 2)))
    rsp.ready := True
    rsp.data := Mux(fromRam, word, Mux(fromOutside, io.bus.rdata, peripherals.io.bus.rdata))
    rsp.error := asked && !fromRam && Mux(fromOutside, io.bus.error, peripherals.io.bus.error)
  }

  val trace = config.trace generate out(Trace(config.isa.units.size)).tap(config, core, ram)
}
