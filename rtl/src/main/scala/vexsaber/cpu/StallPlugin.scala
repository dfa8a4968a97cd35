package vexsaber.cpu

import scala.collection.mutable.ArrayBuffer
import spinal.core._
import vexriscv.VexRiscv
import vexriscv.plugin.Plugin

/** Why no instruction issues in a cycle. The numbers are those of the trace port. */
object Stall extends Enumeration(1) {
  val Scalar, VectorPipe, VectorOperand, MemoryPort, Keccak, Drain, Fetch = Value
}

/** The one way in which extensions stall the core: in execute, before anything has happened. */
class StallPlugin extends Plugin[VexRiscv] {
  val holds = ArrayBuffer.empty[(Stall.Value, Bool)]

  def hold(cause: Stall.Value, condition: Bool): Unit = {
    val arbitration = pipeline.execute.arbitration
    holds += cause -> condition
    arbitration.haltItself setWhen (arbitration.isValid && condition)
  }

  override def build(cpu: VexRiscv): Unit = ()
}
