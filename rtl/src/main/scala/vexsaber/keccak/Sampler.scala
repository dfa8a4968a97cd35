package vexsaber.keccak

import spinal.core._
import spinal.lib._
import vexsaber.cpu.CsrPort
import vexsaber.soc.SocConfig
import vexsaber.vector.Lanes
import vexsaber.vector.Lanes.Halves

/** A step reads `stride` halfwords of the state, 1 to 4, as two fields if `wide` and else as four.
  * `keepsAll` needs `wide`. Zero `steps` stand for 128.
  * If `buffered`, `halfword` is a place in the buffer, and is never refused.
  */
case class SampleCommand(soc: SocConfig) extends Bundle {
  val wide, buffered, keepsAll = Bool()
  val blocks = UInt(3 bits)
  val stride = UInt(3 bits)
  val steps = UInt(7 bits)
  val bound = Bits(32 bits)
  val halfword = UInt(soc.ramAddressBits - 1 bits)
}

/** Cuts the Keccak state into fields, and stores those that are below a bound. A step starts in each cycle,
  * whatever is kept, so only the addresses depend on the data.
  *
  * {{{
  * 0 read the lane in which the step ends   1 cut out the fields   2 compare   3 close the gaps
  * }}}
  */
class Sampler(soc: SocConfig) extends Component {
  val io = new Bundle {
    val command = slave Flow (SampleCommand(soc))
    val refused, clear = in Bool ()

    /** The steps begin after `start`, which comes with the command or later, and may come again. */
    val start = in Bool ()

    /** The last step reads the state in this cycle. */
    val ending = out Bool ()

    /** The number of the lane that is wanted in the next cycle, and that lane then. */
    val nextLane = master Flow (UInt(5 bits))
    val lane = in Bits (64 bits)
    val store = master Flow (LaneAccess(soc))
    val buffered = out Bool ()

    /** The halfword after those that were stored before this cycle. */
    val end = out(cloneOf(command.halfword))
    val sampled = slave(CsrPort(Sampler.CountBits))
  }

  val wide = RegNextWhen(io.command.wide, io.command.valid)
  val stride = RegNextWhen(io.command.stride, io.command.valid)
  val steps = RegNextWhen(io.command.steps, io.command.valid)
  val buffered = RegNextWhen(io.command.buffered, io.command.valid)
  val keepsAll = RegNextWhen(io.command.keepsAll, io.command.valid)
  val bound = RegNextWhen(Lanes.broadcast(io.command.bound, io.command.wide), io.command.valid)
  when(io.command.valid && io.command.keepsAll)(bound.setAll())
  io.buffered := buffered

  val reading = new Area {
    val startsInRam = RegNext(io.start, init = False) && !buffered
    val running = RegInit(False)
    val valid = running && !(startsInRam && io.refused)
    val step = Reg(cloneOf(steps))
    step := Mux(running, step + 1, U(1))
    io.ending := running && step === steps
    running := io.start || (valid && !io.ending)

    /** The place in the state of the step's last halfword. */
    val end = Reg(UInt(7 bits))
    val firstEnd = Mux(io.command.valid, io.command.stride, stride)(1 downto 0) - 1
    val nextEnd = Mux(running, end + stride, firstEnd.resize(7))
    end := nextEnd
    io.nextLane.valid := io.start || running
    io.nextLane.payload := nextEnd >> 2
  }

  val cutting = new Area {
    val valid = RegNext(reading.valid) init (False)
    val end = RegNext(reading.end)
    val lane = RegNext(io.lane)
    val laneBefore = RegNextWhen(lane, !valid || end(2) =/= reading.end(2))

    /** The step's halfwords are the last `stride` of these four. Only a stride of 4 needs the first. */
    val window = Vec.tabulate(4)(place => (lane ## laneBefore)(16 * (place + 2), 48 bits))(end(1 downto 0)) ##
      lane(15 downto 0)

    private def byStride[T <: Data](choice: Int => T): T = Vec(Seq(4, 1, 2, 3).map(choice))(stride(1 downto 0))

    /** The mask clears the bits beyond a field, so each of them may be what it is at a stride of 4. */
    private def fields(count: Int): Bits = byStride { stride =>
      val exact = window.takeHigh(16 * stride).subdivideIn(count slices)
      Cat(exact.zip(window.subdivideIn(count slices)).map { case (field, widest) => widest.dropLow(field.getWidth) ## field })
    }

    /** Ones up to the highest bit of the bound, and within a field. */
    private def smeared(half: Bits): Bits = Cat((0 until 16).map(half.dropLow(_).orR))
    private def ones(width: Int): Int => Bits = stride => B((BigInt(1) << width * stride / 4) - 1, width bits)
    private val inField = Mux(wide, byStride(ones(32)), byStride(ones(16)) #* 2)
    val mask = RegNext((smeared(bound.hi) ## smeared(bound.lo).orMask(wide && bound.hi.orR)) & inField)
    val candidates = Mux(wide, fields(2), fields(4)) & (mask ## mask)
  }

  val comparing = new Area {
    val valid = RegNext(cutting.valid) init (False)
    val candidates = RegNext(cutting.candidates)
    val kept = Cat(candidates.subdivideIn(32 bits).map { word =>
      val lowBelow = word.lo.asUInt < bound.lo.asUInt
      val highBelow = (word.hi ## False).asUInt < (bound.hi ## (wide && lowBelow || keepsAll)).asUInt
      highBelow ## Mux(wide, highBelow, lowBelow)
    })
  }

  val closing = new Area {
    val valid = RegNext(comparing.valid) init (False)
    val candidates = RegNext(comparing.candidates).subdivideIn(16 bits)
    val kept = RegNext(comparing.kept)
    val count = CountOne(kept)

    val halfword = Reg(cloneOf(io.command.halfword))
    val sampled = Reg(Bits(Sampler.CountBits bits)) init (0)
    when(valid)(halfword := halfword + count)
    when(valid && !buffered)(sampled := (sampled.asUInt + (count << 1)).asBits)
    when(io.clear)(halfword := 0)
    when(io.command.valid)(halfword := io.command.halfword)
    when(io.clear || (reading.startsInRam && !io.refused))(sampled := 0)
    io.sampled.serve(sampled)
    io.end := halfword

    // A discarded candidate has the place of the next one, so the last of those with one place is meant.
    val places = kept.asBools.init.scanLeft(halfword(1 downto 0))(_ + U(_))
    io.store.valid := valid
    io.store.store := True
    io.store.word := halfword >> 1
    io.store.halfwords := Lanes.ones(count, 8).rotateLeft(halfword(2 downto 0))
    io.store.data := Cat((0 until 4).map { place =>
      candidates(PriorityMux(places.zipWithIndex.reverse.map { case (at, index) => (at === place, U(index, 2 bits)) }))
    })
  }
}

object Sampler {
  val Stages = 4

  /** Enough for the 800 bytes of the most steps. */
  val CountBits = 10
}
