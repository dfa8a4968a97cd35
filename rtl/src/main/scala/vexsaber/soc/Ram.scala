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

  /** Points the banks at the four consecutive words from `word` on. */
  def aim(word: UInt): Unit =
    for ((bank, index) <- banks.zipWithIndex) bank.row := (word >> 2) + Ram.rowStep(word(1 downto 0), index)
}

/** One-cycle RAM on the two ports of block RAM: one for fetch, one for all data.
  *
  * Vivado rounds a memory's depth up to a power of two, so the rows are divided among parts whose
  * depths are such powers already. The memory `part_K_lane_N` holds those bytes of part K whose
  * address is N modulo 16. The simulators and the export's preloading find it by that name.
  */
class Ram(config: SocConfig) extends Component {
  val io = new Bundle {
    val fetchAddress = in UInt (config.ramAddressBits bits)
    val instruction = out Bits (32 bits)
    val data = slave(RamPort(config))
  }

  private val depths = Ram.partDepths(config.ramBytes)
  private val firstRows = depths.scanLeft(0)(_ + _)

  /** The last part takes all other rows, which spares it a comparison. */
  private def partOf(row: UInt): UInt = {
    val part = U(depths.size - 1, log2Up(depths.size) bits)
    for (((depth, firstRow), index) <- depths.zip(firstRows).zipWithIndex.init)
      when((row >> log2Up(depth)) === firstRow / depth)(part := index)
    part
  }

  /** One port's view of all parts. Only the part that holds `row` is enabled. */
  private class Port(row: UInt) extends Area {
    val part = partOf(row)
    val partRead = RegNext(part)
    val chosen = Vec(depths.indices.map(part === _))
    def rowIn(lane: Mem[Bits]): UInt = row.resize(lane.addressWidth)
  }

  private val fetch = new Port(io.fetchAddress >> 4).setName("fetch")
  private val fetched = Vec(Bits(32 bits), Ram.Banks)
  io.instruction := fetched(RegNext(io.fetchAddress(3 downto 2)))

  for ((access, bank) <- io.data.banks.zipWithIndex) {
    val data = new Port(access.row).setName(s"bank_$bank")
    val enables = data.chosen.map(_ && access.valid)
    for (byte <- 0 until 4) {
      val bits = 8 * byte until 8 * (byte + 1)
      val (loads, fetches) = depths.zipWithIndex.map { case (depth, part) =>
        val lane = Mem(Bits(8 bits), depth).setName(s"part_${part}_lane_${4 * bank + byte}")
        // Fetching a word in the cycle that writes it is undefined. Saying so spares a second copy.
        lane.addAttribute("no_rw_check")
        // With `dontRead`, the write and the read are one process: Vivado's "no change" template.
        val load = lane.readWriteSync(
          data.rowIn(lane),
          access.data(bits),
          enable = enables(part),
          write = access.mask(byte),
          duringWrite = dontRead
        )
        (load, lane.readSync(fetch.rowIn(lane), fetch.chosen(part)))
      }.unzip
      io.data.words(bank)(bits) := Vec(loads)(data.partRead)
      fetched(bank)(bits) := Vec(fetches)(fetch.partRead)
    }
  }
}

object Ram {
  val Banks = 4
  private val RowBytes = 4 * Banks

  /** Any deeper, and Xilinx block RAM would be cascaded, or one bit of 36 kbit wide, which the open flow gets wrong. */
  private val MostRows = 16 * 1024

  /** Deepest first, so each part starts at a multiple of its depth. 192 KiB gives 8,192 and 4,096. */
  private def partDepths(bytes: Int): Seq[Int] = {
    require(bytes > 0 && bytes % (16 * 1024) == 0, s"the RAM's $bytes bytes are no multiple of 16 KiB")
    Seq.unfold(bytes / RowBytes) { rowsLeft =>
      val depth = Integer.highestOneBit(rowsLeft).min(MostRows)
      Option.when(rowsLeft > 0)((depth, rowsLeft - depth))
    }
  }

  /** 1 if consecutive words from `firstBank` on reach `bank` only in the next row. */
  def rowStep(firstBank: UInt, bank: Int): UInt = U(if (bank == Banks - 1) False else firstBank > bank)
}
