package vexsaber.verilog

import spinal.core._
import spinal.lib._
import vexriscv.VexRiscv
import vexsaber.cpu._
import vexsaber.isa.UnitGroup
import vexsaber.soc.SocConfig

/** Hands a group's instructions to one Verilog module with state, over the handshake of CFU-Playground.
  *
  * An instruction waits in execute from its command to its answer. The command is offered only once
  * every older instruction has left that stage and can no longer flush it. An interrupt waits in
  * decode, so the module sees exactly the instructions that retire.
  */
class UnitPlugin(soc: SocConfig, unit: UnitGroup) extends BackgroundPlugin(soc, _.group == unit.name, Stall.Value(unit.name)) {
  setName(s"UnitPlugin_${unit.name}")

  /** For simulation. `vexsaber.targets.units.Status` names its bits. */
  var status: Bits = _

  override def build(cpu: VexRiscv): Unit = new Area {
    setName(s"unit_${unit.name}")
    import cpu.config.{INSTRUCTION, RS1, RS2}
    import cpu.execute
    private val op = decoder(execute)
    private val ram = cpu.service(classOf[UnitMemoryPlugin])

    val module = VerilogModule(soc.isa, unit.module)
    private def flag(port: String): Bool = module.outputs.get(port).fold(False)(_.lsb)

    val resets = op.is(unit.reset)
    val transfers = op(_.memory.nonEmpty)
    val resetting = RegNext(issuing && resets) init (False)
    val offered, taken = RegInit(False)
    val port = Option.when(instructions.exists(_.memory.nonEmpty))(new UnitRamPort(soc, ram, module))
    private val hasPort = port.fold(False)(_.owned)

    // An instruction with a bad address issues without a command, and then traps.
    val refused = port.fold(False)(_ => transfers && ram.refusing)
    private val isFinal = !execute.arbitration.isFlushed && !execute.arbitration.isStuckByOthers
    private val mustWait = resetting || port.fold(False)(_ => transfers && ram.isTaken)
    val active = execute.arbitration.isValid && owned(execute) && isFinal && !resets && !refused && !mustWait
    val commands = active && !taken
    val answered = active && (taken || flag("cmd_ready")) && flag("rsp_valid")
    offered := active && !answered
    taken := active && !answered && (taken || flag("cmd_ready"))

    private val word = execute.input(INSTRUCTION)
    private val handshake: PartialFunction[String, Data] = {
      case "reset" | "rst"                => ClockDomain.current.isResetActive || resetting
      case "cmd_valid"                    => commands
      case "cmd_payload_function_id"      => word(31 downto 25) ## word(14 downto 12)
      case "cmd_payload_inputs_0"         => execute.input(RS1).andMask(op.has("rs1"))
      case "cmd_payload_inputs_1"         => execute.input(RS2).andMask(op.has("rs2"))
      case "rsp_ready"                    => True
      case "ram_rdata"                    => port.fold(B(0))(_.data)
      case UnitPlugin.UnusedMemoryInput() => B(0)
    }
    module.drive(op)(handshake.orElse(VerilogPlugin.sources(soc, cpu)))
    module.outputs.get("rsp_payload_outputs_0").foreach(result(execute, _))

    for (port <- port) {
      when(owned(cpu.decode)) {
        ram.claim.offset := 0
        ram.claim.bytes := tabulated(cpu.decode, ram.claim.bytes.getWidth)(_.bytes)
        ram.claim.alignment := B"11"
        ram.claim.cycles := 1
      }
      val keepsPort = active && transfers || port.owned && (flag("ram_valid") || flag("ram_busy"))
      port.owned := keepsPort
      ram.lend(nextCycle = keepsPort, othersWait = port.owned && !offered)
    }

    val working = flag("busy") || hasPort
    await(waiting = Mux(resets, hasPort, !answered && !refused), working)

    val watch = soc.trace generate new Area {
      private val stray = port.fold(B"000")(
        _.strayAccesses(active && transfers, tabulated(execute, 14)(_.bytes), op(row => !row.isStore || row.inPlace), op(_.isStore))
      )
      val status = Reg(Bits(7 bits)) init (0)
      status := (status(6 downto 4) | stray) ## flag("busy") ## hasPort ## taken ## (offered && !taken)
      UnitPlugin.this.status = status
    }
  }: Unit
}

object UnitPlugin {

  /** Modules from CFU-Playground's Amaranth have these for a memory of its own, whether or not they use it. */
  private val UnusedMemoryInput = "port[0-3]_din".r

  def all(soc: SocConfig): Seq[UnitPlugin] = soc.isa.units.map(new UnitPlugin(soc, _))
}
