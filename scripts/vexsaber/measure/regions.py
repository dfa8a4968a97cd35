"""The cycles of the regions that a program names. sw/platform/regions.c is the other end."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from vexsaber.build.image import Image, read_footprint
from vexsaber.build.protocol import Frame, Kind
from vexsaber.results import CycleRow, as_one_run, extension_names
from vexsaber.support.errors import InputError, LinkError, ResultError
from vexsaber.targets import Target

MOST_NAME_BYTES = 64
MOST_REGIONS = 1000  # both of names, and open at once
_COUNTS = struct.Struct("<2Q")
_SEQUENCE_NUMBERS = 1 << 16
_NOTE = "A program's own regions, whose results nothing checked. RAM and code are those of the whole program."


class _Counts(NamedTuple):
    cycles: int
    instructions: int

    def less(self, other: "_Counts", times: int = 1) -> "_Counts":
        return _Counts(self.cycles - times * other.cycles, self.instructions - times * other.instructions)


@dataclass
class Region:
    """All the runs of one name."""

    first_cycles: int
    min_cycles: int
    max_cycles: int
    runs: int = 0
    total_cycles: int = 0
    total_instructions: int = 0

    @property
    def cycles(self) -> int:
        return round(self.total_cycles / self.runs)

    @property
    def instructions(self) -> int:
        return round(self.total_instructions / self.runs)


class Regions:
    """Follows a program's frames. Its first two marks have nothing between them, and give a mark's cost."""

    def __init__(self) -> None:
        self.finished: dict[str, Region] = {}
        self._open: list[tuple[str, _Counts]] = []
        self._marks = 0
        self._mark_cost = _Counts(0, 0)
        self._stack_and_heap: int | None = None

    def take(self, frame: Frame) -> None:
        if frame.kind not in (Kind.MARK, Kind.MEMORY):
            return
        if frame.sequence != self._marks % _SEQUENCE_NUMBERS:
            raise LinkError("the serial line lost the mark of a region; run the program again")
        if frame.kind == Kind.MEMORY:
            self._stack_and_heap = sum(struct.unpack("<2I", frame.payload))
            return
        counts, name = _Counts(*_COUNTS.unpack_from(frame.payload)), frame.payload[_COUNTS.size :]
        self._marks += 1
        if self._marks <= 2:
            self._mark_cost = counts.less(self._mark_cost)
        elif name:
            self._begin(name[:-1], counts.less(self._mark_cost, self._marks))
        else:
            self._end(counts.less(self._mark_cost, self._marks))

    def rows(self, program: str, impl: str, image: Image, target: Target) -> list[CycleRow]:
        """An empty region has none, as a result file holds no count of zero."""
        if self._open:
            raise ResultError(f"{program} never ended its region {self._open[-1][0]!r}")
        if not any(region.cycles for region in self.finished.values()):
            raise InputError(
                f"{program} measured no region, so there is nothing for --json. Put "
                'vx_region_begin("name") and vx_region_end(), of "platform/platform.h", round its work.'
            )
        if self._stack_and_heap is None:
            raise InputError(f"{program} must return from main or call exit, to report the RAM that it used")
        assert image.elf
        size = read_footprint(image.elf)
        rows = [
            CycleRow(
                scheme=program,
                soc=image.soc.name,
                settings=image.soc.settings,
                extension=extension_names(image.soc),
                impl=impl,
                op=name,
                cycles=region.cycles,
                instructions=region.instructions,
                ram_bytes=self._stack_and_heap + size.static_bytes,
                code_bytes=size.code_bytes,
                verified=False,
                runs=region.runs,
                min_cycles=region.min_cycles,
                max_cycles=region.max_cycles,
                first_cycles=region.first_cycles,
                target=target.description,
                hardware=None if target.soc.features == image.soc.features else target.soc.label,
                note=_NOTE,
            )
            for name, region in self.finished.items()
            if region.cycles
        ]
        return as_one_run(rows, image, target.soc)

    def _begin(self, name: bytes, counts: _Counts) -> None:
        text = name.decode(errors="replace").strip()
        if not text or len(name) > MOST_NAME_BYTES:
            raise InputError(f"a region's name must have 1 to {MOST_NAME_BYTES} bytes, unlike {text!r}")
        if len(self._open) == MOST_REGIONS:
            raise InputError(f"more than {MOST_REGIONS:,} regions are open. Does {text!r} lack its end?")
        self._open.append((text, counts))

    def _end(self, counts: _Counts) -> None:
        if not self._open:
            raise ResultError("the program called vx_region_end, but no region was open")
        name, start = self._open.pop()
        cycles, instructions = (max(count, 0) for count in counts.less(start))
        region = self.finished.setdefault(name, Region(cycles, cycles, cycles))
        if len(self.finished) > MOST_REGIONS:
            raise InputError(f"the program's regions have more than {MOST_REGIONS:,} names")
        region.runs += 1
        region.total_cycles += cycles
        region.total_instructions += instructions
        region.min_cycles, region.max_cycles = min(region.min_cycles, cycles), max(region.max_cycles, cycles)
