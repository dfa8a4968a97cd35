"""The instruction model. It follows the manual, not the RTL, so that the two can disagree."""

import struct

from vexsaber.isa import rv32im
from vexsaber.isa.encoding import decode, disassemble
from vexsaber.model.custom import compile_custom
from vexsaber.model.privileged import enter_trap
from vexsaber.model.standard import Step, compile_standard
from vexsaber.model.state import WORD, Cause, State, Trap
from vexsaber.soc import RAM_BASE, Soc
from vexsaber.support.errors import ResultError

_unpack_word = struct.Struct("<I").unpack_from
_RETURN_ADDRESS = 0


class Machine(State):
    def __init__(self, soc: Soc) -> None:
        super().__init__(soc)
        self.word = 0  # the last one fetched
        self._steps: dict[int, Step] = {}

    def step(self) -> Trap | None:
        """Retire one instruction, or else enter the trap that it raises and return that."""
        pc = self.pc
        try:
            if not 0 <= pc - RAM_BASE < len(self.ram):
                raise Trap(Cause.FETCH_FAULT, pc)
            (word,) = _unpack_word(self.ram, pc - RAM_BASE)
            self.word = word
            self.pc = (self._steps.get(word) or self._compile(word))(pc)
        except Trap as trap:
            enter_trap(self, trap)
            return trap
        self.retired += 1
        return None

    def _compile(self, word: int) -> Step:
        decoded = decode(self.soc.isa, word)
        if decoded and decoded.instruction.definition.group == rv32im.GROUP:
            step = compile_standard(self, *decoded)
        elif decoded and self.soc.implements(decoded.instruction):
            step = compile_custom(self, *decoded)
        else:
            raise Trap(Cause.ILLEGAL_INSTRUCTION, word)
        self._steps[word] = step
        return step

    def call(self, function: int, *arguments: int, stack: int, limit: int = 50_000_000) -> int:
        """Run a function that is in RAM until it returns, and give its a0."""
        self.x[1:3] = _RETURN_ADDRESS, stack
        self.x[10 : 10 + len(arguments)] = [argument & WORD for argument in arguments]
        self.pc = function
        for _ in range(limit):
            if trap := self.step():
                pc = self.csr["mepc"]
                text = disassemble(self.soc.isa, self.word, pc)
                raise ResultError(f"the model trapped at {pc:#010x}, {text}: {trap}")
            if self.pc == _RETURN_ADDRESS:
                return self.x[10]
        raise ResultError(f"the function at {function:#010x} did not return within {limit:,} instructions")
