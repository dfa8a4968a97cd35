package vexsaber

import spinal.core._
import spinal.core.internals._

/** Where products are made. Each is marked with Vivado's `use_dsp`, so that it chooses as Yosys does:
  * left to itself, it would make the narrow ones from LUTs, and a design that fits here might not there.
  */
object Multipliers {
  private val Attribute = "use_dsp"

  /** Marks a register that holds a sum and feeds several multipliers. Without `keep`, Yosys 0.69 moves the
    * adder and the register into one DSP block, and leaves the other readers without a driver.
    */
  def sharedOperand[T <: Data](register: T): T = register.addAttribute("keep")

  /** The low bits of a product, as many as `wide` has. */
  def inDsp(wide: SInt, narrow: SInt): SInt = (wide * narrow).resize(wide.getWidth)

  /** The same as a sum of rows, since Yosys gives every `*` a DSP block. */
  def inLuts(wide: SInt, narrow: SInt): SInt = {
    val rows = narrow.asBools.zipWithIndex.map { case (bit, place) => Mux(bit, wide |<< place, S(0)) }
    (rows.init.reduce(_ + _) - rows.last).addAttribute(Attribute, "no")
  }

  /** Marks the result of every `*` in the design, VexRiscv's included. */
  class Marking(useDsp: Boolean) extends PhaseNetlist {
    override def impl(context: PhaseContext): Unit = context.walkStatements {
      case assignment: DataAssignmentStatement if assignment.source.isInstanceOf[Operator.BitVector.Mul] =>
        assignment.finalTarget.addAttribute(Attribute, if (useDsp) "yes" else "no"): Unit
      case _ =>
    }
  }
}
