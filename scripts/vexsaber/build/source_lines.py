"""Which line of which file an instruction came from, by the image's debugging information."""

import functools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from vexsaber.build.image import Image
from vexsaber.support.paths import SW
from vexsaber.support.steps import run_step
from vexsaber.tools import toolchain

_ADDRESS = re.compile(r"^0x([0-9a-f]+)\n", re.MULTILINE)
_FUNCTION_AND_LINE = re.compile(r"^(.+)\n(?!\?\?:)(.+):([1-9]\d*)(?: \(.*\))?$", re.MULTILINE)
_INTRINSICS = "/vexsaber/isa.h"  # each is one instruction, so the line that uses it says more
_ADDRESSES_AT_ONCE = 8192  # which fit on any system's command line


class Line(NamedTuple):
    function: str
    file: Path
    number: int

    def __str__(self) -> str:
        here = Path.cwd()
        return f"{self.file.relative_to(here) if self.file.is_relative_to(here) else self.file}:{self.number}"


def source_lines(image: Image, addresses: Iterable[int]) -> dict[int, list[Line]]:
    """For each address its own line, and then those into which it was inlined. Empty if it has none."""
    lines: dict[int, list[Line]] = {address: [] for address in addresses}
    if image.elf is None:
        return lines
    # The linker leaves the lines of the functions that it dropped at address 0.
    loaded = [hex(address) for address in lines if image.is_code(address)]
    for start in range(0, len(loaded), _ADDRESSES_AT_ONCE):
        command = [str(toolchain.binutil("addr2line")), "-afi", "-e", str(image.elf.absolute())]
        output = run_step("Finding source lines", [*command, *loaded[start : start + _ADDRESSES_AT_ONCE]])
        _, *parts = _ADDRESS.split(output)
        for address, text in zip(parts[::2], parts[1::2], strict=True):
            found = [each for each in _FUNCTION_AND_LINE.findall(text) if not each[1].endswith(_INTRINSICS)]
            lines[int(address, 16)] = [Line(name, _file(path), int(number)) for name, path, number in found]
    return lines


@functools.lru_cache(maxsize=1024)
def _file(path: str) -> Path:
    """Our own files are named relative to sw/. Those of the C library are not on this machine."""
    return SW / path if (SW / path).is_file() else Path(Path(path).name)
