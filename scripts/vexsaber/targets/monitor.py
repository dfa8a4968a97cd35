"""The simulator's watch over a measured call. rtl/sim/monitor.h is the other end."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from vexsaber.build.image import Image
from vexsaber.build.protocol import words
from vexsaber.isa import encoding
from vexsaber.soc import MEMORY_MAP
from vexsaber.support.errors import ResultError
from vexsaber.targets.arguments import Arena
from vexsaber.targets.layout import Layout
from vexsaber.targets.scene import Scene

FINDING = struct.Struct("<2Q34I")
_RETURNED = 4  # of the monitor's phases
_LANDMARKS = "vx_count_start", "vx_call", "vx_count_end", "vx_trap", "vx_exit"
_EXTRA_CYCLES = 3  # between the two reads of the counter besides the call, as in measure.S
_ANYWHERE = range(0xFFFF_FFFF)
_UART = range(MEMORY_MAP["UART_DATA"], MEMORY_MAP["UART_DATA"] + 4)
_PERIPHERALS = range(MEMORY_MAP["UART_DATA"], _ANYWHERE.stop)
_SCALAR_STORES = "sb", "sh", "sw"


class StrayStore(Exception):
    """The simulation stopped at a store that the plan does not allow."""


@dataclass(frozen=True)
class Watch:
    function: str
    image: Image
    layout: Layout
    arena: Arena
    with_peripherals: bool  # or else only the UART, for printing

    @property
    def writable(self) -> list[range]:
        """By any instruction of the call. The stack comes first, as the monitor searches in this order."""
        peripherals = _PERIPHERALS if self.with_peripherals else _UART
        return [self.arena.stack, *self.arena.writable, *self.layout.static, self.layout.heap, peripherals]

    def allows(self, store: range, pc: int) -> bool:
        """Each byte of it."""
        granted = [data for data, writers in self._grants if pc in writers]
        return all(any(address in data for data in granted) for address in store)

    @cached_property
    def _grants(self) -> list[tuple[range, range]]:
        """Addresses of data, each with those of the instructions that may write there."""
        grants = [(addresses, _ANYWHERE) for addresses in self.writable]
        return grants + [(each.addresses, writer) for each in self.layout.reserved for writer in each.writers]

    def plan(self) -> bytes:
        landmarks = words(*(self.image.symbols.get(name, 0) for name in _LANDMARKS))
        grants = (words(data.start, data.stop, pc.start, pc.stop) for data, pc in self._grants)
        return landmarks + b"".join(grants)

    def confirm(self, finding: bytes, reported_cycles: int) -> None:
        cycles, phase, *_ = FINDING.unpack(finding)
        if phase != _RETURNED:
            raise ResultError(f"{self.function} did not return to its caller, so its count is not confirmed")
        if (counted := cycles - _EXTRA_CYCLES) != reported_cycles:
            raise ResultError(
                f"the firmware reports {reported_cycles:,} cycles for {self.function}, "
                f"but the simulator counted {counted:,}"
            )

    def stray_store(self, finding: bytes, scene: Scene) -> ResultError:
        _, _, address, latest, *earlier = FINDING.unpack(finding)
        pc = self._culprit(latest, earlier)
        word = next((each.word for each in scene.retirements if each.pc == pc), scene.ram.word(pc))
        isa = self.image.soc.isa
        instruction = "the instruction" if word is None else f"`{encoding.disassemble(isa, word, pc)}`"
        return ResultError(
            f"{self.function} wrote where it must not: {instruction} at {scene.place(pc)} "
            f"stores to {address:#010x}, {self._place(address)}\n{scene}"
        )

    def _culprit(self, latest: int, earlier: Sequence[int]) -> int:
        """A scalar store writes as it issues. A unit writes later, until the next one has the RAM's port.

        A Verilog unit may also write before its instruction issues.
        """
        if decoded := self._decode(latest):
            row = decoded.instruction
            if row.name in _SCALAR_STORES or (row.unit and row.definition.memory == "store"):
                return latest
        for pc in earlier:
            if (decoded := self._decode(pc)) and decoded.instruction.definition.memory == "store":
                return pc
        return latest

    def _decode(self, pc: int) -> encoding.Decoded | None:
        return encoding.decode(self.image.soc.isa, self.image.word_at(pc) or 0)

    def _place(self, address: int) -> str:
        if address in _PERIPHERALS:
            return "a peripheral's register"
        if self.arena.start <= address < self.arena.end:
            return self.arena.place(address)
        if self.arena.stack.stop <= address < self.image.address("vx_stack_top"):
            return "in the stack of the measurement itself"
        for reserved in self.layout.reserved:
            if address in reserved.addresses:
                return f"in the measurement's own state ({reserved.name})"
        if self.image.word_at(address - address % 4) is not None:
            return "in code or constants"
        return "outside its outputs, stack, heap and static data"
