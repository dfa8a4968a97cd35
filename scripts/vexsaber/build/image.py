"""A linked firmware image, read from its ELF file."""

import bisect
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile

from vexsaber.build.elf import FILE, FUNCTION, LABEL, LOCAL, debug_info, opened, sections_with, symbols
from vexsaber.soc import RAM_BASE, Soc
from vexsaber.support.errors import InputError

_COMPRESSED_INSTRUCTIONS = 1  # a bit of e_flags
_PRIVATE_SUFFIX = re.compile(r"\.(own|[0-9a-f]{8})$")  # of a library's function: see namespaces.py


class MissingSymbol(InputError):
    pass


class Function(NamedTuple):
    address: int
    name: str


@dataclass(frozen=True)
class Footprint:
    code_bytes: int  # instructions, tables and initial values
    static_bytes: int  # writable data


@dataclass(frozen=True)
class Image:
    soc: Soc  # what it was built for
    segments: Sequence[tuple[int, bytes]]  # addresses and contents
    symbols: Mapping[str, int] = field(default_factory=dict)
    functions: Sequence[Function] = ()  # by address
    elf: Path | None = None
    objects: tuple[Path, ...] = ()  # what it was linked from, if it was built here
    code: Sequence[range] = ()  # the addresses of its instructions
    without_status: frozenset[int] = frozenset()  # the addresses of a folder's functions that return void

    @classmethod
    def load(cls, elf: Path, soc: Soc, objects: tuple[Path, ...] = ()) -> "Image":
        """An image that `soc` can run."""
        try:
            _require_runnable(elf, opened(elf))
            image = cls.read(elf, soc, objects)
        except ELFError as error:
            raise InputError(f"{elf} is not a complete ELF file: {error}") from error
        for address, data in image.segments:
            _require_inside_ram(elf, soc, address, len(data))
        return image

    @classmethod
    def read(cls, elf: Path, soc: Soc, objects: tuple[Path, ...] = ()) -> "Image":
        file = opened(elf)
        loaded = [part for part in file.iter_segments("PT_LOAD") if part["p_filesz"]]
        segments = [(part["p_paddr"], part.data()) for part in loaded]
        if any(len(data) < part["p_filesz"] for part, (_, data) in zip(loaded, segments, strict=True)):
            raise InputError(f"{elf} is truncated")
        code = [
            range(part["sh_addr"], part["sh_addr"] + part["sh_size"])
            for part in file.iter_sections()
            if part["sh_flags"] & SH_FLAGS.SHF_EXECINSTR
        ]
        return cls(soc, segments, *_addresses_and_functions(file), elf, objects, code)

    def address(self, symbol: str) -> int:
        if symbol not in self.symbols:
            raise MissingSymbol(f"the firmware does not define {symbol}")
        return self.symbols[symbol]

    def addresses_of(self, function: str) -> list[int]:
        """Of each function of that name: libraries keep their own, and GCC makes `name.constprop.0`."""
        copies = [each.address for each in self.functions if each.name.partition(".")[0] == function]
        named = [self.symbols[function]] if self.is_code(self.symbols.get(function, 0)) else []
        return [*dict.fromkeys([*named, *copies])]

    def is_code(self, address: int) -> bool:
        return any(address in part for part in self.code)

    def function_at(self, address: int) -> Function | None:
        index = bisect.bisect_right(self.functions, address, key=lambda function: function.address)
        return self.functions[index - 1] if index and self.word_at(address) is not None else None

    def locate(self, address: int) -> str:
        function = self.function_at(address)
        return f"{address:#010x}" + (
            f" ({function.name}+{address - function.address:#x})" if function else ""
        )

    def word_at(self, address: int) -> int | None:
        for start, data in self.segments:
            if start <= address <= start + len(data) - 4:
                return int.from_bytes(data[address - start : address - start + 4], "little")
        return None


def _require_runnable(elf: Path, file: ELFFile) -> None:
    if (file["e_machine"], file.elfclass, file["e_type"]) != ("EM_RISCV", 32, "ET_EXEC"):
        raise InputError(f"{elf} is not a linked 32-bit RISC-V program")
    if file["e_flags"] & _COMPRESSED_INSTRUCTIONS:
        raise InputError(f"{elf} uses compressed instructions; build it with -march=rv32im")
    if file["e_entry"] != RAM_BASE:
        raise InputError(f"{elf} starts at {file['e_entry']:#x}, but the SoC starts at {RAM_BASE:#x}")


def _require_inside_ram(elf: Path, soc: Soc, address: int, size: int) -> None:
    if address < RAM_BASE or address + size > RAM_BASE + soc.ram_bytes:
        raise InputError(
            f"{elf} loads {size:,} bytes at {address:#x}, "
            f"outside the {soc.ram_bytes // 1024} KiB of RAM at {RAM_BASE:#x}"
        )


def _addresses_and_functions(file: ELFFile) -> tuple[dict[str, int], list[Function]]:
    """Every symbol's address, and the functions: typed as such, or global labels in code."""
    code = sections_with(file, SH_FLAGS.SHF_EXECINSTR)
    addresses, functions = {}, {}
    for symbol in symbols(file):  # a global wins over a local of the same name
        if not symbol.is_defined or symbol.type == FILE:
            continue
        addresses[symbol.name] = symbol.value
        is_label = symbol.type == LABEL and symbol.binding != LOCAL and symbol.section in code
        if symbol.type == FUNCTION or (is_label and symbol.value not in functions):
            functions[symbol.value] = _PRIVATE_SUFFIX.sub("", symbol.name)
    return addresses, sorted(Function(*item) for item in functions.items())


def read_footprint(elf: Path) -> Footprint:
    code = static = 0
    for section in opened(elf).iter_sections():
        if section["sh_flags"] & SH_FLAGS.SHF_ALLOC and section.name not in (".heap", ".reset"):
            if section["sh_type"] != "SHT_NOBITS":
                code += section["sh_size"]
            if section["sh_flags"] & SH_FLAGS.SHF_WRITE:
                static += section["sh_size"]
    return Footprint(code, static)


def returns_void(image: Image, function: str) -> bool:
    """Whether the image's debugging information describes `function` as C with no result."""
    if image.elf is None or function not in image.symbols:
        return False
    info = debug_info(image.elf)
    ranges = info.get_aranges()
    unit = ranges.cu_offset_at_addr(image.address(function)) if ranges else None
    if unit is None:
        return False
    for entry in info.get_CU_at(unit).get_top_DIE().iter_children():
        facts = entry.attributes
        if "DW_AT_name" in facts and facts["DW_AT_name"].value == function.encode():
            return "DW_AT_prototyped" in facts and "DW_AT_type" not in facts
    return False
