package vexsaber.vector

import spinal.core._
import spinal.lib.Delay
import vexsaber.soc.SocConfig

class SpinalDatapath(soc: SocConfig) extends Datapath(soc, _.is("vxandn")) {
  override def result(beat: Beat): Bits = Delay(beat.vc ^ (~beat.va & beat.vb), beat.registers)
}
