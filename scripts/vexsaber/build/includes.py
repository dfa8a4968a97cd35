"""The generated headers that every firmware build has on its include path."""

import functools
from collections.abc import Mapping
from pathlib import Path

from vexsaber import protocol
from vexsaber.cache import cached
from vexsaber.isa.headers import headers
from vexsaber.soc import MEMORY_MAP


@functools.cache
def generated_files(*, with_isa: bool = True) -> Mapping[str, str]:
    """The text of each file, by its path below an include folder."""
    pins = {"PIN_MEASURING": protocol.PIN_MEASURING, "PIN_HALTED": protocol.PIN_HALTED}
    frames = {name: getattr(protocol, name) for name in ("START", "END", "ESCAPE", "FLIP", "MAX_PAYLOAD")}
    return {
        "vexsaber/soc.h": _header("soc.py", "VX_", MEMORY_MAP | pins),
        "vexsaber/protocol.h": _header("protocol.py", "VX_FRAME_", frames | protocol.Kind.__members__),
        "vexsaber/memory.ld": "".join(
            f"PROVIDE(VX_{name} = {MEMORY_MAP[name]:#x});\n" for name in ("RAM_BASE", "RAM_BYTES")
        ),
        **(headers() if with_isa else {}),
    }


def generated_includes(*, with_isa: bool = True) -> Path:
    return text_folder(generated_files(with_isa=with_isa))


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
