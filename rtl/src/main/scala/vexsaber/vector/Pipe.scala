package vexsaber.vector

import spinal.core._
import spinal.lib._
import vexsaber.isa.Decoder
import vexsaber.soc.SocConfig

/** The instruction in the core's execute stage, as a pipe sees it. */
case class Issue() extends Bundle {
  val start = Bool()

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

  def first: Bool = step === 0
  def last: Bool = step === soc.steps - 1

  /** The number of the beat in `column`. */
  def beat(column: Int): UInt = step @@ U(column, log2Up(soc.beats) bits)

  /** This slot a cycle later, if `proceeds`. */
  def next(proceeds: Bool = True): Slot[T] = {
    val slot = RegNext(this)
    slot.valid.init(False).clearWhen(!proceeds)
    slot
  }
}

/** What the three pipes share: stepping through the beats of an instruction. Stage 0 is the
  * core's execute stage for the first beats, so registers are read as the instruction issues.
  */
abstract class Pipe(soc: SocConfig, name: String) extends Component {
  val issue = in(Issue())
  val starting = out Bool ()

  protected val op = new Decoder(soc.isa, soc.isa.inPipe(name), issue.word)
  private val nextOp = new Decoder(soc.isa, soc.isa.inPipe(name), issue.nextWord)
  private val continues = Bool()

  /** Stages 0 and 1 of the instruction whose control is `decoded` when it starts. */
  protected def sequence[T <: Data](decoded: T): (Slot[T], Slot[T]) = {
    val reading, following = Slot(soc, HardType(decoded))
    continues := reading.valid && !reading.last
    val running = RegNext(continues) init (False)
    reading.valid := issue.start || running
    reading.step := (if (soc.steps == 1) U(0, 0 bits) else RegNextWhen(reading.step + 1, reading.valid) init (0))
    reading.control := Mux(issue.free, decoded, following.control)
    following := reading.next()
    starting := reading.valid
    (reading, following)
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
