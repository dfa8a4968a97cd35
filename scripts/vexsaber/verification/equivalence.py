"""Prove with Yosys that an edit of the Verilog changes nothing."""

import tempfile
from pathlib import Path

from vexsaber.tools import toolchain

_SOLVER_SECONDS = 30
_PROVED = "no model found: SUCCESS"


def is_same_circuit(module: str, original: str, edited: str) -> bool:
    """Whether `module` has the same outputs and next state in both, from every state and for every input.

    Unreachable states and illegal instructions count too, so an edit may be harmless and yet not pass.
    """
    commands = [
        *(command for side in ("original", "edited") for command in _logic_of(module, side)),
        *(f"design -copy-from {side} -as {side} {module}" for side in ("original", "edited")),
        # A register that only one side has makes no port, and then fails the proof.
        "expose -evert-dff -shared original edited",
        "miter -equiv -flatten original edited miter",
        "hierarchy -top miter",
        "opt -full",
        f"tee -o verdict.txt sat -prove trigger 0 -ignore_unknown_cells -timeout {_SOLVER_SECONDS}",
    ]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "original.v").write_text(original)
        (folder / "edited.v").write_text(edited)
        toolchain.run(f"Comparing {module}", "yosys", "-q", "-p", "; ".join(commands), cwd=folder)
        return _PROVED in (folder / "verdict.txt").read_text()


def _logic_of(module: str, side: str) -> list[str]:
    """The connections of its memories and submodules become ports."""
    return [
        *(f"read_verilog -defer {side}.v", f"hierarchy -top {module}", "proc", "memory_collect", "opt_clean"),
        f"expose -evert {module}/t:* t:$* %d {module}/t:$mem_v2 %u",
        f"design -stash {side}",
    ]
