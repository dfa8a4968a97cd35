package vexsaber.verilog

import spinal.core._
import spinal.lib._
import vexsaber.cpu.UnitMemoryPlugin
import vexsaber.soc.{Ram, RamPort, SocConfig}

/** Turns a Verilog unit's `ram_` ports, of one to four consecutive words, into accesses of the banks. */
class UnitRamPort(soc: SocConfig, ram: UnitMemoryPlugin, module: VerilogModule) extends Area {
  private val widths = module.inputs.toMap ++ module.outputs
  private val words = widths.getOrElse("ram_rdata", widths("ram_wdata")).getWidth / 32

  private val valid = module.outputs("ram_valid").lsb
  private val address = module.outputs("ram_address").asUInt
  private val mask = module.outputs.getOrElse("ram_mask", B(0)).resize(4 * Ram.Banks)
  private val written = module.outputs.getOrElse("ram_wdata", B(0)).resize(32 * Ram.Banks)

  /** Whether the port is the module's in this cycle. */
  val owned = RegInit(False)

  val port = RamPort(soc)
  port.aim(address.resize(soc.ramAddressBits) >> 2)
  for ((bank, index) <- port.banks.zipWithIndex) {
    val word = U(index, 2 bits) - address(3 downto 2)
    bank.valid := owned && valid && word.resize(3) < words
    bank.mask := mask.subdivideIn(4 bits)(word)
    bank.data := written.subdivideIn(32 bits)(word)
  }
  ram.attach(port)

  val firstBank = RegNext(address(3 downto 2))

  /** What the last cycle's access read. */
  val data = Cat((0 until words).map(word => port.words(firstBank + word)))

  /** From bit 0 up: an access without the port, one beyond the instruction's bytes, and one of a kind that
    * its entry does not state. The other arguments describe an instruction while `claims` is high.
    */
  def strayAccesses(claims: Bool, bytes: UInt, mayRead: Bool, mayWrite: Bool): Bits = {
    val first = RegNextWhen(U(soc.map("RAM_BASE"), 32 bits) | ram.address.resized, claims)
    val length = RegNextWhen(bytes, claims)
    val reads = RegNextWhen(mayRead, claims)
    val writes = RegNextWhen(mayWrite, claims)

    // A read may end beyond the last byte, as it cannot be narrower than the port.
    val reached = True +: (1 until 4 * words).map(mask(_))
    val leaves = reached.indices.map(byte => reached(byte) && (address - first) +^ byte >= length).orR
    val isOutside = leaves || address(1 downto 0) =/= 0
    ((Mux(mask.orR, !writes, !reads) ## isOutside).andMask(owned) ## !owned).andMask(valid)
  }
}
