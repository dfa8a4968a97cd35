package vexsaber.keccak

import spinal.core._
import spinal.lib._
import vexsaber.cpu.CsrPort
import vexsaber.soc.SocConfig

/** The 1 KiB that `kgather` and `kappend` fill and `kdeliver` copies out, with the count of its bytes.
  *
  * A delivery may still be under way when the next filling starts. Both begin at row 0, the delivery first,
  * and it reads a row in each cycle while a filling writes at most half of one. So it is never overtaken.
  */
class GatherBuffer(soc: SocConfig) extends Component {
  import GatherBuffer._

  val io = new Bundle {

    /** A step of the sampler, and from the next cycle on the number of halfwords that it ends at. */
    val store = slave Flow (LaneAccess(soc))
    val end = in UInt (ReachBits bits)

    /** While this is high, `row` shows one row after the other, a cycle later. Otherwise it is zero. */
    val delivers = in Bool ()
    val row = out Bits (128 bits)
    val gathered = slave(CsrPort(CountBits))
  }

  val columns = Vec.fill(8)(Bits(16 bits))
  val readRow = Reg(UInt(log2Up(Rows) bits))
  readRow := Mux(io.delivers, readRow + 1, U(0))
  val lastRead = RegNext(columns.asBits.andMask(io.delivers))
  io.row := lastRead

  val storing = RegNext(io.store.valid) init (False)
  val halfwords = RegNext(io.store.halfwords)
  val data = RegNext(io.store.data)

  // A step's four halfwords lie in two neighbouring halves of rows, so each half needs just one address.
  private val firstHalf = io.store.word(1, ReachBits - 2 bits)
  val writeRows = Vec(RegNext((firstHalf + 1) >> 1), RegNext(firstHalf >> 1))

  for ((column, index) <- columns.zipWithIndex) {
    val memory = Mem(Bits(16 bits), Rows).setName(s"column_$index").addAttribute("ram_style", "distributed")
    val row = writeRows(index / 4)
    val isInside = (row >> log2Up(Rows)) === 0
    memory.write(row.resized, data(16 * (index % 4), 16 bits), enable = storing && halfwords(index) && isInside)
    column := memory.readAsync(readRow)
  }

  val gathered = Reg(Bits(CountBits bits)) init (0)
  private val isFull = (io.end >> log2Up(Bytes / 2)) =/= 0
  when(storing)(gathered := isFull ## (io.end << 1).asBits.resize(CountBits - 1).andMask(!isFull))
  when(io.delivers && readRow === 0)(gathered := 0)
  io.gathered.serve(gathered)
}

object GatherBuffer {
  val Rows = 64
  val Bytes: Int = 16 * Rows
  val CountBits: Int = log2Up(Bytes + 1)

  /** Enough for the 2,800 halfwords of the most blocks and steps, of which all beyond the end are dropped. */
  val ReachBits = 12
}
