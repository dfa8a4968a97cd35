package vexsaber.cpu

import spinal.core._
import spinal.lib._
import vexriscv.plugin.{DBusSimplePlugin, Plugin}
import vexriscv.{ExceptionCause, ExceptionService, VexRiscv}

/** Traps a store that the bus refuses. VexRiscv's own check covers only loads. */
class StoreFaultPlugin extends Plugin[VexRiscv] {
  private var fault: Flow[ExceptionCause] = _

  override def setup(cpu: VexRiscv): Unit =
    fault = cpu.service(classOf[ExceptionService]).newExceptionPort(cpu.memory)

  override def build(cpu: VexRiscv): Unit = {
    import cpu.memory._
    val bus = cpu.service(classOf[DBusSimplePlugin])
    fault.valid := arbitration.isValid && input(bus.MEMORY_STORE) && bus.dBus.rsp.error
    fault.code := 7
    fault.badAddr := input(cpu.config.REGFILE_WRITE_DATA).asUInt
  }
}
