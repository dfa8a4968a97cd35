package vexsaber.bench

import spinal.core._
import spinal.lib._
import vexsaber.cpu.CsrPort
import vexsaber.isa.Decoder
import vexsaber.soc.{RamPort, SocConfig}
import vexsaber.vector._

/** The vector unit with its decoder, for cocotb_tests/vector_unit.py, which plays the core and the RAM.
  *
  * `nextWord` is taken in every cycle in which no instruction waits. If it is one of the unit's, it
  * issues in the first later cycle that is `willing` and not `blocked`.
  */
class VectorUnitAlone(soc: SocConfig) extends Component {
  val io = new Bundle {
    val nextWord, scalar = in Bits (32 bits)
    val address = in UInt (soc.ramAddressBits bits)
    val willing, refused = in Bool ()
    val blocked, busy = out Bool ()
    val extracted = out Bits (32 bits)
    val packedBytes = out UInt (5 bits)
    val ram = master(RamPort(soc))
  }

  private val rows = soc.isa.inPipe(Demand.Pipes: _*)
  val waits = Bool()
  val word = RegNextWhen(io.nextWord, !waits)
  val present = RegNextWhen(rows.map(io.nextWord === _.pattern).orR, !waits) init (False)

  val unit = new VectorUnit(soc)
  io.blocked := unit.io.pipeBusy || unit.io.operandBusy
  waits := present && (io.blocked || !io.willing)
  unit.io.issue := present && !waits
  unit.io.waits := waits
  unit.io.word := word
  unit.io.nextWord := io.nextWord
  unit.io.demand := Demand.of(soc, rows, new Decoder(soc.isa, rows, word))
  when(!present)(unit.io.demand.clearAll())
  unit.io.layout := Layout.of(soc, new Decoder(soc.isa, soc.isa.inPipe("load_store"), word))
  unit.io.scalar := io.scalar
  unit.io.address := io.address
  unit.io.refused := io.refused
  io.ram <> unit.io.ram
  io.busy := unit.io.busy
  io.extracted := unit.io.extracted
  io.packedBytes := unit.io.packedBytes

  // Every CSR has a port csr_NAME. Those that the core would hold are held here.
  private val inUnit =
    Map("predicate" -> unit.io.predicate, "carry" -> unit.io.carry, "acclo" -> unit.io.acclo, "acchi" -> unit.io.acchi) ++
      Option.when(soc.paired)("twinpredicate" -> unit.io.twinPredicate)
  private val csrs = soc.isa.csr.keys.toSeq.sorted.map { name =>
    val port = slave(CsrPort(inUnit.get(name).fold(32)(_.width))).setName(s"csr_$name")
    if (inUnit.contains(name)) port <> inUnit(name) else port.serve(Reg(Bits(32 bits)))
    name -> port.value.resize(32)
  }.toMap
  if (soc.has("butterfly")) {
    unit.io.modulus := csrs("modulus")
    unit.io.modinv := csrs("modinv")
  }
  for ((port, name) <- unit.io.csrs.zip(Datapath.csrs(soc))) port := csrs(name)

  // Each write to the register file shows on a port write_PORT_BEAT.
  for ((write, index) <- unit.registers.io.writes.zipWithIndex; beat <- 0 until 4)
    master(Flow(WrittenBeat())).setName(s"write_${index}_$beat") << WrittenBeat.at(write, beat)
}
