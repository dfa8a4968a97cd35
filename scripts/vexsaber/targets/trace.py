"""The simulator's record of the SoC's trace port, as rtl/sim/tracer.h writes it."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

RECORD = struct.Struct("<QBBHIII")


class Kind(IntEnum):
    RETIRE = 0  # a: pc, b: instruction, c: the value written to rd if flags is 1
    TRAP = 1  # a: pc, b: cause, c: value
    BANK = 2  # index: bank, a: word address, b: data, flags: byte mask, 0 for a read
    VECTOR = 3  # index: beat, a: register, b: data, flags: write port
    # Every cycle. index: why execute stalls, a: fetch address, b: pc in execute, c: pins,
    # flags: the busy pipes in bits 7:0, a is valid in bit 8, b is valid in bit 9.
    CYCLE = 4
    HOST_WRITE = 5  # the host wrote straight into RAM; as BANK
    # These two come just before the RETIRE that they belong to.
    STALL = 6  # index: why it stalled, a: for how many cycles
    OPERANDS = 7  # of a scalar store. a: rs1, b: rs2


# All that a program does, without when or why.
EFFECTS = frozenset({Kind.RETIRE, Kind.TRAP, Kind.BANK, Kind.VECTOR, Kind.HOST_WRITE})


class Event(NamedTuple):
    cycle: int
    kind: int
    index: int  # type: ignore[assignment]  # hides tuple.index
    flags: int
    a: int
    b: int
    c: int


@dataclass(frozen=True)
class Trace:
    """What to record, and where. The file is complete once the session or program has ended."""

    path: Path
    kinds: frozenset[Kind]
    # Only what the simulator's window covers. A vector's beats then come together, after its instruction.
    windowed: bool = False

    def options(self, number: int) -> Iterator[str]:
        yield f"+trace{number}={self.path}"
        yield f"+trace{number}_kinds={sum(1 << kind for kind in self.kinds)}"
        yield f"+trace{number}_windowed={self.windowed:d}"


def read(path: Path) -> Iterator[Event]:
    with path.open("rb") as file:
        while block := file.read(RECORD.size << 14):
            whole = len(block) - len(block) % RECORD.size  # a second Ctrl-C may cut the last one short
            yield from map(Event._make, RECORD.iter_unpack(block[:whole]))
