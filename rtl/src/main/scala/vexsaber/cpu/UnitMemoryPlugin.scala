package vexsaber.cpu

import scala.collection.mutable.ArrayBuffer
import spinal.core._
import spinal.lib._
import vexriscv.plugin.DBusSimplePlugin
import vexriscv.{ExceptionCause, ExceptionService, Stageable, VexRiscv}
import vexsaber.soc.{RamPort, SocConfig}

/** What a custom instruction will do with RAM: touch `bytes` bytes from rs1 + `offset`, whose
  * address must be zero in the bits of `alignment`, within the `cycles` cycles after it issues.
  * With `wholeRows`, which is low unless it is assigned, the address must be a multiple of 16.
  */
case class Claim(mostBytes: Int) extends Bundle {
  val offset = SInt(13 bits)
  val bytes = UInt(log2Up(mostBytes + 1) bits)
  val alignment = Bits(2 bits)
  val wholeRows = Bool()
  val cycles = UInt(7 bits)
}

/** Lets custom instructions reach RAM by themselves, in program order with every other access.
  *
  * An instruction states its `Claim` in decode and waits in execute until the port is free. From
  * the cycle after it issues, the port is its own for the cycles that it claimed. A bad address
  * traps in that first cycle, with `refused` high, and the unit must then do nothing.
  */
class UnitMemoryPlugin(soc: SocConfig) extends CustomPlugin(soc, _.memory.nonEmpty) {
  private object CLAIM extends Stageable(Claim(instructions.map(_.bytes).fold(1024)(_ max _)))
  private object ADDRESS extends Stageable(UInt(32 bits))
  private object MISALIGNED extends Stageable(Bool())
  private object REFUSED extends Stageable(Bool())

  private var fault: Flow[ExceptionCause] = _
  private val clients = ArrayBuffer.empty[RamPort]

  /** To the SoC: the units' accesses, and whether scalar ones must wait. */
  var port: RamPort = _
  var held: Bool = _

  /** To be assigned in decode, when the instruction there is the caller's. */
  def claim: Claim = pipeline.decode.input(CLAIM)

  /** The first byte's offset in RAM, in execute. */
  def address: UInt = pipeline.execute.input(ADDRESS).resize(soc.ramAddressBits)

  def refused: Bool = pipeline.memory.input(REFUSED)

  def faulting: Bool = fault.valid

  def attach(client: RamPort): Unit = {
    client.words := port.words
    for ((bank, request) <- port.banks.zip(client.banks))
      if (clients.isEmpty) bank := request else when(request.valid)(bank := request)
    clients += client
  }

  override def setup(cpu: VexRiscv): Unit = {
    super.setup(cpu)
    port = master(RamPort(soc)).setName("units")
    held = out(RegInit(False)).setName("unitsHeld")
    if (instructions.nonEmpty) fault = cpu.service(classOf[ExceptionService]).newExceptionPort(cpu.memory)
  }

  override def build(cpu: VexRiscv): Unit =
    if (instructions.nonEmpty) arbitrate(cpu)
    else {
      port.banks.foreach(_.setIdle())
      held := False
    }

  private def arbitrate(cpu: VexRiscv): Unit = {
    import cpu._
    decode.insert(CLAIM).assignDontCare()
    decode.insert(CLAIM).wholeRows := False

    execute plug new Area {
      import execute._
      val address = (input(cpu.config.RS1).asSInt + input(CLAIM).offset).asUInt
      val lastStart = U(soc.ramBytes) - input(CLAIM).bytes
      val inRam = soc.inRamWindow(address) && address.resize(lastStart.getWidth) <= lastStart
      insert(ADDRESS) := address
      insert(MISALIGNED) := (address(3 downto 0).asBits & (input(CLAIM).wholeRows #* 2 ## input(CLAIM).alignment)).orR
      insert(REFUSED) := input(MISALIGNED) || !inRam

      val cyclesLeft = Reg(cloneOf(claim.cycles)) init (0)
      val heldNext = RegNext(cyclesLeft > 2) init (False)
      held := heldNext
      when(held)(cyclesLeft := cyclesLeft - 1)
      when(issuing) {
        cyclesLeft := input(CLAIM).cycles
        held := True
        heldNext := input(CLAIM).cycles > 1
      }
      // A scalar access would use the port in this cycle, and a unit's in the next.
      val isScalarAccess = input(service(classOf[DBusSimplePlugin]).MEMORY_ENABLE)
      service(classOf[StallPlugin]).hold(Stall.MemoryPort, isScalarAccess && held || owned(execute) && heldNext)
      UnitMemoryPlugin.this.cyclesLeft = cyclesLeft
      UnitMemoryPlugin.this.heldNext = heldNext
    }

    // Causes 4 to 7: a misaligned load, a load fault, a misaligned store, a store fault.
    fault.valid := memory.arbitration.isValid && owned(memory) && refused
    fault.code := U(B"01" ## decoder(memory)(_.isStore) ## !memory.input(MISALIGNED))
    fault.badAddr := memory.input(ADDRESS)
  }

  private var cyclesLeft: UInt = _
  private var heldNext: Bool = _

  /** What `refused` will be for the instruction in execute. */
  def refusing: Bool = pipeline.execute.input(REFUSED)

  /** Whether an older instruction may need the port in the next cycle. */
  def isTaken: Bool = heldNext || lent

  private lazy val lent: Bool = {
    val isLent = False.setName("unitsLent")
    pipeline.service(classOf[StallPlugin]).hold(Stall.MemoryPort, owned(pipeline.execute) && isLent)
    isLent
  }

  /** For a unit that cannot tell how long it needs the port, and so claims one cycle at a time. It may
    * begin unless `isTaken`.
    */
  def lend(nextCycle: Bool, othersWait: Bool): Unit = {
    lent.setWhen(othersWait)
    when(nextCycle) {
      cyclesLeft := 1
      held := True
    }
  }
}
