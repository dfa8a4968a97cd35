"""Check the harnesses of rtl/.../formal with Yosys, and the Z3 SMT solver or ABC.

A harness has free inputs, and one-bit outputs named holds_* and covers_*.
"""

import re
import shutil
from pathlib import Path

from vexsaber.support.errors import ResultError
from vexsaber.support.steps import StepError
from vexsaber.tools import toolchain

# With these free, an interrupt may come in any cycle. A program could not raise one within the depth.
_INTERRUPT_STATE = ("CsrPlugin_mstatus_MIE", "CsrPlugin_mie_MTIE", "CsrPlugin_mip_MTIP")
# With this free, the Keccak state may hold anything, and its rounds drop out of the proof.
_KECCAK_LANE = "state_io_lane"
# With shares, the way from the state is what is proved. So it is a round that may give anything.
_SHARED_ROUND = "KeccakShare*/w:permuted_*"


def prove(verilog: Path, depth: int, folder: Path) -> None:
    """Every holds_* is true for `depth` cycles from power-up. A counterexample is left in `folder`."""
    _check(verilog, "assert", "holds", ["-t", str(depth)], folder)


def cover(verilog: Path, depth: int, folder: Path) -> None:
    """Every covers_* can be true within `depth` cycles, so the harness leaves real behaviour."""
    _check(verilog, "cover", "covers", ["-c", "-t", str(depth)], folder)


def check_deeply(verilog: Path, depth: int, folder: Path) -> None:
    """`cover` and `prove` on gates, with ABC. That reaches hundreds of cycles, if the logic is small."""
    top = verilog.stem
    asserts = [f"add -assert {name}" for name in _named(verilog, "holds")]
    if "No output asserted" not in (report := _search(verilog, [*asserts, "delete -output"], depth, folder)):
        raise ResultError(f"{top} fails. Assert failed: {report}")
    for name in _named(verilog, "covers"):
        if "was asserted" not in _search(verilog, [f"delete -output o:* w:{name} %d"], depth, folder):
            raise ResultError(f"{top} does not reach {name} in {depth} cycles")


def _search(verilog: Path, goal: list[str], depth: int, folder: Path) -> str:
    """ABC's last line, after looking for a cycle in which an output is true or an assertion is not."""
    gates = ["techmap", "setundef -anyseq", "aigmap", "opt_clean", "write_aiger -zinit top.aig"]
    _prepare(verilog, goal, gates, folder)
    script = f"read top.aig; strash; bmc3 -F {depth}"
    output = toolchain.run(f"Checking {verilog.stem}", "yosys-abc", "-c", script, cwd=folder)
    return output.strip().splitlines()[-1]


def _named(verilog: Path, prefix: str) -> list[str]:
    if not (names := re.findall(rf"output \w+\s+({prefix}_\w+)", verilog.read_text())):
        raise ResultError(f"{verilog.stem} has no {prefix}_* output")
    return names


def _prepare(verilog: Path, goal: list[str], writing: list[str], folder: Path) -> None:
    shutil.copy(verilog, folder / "top.v")
    commands = [
        *(
            "read_verilog -nomeminit top.v",
            "setattr -mod -unset keep_hierarchy",
            "setattr -unset keep_hierarchy",
            "proc -noopt -norom",  # or a table of constants would count as a memory
        ),
        *(f"cutpoint w:{name}" for name in (*_INTERRUPT_STATE, _KECCAK_LANE)),
        f"cutpoint {_SHARED_ROUND}",
        f"prep -flatten -top {verilog.stem}",
        # Memories and products may give any value, which can only add behaviour.
        "cutpoint t:$mem_v2 t:$mul",
        *goal,
        *("setundef -undriven -anyseq", "opt -full -keepdc", "dffunmap"),
        *writing,
    ]
    toolchain.run(f"Preparing {verilog.stem}", "yosys", "-q", "-p", "; ".join(commands), cwd=folder)


def _check(verilog: Path, kind: str, prefix: str, options: list[str], folder: Path) -> None:
    top = verilog.stem
    goal = [*(f"add -{kind} {name}" for name in _named(verilog, prefix)), "delete -output"]
    _prepare(verilog, goal, ["write_smt2 -wires top.smt2"], folder)
    solver = ["-s", "z3", "--logic", "QF_BV", "--unroll", "--noprogress", "--dump-vcd", "trace.vcd"]
    try:
        toolchain.run(f"Checking {top}", "yosys-smtbmc", *solver, *options, "top.smt2", cwd=folder)
    except StepError as error:
        if "Status: FAILED" not in error.output:
            raise
        raise ResultError(f"{top} fails; {folder / 'trace.vcd'} has the trace. {error}") from error
