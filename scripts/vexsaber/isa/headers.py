"""The files that give firmware the custom instructions, with a stock GCC and binutils."""

from vexsaber.isa import intrinsics, macros, registers, table


def headers(isa: table.Isa) -> dict[str, str]:
    """The text of each file, by its path below an include folder."""
    return {
        "vexsaber/isa.h": intrinsics.source(isa),
        "vexsaber/isa.inc": macros.source(isa),
        "vexsaber/registers.h": registers.source(isa),
    }
