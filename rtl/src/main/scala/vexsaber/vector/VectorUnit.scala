package vexsaber.vector

import spinal.core._
import spinal.lib._
import vexsaber.cpu.CsrPort
import vexsaber.soc.{RamPort, SocConfig}

/** The registers, the three pipes, and the scoreboard that says when they can take more.
  * The inputs describe the instruction in the core's execute stage.
  */
class VectorUnit(soc: SocConfig) extends Component {
  val io = new Bundle {
    val issue, waits = in Bool ()
    val word, nextWord, scalar = in Bits (32 bits)
    val demand = in(Demand(soc))
    val pipeBusy, operandBusy, busy = out Bool ()

    val layout = in(Layout(soc))
    val address = in UInt (soc.ramAddressBits bits)
    val refused = in Bool ()
    val ram = master(RamPort(soc))

    val packedBytes = out UInt (5 bits)
    val extracted = out Bits (32 bits)
    val modulus, modinv = soc.has("butterfly") generate (in Bits (32 bits))
    val csrs = in(Vec.fill(Datapath.csrs(soc).size)(Bits(32 bits)))
    val predicate = slave(CsrPort(8))
    val twinPredicate = soc.paired generate slave(CsrPort(8))
    val carry = slave(CsrPort(16))
    val acclo, acchi = slave(CsrPort(32))
  }

  val scoreboard = new Scoreboard(soc)
  scoreboard.io.demand := io.demand
  scoreboard.io.issue := io.issue
  io.pipeBusy := scoreboard.io.pipeBusy
  io.operandBusy := scoreboard.io.operandBusy
  io.busy := scoreboard.io.busy

  val loadStore = new LoadStorePipe(soc)
  val add = new AddPipe(soc)
  val multiply = new MultiplyPipe(soc)

  private val pipes = Seq(loadStore, add, multiply) // in the order of Demand.Pipes
  val pipesStarting = Cat(pipes.map(_.starting))
  for ((pipe, index) <- pipes.zipWithIndex) {
    pipe.issue.start := io.issue && io.demand.pipe(index)
    if (soc.paired) pipe.issue.paired := io.demand.paired
    pipe.issue.free := scoreboard.io.free(index)
    pipe.issue.word := io.word
    pipe.issue.nextWord := io.nextWord
    pipe.issue.waits := io.waits
    pipe.issue.scalar := io.scalar
    pipe.csrs := io.csrs
  }

  private val readers = Seq(loadStore.io.source, add.io.a, add.io.b, multiply.io.c, multiply.io.a, multiply.io.b)
  private val writers = Seq(loadStore.io.result, add.io.result, multiply.io.result) ++ Option(multiply.io.second)
  val registers = new RegisterFile(soc, readers.size, writers.size)
  registers.io.reads.zip(readers).foreach { case (port, reader) => port <> reader }
  registers.io.writes.zip(writers).foreach { case (port, writer) => port <> writer }

  loadStore.io.layout := io.layout
  loadStore.io.address := io.address
  loadStore.io.refused := io.refused
  loadStore.io.predicate := add.io.predicate.value
  io.ram <> loadStore.io.ram
  io.packedBytes := loadStore.io.packedBytes

  io.extracted := add.io.extracted
  io.predicate <> add.io.predicate
  if (soc.paired) io.twinPredicate <> add.io.twinPredicate
  io.carry <> add.io.carry

  io.acclo <> multiply.io.acclo
  io.acchi <> multiply.io.acchi
  if (soc.has("butterfly")) {
    multiply.io.modulus := io.modulus
    multiply.io.modinv := io.modinv
  }
}
