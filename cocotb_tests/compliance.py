"""The RISC-V compliance programs that come with the VexRiscv package."""

from intelhex import IntelHex

from vexsaber.build.scala import VEXRISCV

SIGNATURE, DONE = 0xF00FFF2C, 0xF00FFF20
RESOURCES = VEXRISCV / "src" / "test" / "resources"
# By the start of their names.
NOT_APPLICABLE = {"C.": "the core has no compressed instructions"}


def compliance_programs():
    """Each one's name, memory contents and signature."""
    for reference in sorted((RESOURCES / "ref").glob("*.reference_output")):
        if not reference.name.startswith(tuple(NOT_APPLICABLE)):
            memory = IntelHex(str(RESOURCES / "hex" / f"{reference.stem}.elf.hex"))
            segments = [(start, memory.gets(start, end - start)) for start, end in memory.segments()]
            words = [
                int(line[at - 8 : at], 16)
                for line in reference.read_text().split()
                for at in range(len(line), 0, -8)
            ]
            yield reference.stem, segments, words
