package vexsaber.vector

import spinal.core._
import spinal.lib._
import vexsaber.isa.Decoder
import vexsaber.soc.{Ram, SocConfig}

/** How a vector access lays its lanes out in memory, apart from where. A plain access is four
  * fields of 32 bits, and a widening or narrowing one is four of 16.
  */
case class Layout(soc: SocConfig) extends Bundle {
  val store, packs, compacts, signed, wide, byTwo, byFour, skipsNibble = Bool()
  val width = UInt(6 bits)

  /** The nibbles from the memory of the named registers to that of their twins; zero if it is not paired. */
  val distance = soc.paired generate UInt(12 bits)

  /** The register of `beat`. De-interleaving walks a diagonal through the group of the `named` one. */
  def registerOf(named: UInt, beat: UInt): UInt =
    named ^ Mux(byFour, beat, U(byTwo && beat.xorR).resize(2)).resize(4)

  /** The bits of memory that belong to one beat. */
  def beatBits: UInt = Mux(wide, width, width |<< 1)

  /** The whole bytes from the first address to the end of the last field, and those it touches. */
  private def nibbles: UInt = beatBits + U(skipsNibble)
  def bytesPassed: UInt = nibbles >> 1
  def bytesTouched: UInt = Mux(byFour, U(64), Mux(byTwo, U(32), ((nibbles + 1) >> 1).resize(7)))

  /** The bytes from the first address to the end of the access, its twins' part included. */
  def extent: UInt = if (soc.paired) bytesTouched + (distance >> 1) else bytesTouched
}

object Layout {
  def of(soc: SocConfig, op: Decoder): Layout = {
    val layout = Layout(soc)
    layout.store := op(_.isStore)
    layout.packs := op(_.hold > 0)
    layout.compacts := op.is("vstc")
    layout.signed := op.is("vldw", "vldbs")
    layout.wide := !op.has("width16")
    layout.byTwo := op.has("vl2", "va2")
    layout.byFour := op.has("vl4", "va4")
    layout.skipsNibble := op.has("skip") && op.field("skip").lsb
    // `width16` and `even32` are the same bits as `width32`, with the low one zero in `even32`.
    val halfwords = op(row => row.is("vldw", "vstn") || row.name == "vstc.h")
    layout.width := Mux(op(_.group == "bitfield"), op.field("width32").resize(6), Mux(halfwords, U(16), U(32)))
    if (soc.paired) {
      // A vector has four beats, so it has as many nibbles as a beat has bits.
      val fields = (layout.beatBits << op.field("spread")).andMask(op.has("spread"))
      layout.distance := (U(op.value("stride")) << 1).resize(12).andMask(op.has("stride")) | fields.resize(12)
    }
    layout
  }
}

/** One vector access. Its words always lie in four different banks, so each bank keeps one row. */
case class LoadStoreControl(soc: SocConfig) extends Bundle {
  val layout = Layout(soc)
  val register = UInt(4 bits)
  val address = UInt(soc.ramAddressBits bits)
  val rowOffsets = Vec(UInt(3 bits), Ram.Banks)

  /** The beats that a packing store keeps, and the bytes that they fill. */
  val kept = Bits(4 bits)
  val bytes = UInt(5 bits)

  def interleaves: Bool = layout.byTwo || layout.byFour
  def firstBank: UInt = address(3 downto 2)

  def registerOf(beat: UInt): UInt = layout.registerOf(register, beat)

  /** The same access, `bytes` further. */
  def movedBy(bytes: UInt): LoadStoreControl = {
    val moved = CombInit(this)
    moved.address.removeAssignments() := address + bytes
    moved.rowOffsets.removeAssignments() := Vec.tabulate(Ram.Banks)(moved.rowOffsetOf)
    moved
  }

  /** The bank of `beat`, for an access that de-interleaves. */
  def bankOf(beat: UInt): UInt =
    firstBank + Mux(layout.byFour, registerOf(beat)(1 downto 0), U(beat.lsb ## registerOf(beat).lsb))

  /** How many rows past the first address the access meets `bank`. This inverts `bankOf`. */
  def rowOffsetOf(bank: Int): UInt = {
    val word = U(bank, 2 bits) - firstBank
    val quad = Mux(layout.byFour, word ^ register(1 downto 0), U(layout.byTwo && (word.xorR ^ register.lsb)).resize(2))
    quad +^ Ram.rowStep(firstBank, bank)
  }
}
