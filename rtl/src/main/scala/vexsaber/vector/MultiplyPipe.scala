package vexsaber.vector

import spinal.core._
import spinal.lib._
import vexsaber.cpu.CsrPort
import vexsaber.isa.Timing
import vexsaber.soc.SocConfig

case class MultiplyControl() extends Bundle {
  val vd, va = UInt(4 bits)
  val wide, fromScalar = Bool()
  val low, rounds, accumulates, dot, restartsDot = Bool()
  val montgomery, butterfly, inverse = Bool()
}

/** Products, with Montgomery reduction and butterflies if the SoC has that group.
  *
  * {{{
  * 0 read   1 partial products   2 their sum, p   3 c +/- p; short results leave
  * 2 to 4: see `Montgomery`                       5 its correction is added; long results leave
  * }}}
  */
class MultiplyPipe(soc: SocConfig) extends Pipe(soc, "multiply") {
  private val withButterfly = soc.has("butterfly")

  val io = new Bundle {
    val c, a, b = master(ReadPort(soc))
    val result = master(WritePort(soc))
    val acclo, acchi = slave(CsrPort(32))
    val second = withButterfly generate master(WritePort(soc))
    val modulus, modinv = withButterfly generate (in Bits (32 bits))
  }

  val decoded = MultiplyControl()
  decoded.vd := op.field("vd")
  decoded.va := op.field("va")
  decoded.wide := !op(_.hasHalfLanes)
  decoded.fromScalar := op.has("rs1")
  decoded.low := op.is("vmul", "vmla")
  decoded.rounds := op.is("vrdmulh", "vrdmlah")
  decoded.accumulates := op(row => row.has("vc") && !row.is("vgs"))
  decoded.dot := op.is("vdot", "vdota")
  decoded.restartsDot := op.is("vdot")
  decoded.montgomery := op.is(MultiplyPipe.Reduced: _*)
  decoded.butterfly := op.has("vy")
  decoded.inverse := op.is("vgs")

  val (reading, multiplying) = sequence(decoded)
  val summing = multiplying.next()
  val adding = summing.next()

  val c = read(io.c, "vc", reading.step)
  val a = read(io.a, "va", reading.step)
  val b = readOrBroadcast(io.b, reading.step, reading.control.fromScalar)

  val columns = for (column <- 0 until soc.beats) yield new Area {
    // A Gentleman-Sande butterfly multiplies c - a, and carries c + a along in place of c.
    private val (wide, inverse) = (multiplying.control.wide, multiplying.control.inverse)
    val factor =
      if (withButterfly) Lanes.addOrSubtract(c(column).andMask(inverse), a(column), wide, inverse).value
      else a(column)
    val carried = RegNext(Lanes.add(c(column), a(column).andMask(inverse), wide).value)
    val addend = RegNext(carried)
    val start = RegNext(carried.andMask(summing.control.accumulates))

    import adding.control
    val summed = Product.pipelined(factor, b(column), wide)
    val product = new Product(RegNext(summed), control.wide)
    val term = Mux(control.low, product.low, Mux(control.montgomery, product.high(), product.high(skip = 1)))
    val roundings = product.halves.andMask(control.rounds)
    val sum = Lanes.add(start, term, control.wide, roundings).value
  }

  val dot = new Area {
    val lo, hi = Reg(Bits(32 bits)) init (0)
    val start = (hi ## lo).andMask(!(adding.control.restartsDot && adding.first))
    val total = columns.map(_.product.bits.asUInt).foldLeft(start.asUInt)(_ + _).asBits
    when(adding.valid && adding.control.dot) {
      lo := total(31 downto 0)
      hi := total(63 downto 32)
    }
    io.acclo.serve(lo)
    io.acchi.serve(hi)
  }

  private val short = adding.valid && !adding.control.dot && !adding.control.montgomery
  write(io.result, short, adding.control.vd, adding.step, columns.map(_.sum))

  val reduction = withButterfly generate new Area {
    val reducing = adding.next(adding.control.montgomery)
    val correcting = reducing.next()
    import correcting.control.{butterfly, inverse, va, vd, wide}

    val montgomery = new Montgomery(io.modulus, io.modinv, summing.control.wide)
    val results = for (column <- columns) yield new Area {
      val correction = new montgomery.Correction(column.summed(15 downto 0), column.product.low(31 downto 16))
      val subtrahend = column.product.high().andMask(!adding.control.inverse)
      val difference = Delay(Lanes.subtract(column.addend, subtrahend, adding.control.wide), 2)
      val plus = Lanes.subtract(Delay(column.sum, 2), correction.value, wide)
      val minus = Lanes.add(difference, correction.value.andMask(!inverse), wide).value
    }

    // The product always leaves by the first port, so the inverse butterfly swaps destinations.
    when(correcting.valid) {
      write(io.result, True, Mux(inverse, va, vd), correcting.step, results.map(_.plus))
    }
    write(io.second, correcting.valid && butterfly, Mux(inverse, vd, va), correcting.step, results.map(_.minus))
  }

  private val plain = Seq("vmul", "vmla", "vdmulh", "vrdmulh", "vrdmlah", "vdot", "vdota") -> Timing(adding.latency)
  private val reduced = Option.when(withButterfly)(MultiplyPipe.Reduced -> Timing(reduction.correcting.latency))
  builds(plain +: reduced.toSeq: _*)
  attachDatapaths(io.result, a, b, Some(c))
}

object MultiplyPipe {

  /** The instructions whose products go on through the Montgomery reduction. */
  val Reduced = Seq("vmulm", "vmlam", "vct", "vgs")
}
