"""The generated headers that every firmware build has on its include path."""

import functools
from collections.abc import Mapping
from pathlib import Path

from vexsaber.build import protocol
from vexsaber.extensions import NO_EXTENSIONS, SearchPath
from vexsaber.isa import table
from vexsaber.isa.headers import headers
from vexsaber.soc import MEMORY_MAP, RAM_BASE, RAM_BYTES
from vexsaber.support.cache import cached


@functools.cache
def generated_files(
    path: SearchPath, *, with_isa: bool = True, ram_bytes: int = RAM_BYTES
) -> Mapping[str, str]:
    """The text of each file, by its path below an include folder."""
    places = {name: value for name, value in MEMORY_MAP.items() if name != "RAM_BYTES"}
    # Every SoC shares the files in the cache, and one with another RAM says so in `Soc.defines`.
    ram = f"#ifndef VX_RAM_BYTES\n#define VX_RAM_BYTES 0x{ram_bytes:X}\n#endif\n"
    pins = {"PIN_MEASURING": protocol.PIN_MEASURING, "PIN_HALTED": protocol.PIN_HALTED}
    frames = {name: getattr(protocol, name) for name in ("START", "END", "ESCAPE", "FLIP", "MAX_PAYLOAD")}
    return {
        "vexsaber/soc.h": _header("soc.py", "VX_", places | pins) + ram,
        "vexsaber/protocol.h": _header("protocol.py", "VX_FRAME_", frames | protocol.Kind.__members__),
        "vexsaber/memory.ld": "".join(
            f"PROVIDE(VX_RAM_{name} = {value:#x});\n"
            for name, value in (("BASE", RAM_BASE), ("BYTES", ram_bytes))
        ),
        **(headers(table.load(path)) if with_isa else {}),
    }


def generated_includes(path: SearchPath = NO_EXTENSIONS, *, with_isa: bool = True) -> Path:
    return text_folder(generated_files(path, with_isa=with_isa))


def text_folder(files: Mapping[str, str]) -> Path:
    """A folder in the cache that holds these files."""

    def write(folder: Path) -> None:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")

    return cached("generated", files, write)


def _header(origin: str, prefix: str, constants: Mapping[str, int]) -> str:
    lines = [f"#define {prefix}{name} 0x{value:X}\n" for name, value in constants.items()]
    return f"/* Generated from {origin}. */\n#pragma once\n\n{''.join(lines)}"
