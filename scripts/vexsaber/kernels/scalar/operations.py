"""Straight-line scalar code before it has registers: each value is written once."""

from dataclasses import dataclass, replace
from functools import cache

from vexsaber.isa import table

ACCESS_BYTES = {"lb": 1, "lbu": 1, "sb": 1, "lh": 2, "lhu": 2, "sh": 2, "lw": 4, "sw": 4}


class Virtual:
    """A 32-bit value that will be given a register."""


# These two keep their own registers and are never allocated.
STACK, ZERO = Virtual(), Virtual()

Operand = Virtual | int | str


@dataclass(frozen=True, eq=False)
class Operation:
    """One instruction. The operands of a load or store end with its base and offset."""

    mnemonic: str
    result: Virtual | None
    operands: tuple[Operand, ...]

    @property
    def sources(self) -> list[Virtual]:
        return [x for x in self.operands if isinstance(x, Virtual) and x is not STACK and x is not ZERO]

    @property
    def is_store(self) -> bool:
        return self.result is None and self.mnemonic in ACCESS_BYTES

    @property
    def address(self) -> tuple[Virtual, int]:
        base, offset = self.operands[-2:]
        assert isinstance(base, Virtual) and isinstance(offset, int)
        return base, offset

    @property
    def bytes_accessed(self) -> list[tuple[Virtual, int]]:
        """Accesses through different bases are taken never to overlap."""
        if self.mnemonic not in ACCESS_BYTES:
            return []
        base, offset = self.address
        return [(base, offset + i) for i in range(ACCESS_BYTES[self.mnemonic])]

    def renamed(self, names: dict[Virtual, Virtual]) -> "Operation":
        operands = tuple(names.get(x, x) if isinstance(x, Virtual) else x for x in self.operands)
        return replace(self, operands=operands)


@cache
def latency(mnemonic: str) -> int:
    """Cycles from an instruction to the first that may use its result."""
    if custom := table.load().instructions.get(mnemonic):
        return custom.definition.latency
    return 3 if mnemonic in ACCESS_BYTES or mnemonic.startswith("mul") else 1
