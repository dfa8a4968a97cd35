"""Whose is which part of RAM, in an image of the request server."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

# The static data of the server and the platform, with the functions that may write each during a call.
_RESERVED: Mapping[str, Sequence[str]] = {
    "vx_measure_state": (),
    "vx_request": (),
    "vx_coins": ("randombytes",),
    "vx_heap_used": ("sbrk", "_sbrk"),
    "output_crc": ("vx_print",),
}


@dataclass(frozen=True)
class Reserved:
    name: str
    addresses: range
    writers: Sequence[range]  # the addresses of functions


@dataclass(frozen=True)
class Layout:
    static: Sequence[range]  # the writable data of the called code, its C library included
    heap: range  # empty unless the code uses one
    reserved: Sequence[Reserved]


@functools.cache
def read_layout(elf: Path) -> Layout:
    """`elf` is in the cache, so its name stands for its content."""
    with elf.open("rb") as stream:
        file = ELFFile(stream)
        sections = {
            section.name: range(section["sh_addr"], section["sh_addr"] + section["sh_size"])
            for section in file.iter_sections()
            if section["sh_flags"] & SH_FLAGS.SHF_WRITE and section["sh_size"]
        }
        extents = _extents(file)
    heap = sections.pop(".heap", range(0))
    data = range(min(each.start for each in sections.values()), max(each.stop for each in sections.values()))
    reserved = [
        Reserved(name, extents[name], [extents[writer] for writer in writers if writer in extents])
        for name, writers in _RESERVED.items()
        if name in extents
    ]
    return Layout([*without(data, [each.addresses for each in reserved])], heap, reserved)


def _extents(file: ELFFile) -> dict[str, range]:
    """A global wins over a local of its name. Of several locals the first wins, which is the platform's."""
    table = file.get_section_by_name(".symtab")
    assert isinstance(table, SymbolTableSection)
    extents: dict[str, range] = {}
    for symbol in table.iter_symbols():
        if symbol["st_size"] and (symbol.name not in extents or symbol["st_info"]["bind"] != "STB_LOCAL"):
            extents[symbol.name] = range(symbol["st_value"], symbol["st_value"] + symbol["st_size"])
    return extents


def without(whole: range, holes: Sequence[range]) -> Iterator[range]:
    """The holes lie in `whole`, and do not overlap."""
    start = whole.start
    for hole in sorted(holes, key=lambda hole: hole.start):
        if start < hole.start:
            yield range(start, hole.start)
        start = hole.stop
    if start < whole.stop:
        yield range(start, whole.stop)
