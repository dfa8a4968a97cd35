package vexsaber.cpu

import spinal.core._
import spinal.lib._
import vexriscv.VexRiscv
import vexriscv.plugin.{CsrInterface, Plugin}
import vexsaber.soc.SocConfig

/** A register inside a unit, as CSR instructions reach it. */
case class CsrPort(width: Int) extends Bundle with IMasterSlave {
  val value = Bits(width bits)
  val write = Flow(Bits(width bits))

  override def asMaster(): Unit = {
    in(value)
    out(write)
  }

  def serve(register: Bits): Unit = {
    value := register
    when(write.valid)(register := write.payload)
  }
}

/** The feature word and the modulus, and the way from a CSR instruction into a unit. */
class CustomCsrPlugin(config: SocConfig) extends Plugin[VexRiscv] {
  import config.isa.csr

  private def interface = pipeline.service(classOf[CsrInterface])
  private var registers = Map.empty[String, Bits]

  def modulus: Bits = registers("modulus")
  def modinv: Bits = registers("modinv")

  def attach(name: String, port: CsrPort): Unit = {
    interface.r(csr(name), port.value)
    port.write.valid := interface.isWriting(csr(name))
    port.write.payload := interface.writeData().resized
  }

  /** Makes CSR instructions wait for a unit, so that they see its final state and exact cycles. */
  def drainWhile(busy: Bool): Unit =
    pipeline.service(classOf[StallPlugin]).hold(Stall.Drain, interface.duringAny() && busy)

  override def build(cpu: VexRiscv): Unit = {
    interface.r(csr("features"), B(config.features, 32 bits))
    for (name <- Seq("modulus", "modinv") if csr.contains(name)) {
      registers += name -> Reg(Bits(32 bits)).init(0).setName(name)
      interface.rw(csr(name), registers(name))
    }
  }
}
