package vexsaber.vector

import spinal.core._
import spinal.lib._
import vexsaber.isa.{Decoder, Instruction}
import vexsaber.soc.SocConfig

/** What an instruction asks of the vector unit. It is all zero for a foreign instruction. */
case class Demand(soc: SocConfig) extends Bundle {
  val pipe = Bits(Demand.Pipes.size bits)
  val latency = Bits(Demand.latencies(soc).size bits)
  val hold = Bool()
  val paired = soc.paired generate Bool()
  val reads, writes = Bits(RegisterFile.Registers bits)

  /** Whether `reads` must be complete, rather than have their first beats written. */
  val readsWhole = Bool()
  val readsState, writesState = Bits(Demand.State.size bits)
}

object Demand {
  val Pipes = Seq("load_store", "add", "multiply")

  /** The CSRs that one pipe writes and something else reads. `acclo` stands for both halves. */
  val State = Seq(Seq("predicate"), Seq("acclo", "acchi"))

  def latencies(soc: SocConfig): Seq[Int] = soc.isa.inPipe(Pipes: _*).map(_.latency).distinct.sorted

  def of(soc: SocConfig, instructions: Seq[Instruction], op: Decoder): Demand = {
    def registers(access: Char): Bits = instructions
      .flatMap(_.operands)
      .distinct
      .filter(name => soc.isa.operand(name).kind == "vector" && soc.isa.operand(name).access.contains(access))
      .groupBy(name => (soc.isa.operand(name).bits.head, soc.isa.operand(name).span))
      .toSeq
      .sortBy(_._1)
      .map { case ((_, span), names) =>
        val first = op.field(names.head) >> log2Up(span)
        Cat((0 until RegisterFile.Registers).map(first === _ / span)).andMask(op.has(names: _*))
      }
      .reduce(_ | _)

    val demand = Demand(soc)
    demand.pipe := Cat(Pipes.map(pipe => op(_.pipe == pipe)))
    demand.latency := Cat(latencies(soc).map(latency => op(row => row.pipe != "scalar" && row.latency == latency)))
    demand.hold := op(_.hold == 1)
    if (soc.paired) demand.paired := op(_.paired)
    demand.reads := registers('r')
    demand.writes := registers('w')
    demand.readsWhole := op(row => row.whole.exists(row.has(_)))
    demand.readsState := Cat(State.map(names => op(_.whole.exists(names.contains))))
    demand.writesState := Cat(State.map(names => op(_.writes.exists(names.contains))))
    demand
  }
}

/** Decides when a vector instruction may issue. That is the only hazard check: all pipes run
  * beats in order, at one rate and without stalling, so what holds for an instruction's first
  * beats holds for the rest, and no write can overtake an older read.
  *
  * Twins need no check of their own. Only a paired instruction uses them, always one cycle after
  * their registers, so any hazard between twins is one between those registers too.
  */
class Scoreboard(soc: SocConfig) extends Component {
  val io = new Bundle {
    val demand = in(Demand(soc))
    val issue = in Bool ()
    val pipeBusy, operandBusy, busy = out Bool ()

    /** For each pipe: no earlier instruction still needs its first stage. */
    val free = out Bits (Demand.Pipes.size bits)
  }
  import io.demand
  private val steps = soc.plainSteps

  private val latencies = Demand.latencies(soc)
  private def byLatency(term: Int => Bool): Bool =
    latencies.zip(demand.latency.asBools).map { case (latency, has) => has && term(latency) }.orR

  /** Follows the instructions that claim each bit of `claims` until their last beat is written:
    * that of the twins, if `withTwins`.
    */
  class Pending(claims: Bits, withTwins: Boolean = false) extends Area {
    private val depth = latencies.max + steps - (if (withTwins) 1 else 2)
    private val nothing = B(0, claims.getWidth bits)
    val longerThan = Vec(Reg(cloneOf(claims)) init (0), depth)

    /** The claims that are still incomplete `cycles` from now. */
    def after(cycles: Int): Bits = if (cycles < depth) longerThan(cycles) else nothing

    for (cycles <- 0 until depth) {
      val lasts = byLatency { latency =>
        if (withTwins && latency + steps - 2 == cycles) demand.paired else Bool(latency + steps - 2 > cycles)
      }
      longerThan(cycles) := after(cycles + 1) | claims.andMask(io.issue && lasts)
    }
  }

  val registers = new Pending(demand.writes)
  val state = new Pending(demand.writesState)
  val results = new Pending(demand.pipe, withTwins = soc.paired)

  val unwritten = (demand.reads & registers.after(steps - 1)).orR
  val incomplete =
    demand.readsWhole && (demand.reads & registers.after(0)).orR || (demand.readsState & state.after(0)).orR
  val overtakes = byLatency(latency => (demand.writes & registers.after(latency + steps - 2)).orR)
  io.operandBusy := unwritten || incomplete || overtakes
  io.busy := results.after(0).orR

  /** A shift register that stays set for the `steps` - 1 cycles after `start`, and one more for
    * each of a hold and the twins.
    */
  private def occupied(start: Bool, hold: Bool): Bool = {
    val longer = if (soc.paired) (hold && demand.paired) ## (hold || demand.paired) else hold.asBits
    val cycles = Reg(Bits(soc.steps bits)) init (0)
    cycles := (cycles |>> 1) | (longer ## B((1 << (steps - 1)) - 1, steps - 1 bits)).andMask(start)
    cycles.lsb
  }

  io.free := ~Cat(demand.pipe.asBools.map(pipe => occupied(io.issue && pipe, demand.hold)))
  val overlaps = if (soc.overlap) False else demand.pipe.orR && occupied(io.issue && demand.pipe.orR, False)

  // A pipe's short and long instructions share a write port, so their results must leave in order.
  private def passesOlder(name: String): Bool = {
    val pipe = Demand.Pipes.indexOf(name)
    demand.pipe(pipe) && byLatency(latency => results.after(latency - 1)(pipe))
  }
  private val addsVary = soc.isa.inPipe("add").map(_.latency).distinct.size > 1
  val portTaken = if (addsVary) passesOlder("multiply") || passesOlder("add") else passesOlder("multiply")
  io.pipeBusy := (demand.pipe & ~io.free).orR || overlaps || portTaken
}
