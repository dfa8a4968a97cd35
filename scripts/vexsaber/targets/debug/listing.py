"""Show the custom instructions by name where the GNU tools see only words: in a listing, and in GDB."""

import re
from functools import cache
from pathlib import Path

from vexsaber.build.image import Image
from vexsaber.build.source_lines import source_lines
from vexsaber.isa import rv32im
from vexsaber.isa.encoding import decode, disassemble
from vexsaber.isa.table import Isa
from vexsaber.support.paths import SW
from vexsaber.support.steps import run_step
from vexsaber.tools import toolchain

GDB_SCRIPT = "gdb.py"
_INSTRUCTION = re.compile(r"^([0-9a-f]{8}):\t([0-9a-f]{8}) *\t.*", re.MULTILINE)
_SCRIPT = '''"""Written by VexSaber. Shows GDB its sources, and this firmware's custom instructions."""

import gdb
import gdb.disassembler

SOURCES = {sources!a}
# By address: the word, and its text.
INSTRUCTIONS = {{
{instructions}}}


class CustomInstructions(gdb.disassembler.Disassembler):
    def __call__(self, info):
        word, text = INSTRUCTIONS.get(info.address, (None, None))
        if text and word == int.from_bytes(info.read_memory(4), "little"):
            return gdb.disassembler.DisassemblerResult(4, text)
        return None


gdb.disassembler.register_disassembler(CustomInstructions("vexsaber"))
gdb.set_parameter("directories", SOURCES)
'''


def listing(image: Image) -> str:
    """The disassembly. Each run of instructions follows the source line that it came from."""
    command = [str(toolchain.binutil("objdump")), "--disassemble", str(image.elf)]
    disassembly = run_step("Disassembling", command)
    sources = source_lines(image, (int(match[1], 16) for match in _INSTRUCTION.finditer(disassembly)))
    read_lines = cache(_read_lines)
    last_source = None

    def annotated(match: re.Match[str]) -> str:
        nonlocal last_source
        address, word = int(match[1], 16), int(match[2], 16)
        text = _custom_text(image.soc.isa, address, word)
        instruction = f"{match[1]}:\t{match[2]:<18}\t{text}" if text else match[0]
        source = next(iter(sources[address]), None)
        if source is None or source == last_source:
            return instruction
        last_source = source
        code = "".join(read_lines(source.file)[source.number - 1 : source.number])
        return f"# {source.file.name}:{source.number}  {code.strip()}".rstrip() + f"\n{instruction}"

    return _INSTRUCTION.sub(annotated, disassembly)


def _read_lines(file: Path) -> list[str]:
    if not file.is_absolute():  # the C library's
        return []
    return file.read_text(encoding="utf-8-sig", errors="replace").split("\n")


def gdb_script(image: Image) -> str:
    words = ((address, image.word_at(address) or 0) for part in image.code for address in part[::4])
    rows = [
        f"    {address:#x}: ({word:#010x}, {text!a}),\n"
        for address, word in words
        if (text := _custom_text(image.soc.isa, address, word))
    ]
    return _SCRIPT.format(sources=str(SW), instructions="".join(rows))


def _custom_text(isa: Isa, address: int, word: int) -> str | None:
    """With a tab after the name, as the GNU tools have it."""
    decoded = decode(isa, word)
    if decoded is None or decoded.instruction.definition.group == rv32im.GROUP:
        return None
    return disassemble(isa, word, address).replace(" ", "\t", 1)
