"""The source lines that `leaks` names, and those that a user declares public."""

import linecache
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vexsaber.build.image import Image
from vexsaber.build.source_lines import Line, source_lines
from vexsaber.isa.encoding import disassemble
from vexsaber.schemes.outside.settings import PUBLIC_LINES
from vexsaber.support.paths import SW
from vexsaber.targets.taint import Stack

_LIBRARY = SW / "platform", SW / "compat"
_CALLERS_SHOWN = 2


@dataclass(frozen=True)
class Place:
    """A line of the scheme. For an instruction of the C library, it is the line that called that."""

    function: str
    line: Line | None  # unless the code has no debugging information
    # Of the first instruction that was found there.
    instruction: str = field(default="", compare=False)
    callers: Sequence[Line] = field(default=(), compare=False)

    def __str__(self) -> str:
        return f"{self.line} in {self.function}" if self.line else self.function

    @property
    def order(self) -> tuple[str, int]:
        return (str(self.line.file), self.line.number) if self.line else (self.function, 0)

    @property
    def declaration(self) -> str:
        """What `--public` takes for it."""
        return f"{Path(*self.line.file.parts[-2:])}:{self.line.number}" if self.line else self.function

    @property
    def text(self) -> str:
        linecache.checkcache(file := str(self.line.file) if self.line else "")
        return linecache.getline(file, self.line.number).strip() if self.line else ""

    def is_declared_by(self, declaration: str) -> bool:
        if not (lines := PUBLIC_LINES.fullmatch(declaration)):
            return declaration == self.function
        if self.line is None:
            return False
        file, first = Path(lines["file"]), int(lines["first"])
        is_file = self.line.file.parts[-len(file.parts) :] == file.parts
        is_file = is_file or self.line.file.resolve() == file.resolve()
        return is_file and first <= self.line.number <= int(lines["last"] or first)


def places(image: Image, stacks: Iterable[Stack]) -> dict[Stack, Place]:
    distinct = sorted(set(stacks))
    lines = source_lines(image, {address for stack in distinct for address in stack})

    def place(stack: Stack) -> Place:
        pc = stack[0]
        instruction = f"`{disassemble(image.soc.isa, image.word_at(pc) or 0, pc)}` at {image.locate(pc)}"
        own = [line for address in stack for line in lines[address] if not _is_library(line)]
        if own and lines[pc]:
            return Place(own[0].function, own[0], instruction, own[1 : 1 + _CALLERS_SHOWN])
        function = image.function_at(pc)
        return Place(function.name if function else f"{pc:#010x}", None, instruction, own[:_CALLERS_SHOWN])

    return {stack: place(stack) for stack in distinct}


def _is_library(line: Line) -> bool:
    return not line.file.is_absolute() or any(map(line.file.is_relative_to, _LIBRARY))
