"""What a board says of itself, in its `platform` register."""

from dataclasses import dataclass

from vexsaber.cache import digest
from vexsaber.soc import Soc


@dataclass(frozen=True)
class Platform:
    board_number: int
    simulated: bool
    mhz: int
    stamp: int

    @property
    def word(self) -> int:
        return self.stamp << 16 | self.mhz << 8 | self.simulated << 7 | self.board_number

    @classmethod
    def from_word(cls, word: int) -> "Platform":
        return cls(word & 0x7F, bool(word & 0x80), word >> 8 & 0xFF, word >> 16)


def stamp(soc: Soc) -> int:
    """Sixteen bits that change with a SoC's encodings, latencies and memory map."""
    return int(digest(soc.elaboration(trace=False))[:4], 16)
