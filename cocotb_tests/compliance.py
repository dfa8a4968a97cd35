"""The RISC-V compliance programs that come with the VexRiscv package."""

import re

from intelhex import IntelHex

from vexsaber.build.scala import VEXRISCV

SIGNATURE, DONE = 0xF00FFF2C, 0xF00FFF20
RESOURCES = VEXRISCV / "src" / "test" / "resources"
# By the start of their names.
NOT_APPLICABLE = {
    "C.": "the core has no compressed instructions",
    "I-FENCE.I": "nor Zifencei, which is not part of RV32IM",
}


def compliance_programs():
    """Each one's name, memory contents and signature."""
    for reference in sorted((RESOURCES / "ref").glob("*.reference_output")):
        if not reference.name.startswith(tuple(NOT_APPLICABLE)):
            memory = IntelHex(str(RESOURCES / "hex" / f"{reference.stem}.elf.hex"))
            segments = [(start, memory.gets(start, end - start)) for start, end in memory.segments()]
            words = [int(word, 16) for word in re.findall("[0-9a-f]{8}", reference.read_text())]
            yield reference.stem, segments, words
