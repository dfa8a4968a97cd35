package vexsaber

import scala.collection.mutable
import spinal.core._
import spinal.core.internals._

/** Where products are made. Each is marked with Vivado's `use_dsp`, so that it chooses as Yosys does:
  * left to itself, it would make the narrow ones from LUTs, and a design that fits here might not there.
  */
object Multipliers {
  private val Attribute = "use_dsp"

  /** The low bits of a product, as many as `wide` has. */
  def inDsp(wide: SInt, narrow: SInt): SInt = (wide * narrow).resize(wide.getWidth)

  /** The same as a sum of rows, since Yosys gives every `*` a DSP block. */
  def inLuts(wide: SInt, narrow: SInt): SInt = {
    val rows = narrow.asBools.zipWithIndex.map { case (bit, place) => Mux(bit, wide |<< place, S(0)) }
    (rows.init.reduce(_ + _) - rows.last).addAttribute(Attribute, "no")
  }

  /** Marks the result of every `*` in the design, VexRiscv's included, and keeps the registers that feed it.
    *
    * Such a register would otherwise move into the DSP block, so that the way there adds to the path before
    * it. If it holds a sum, Yosys 0.69 would take the adder along, and leave other readers without a driver.
    */
  class Marking(useDsp: Boolean) extends PhaseNetlist {
    private val seen = mutable.Set.empty[BaseType]

    private def keepRegistersBefore(value: Expression): Unit = value match {
      case register: BaseType if register.isReg => if (seen.add(register)) register.addAttribute("keep"): Unit
      case wire: BaseType => if (seen.add(wire)) wire.foreachStatements(each => keepRegistersBefore(each.source))
      case _              => value.foreachDrivingExpression(keepRegistersBefore)
    }

    override def impl(context: PhaseContext): Unit = context.walkStatements {
      case assignment: DataAssignmentStatement if assignment.source.isInstanceOf[Operator.BitVector.Mul] =>
        assignment.finalTarget.addAttribute(Attribute, if (useDsp) "yes" else "no")
        keepRegistersBefore(assignment.source)
      case _ =>
    }
  }
}
