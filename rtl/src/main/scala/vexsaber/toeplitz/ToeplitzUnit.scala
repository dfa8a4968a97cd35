package vexsaber.toeplitz

import spinal.core._
import spinal.lib._
import vexsaber.isa.{Decoder, Instruction, Timing}
import vexsaber.soc.{RamPort, SocConfig}
import vexsaber.toeplitz.BlockFilter.{Block, DiagonalBits, SumBits}
import vexsaber.toeplitz.ToeplitzUnit._

case class ToeplitzCommand(soc: SocConfig) extends Bundle {
  val clear, small, load, store, multiply = Bool()
  val accumulate, negacyclic = Bool()
  val word = UInt(soc.ramAddressBits - 2 bits)
}

object ToeplitzCommand {
  def of(soc: SocConfig, op: Decoder, word: UInt): ToeplitzCommand = {
    val command = ToeplitzCommand(soc)
    command.clear := op.is("tclear")
    command.small := op.is("tsmall")
    command.load := op.is("tload")
    command.store := op.is("tstore")
    command.multiply := op(_.multiplies)
    command.accumulate := op.is("tmac")
    command.negacyclic := op.field("negacyclic").lsb
    command.word := word
    command
  }
}

/** Multiplies a polynomial of 256 coefficients by a small one, in the background.
  *
  * Both are 32 blocks of eight. Block I of the product is the sum over d of T(d) times block I - d of the
  * large operand, where the Toeplitz matrix T(d) is made of the small blocks d - 1 and d. A pass keeps
  * `taps` / 8 of those matrices in the filter, and streams all 32 large blocks through it.
  *
  * Each pass starts that many blocks earlier in the large operand than the one before. Output n of the filter
  * then always belongs to block n % 32, so no cycle is lost between passes. In the negacyclic ring, block
  * J + 32 of any polynomial is minus block J, which gives every sign.
  *
  * A command starts in the cycle after it arrives, at `time` 0, unless `refused` is high then. The next one
  * must not arrive before this one's latency has passed.
  */
class ToeplitzUnit(soc: SocConfig) extends Component {
  val io = new Bundle {
    val command = slave Flow (ToeplitzCommand(soc))
    val refused = in Bool ()
    val ram = master(RamPort(soc))
  }

  private val weights = soc.taps / Block
  private val samples = Blocks * Blocks / weights

  val small = Mem(Bits(RowBits bits), SmallRows)
  val large, sums = Mem(Bits(RowBits bits), Blocks)
  Seq(small, large, sums).foreach(_.addAttribute("ram_style", "distributed"))

  // `valid` comes late in its cycle and from afar. So a free unit prepares for whatever is offered.
  val running = RegInit(False)
  val free = Bool()
  val command = RegNextWhen(io.command.payload, free)
  val time = Reg(UInt(log2Up(samples) + 1 bits))
  val cancelled = RegNext(io.command.valid && !io.command.clear, init = False) && io.refused

  /** High for `cycles` cycles from `time` = `start` on, in a command for which `applies` holds. */
  class Phase(applies: Bool, start: Int, cycles: UInt) extends Area {
    val valid = RegInit(False)
    val step = Reg(cloneOf(cycles))
    step := Mux(valid, step + 1, U(0))
    val last = valid && step === cycles - 1
    valid.clearWhen(last).setWhen(running && applies && time === start - 1 && !cancelled)
  }

  private val rows = Mux(command.small, U(SmallRows, 6 bits), U(Blocks, 6 bits))
  private def coefficients(row: Bits): Seq[SInt] = row.subdivideIn(SumBits bits).map(_.asSInt).toSeq

  val transfer = new Area {
    val firstBank = command.word(1 downto 0)
    val reading = RegInit(False)
    reading.clearWhen(time === rows - 1 || cancelled).setWhen(io.command.valid && !io.command.store && !io.command.clear)
    val storing = new Phase(command.store, start = 1, U(Blocks))
    when(!free && (reading || storing.valid))(command.word := command.word + 4)

    // Both are zero unless they are in use, which is how a clear gets its zeros.
    val incoming, outgoing = Reg(Bits(RowBits bits))
    incoming := 0
    when(RegNext(reading))(incoming := Cat((0 until 4).map(word => io.ram.words(firstBank + word))))

    io.ram.aim(command.word)
    for ((bank, data) <- io.ram.banks.zip(outgoing.subdivideIn(32 bits))) {
      bank.valid := reading || storing.valid
      bank.mask.setAllTo(command.store)
      bank.data := data
    }
  }

  val filling = new Phase(!command.store, start = FillStart, rows)
  small.write(filling.step.resized, transfer.incoming, filling.valid && (command.small || command.clear))
  large.write(filling.step.resized, transfer.incoming, filling.valid && (command.multiply || command.clear))

  val filter = new BlockFilter(weights)
  filter.io.running := running

  /** The first sample enters the filter as its weights are complete, and after the first large block is written. */
  private val firstSample = weights + 3

  val weighing = new Area {
    // Block 31 is read first. It stands for block -1.
    val index = Reg(UInt(log2Up(Blocks) bits))
    val block, previous = Reg(Vec.fill(Block)(SInt(DiagonalBits bits)))

    val starting = time < 2
    val cycleOfPass = (time - (firstSample - weights + 1)).resize(log2Up(Blocks))
    filter.io.shift := running && (command.clear || (command.multiply && cycleOfPass < weights))
    filter.io.switch := running && (command.clear || (command.multiply && cycleOfPass === weights - 1))
    filter.io.diagonals := Vec(previous.tail ++ block)

    val nibbles = small.readAsync(index >> 2).subdivideIn(32 bits)(index(1 downto 0)).subdivideIn(4 bits)
    when(running && (starting || filter.io.shift)) {
      index := index + 1
      block := Vec(nibbles.map(_.asSInt.resize(DiagonalBits)))
      previous := Vec(block.map(negatedIf(_, starting && command.negacyclic)))
    }
    when(free)(index := Blocks - 1)
  }

  val streaming = new Area {
    val phase = new Phase(command.multiply, start = firstSample - 1, U(samples))

    /** The number of the large block, with its sign in the top bit. */
    val index = Reg(UInt(log2Up(2 * Blocks) bits))
    val endsPass = phase.step(log2Up(Blocks) - 1 downto 0).andR
    index := Mux(phase.valid, Mux(endsPass, index - (weights - 1), index + 1), U(0))

    val sample = Reg(Bits(RowBits bits))
    sample := 0
    when(phase.valid) {
      sample := Cat(coefficients(large.readAsync(index.resized)).map(negatedIf(_, index.msb && command.negacyclic)))
    }
    filter.io.sample := Vec(coefficients(sample))
  }

  val summing = new Area {
    private val outputs = U(samples + weights - 1, time.getWidth bits)
    val phase = new Phase(command.multiply, start = firstSample + BlockFilter.Latency, outputs)
    val overwriting = filling.valid && (command.load || command.clear)
    val index = Mux(command.multiply, phase.step.resize(5), Mux(command.store, time.resize(5), filling.step.resize(5)))
    val old = sums.readAsync(index)

    val keeps = command.multiply && (command.accumulate || phase.step >= Blocks)
    val subtracts = command.multiply && phase.step(log2Up(Blocks)) && command.negacyclic
    // A load passes through the adders too, which spares a multiplexer behind them.
    val start = Mux(command.multiply, old.andMask(keeps), transfer.incoming)
    val updated = coefficients(start).lazyZip(filter.io.output).map { (sum, term) =>
      sum + (term.andMask(command.multiply) ^ S(subtracts #* SumBits)) + S(False ## subtracts)
    }
    sums.write(index, Cat(updated), phase.valid || overwriting)

    transfer.outgoing := 0
    when(running && command.store) {
      transfer.outgoing := Cat((0 until 4).map(bank => old.subdivideIn(32 bits)(U(bank, 2 bits) - transfer.firstBank)))
    }
  }

  free := !running || cancelled || transfer.storing.last || summing.phase.last || (filling.last && !command.multiply)
  running := io.command.valid || !free
  time := Mux(free, U(0), time + 1)

  /** For the proofs: the signals that let the memories be written, and all the control state that is reset. */
  def writing: Seq[Bool] = Seq(filling.valid, summing.phase.valid)
  def active: Seq[Bool] = Seq(running, transfer.reading, transfer.storing.valid, streaming.phase.valid) ++ writing
}

object ToeplitzUnit {
  private val Blocks = 32
  private val RowBits = 128
  private val SmallRows = 8

  /** A row is addressed, read, and then turned so that its first word comes first. */
  private val FillStart = 2

  private def negatedIf(value: SInt, condition: Bool): SInt =
    (value ^ S(condition #* value.getWidth)) + S(False ## condition)

  /** A product adds its samples to the stated latency, and the time to fill and to empty the filter. */
  def cycles(row: Instruction, soc: SocConfig): Int = {
    val weights = soc.taps / Block
    if (row.multiplies) row.latency + Blocks * Blocks / weights + 2 * weights else row.latency
  }

  val Timings = Seq(
    Seq("tclear") -> Timing(latency = FillStart + Blocks),
    Seq("tsmall") -> Timing(latency = FillStart + SmallRows, hold = SmallRows),
    Seq("tload") -> Timing(latency = FillStart + Blocks, hold = Blocks),
    Seq("tstore") -> Timing(latency = 1 + Blocks, hold = 1 + Blocks),
    Seq("tmul", "tmac") -> Timing(latency = 2 + BlockFilter.Latency, hold = Blocks)
  )
}
