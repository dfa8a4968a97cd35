"""What the trace port reports of the pipeline. The RTL, the timing model and the profile all read this."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple


class Stall(IntEnum):
    """Why the execute stage waits. Code 0 means that it does not. Of several causes, the lowest counts."""

    SCALAR_OPERAND = 1, "scalar"
    PIPE_BUSY = 2, "vector pipe"
    VECTOR_OPERAND = 3, "vector operand"
    MEMORY_PORT = 4, "memory port"
    KECCAK = 5, "Keccak busy"
    DRAIN = 6, "drain"
    FETCH = 7, "fetch"
    TOEPLITZ = 8, "Toeplitz busy"

    key: str  # in the profile of a result file

    def __new__(cls, code: int, key: str = "") -> "Stall":
        stall = int.__new__(cls, code)
        stall._value_, stall.key = code, key
        return stall

    @property
    def text(self) -> str:
        """Its name in a beat diagram."""
        return self.name.lower().replace("_", " ")


# The profile's key for each bit of the port's `pipes`, from bit 0 up.
PIPES = ("load/store", "add", "multiply", "Keccak", "Toeplitz")
MOST_UNITS = 8 - len(PIPES)  # in Verilog, in one SoC: the simulator keeps a byte of pipes


class UnitStall(NamedTuple):
    """The wait for a Verilog unit to take a command and answer it. It reads like a `Stall`."""

    name: str

    @property
    def key(self) -> str:
        return f"{self.name} busy"

    @property
    def text(self) -> str:
        return self.name


def stalls(units: Sequence[str]) -> dict[int, Stall | UnitStall]:
    """By code, on a SoC with these Verilog units."""
    return dict(enumerate([*Stall, *map(UnitStall, units)], start=1))


def pipes(units: Sequence[str]) -> tuple[str, ...]:
    """`PIPES`, on such a SoC."""
    return (*PIPES, *(f"{unit} unit" for unit in units))
