package vexsaber.soc

import spinal.core._
import spinal.lib._

/** An access to one bank: a write of the bytes in `mask`, or a read if there are none. */
case class BankAccess(config: SocConfig) extends Bundle {
  val row = UInt(config.ramAddressBits - 4 bits)
  val mask = Bits(4 bits)
  val data = Bits(32 bits)
}

/** Word w of RAM is in bank w % 4, row w / 4. Each bank has its own address, so any four
  * consecutive words can be reached at once. Read data comes in the next cycle.
  */
case class RamPort(config: SocConfig) extends Bundle with IMasterSlave {
  val banks = Vec(Flow(BankAccess(config)), Ram.Banks)
  val words = Vec(Bits(32 bits), Ram.Banks)

  override def asMaster(): Unit = {
    out(banks)
    in(words)
  }
}

/** One-cycle RAM on the two ports of block RAM: one for fetch, one for all data. */
class Ram(config: SocConfig) extends Component {
  val io = new Bundle {
    val fetchAddress = in UInt (config.ramAddressBits bits)
    val instruction = out Bits (32 bits)
    val data = slave(RamPort(config))
  }

  private val fetched = Vec(Bits(32 bits), Ram.Banks)
  for ((access, bank) <- io.data.banks.zipWithIndex; byte <- 0 until 4) {
    val lane = Mem(Bits(8 bits), config.ramBytes / 16).setName(s"lane_${4 * bank + byte}")
    // Fetching a word in the cycle that writes it is undefined. Saying so spares a second copy.
    lane.addAttribute("no_rw_check")
    lane.write(access.row, access.data(8 * byte, 8 bits), access.valid && access.mask(byte))
    io.data.words(bank)(8 * byte, 8 bits) := lane.readSync(access.row)
    fetched(bank)(8 * byte, 8 bits) := lane.readSync(io.fetchAddress >> 4)
  }
  io.instruction := fetched(RegNext(io.fetchAddress(3 downto 2)))
}

object Ram {
  val Banks = 4

  /** 1 if consecutive words from `firstBank` on reach `bank` only in the next row. */
  def rowStep(firstBank: UInt, bank: Int): UInt = U(if (bank == Banks - 1) False else firstBank > bank)
}
