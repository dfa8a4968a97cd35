package vexsaber.vector

import spinal.core._
import spinal.lib._
import vexsaber.MappedAlone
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

/** The vector registers, in LUT RAM. That has one write port, so each writer has its own copy.
  *
  * Each writer also has a tag for each beat, and the XOR of all tags is the number of the latest writer.
  * Only the last two ports may write one beat at once, and then the last wins.
  */
class RegisterFile(soc: SocConfig, readers: Int, writers: Int) extends MappedAlone {
  val io = new Bundle {
    val reads = Vec.fill(readers)(slave(ReadPort(soc)))
    val writes = Vec.fill(writers)(slave(WritePort(soc)))
  }

  val columns = for (column <- 0 until soc.beats) yield new Area {
    private def entry(port: RegisterPort) = port.step @@ port.columns(column).register
    private val entries = RegisterFile.Registers * soc.steps

    val copies = Seq.fill(writers)(Mem(Bits(32 bits), entries))
    // Any first value would do, but for a simulator that keeps unknown bits unknown.
    val tags = Seq.fill(writers)(Mem(Seq.fill(entries)(U(0, log2Up(writers) bits))))

    for ((write, index) <- io.writes.zipWithIndex) {
      val others = tags.filter(_ ne tags(index)).map(_.readAsync(entry(write)))
      val loses = if (index == writers - 2) io.writes.last.valid && entry(io.writes.last) === entry(write) else False
      copies(index).write(entry(write), write.columns(column).data, write.valid)
      tags(index).write(entry(write), others.foldLeft(U(index, log2Up(writers) bits))(_ ^ _), write.valid && !loses)
    }
    for (read <- io.reads) {
      val latest = tags.map(_.readAsync(entry(read))).reduce(_ ^ _)
      read.columns(column).data := Vec(copies.map(_.readAsync(entry(read))))(latest)
    }
  }
}

object RegisterFile {
  val Registers = 16
}
