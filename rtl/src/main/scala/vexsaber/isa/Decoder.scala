package vexsaber.isa

import spinal.core._
import vexriscv.plugin.{Masked, Symplify}

/** Answers questions about `word`, given that it is one of `candidates`. Every other word is a
  * don't-care, so an answer takes few bits and means nothing for a foreign instruction.
  */
class Decoder(isa: Isa, candidates: Seq[Instruction], word: Bits) {
  def apply(property: Instruction => Boolean): Bool =
    if (candidates.forall(property)) True
    else if (!candidates.exists(property)) False
    else {
      val table = candidates.map { row =>
        Masked(row.pattern.value, row.pattern.careAbout) -> Masked(if (property(row)) 1 else 0, 1)
      }
      Symplify(word, table, 1).lsb
    }

  def is(stems: String*): Bool = apply(_.is(stems: _*))
  def has(anyOperand: String*): Bool = apply(_.has(anyOperand: _*))
  def field(operand: String): UInt = isa.operand(operand).field(word)
  def value(operand: String): SInt = isa.operand(operand).value(word)
}
