"""The files that give firmware the custom instructions, with a stock GCC and binutils."""

from pathlib import Path

from vexsaber.isa import intrinsics, macros, registers, table


def headers(isa: table.Isa | None = None) -> dict[str, str]:
    """The text of each file, by its path below an include folder."""
    isa = isa or table.load()
    return {
        "vexsaber/isa.h": intrinsics.source(isa),
        "vexsaber/isa.inc": macros.source(isa),
        "vexsaber/registers.h": registers.source(isa),
    }


def write_headers(include: Path, isa: table.Isa | None = None) -> None:
    (include / "vexsaber").mkdir(parents=True, exist_ok=True)
    for name, text in headers(isa).items():
        (include / name).write_text(text, encoding="utf-8")
