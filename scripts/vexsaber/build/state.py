"""Find a design's flip-flops and memories, so that a state dump and a debugger can reach them."""

import re
from pathlib import Path

from vexsaber.support.cache import cached

_MODULE = re.compile(r"^\s*module\s+(\w+)(.*?)\bendmodule\b", re.MULTILINE | re.DOTALL)
_CLOCKED_TARGET = re.compile(r"\b(\w+)\s*(?:\[[^;\n]*\])?\s*<=")


def visible_state(verilog: Path) -> Path:
    """A .vlt file that keeps the name of every target of a non-blocking assignment.

    A simulator stores those between cycles in any case, so keeping them does not slow it.
    """

    def write(folder: Path) -> None:
        lines = [
            f'public_flat_rd -module "{module}" -var "{name}"\n'
            for module, body in _MODULE.findall(verilog.read_text(encoding="utf-8"))
            for name in sorted(set(_CLOCKED_TARGET.findall(body)))
        ]
        (folder / "state.vlt").write_text("".join(["`verilator_config\n", *lines]), encoding="utf-8")

    return cached("generated", (verilog, Path(__file__)), write) / "state.vlt"
