package vexsaber.vector

import spinal.core._
import spinal.lib._
import vexsaber.isa.{Decoder, Instruction, Timing}
import vexsaber.soc.SocConfig

/** The instruction in the core's execute stage, as a pipe sees it. */
case class Issue(soc: SocConfig) extends Bundle {
  val start = Bool()
  val paired = soc.paired generate Bool()

  /** The pipe could start: it then reads ahead for `word`, which is harmless if it does not. */
  val free = Bool()
  val word, scalar = Bits(32 bits)

  /** The word behind it, which takes its place in the next cycle unless it `waits`. */
  val nextWord = Bits(32 bits)
  val waits = Bool()
}

/** Which beats of which instruction a stage holds. */
case class Slot[T <: Data](soc: SocConfig, controlType: HardType[T]) extends Bundle {
  val valid = Bool()
  val step = UInt(log2Up(soc.steps) bits)
  val control = controlType()

  /** Known at elaboration: how many cycles after stage 0 this is. */
  var stage = 0

  /** The latency of an instruction whose result is written in this stage. */
  def latency: Int = stage + 1

  /** Whether these are the beats of the twins. */
  def twin: Bool = if (soc.paired) step.lsb else False

  /** Whether these are the first, or the last, beats of their register. With twins, each step has them all. */
  def first: Bool = if (soc.paired) True else step === 0
  def last: Bool = if (soc.paired) True else step === soc.steps - 1

  /** The number of the beat in `column`. */
  def beat(column: Int): UInt = (step @@ U(column, log2Up(soc.beats) bits)).resize(2)

  /** This slot a cycle later, if `proceeds`. */
  def next(proceeds: Bool = True): Slot[T] = {
    val slot = RegNext(this)
    slot.valid.init(False).clearWhen(!proceeds)
    slot.stage = stage + 1
    slot
  }
}

/** What the three pipes share: stepping through the beats of an instruction. Stage 0 is the
  * core's execute stage for the first beats, so registers are read as the instruction issues.
  */
abstract class Pipe(soc: SocConfig, name: String) extends Component {
  val issue = in(Issue(soc))
  val starting = out Bool ()

  /** The values of `Datapath.csrs`. */
  val csrs = in(Vec.fill(Datapath.csrs(soc).size)(Bits(32 bits)))

  /** Each datapath's instructions on this pipe, by latency. The pipe's own logic builds the others. */
  private val delegated: Seq[(Datapath, Seq[Instruction])] = for {
    datapath <- Datapath.all(soc)
    (_, rows) <- datapath.instructions.filter(_.pipe == name).groupBy(_.latency).toSeq.sortBy(_._1)
  } yield datapath -> rows
  private val delegatedRows = delegated.flatMap { case (_, rows) => rows }

  protected val op = new Decoder(soc.isa, soc.isa.inPipe(name), issue.word)
  private val nextOp = new Decoder(soc.isa, soc.isa.inPipe(name), issue.nextWord)
  private val continues = Bool()
  private var stage0: Slot[_ <: Data] = _

  /** Stages 0 and 1 of the instruction whose control is `decoded` when it starts. Stage 1 stays
    * empty for an instruction of a `Datapath`, so the pipe's own logic does nothing then. Until
    * the pipe is free again, `later` gives each cycle's control from stage 1.
    */
  protected def sequence[T <: Data](decoded: T, later: Slot[T] => T = (slot: Slot[T]) => slot.control): (Slot[T], Slot[T]) = {
    val reading, following = Slot(soc, HardType(decoded))
    continues := (if (soc.paired) issue.start && issue.paired else reading.valid && !reading.last)
    val running = RegNext(continues) init (False)
    reading.valid := issue.start || running
    reading.step := {
      if (soc.paired) U(running)
      else if (soc.steps == 1) U(0, 0 bits)
      else RegNextWhen(reading.step + 1, reading.valid) init (0)
    }
    reading.control := Mux(issue.free, decoded, later(following))
    following := reading.next(if (delegatedRows.isEmpty) True else !kept(op(delegatedRows.contains)))
    following.stage = 1
    starting := reading.valid
    stage0 = reading
    (reading, following)
  }

  /** In stage 0: `value` as it was when the instruction started. */
  private def kept[T <: Data](value: T): T = Mux(issue.free, value, RegNextWhen(value, issue.free))

  /** States which instructions the pipe's own logic builds, and when. Any other fails the build. */
  protected def builds(timings: (Seq[String], Timing)*): Unit = {
    for (row <- delegatedRows.diff(delegatedRows.distinct) ++ delegatedRows.filter(_.is(timings.flatMap(_._1): _*)))
      row.refuse(s"is built more than once on the $name pipe")
    Timing.require(s"the $name pipe", soc.isa.inPipe(name).diff(delegatedRows), timings)
  }

  /** Gives the datapaths their operands, which are in stage 1, and their turns at `port`. The
    * scoreboard lets results leave only in order, so no two meet there. Call this last.
    */
  protected def attachDatapaths(port: WritePort, a: Vec[Bits], b: Vec[Bits], c: Option[Vec[Bits]]): Unit =
    for ((datapath, rows) <- delegated) {
      rows.foreach(Datapath.requireSuitable(_, soc))
      val entering = Slot(soc, HardType(Bits(32 bits)))
      entering.valid := stage0.valid && kept(op(rows.contains))
      entering.step := stage0.step
      entering.control := kept(issue.word)
      val computing = entering.next()

      val registers = rows.head.latency - Datapath.ShortestLatency
      val own = new Decoder(soc.isa, rows, computing.control)
      val csr = Datapath.csrs(soc).zip(csrs).toMap
      val results = for (column <- 0 until soc.beats) yield {
        val operands = Vec(a(column), b(column), c.fold(B(0, 32 bits))(_(column))).asBits
        val Seq(va, vb, vc) = operands.subdivideIn(32 bits).toSeq: @unchecked
        val result = datapath.result(Beat(own, va, vb, vc, !own(_.hasHalfLanes), computing.beat(column), csr, registers))
        if (rows.head.module.isEmpty) Datapath.requireDepth(rows.head, operands, result)
        result
      }

      val leaving = (0 until registers).foldLeft(computing)((slot, _) => slot.next())
      when(leaving.valid)(write(port, True, soc.isa.operand("vd").field(leaving.control), leaving.step, results))
    }

  /** Part of a read address: `first` for an instruction's first beats, `following` for its others.
    * It is chosen a cycle ahead, as the way through the register file leaves no time for that.
    */
  protected def ahead(first: Decoder => UInt)(following: UInt => UInt): UInt = {
    val address = Reg(cloneOf(first(op)))
    address := Mux(continues, following(address), Mux(issue.waits, first(op), first(nextOp)))
    address
  }

  private def aim(port: ReadPort, operand: String, step: UInt): Unit = {
    port.register = ahead(_.field(operand))(identity)
    port.step := step
  }

  /** An operand's beats, in stage 1. */
  protected def read(port: ReadPort, operand: String, step: UInt): Vec[Bits] = {
    aim(port, operand, step)
    RegNext(Vec(port.columns.map(_.data)))
  }

  /** vb's beats in stage 1, or the scalar operand, which is there only as the instruction starts. */
  protected def readOrBroadcast(port: ReadPort, step: UInt, fromScalar: Bool): Vec[Bits] = {
    aim(port, "vb", step)
    val scalar = Lanes.broadcast(issue.scalar, !op(_.hasHalfLanes))
    Vec(port.columns.map(column => RegNextWhen(Mux(fromScalar, scalar, column.data), issue.free || !fromScalar)))
  }

  protected def write(port: WritePort, valid: Bool, register: UInt, step: UInt, beats: Seq[Bits]): Unit = {
    port.valid := valid
    port.register = register
    port.step := step
    port.columns.zip(beats).foreach { case (column, beat) => column.data := beat }
  }
}
