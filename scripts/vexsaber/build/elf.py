"""What an object or a linked file defines and needs, and its debugging information."""

import io
import struct
from collections.abc import Container, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.dwarf.dwarfinfo import DWARFInfo
from elftools.elf.constants import SH_FLAGS, SHN_INDICES
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection

LOCAL, WEAK = 0, 2  # bindings
LABEL, VARIABLE, FUNCTION, FILE = 0, 1, 2, 4  # types
# A symbol's entry on the SoC and on the host, and where its name, value, size, info and section are.
_LAYOUTS = {
    32: (struct.Struct("<3IBxH"), itemgetter(0, 1, 2, 3, 4)),
    64: (struct.Struct("<IBxH2Q"), itemgetter(0, 3, 4, 1, 2)),
}


class Symbol(NamedTuple):
    name: str
    value: int
    size: int
    binding: int
    type: int
    section: int

    @property
    def is_defined(self) -> bool:
        return self.section != SHN_INDICES.SHN_UNDEF


def opened(path: Path) -> ELFFile:
    return ELFFile(io.BytesIO(path.read_bytes()))


def debug_info(path: Path) -> DWARFInfo:
    return opened(path).get_dwarf_info(relocate_dwarf_sections=False)


def sections_with(file: ELFFile, flag: int) -> set[int]:
    return {n for n, part in enumerate(file.iter_sections()) if part["sh_flags"] & flag}


def symbols(file: ELFFile, *, with_locals: bool = True) -> list[Symbol]:
    """The locals come first. There are thousands, over which pyelftools takes longer than the compiler."""
    if not (table := file.get_section_by_name(".symtab")):
        return []
    entry, in_order = _LAYOUTS[file.elfclass]
    first = 0 if with_locals else table["sh_info"]
    entries, names = table.data()[first * entry.size :], file.get_section(table["sh_link"]).data()
    if len(entries) % entry.size:
        raise ELFError("its symbol table is cut short")
    found = []
    for start, value, size, info, section in map(in_order, entry.iter_unpack(entries)):
        name = names[start : names.find(0, start)].decode(errors="replace")
        found.append(Symbol(name, value, size, info >> 4, info & 15, section))
    return found


def defined_symbols(path: Path) -> dict[str, int]:
    """The value of each, local ones too."""
    return {each.name: each.value for each in symbols(opened(path)) if each.is_defined}


def needed_symbols(path: Path) -> set[str]:
    return {each.name for each in symbols(opened(path), with_locals=False) if not each.is_defined}


def global_symbols(objects: Sequence[Path]) -> tuple[set[str], set[str]]:
    """The names that these objects offer to others, and those of them that one defines as weak.

    The generators' tables are left out. They are named after their content, and the linker merges them.
    """
    defined, weak = set(), set()
    for file in map(opened, objects):
        merged = sections_with(file, SH_FLAGS.SHF_GROUP)
        for symbol in symbols(file, with_locals=False):
            if symbol.is_defined and symbol.section not in merged:
                defined.add(symbol.name)
                if symbol.binding == WEAK or symbol.section == SHN_INDICES.SHN_COMMON:  # as -fcommon makes
                    weak.add(symbol.name)
    return defined, weak


def referenced_symbols(path: Path, besides: Container[int] = ()) -> list[Symbol]:
    """Those that its code and data refer to, by relocations of any type but these."""
    file = opened(path)
    used = {
        each["r_info_sym"]
        for section in file.iter_sections()
        if isinstance(section, RelocationSection) and not section.name.startswith(".rela.debug")
        for each in section.iter_relocations()
        if each["r_info_type"] not in besides
    }
    return [symbol for number, symbol in enumerate(symbols(file)) if number in used]


def read_constants(object_file: Path) -> dict[str, int]:
    """The value of each global integer that has one."""
    file, constants = opened(object_file), {}
    for symbol in symbols(file):
        if symbol.type == VARIABLE:
            data = file.get_section(symbol.section).data()[symbol.value :]
            constants[symbol.name] = int.from_bytes(data[: symbol.size], "little")
    return constants
