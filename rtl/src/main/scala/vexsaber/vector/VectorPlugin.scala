package vexsaber.vector

import spinal.core._
import vexriscv.{Stageable, VexRiscv}
import vexsaber.cpu._
import vexsaber.isa.Decoder
import vexsaber.soc.SocConfig

/** Joins the vector unit to the core. An instruction's needs are decoded a stage early; it waits
  * in execute until they are met, then runs in its pipe while the core goes on.
  */
class VectorPlugin(soc: SocConfig)
    extends CustomPlugin(soc, row => Demand.Pipes.contains(row.pipe) || row.is("vacclo", "vacchi")) {
  private object DEMAND extends Stageable(Demand(soc))
  private object LAYOUT extends Stageable(Layout(soc))
  private object ADVANCE extends Stageable(SInt(10 bits))

  var unit: VectorUnit = _

  override def build(cpu: VexRiscv): Unit = {
    import cpu._
    import cpu.config._
    val ram = service(classOf[UnitMemoryPlugin])
    val csrs = service(classOf[CustomCsrPlugin])
    val stalls = service(classOf[StallPlugin])

    decode plug new Area {
      import decode._
      insert(DEMAND) := Demand.of(soc, instructions, decoder(decode))
      when(!owned(decode))(output(DEMAND).clearAll())

      private val access = new Decoder(soc.isa, soc.isa.inPipe("load_store"), input(INSTRUCTION))
      val layout = Layout.of(soc, access)
      insert(LAYOUT) := layout
      // Twice the distance to the twins' fields, in bytes, is that distance in nibbles.
      private val passed =
        if (soc.paired) Mux(access.has("spread"), layout.distance.resize(6), layout.bytesPassed) else layout.bytesPassed
      insert(ADVANCE) := Mux(access.has("step"), access.value("step"), passed.intoSInt)
      private val offsets = if (soc.paired) Seq("offset", "offset8", "offset16") else Seq("offset")
      when(owned(decode)) {
        ram.claim.offset := offsets.map(name => Mux(access.has(name), access.value(name).resize(13), S(0))).reduce(_ | _)
        ram.claim.bytes := layout.extent.resized
        ram.claim.alignment := access(row => row.group != "bitfield" && row.name != "vstc.h") ##
          access(_.group != "bitfield")
        val steps = if (soc.paired) Mux(access(_.paired), U(2), U(1)) else U(soc.steps)
        ram.claim.cycles := steps + U(layout.packs).resize(ram.claim.cycles.getWidth)
      }
    }

    unit = new VectorUnit(soc).setName("vectorUnit")
    val vector = unit.io
    vector.issue := execute.arbitration.isFiring
    vector.word := execute.input(INSTRUCTION)
    vector.nextWord := decode.input(INSTRUCTION)
    vector.waits := execute.arbitration.isStuck
    vector.scalar := execute.input(RS1)
    vector.demand := execute.input(DEMAND)
    stalls.hold(Stall.VectorPipe, vector.pipeBusy)
    stalls.hold(Stall.VectorOperand, vector.operandBusy)

    vector.layout := execute.input(LAYOUT)
    vector.address := ram.address
    vector.refused := ram.refused
    ram.attach(vector.ram)

    csrs.drainWhile(vector.busy)
    csrs.attach("predicate", vector.predicate)
    if (soc.paired) csrs.attach("twinpredicate", vector.twinPredicate)
    csrs.attach("carry", vector.carry)
    csrs.attach("acclo", vector.acclo)
    csrs.attach("acchi", vector.acchi)
    if (soc.has("butterfly")) {
      vector.modulus := csrs.modulus
      vector.modinv := csrs.modinv
    }
    for ((port, name) <- vector.csrs.zip(Datapath.csrs(soc))) port := csrs.register(name)

    execute plug new Area {
      import execute._
      private val op = new Decoder(soc.isa, instructions.filter(_.has("rd")), input(INSTRUCTION))
      val advance = Mux(input(LAYOUT).compacts, vector.packedBytes.intoSInt, input(ADVANCE))
      val accumulator = Mux(op.is("vacchi"), vector.acchi.value, vector.acclo.value)
      result(execute, Mux(op(_.memory.nonEmpty), (input(RS1).asSInt + advance).asBits, accumulator))
    }
    resultOf(_.is("vext"))(memory, vector.extracted)
  }
}
