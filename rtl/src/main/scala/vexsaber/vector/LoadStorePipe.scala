package vexsaber.vector

import spinal.core._
import spinal.lib._
import vexsaber.isa.Timing
import vexsaber.soc.{Ram, RamPort, SocConfig}
import vexsaber.vector.Lanes.Halves

/** Vector loads and stores. The four banks form a 128-bit ring, in which each beat's fields
  * start at some bit position.
  *
  * {{{
  * 0 read the register   1 address RAM; store words, or pack fields into a window
  * 2 take two words for each beat; store a finished window   3 unpack and write the register
  * }}}
  */
class LoadStorePipe(soc: SocConfig) extends Pipe(soc, "load_store") {
  val io = new Bundle {
    val layout = in(Layout(soc))
    val address = in UInt (soc.ramAddressBits bits)
    val predicate = in Bits (8 bits)

    /** How far a packing store moves its pointer, as it issues. */
    val packedBytes = out UInt (5 bits)

    /** The access that issued in the last cycle is trapping. */
    val refused = in Bool ()
    val source = master(ReadPort(soc))
    val result = master(WritePort(soc))
    val ram = master(RamPort(soc))
  }

  val decoded = LoadStoreControl(soc)
  decoded.layout := io.layout
  decoded.register := op.field("va")
  decoded.address := io.address
  decoded.rowOffsets := Vec.tabulate(Ram.Banks)(decoded.rowOffsetOf)
  decoded.kept := Cat(io.predicate.subdivideIn(2 bits).map(_.lsb)).orMask(!io.layout.compacts)
  // A table, as adders would lengthen the path to the new pointer.
  private val keptBeats = Vec.tabulate(16)(kept => U(Integer.bitCount(kept), 3 bits))(decoded.kept.asUInt)
  private val keptHalfwords = keptBeats << U(io.layout.width.msb)
  decoded.bytes := Mux(io.layout.compacts, keptHalfwords << 1, io.layout.bytesPassed)
  io.packedBytes := decoded.bytes

  /** The address moves on to the twins' for their turn at the banks, which in a packing store is a cycle late. */
  private def later(slot: Slot[LoadStoreControl]): LoadStoreControl = {
    import slot.control.layout.{distance, packs}
    if (soc.paired) slot.control.movedBy((distance >> 1).andMask(!packs || slot.twin)) else slot.control
  }

  val (reading, addressing) = sequence(decoded, later)
  import addressing.control
  import control.layout

  io.source.step := reading.step
  for ((column, index) <- io.source.columns.zipWithIndex)
    column.register := ahead(op => Layout.of(soc, op).registerOf(op.field("va"), U(index, 2 bits))) { _ =>
      reading.control.registerOf(reading.beat(index) + soc.beats % 4)
    }
  val data = RegNext(Vec(io.source.columns.map(_.data)))

  val refused = Bool()
  refused := Mux(if (soc.paired) !addressing.twin else addressing.first, io.refused, RegNext(refused))
  val valid = addressing.valid && !refused

  val place = new Area {
    val kept = (0 until soc.beats).map(column => control.kept(addressing.beat(column)))
    val cursor = Reg(UInt(7 bits))
    val starts = kept.scanLeft(cursor)((start, kept) => start + Mux(kept, layout.beatBits, U(0)))
    private val following = if (soc.paired) cursor + (layout.distance << 2).resize(7) else starts.last
    cursor := Mux(issue.free, U(io.address(3 downto 0) ## io.layout.skipsNibble ## B"00"), following)

    private val fineBits = if (soc.has("bitfield")) 0 else 4
    val positions = Vec.tabulate(soc.beats) { column =>
      Mux(control.interleaves, control.bankOf(addressing.beat(column)) << 5, starts(column) >> fineBits << fineBits)
    }
  }

  val pack = new Area {
    val fieldMask = Lanes.ones(layout.width, 32)
    val pieces = for ((beat, column) <- data.zipWithIndex) yield new Area {
      val upperField = ((beat.hi & fieldMask.lo).resize(13) << layout.width(3 downto 0)).resize(26)
      val fields = (beat & fieldMask | upperField.andMask(!layout.wide).resize(32)).andMask(place.kept(column))
      // They reach two neighbouring banks at most, so a word for an even bank and one for an odd are enough.
      val words = fields.resize(64).rotateLeft(place.positions(column)(5 downto 0)).subdivideIn(32 bits)
      val bank = place.positions(column) >> 5
    }

    val window = Vec(Reg(Bits(32 bits)), Ram.Banks)
    for ((word, bank) <- window.zipWithIndex)
      word := pieces.foldLeft(word.andMask(!addressing.first)) { (word, piece) =>
        word | piece.words(bank % 2).andMask(piece.bank === bank || piece.bank + 1 === bank)
      }

    // The instruction's `hold` keeps `control` in place for this cycle.
    val finished = RegNext(valid && addressing.last && layout.packs) init (False)
    private val firstByte = if (soc.paired) place.cursor >> 3 else control.address(3 downto 0)
    val byteMask = RegNext(Lanes.ones(control.bytes, 16).rotateLeft(firstByte))
  }

  for ((bank, index) <- io.ram.banks.zipWithIndex) {
    val hits = place.positions.map(position => (position >> 5) === index)
    bank.row := (control.address >> 4) + control.rowOffsets(index)
    when(layout.packs) {
      bank.mask := pack.byteMask(4 * index, 4 bits)
      bank.valid := pack.finished && bank.mask.orR
      bank.data := pack.window(index)
    } otherwise {
      bank.mask.setAllTo(layout.store)
      bank.valid := valid && (!layout.store || hits.orR)
      bank.data := PriorityMux(hits, data)
    }
  }

  val unpack = new Area {
    val arriving = addressing.next(!refused && !layout.store)
    val writing = arriving.next()
    import writing.control.layout.{signed, wide, width}

    val fieldMask = RegNext(Lanes.ones(arriving.control.layout.width, 32))
    val signBit = (fieldMask & ~(fieldMask |>> 1)).andMask(signed)
    io.result.valid := writing.valid
    io.result.step := writing.step

    val beats = for ((column, index) <- io.result.columns.zipWithIndex) yield new Area {
      val position = RegNext(place.positions(index))
      val bank = position >> 5
      val words = RegNext(io.ram.words(bank + 1)(24 downto 0) ## io.ram.words(bank))
      // Only a 32-bit field is longer than 26 bits, and it is never shifted.
      val fields = words(31 downto 26) ## (words >> RegNext(position(4 downto 0))).resize(26)
      val upperField = (fields >> width(3 downto 0)).resize(13).resize(16) & fieldMask.lo
      val negative = (fields & signBit)(23 downto 0).orR
      val lane = fields & fieldMask | (~fieldMask).andMask(negative)
      column.register := writing.control.registerOf(writing.beat(index))
      column.data := Mux(wide, lane.hi, upperField) ## lane.lo
    }
  }

  builds(
    Seq("vld", "vld2", "vld4", "vldw", "vldp", "vldb", "vldbs") -> Timing(unpack.writing.latency),
    Seq("vst", "vst2", "vst4", "vstp") -> Timing(addressing.latency),
    // A packed window is stored a cycle after its last fields arrive.
    Seq("vstn", "vstb", "vstc") -> Timing(addressing.latency + 1, hold = 1)
  )
}
