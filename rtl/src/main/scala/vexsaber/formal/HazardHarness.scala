package vexsaber.formal

import spinal.core._
import spinal.lib._
import vexsaber.isa.Decoder
import vexsaber.soc.SocConfig
import vexsaber.vector._

/** The vector unit under any stream of legal instructions. One beat of one register or twin is
  * watched at the register file's own ports; the solver chooses which, so the proofs hold for all.
  */
class HazardHarness(soc: SocConfig) extends Harness {
  val nextWord = in Bits (32 bits)
  val willing = in Bool ()

  val checks = new ClockingArea(domain) {
    private val rows = soc.isa.inPipe(Demand.Pipes: _*)
    val waiting = Bool()
    val word = RegNextWhen(nextWord, !waiting)
    private val op = new Decoder(soc.isa, rows, word)

    val unit = new VectorUnit(soc)
    unit.io.flatten.filter(_.isInput).foreach(_.allowOverride().clearAll())
    unit.io.word := word
    unit.io.nextWord := nextWord
    unit.io.waits := waiting
    unit.io.demand := Demand.of(soc, rows, op)
    unit.io.layout := Layout.of(soc, new Decoder(soc.isa, soc.isa.inPipe("load_store"), word))
    val blocked = unit.io.pipeBusy || unit.io.operandBusy
    val present = RegInit(False)
    val issue = present && willing && !blocked
    unit.io.issue := issue
    waiting := present && !issue
    present := waiting || isAny(nextWord, rows)

    val register = anyConstant(4)
    val beat = anyConstant(2)
    val twin = if (soc.paired) anyConstant(1).lsb else False
    private def atBeat(port: RegisterPort): Bool =
      port.step.pull() === (if (soc.paired) U(twin) else beat >> log2Up(soc.beats)) &&
        Vec(port.columns.map(_.register.pull()))(beat.resize(log2Up(soc.beats))) === register

    /** Whether the waiting instruction uses the watched beat, by the manual's rules. */
    private def uses(access: Char): Bool = {
      val operands = rows.flatMap(_.operands).distinct.map(name => name -> soc.isa.operand(name))
      operands.collect {
        case (name, operand) if operand.kind == "vector" && operand.access.contains(access) =>
          val flip = Map(1 -> U(0, 2 bits), 2 -> U(beat.xorR).resize(2), 4 -> beat)(operand.span)
          isAny(word, rows.filter(_.has(name))) && (operand.field(word) ^ flip.resize(4)) === register
      }.orR && (!op.is("vext") || op.field("lane") === beat) && (!twin || isAny(word, rows.filter(_.paired)))
    }

    // Writes are numbered as they issue, and each pipe's are expected in that order.
    private val ports = unit.registers.io
    val written = Seq(ports.writes.take(1), ports.writes.slice(1, 2), ports.writes.drop(2))
      .map(_.map(port => port.valid.pull() && atBeat(port)).orR)
    val promised, done = Reg(UInt(3 bits)) init (0)
    val owner = Vec(Reg(Bits(3 bits)), 8)
    when(issue && uses('w')) {
      promised := promised + 1
      owner(promised) := unit.io.demand.pipe
    }
    when(written.orR)(done := done + 1)
    holds("each_write_once_and_in_order", !written.orR || done =/= promised && owner(done) === Cat(written))

    // A read must see exactly the writes that issued before it: none stale, and none too new.
    private val readers = Seq(ports.reads.take(1), ports.reads.slice(1, 3), ports.reads.drop(3))
    val pipes = for ((own, pipe) <- readers.zipWithIndex) yield new Area {
      private val starts = issue && unit.io.demand.pipe(pipe)
      val owed = RegInit(False)
      val version = RegNextWhen(promised, starts)
      private val wanted = starts && uses('r') || owed
      val reads = wanted && unit.pipesStarting.pull()(pipe) && own.map(atBeat).orR
      owed := wanted && !reads
      holds(s"pipe_${pipe}_reads_fresh", !reads || done === Mux(starts, promised, version))
      holds(s"pipe_${pipe}_reads_in_its_turn", !owed || unit.pipesStarting.pull()(pipe) && !starts)
      covers(s"pipe_${pipe}_reads_right_after_a_write", reads && past(written.orR))
      if (soc.paired) covers(s"pipe_${pipe}_reads_a_twin_right_after_a_write", twin && reads && past(written.orR))
    }

    private val longest = Demand.latencies(soc).max + soc.steps - 1
    private val quiet = (1 until longest).map(cycles => !past(issue, cycles)).andR
    holds("every_instruction_finishes", !quiet || !unit.io.busy && !(present && blocked))
    holds("nothing_is_owed_when_idle", unit.io.busy || done === promised)
    private val followsAnother = if (soc.overlap) past(issue, longest + 1) else True
    covers("the_longest_wait_passes", quiet && past(issue, longest) && followsAnother)
    covers("a_hazard_stalls", present && unit.io.operandBusy && past(issue))
    covers("two_writes_in_flight", promised - done === 2)
    if (soc.overlap && soc.steps > 1) covers("pipes_overlap", CountOne(unit.pipesStarting.pull()) > 1)
  }
}
