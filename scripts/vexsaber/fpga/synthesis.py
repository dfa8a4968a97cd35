"""Synthesize a design with Yosys, count its cells and check its structure."""

import json
import re
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from vexsaber.fpga.boards import ECP5, XC7, Area
from vexsaber.fpga.design import TOP, Design
from vexsaber.support.cache import cached
from vexsaber.support.errors import InputError, ResultError
from vexsaber.support.steps import StepError
from vexsaber.tools import toolchain

# Modules that are counted apart. Yosys does not optimise across their borders.
UNITS = {
    "VexRiscv": "core",
    "VectorUnit": "vector unit",
    "KeccakUnit": "Keccak unit",
    "ToeplitzUnit": "Toeplitz unit",
    TOP: "RAM, bus and peripherals",
}

_COMMANDS = {XC7: "synth_xilinx -family xc7 -flatten -nowidelut", ECP5: "synth_ecp5"}
_MAPPING = [
    # ABC would count a LUT of six inputs as nearly two, as if the router put two smaller ones in a site.
    "setattr -mod -set abc9_lut 1 =LUT?",
    # With wires of 0.8 ns, a path of 4 ns is short enough. Without that slack, a module mapped alone grows.
    "scratchpad -set synth_xilinx.abc9.W 800",
    "scratchpad -set abc9.D 4000",
    # It weighs 16 cuts for each node, not 8. Yosys has no setting for that, so it follows the default of -R.
    'scratchpad -set abc9.if.R "0 -C 16"',
]
_NO_PRE_ADDERS = [
    "# Refuse a sum that has moved into a DSP block, where Yosys 0.69 neither wraps it nor shares it.",
    "select -assert-none r:USE_DPORT=TRUE",
]
_HALF_BLOCKS = [
    "# nextpnr times the addresses and data only of 18-kbit blocks, and shortens only what it times.",
    "memory_libmap -lib +/xilinx/brams_xc4v.txt -D HAS_CONFLICT_BUG c:*part_*_lane_*",
    'setparam -set OPTION_MODE "HALF" t:$__XILINX_BLOCKRAM_TDP_',
]
_FREE = "CARRY4 MUXF7 MUXF8 IBUF OBUF BUFG PLLE2_BASE GND VCC PFUMX L6MUX21 EHXPLLL"
_CELLS = {
    name: area
    for names, area in {
        _FREE: Area(),
        "INV LUT1 LUT2 LUT3 LUT4 LUT5 LUT6 SRL16E SRLC32E RAM32X1S RAM64X1S": Area(lut=1),
        "RAM32X1D RAM64X1D RAM128X1S CCU2C": Area(lut=2),
        "RAM32M RAM64M RAM128X1D RAM256X1S": Area(lut=4),
        "TRELLIS_DPR16X4": Area(lut=6),
        "FDRE FDSE FDCE FDPE TRELLIS_FF": Area(ff=1),
        "DSP48E1 MULT18X18D": Area(dsp=1),
        "RAMB36E1 DP16KD": Area(bram=1),
        "RAMB18E1": Area(bram=0.5),
    }.items()
    for name in names.split()
}


@dataclass(frozen=True)
class Netlist:
    """`folder` holds netlist.json and yosys.log."""

    folder: Path
    units: Mapping[str, Area]

    @property
    def total(self) -> Area:
        return sum(self.units.values(), Area())


def script(design: Design, *, by_unit: bool) -> str:
    """The Yosys script from top.v to netlist.json and cells.json."""
    command = f"{_COMMANDS[design.board.family]} -top {TOP}{'' if design.dsp else ' -nodsp'}"
    units = " ".join(f"N:{module}" for module in UNITS if module != TOP)
    lines = [
        "read_verilog top.v",
        f"{command} -run :{'prepare' if design.board.family is XC7 else 'coarse'}",
        *(_MAPPING if design.board.family is XC7 else []),
        "# Refuse latches, combinational loops, and wires with no driver or several.",
        "design -push-copy",
        "setattr -unset keep_hierarchy",
        "proc",
        "flatten",
        "opt_clean",
        "select -assert-none t:$*latch*",
        "check -assert",
        "design -pop",
        *([f"setattr -mod -set keep_hierarchy 1 {units}"] if by_unit else []),
        *(_xc7_steps(command) if design.board.family is XC7 else [f"{command} -run coarse:edif"]),
        "# These only record the flattened modules, and openXC7's nextpnr 0.8.2 stops at them.",
        "delete t:$scopeinfo",
        "tee -q -o cells.json stat -json",
        "write_json netlist.json",
    ]
    return "\n".join(lines) + "\n"


def _xc7_steps(command: str) -> list[str]:
    return [
        f"{command} -run prepare:coarse",
        *_NO_PRE_ADDERS,
        f"{command} -run coarse:map_memory",
        *_HALF_BLOCKS,
        f"{command} -run map_memory:edif",
    ]


def synthesize(design: Design, *, by_unit: bool = True) -> Netlist:
    """Without `by_unit`, the design is flattened for routing."""
    verilog, commands = design.verilog(), script(design, by_unit=by_unit)
    return run_yosys(f"Synthesizing {design.title}", verilog, commands)


def refuse_pre_adders(verilog: Path, top: str) -> None:
    """For Verilog that the user will synthesize. This runs only the steps that make DSP blocks."""
    lines = ["read_verilog top.v", f"{_COMMANDS[XC7]} -top {top} -run :coarse", *_NO_PRE_ADDERS]
    _yosys("Checking the extension's products", verilog, "\n".join(lines))


def _yosys(title: str, verilog: Path, commands: str) -> Path:
    def build(folder: Path) -> None:
        shutil.copy(verilog, folder / "top.v")
        (folder / "synth.ys").write_text(commands)
        try:
            toolchain.run(title, "yosys", "-q", "-l", "yosys.log", "-s", "synth.ys", cwd=folder)
        except StepError as error:
            if "selection is not empty: r:USE_DPORT" in error.output:
                raise _pre_adder_error(verilog, error.output) from error
            if "Assertion failed: selection is not empty" in error.output:
                raise ResultError(f"the design has latches. {error}") from error
            if "found logic loop" in error.output:
                raise ResultError(f"the design has a combinational loop. {error}") from error
            raise

    return cached("netlist", (verilog, commands, toolchain.PINNED["yosys"]), build)


def run_yosys(title: str, verilog: Path, commands: str) -> Netlist:
    folder = _yosys(title, verilog, commands)
    modules = json.loads((folder / "cells.json").read_text())["modules"]
    cells = {name.removeprefix("\\"): module["num_cells_by_type"] for name, module in modules.items()}
    return Netlist(folder, {unit: _area(module, cells) for module, unit in UNITS.items() if module in cells})


def _pre_adder_error(verilog: Path, complaint: str) -> InputError:
    """Yosys names each multiplier after its line."""
    lines = verilog.read_text(encoding="utf-8").split("\n")
    numbers = sorted({int(number) for number in re.findall(r"\$mul\$top\.v:(\d+)", complaint)})
    products = "".join(f"\n  {lines[number - 1].strip()}" for number in numbers)
    return InputError(
        "Yosys would move a sum into the DSP block that multiplies it, and can get that wrong. "
        "Mark the register that holds the sum with (* keep *), or write a + b as ~(~a - b) "
        f"and a - b as ~(~a + b). The products are:{products}"
    )


def _area(kind: str, modules: Mapping[str, Mapping[str, int]]) -> Area:
    """Of a cell, or of a module with all that it holds but other units. `modules` counts each one's cells."""
    if kind in _CELLS:
        return _CELLS[kind]
    if kind not in modules:
        raise ResultError(f"the netlist has cells whose area is not known: {kind}")
    inside = (_area(name, modules) * count for name, count in modules[kind].items() if name not in UNITS)
    return sum(inside, Area())


def check_fit(design: Design, netlist: Netlist) -> None:
    board = design.board
    least = design.soc.ram_bytes // board.family.bram_bytes
    needed = board.family.ram_blocks(design.soc.ram_bytes)
    if not least <= (used := netlist.units[UNITS[TOP]].bram) <= needed + 1:  # the boot ROM may take one
        raise ResultError(f"the RAM of {design.title} takes {used:g} block RAMs, where one copy is {needed}")
    if excess := netlist.total.beyond(board.capacity):
        raise ResultError(f"{design.soc.name} does not fit {board.name}: it needs {', '.join(excess)}")
