"""Describe where firmware has stopped: the backtrace, the registers and the last instructions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from vexsaber.build.image import Image
from vexsaber.build.source_lines import Line, source_lines
from vexsaber.isa.encoding import disassemble
from vexsaber.isa.rv32im import REGISTER_NAMES
from vexsaber.soc import RAM_BASE
from vexsaber.support.errors import LinkError
from vexsaber.targets.backtrace import unwind

_PAGE_BYTES = 128
_INNERMOST_SHOWN, _OUTERMOST_SHOWN = 16, 6
_REGISTERS_IN_A_LINE = 6


class Retirement(NamedTuple):
    cycle: int
    pc: int
    word: int
    writes: int  # the number of the register that gets `result`, or 0
    result: int


class StoppedRam:
    """The RAM of firmware that will not run on, read a page at a time and at most `most_bytes` in all."""

    def __init__(self, peek: Callable[[int, int], bytes], ram_bytes: int, most_bytes: int) -> None:
        self._peek, self._ram_bytes, self._most_pages = peek, ram_bytes, most_bytes // _PAGE_BYTES
        self._pages: dict[int, bytes] = {}

    def word(self, address: int) -> int | None:
        if address % 4 or not 0 <= address - RAM_BASE < self._ram_bytes:
            return None
        offset = address % _PAGE_BYTES
        page = address - offset
        if page not in self._pages and len(self._pages) < self._most_pages:
            try:
                self._pages[page] = self._peek(page, _PAGE_BYTES)
            except LinkError:  # which must not hide the trap
                self._most_pages = 0
        if page not in self._pages:
            return None
        return int.from_bytes(self._pages[page][offset : offset + 4], "little")


@dataclass(frozen=True)
class Scene:
    image: Image
    pc: int
    registers: Sequence[int]  # as the instruction at `pc` finds them
    ram: StoppedRam
    retirements: Sequence[Retirement] = ()  # the latest last; only a simulation has them

    def place(self, address: int) -> str:
        """The address with its function, and its line if that is known."""
        lines = source_lines(self.image, [address])[address]
        return self.image.locate(address) + (f", {lines[0]}" if lines else "")

    def __str__(self) -> str:
        backtrace = unwind(self.image, self.pc, self.registers, self.ram.word)
        lines = source_lines(self.image, {*backtrace.places, *(each.pc for each in self.retirements)})
        parts = ["Backtrace, innermost first:", *self._calls(backtrace.places, lines)]
        if backtrace.obstacle:
            parts.append(f"  It ends here: {backtrace.obstacle}.")
        parts += ["Registers:", *self._register_lines()]
        if self.retirements:
            parts.append("Last instructions, with their cycles and results:")
            parts += [self._instruction(each, lines[each.pc]) for each in self.retirements]
        return "\n".join(parts)

    def _calls(self, places: Sequence[int], lines: Mapping[int, Sequence[Line]]) -> Iterator[str]:
        runs = [(place, len([*repeats])) for place, repeats in groupby(places)]
        hidden = range(_INNERMOST_SHOWN, len(runs) - _OUTERMOST_SHOWN)
        for number, (place, repeats) in enumerate(runs):
            if number not in hidden:
                yield from (f"  {line.function} at {line}, inlined in" for line in lines[place][:-1])
                source = f" at {lines[place][-1]}" if lines[place] else ""
                times = f", {repeats:,} times" if repeats > 1 else ""
                yield f"  {self._function(place)}{source} ({place:#010x}){times}"
            elif number == hidden.start:
                yield f"  ... {sum(runs[each][1] for each in hidden):,} more"

    def _register_lines(self) -> Iterator[str]:
        cells = [f"{name:>3} {value:08x}" for name, value in zip(REGISTER_NAMES, self.registers, strict=True)]
        for start in range(1, len(cells), _REGISTERS_IN_A_LINE):
            yield " " + "  ".join(cells[start : start + _REGISTERS_IN_A_LINE])

    def _instruction(self, retirement: Retirement, lines: Sequence[Line]) -> str:
        cycle, pc, word, writes, value = retirement
        result = f"{value:08x}" if writes else ""
        source = f"{lines[0].function} at {lines[0]}" if lines else self._function(pc)
        text = disassemble(self.image.soc.isa, word, pc)
        return f"  {cycle:>9}  {pc:08x}  {text:<28}  {result:<8}  {source}"

    def _function(self, address: int) -> str:
        function = self.image.function_at(address)
        return function.name if function else "no known function"
