package vexsaber.vector

import spinal.core._
import spinal.lib._
import vexsaber.soc.SocConfig

/** The beats that a pipe reads or writes in one cycle: column c carries beat step * beats + c.
  * Each column names its own register, which is how loads and stores de-interleave.
  */
abstract class RegisterPort(soc: SocConfig) extends Bundle with IMasterSlave {
  val step = UInt(log2Up(soc.steps) bits)
  val columns = Vec.fill(soc.beats)(Column())

  def register_=(register: UInt): Unit = columns.foreach(_.register := register)
  def register: UInt = columns.head.register
}

case class Column() extends Bundle {
  val register = UInt(log2Up(RegisterFile.Registers) bits)
  val data = Bits(32 bits)
}

case class ReadPort(soc: SocConfig) extends RegisterPort(soc) {
  override def asMaster(): Unit = {
    out(step)
    columns.foreach { column => out(column.register); in(column.data) }
  }
}

case class WritePort(soc: SocConfig) extends RegisterPort(soc) {
  val valid = Bool()

  override def asMaster(): Unit = out(this)
}

/** The vector registers, in LUT RAM. That has one write port, so each writer has its own copy,
  * and a table remembers whose is the latest. If two write one beat at once, the later port wins.
  */
class RegisterFile(soc: SocConfig, readers: Int, writers: Int) extends Component {
  val io = new Bundle {
    val reads = Vec.fill(readers)(slave(ReadPort(soc)))
    val writes = Vec.fill(writers)(slave(WritePort(soc)))
  }

  val columns = for (column <- 0 until soc.beats) yield new Area {
    private def entry(port: RegisterPort) = port.step @@ port.columns(column).register
    private val entries = RegisterFile.Registers * soc.steps

    val latest = Vec(Reg(UInt(log2Up(writers) bits)) init (0), entries)
    val copies = Seq.fill(writers)(Mem(Bits(32 bits), entries))
    for (((write, copy), index) <- io.writes.zip(copies).zipWithIndex) {
      copy.write(entry(write), write.columns(column).data, write.valid)
      when(write.valid)(latest(entry(write)) := U(index, log2Up(writers) bits))
    }
    for (read <- io.reads)
      read.columns(column).data := Vec(copies.map(_.readAsync(entry(read))))(latest(entry(read)))
  }
}

object RegisterFile {
  val Registers = 16
}
