package vexsaber.verilog

import spinal.core._
import vexsaber.isa.{Decoder, Isa}

/** One instance of a module that `isa.toml` names. It asks for what it needs by the names of its
  * ports, which `vexsaber.build.datapaths` has read from the Verilog and checked.
  */
class VerilogModule(isa: Isa, definition: String) extends BlackBox {
  setDefinitionName(definition)

  private val interface = isa.modules(definition)
  for ((name, value) <- interface.parameters) addGeneric(name, value)

  private val (clocks, others) = interface.inputs.partition { case (port, _) => port == "clk" }
  for (_ <- clocks) mapCurrentClockDomain(in(Bool()).setName("clk"))
  val inputs = others.map { case (port, width) => port -> in(Bits(width bits)).setName(port) }
  val outputs = interface.outputs.map { case (port, width) => port -> out(Bits(width bits)).setName(port) }.toMap

  /** Drives the inputs for the instruction that `op` decodes. `values` gives those that are not in its word. */
  def drive(op: Decoder)(values: PartialFunction[String, Data]): Unit = {
    val fromWord: String => Data = {
      case immediate if isa.operand.contains(immediate) => op.field(immediate)
      case selector                                     => op.is(selector.stripPrefix("is_"))
    }
    for ((name, port) <- inputs) port := values.applyOrElse(name, fromWord).asBits.resize(port.getWidth)
  }
}

object VerilogModule {
  def apply(isa: Isa, definition: String): VerilogModule =
    new VerilogModule(isa, definition).setWeakName(s"${definition}_instance")

  /** The result of a new instance of a datapath. */
  def result(isa: Isa, definition: String, op: Decoder)(values: PartialFunction[String, Data]): Bits = {
    val instance = VerilogModule(isa, definition)
    instance.drive(op)(values)
    instance.outputs("result")
  }
}
