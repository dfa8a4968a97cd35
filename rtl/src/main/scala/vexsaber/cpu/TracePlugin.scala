package vexsaber.cpu

import spinal.core._
import spinal.lib._
import vexriscv.Riscv.CSR
import vexriscv.VexRiscv
import vexriscv.plugin.{CsrPlugin, CsrRead, Plugin}
import vexsaber.isa.Isa

case class Retirement() extends Bundle {
  val valid, writes = Bool()
  val pc = UInt(32 bits)
  val instruction, data = Bits(32 bits)
}

/** mcause, mepc and mtval, in the cycle after a trap is taken. */
case class Trap() extends Bundle {
  val valid = Bool()
  val cause, pc, value = Bits(32 bits)
}

/** The core's part of the trace port. It only watches. */
class TracePlugin(isa: Isa) extends Plugin[VexRiscv] {
  private def code(cause: Stall.Value): Int = isa.stallCode(cause.name)

  var retirement: Retirement = _
  var trap: Trap = _
  var executing: Flow[UInt] = _
  var stall: UInt = _

  override def build(cpu: VexRiscv): Unit = {
    import cpu._
    import cpu.config._
    val csrs = service(classOf[CsrPlugin])

    retirement = out(Retirement())
    retirement.valid := writeBack.arbitration.isFiring
    retirement.pc := writeBack.input(PC)
    retirement.instruction := writeBack.input(INSTRUCTION)
    retirement.writes := writeBack.input(REGFILE_WRITE_VALID)
    retirement.data := writeBack.output(REGFILE_WRITE_DATA)

    def csr(address: Int): Bits = csrs.csrMapping
      .mapping(address)
      .collect { case CsrRead(field, offset) => (field.asBits << offset).resize(32) }
      .reduce(_ | _)

    // A context switch is an mret if an instruction retires with it.
    trap = out(Trap())
    trap.valid := RegNext(csrs.isContextSwitching && !writeBack.arbitration.isValid) init (False)
    trap.cause := csr(CSR.MCAUSE)
    trap.pc := csr(CSR.MEPC)
    trap.value := csr(CSR.MBADADDR)

    executing = master Flow (UInt(32 bits))
    executing.valid := execute.arbitration.isValid && !execute.arbitration.isFlushed
    executing.payload := execute.input(PC)

    val operandBubble = RegNext(decode.arbitration.isValid && !decode.arbitration.isRemoved)
    val causes = Seq(
      Stall.Scalar -> (!execute.arbitration.isValid && operandBubble),
      Stall.Fetch -> !executing.valid,
      Stall.Scalar -> execute.arbitration.isStuckByOthers
    ) ++ service(classOf[StallPlugin]).holds.sortBy { case (cause, _) => code(cause) } :+
      (Stall.Drain -> execute.arbitration.isStuck)
    stall = out UInt (isa.stallBits bits)
    stall := 0
    for ((cause, condition) <- causes.reverse) when(condition)(stall := code(cause))
  }
}
