"""What a board says of itself, in its `platform` register, and how much RAM it has."""

import struct
from dataclasses import dataclass

from vexsaber.fpga.loader import Loader
from vexsaber.isa import rv32im
from vexsaber.isa.encoding import encode
from vexsaber.soc import RAM_BASE, RAM_GRAIN, ROM_BASE, Soc
from vexsaber.support.cache import digest


@dataclass(frozen=True)
class Platform:
    board_number: int
    simulated: bool
    mhz: int
    stamp: int

    @property
    def word(self) -> int:
        return (self.stamp << 16) | (self.mhz << 8) | (self.simulated << 7) | self.board_number

    @classmethod
    def from_word(cls, word: int) -> "Platform":
        return cls(word & 0x7F, bool(word & 0x80), (word >> 8) & 0xFF, word >> 16)


def stamp(soc: Soc) -> int:
    """Sixteen bits that change with a SoC's encodings, latencies and memory map."""
    return int(digest(soc.elaboration(trace=False))[:4], 16)


def measure_ram(loader: Loader) -> int:
    """In bytes. No register states it, so a program reads ever further until it faults."""
    zero, start, address, step, scratch = 0, 5, 6, 7, 10
    search = [
        encode("lui", address, RAM_BASE >> 12),
        encode("lui", step, RAM_GRAIN >> 12),
        encode("add", address, address, step),
        encode("lw", scratch, address, 0),
        encode("jal", zero, -8),
    ]
    # It leaves the address that faulted in the first word of RAM.
    handler = [
        encode("lui", start, RAM_BASE >> 12),
        encode("sw", address, start, 0),
        encode("lui", scratch, ROM_BASE >> 12),
        encode("jalr", zero, scratch, 0),
    ]
    code = [
        encode("jal", scratch, 4 + 4 * len(handler)),
        *handler,
        encode("csrrw", zero, rv32im.CSRS["mtvec"], scratch),
        *search,
    ]
    loader.run([(RAM_BASE, struct.pack(f"<{len(code)}I", *code))], RAM_BASE)
    loader.wait_for_return()
    return int.from_bytes(loader.read(RAM_BASE, 4), "little") - RAM_BASE
