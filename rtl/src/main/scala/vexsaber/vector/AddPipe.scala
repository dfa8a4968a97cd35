package vexsaber.vector

import spinal.core._
import spinal.lib.{Shift => _, _}
import vexsaber.cpu.CsrPort
import vexsaber.isa.{Decoder, Timing}
import vexsaber.soc.SocConfig
import vexsaber.vector.AddOperation._
import vexsaber.vector.Lanes.Halves

case class AddControl() extends Bundle {
  val vd = UInt(4 bits)
  val wide, fromScalar, writes = Bool()
  val sum, halve, shift, bitwise, pack, slide, binomial = Bool()
  val subtract, predicated, compare, atLeast, arithmetic, packHigh, insert = Bool()

  /** The bitwise result for (a, b) = 01, 10 and 11. */
  val truth = Bits(3 bits)
  val lane = UInt(2 bits)

  /** A shift is a rotation to the right, of which `kept` remains. Sampling counts `kept` as +1. */
  val rotation = UInt(5 bits)
  val kept = Bits(32 bits)
  val minus = Bits(16 bits)
}

/** Everything lane-wise but multiplication. Stage 0 reads; stage 1 computes and writes. */
class AddPipe(soc: SocConfig) extends Pipe(soc, "add") {
  val io = new Bundle {
    val a, b = master(ReadPort(soc))
    val result = master(WritePort(soc))
    val predicate = slave(CsrPort(8))
    val twinPredicate = soc.paired generate slave(CsrPort(8))
    val carry = slave(CsrPort(16))

    /** vext's lane, in the cycle after it issues. */
    val extracted = out Bits (32 bits)
  }

  /** Whether the instruction's `AddOperation` has `property`. Those that it does not mention lack it. */
  private def does(property: PartialFunction[AddOperation, Boolean]): Bool =
    op(row => AddOperation.of.get(row.stem).collect(property).contains(true))

  /** One row of the truth table. It is vb's bit unless `Bitwise` says otherwise, which `Insert` needs. */
  private def bitwiseOf(a: Boolean, b: Boolean): Bool = {
    val differs = does { case Bitwise(function) => function(a, b) != b }
    if (b) !differs else differs
  }

  val decoded = AddControl()
  decoded.vd := op.field("vd")
  decoded.wide := !op(_.hasHalfLanes)
  decoded.fromScalar := op.has("rs1")
  decoded.writes := op.has("vd")
  decoded.sum := does { case Sum(_, _) => true }
  decoded.halve := does { case HalfDifference => true }
  decoded.shift := does { case Shift(_, _) => true }
  decoded.bitwise := does { case Bitwise(_) | Insert => true }
  decoded.pack := does { case Pack(_) => true }
  decoded.slide := does { case Slide => true }
  decoded.binomial := does { case Binomial => true }
  // Halving and comparing use the difference.
  decoded.subtract := !does { case Sum(subtract, _) => !subtract }
  decoded.predicated := does { case Sum(_, predicated) => predicated }
  decoded.compare := does { case Compare(_) => true }
  decoded.atLeast := does { case Compare(atLeast) => atLeast }
  decoded.arithmetic := does { case Shift(_, arithmetic) => arithmetic }
  decoded.packHigh := does { case Pack(high) => high }
  decoded.insert := does { case Insert => true }
  decoded.truth := bitwiseOf(true, true) ## bitwiseOf(true, false) ## bitwiseOf(false, true)
  decoded.lane := op.field("lane")

  val masks = new Area {
    val amount = op.field("shift32")
    val left = does { case Shift(left, _) => left }
    val low = Lanes.ones(amount, 32)
    val lost = Mux(decoded.wide, low, low.lo ## low.lo)
    decoded.rotation := Mux(left, 0 - amount, amount)
    decoded.kept := Mux(decoded.binomial, low, ~Mux(left, lost, lost.reversed))
    decoded.minus := Lanes.ones(op.field("half") << 1, 16) & ~low.lo
  }

  val (reading, computing) = sequence(decoded)
  // vext starts at the beat that it wants.
  private def firstStep(op: Decoder) = (op.field("lane") >> log2Up(soc.beats)).andMask(op.is("vext"))
  val a = read(io.a, "va", if (soc.plainSteps == 1) reading.step else ahead(firstStep)(_ + 1))
  val b = readOrBroadcast(io.b, reading.step, reading.control.fromScalar)

  import computing.control
  import control.wide

  val predicate = Reg(Bits(8 bits)) init (0)
  val twinPredicate = soc.paired generate (Reg(Bits(8 bits)) init (0))
  val carry = Reg(Bits(16 bits)) init (0)
  io.predicate.serve(predicate)
  if (soc.paired) io.twinPredicate.serve(twinPredicate)
  io.carry.serve(carry)
  io.extracted := a(control.lane.resize(log2Up(soc.beats)))

  private val selection = if (soc.paired) Mux(computing.twin, twinPredicate, predicate) else predicate
  private val carryIn = Mux(control.fromScalar && computing.first, b.head.lo, carry)
  when(computing.valid && control.slide)(carry := a.last.hi)

  val columns = for (column <- 0 until soc.beats) yield new Area {
    private val (x, y) = (a(column), b(column))
    private val flags = selection.subdivideIn(2 bits)(computing.beat(column))

    val enabled = Mux(wide, flags(0) #* 2, flags).orMask(!control.predicated)
    private val sum = Lanes.addOrSubtract(x, y & Lanes.spread(enabled), wide, control.subtract)
    val halved = sum.negative(1) ## sum.value(31 downto 17) ##
      Mux(wide, sum.value(16), sum.negative(0)) ## sum.value(15 downto 1)
    for (step <- 0 until soc.steps)
      when(computing.valid && control.compare && computing.step === step) {
        val register = if (step < soc.plainSteps) predicate else twinPredicate
        register(2 * (step % soc.plainSteps * soc.beats + column), 2 bits) := sum.negative ^ (control.atLeast #* 2)
      }

    val signs = (x(31) ## Mux(wide, x(31), x(15))).andMask(control.arithmetic)
    val shifted = x.rotateRight(control.rotation) & control.kept | Lanes.spread(signs) & ~control.kept

    val truth = Mux(control.insert && computing.beat(column) =/= control.lane, B"110", control.truth)
    val bitwise = (~x & y).andMask(truth(0)) | (x & ~y).andMask(truth(1)) | (x & y).andMask(truth(2))

    // Counting the zeros under `minus` gives too much by their number, which `rotation` holds.
    private def sample(half: Bits): Bits =
      (CountOne(half & control.kept(7 downto 0).resize(16) | ~half & control.minus) - control.rotation).asBits
    val (lowSample, highSample) = (sample(x.lo).asSInt, sample(x.hi).asSInt)
    val sampled = Mux(wide, lowSample.resize(32).asBits, highSample.resize(16) ## lowSample.resize(16))

    val result = Seq(
      control.sum -> sum.value,
      control.halve -> halved,
      control.shift -> shifted,
      control.bitwise -> bitwise,
      control.pack -> Lanes.pack(x, y, control.packHigh),
      control.slide -> (x.lo ## (if (column == 0) carryIn else a(column - 1).hi)),
      control.binomial -> sampled
    ).map { case (chosen, value) => value.andMask(chosen) }.reduceBalancedTree(_ | _)
  }

  write(io.result, computing.valid && control.writes, control.vd, computing.step, columns.map(_.result))

  builds(AddOperation.of.keys.toSeq -> Timing(computing.latency))
  attachDatapaths(io.result, a, b, None)
}
