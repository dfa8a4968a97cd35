"""Random sequences for a Verilog unit. Its state shows only through later instructions, so one is no test."""

import random

from vexsaber.build.image import Image
from vexsaber.isa.encoding import encode
from vexsaber.isa.table import Instruction
from vexsaber.soc import Soc
from vexsaber.verification import programs
from vexsaber.verification.programs import ANCHOR, COUNTER, MIDDLE, VALUES, ZERO, any_csr, constant, csr

_MOST_IN_A_ROW = 4
_MOST_OBSERVERS = 8
_NOTHING = encode("addi", ZERO, ZERO, 0)


class Sequences:
    """Each method gives a few words, which leave the pointers of `programs` as they are."""

    def __init__(self, soc: Soc, unit: str, source: random.Random) -> None:
        self._soc, self._unit, self._random = soc, unit, source
        self._rows = [row for row in soc.instructions if row.unit == unit and not row.resets_unit]
        self._observers = [
            row for row in self._rows if "rd" in row.operands or row.definition.memory == "store"
        ]
        self._free: list[int] = []  # registers
        self._small = 0  # the bound of the small operands

    def stretch(self) -> list[int]:
        """Some of the instructions, and then those that show the state.

        Each stretch leaves some out, so that one that clears the state cannot hide the others.
        """
        if not self._rows:
            return self._soc.isa.resetting(self._unit)
        chosen = self._random.sample(self._rows, self._random.randint(1, len(self._rows)))
        self._small = self._random.choice((2, 4, 8, 32, 256))
        code = []
        for _ in range(self._random.randint(1, 4)):
            code += self._in_a_row(self._random.choices(chosen, k=self._random.randint(1, _MOST_IN_A_ROW)))
        if self._random.random() < 0.1:
            code += self._soc.isa.resetting(self._unit)
        for row in self._random.sample(self._observers, min(len(self._observers), _MOST_OBSERVERS)):
            code += self._in_a_row([row] * (1 if row.definition.memory else _MOST_IN_A_ROW // 2))
        return code

    def _in_a_row(self, rows: list[Instruction]) -> list[int]:
        """All operands are set first, so that nothing need stand between the instructions."""
        self._free = self._random.sample(VALUES, len(VALUES))
        setting: list[int] = []
        code: list[int] = []
        result = ZERO
        for row in rows:
            values = self._operands(row, setting)
            if result and "rs2" in values and self._random.random() < 0.2:
                values["rs2"] = result
            result = values.get("rd", ZERO)
            word = row.encode(*values.values())
            code += self._disturbed(row, values, word) if self._random.random() < 0.5 else [word]
        return [*setting, *code]

    def _operands(self, row: Instruction, setting: list[int]) -> dict[str, int]:
        """The code that sets its sources is added to `setting`."""
        values = {}
        for name, operand in row.operands.items():
            values[name] = (
                self._free.pop() if operand.kind == "scalar" else self._random.choice(operand.values)
            )
            if "r" in operand.access:
                is_address = name == "rs1" and row.definition.memory
                setting += constant(values[name], self._address(row) if is_address else self._value())
        for name in programs.custom_csrs(self._soc):
            if name in row.definition.reads and self._random.random() < 0.3:
                setting += [
                    *constant(COUNTER, self._value()),
                    any_csr(self._soc, "csrrw", ZERO, name, COUNTER),
                ]
        return values

    def _value(self) -> int:
        """Small ones repeat, so that an index finds what another instruction has left at its place."""
        if self._random.random() < 0.4:
            return self._random.randrange(self._small)
        return programs.random_word(self._random)

    def _address(self, row: Instruction) -> int:
        """Stores keep near the middle of the data, so that loads still find random words below it."""
        if row.definition.memory == "load" and self._random.random() < 0.7:
            return self._random.randrange(programs.DATA, MIDDLE, 4)
        return MIDDLE - 4 * self._random.randrange(16)

    def _disturbed(self, row: Instruction, values: dict[str, int], word: int) -> list[int]:
        """`word`, where the core might give it twice, in vain, or too early."""
        choices = [
            [encode("beq", ZERO, ZERO, 12), word, word],
            [word, encode("bne", ANCHOR, ZERO, 8), word],
            [encode("auipc", COUNTER, 0), encode("jalr", ZERO, COUNTER, 12), word, word],
            [encode("lw", COUNTER, ZERO, 0), word],  # which faults only once `word` is in execute
            [encode("ecall"), word],
            [word, encode("ecall")],
            [encode("divu", COUNTER, ANCHOR, ANCHOR), word],
            [encode("divu", COUNTER, ANCHOR, ANCHOR), encode("beq", ZERO, ZERO, 8), word],
            [word, csr("csrrs", COUNTER, "mscratch", ZERO)],
            [word, *[_NOTHING] * self._random.randint(1, 12)],
        ]
        if row.definition.memory:
            bad = self._random.choice((MIDDLE + 2, self._soc.ram_end - (row.definition.bytes or 0) + 4, 0))
            choices.append([word, *constant(COUNTER, bad), row.encode(*(values | {"rs1": COUNTER}).values())])
            choices += [self._between_accesses(row, values["rs1"], word) for _ in range(4)]
        return self._random.choice(choices)

    def _between_accesses(self, row: Instruction, pointer: int, word: int) -> list[int]:
        """The core's, to the first or the last word of the unit's. They must keep their order with it."""
        last = ((row.definition.bytes or 1) - 1) // 4 * 4
        scratch = self._free[0]  # the last that an operand would get

        def access() -> int:
            return encode(self._random.choice(("lw", "sw")), scratch, COUNTER, 0)

        place = [*constant(COUNTER, self._random.choice((0, last))), encode("add", COUNTER, COUNTER, pointer)]
        return [*place, access(), word, access()]


def sequence_program(soc: Soc, unit: str, seed: int, stretches: int) -> Image:
    """With an odd seed, the timer interrupts it throughout."""
    sequences = Sequences(soc, unit, random.Random(seed))
    timer = programs.start_timer(50) if seed % 2 else []
    return programs.program(
        soc, [*timer, *(word for _ in range(stretches) for word in sequences.stretch())], seed
    )
