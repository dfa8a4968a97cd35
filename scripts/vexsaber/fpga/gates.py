"""A SoC mapped to a Liberty library of standard cells: its area in gate equivalents, and its longest path."""

import json
import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

from vexsaber.build.rtl import elaborate
from vexsaber.fpga.design import TOP
from vexsaber.fpga.synthesis import UNITS
from vexsaber.results import LongestPath
from vexsaber.soc import Soc
from vexsaber.support.cache import cached
from vexsaber.support.console import err, printable
from vexsaber.support.errors import InputError
from vexsaber.support.files import read_text
from vexsaber.support.steps import StepError
from vexsaber.tools import toolchain

# The SoC is counted as `export` writes it: without a board's PLL, serial link and boot ROM.
_SOC = "Soc"
_RAM = "Ram"
_UNITS = {(_SOC if module == TOP else module): unit for module, unit in UNITS.items()}
_LIBRARY_NAME = re.compile(r'^\s*library\s*\(\s*"?([^")\n]{0,200})', re.MULTILINE)
# ABC maps by the cells' delays at a gain of 2.5, adds buffers, and enlarges cells. It never saves
# area (-r, no dnsize), which would stretch short paths until one of them passed for the longest.
_FASTEST = "+strash;balance;map,-G,250,-r;topo;buffer,-p;upsize;stime,-p"
_DELAY = re.compile(r"Delay =\s*([\d.]+) ps")
_ENDS = re.compile(r"Start-point = \S+ \((.*?)\)\.  End-point = \S+ \((.*)\)\.")
_REGISTER_SUFFIX = "$register"
# Yosys turns the function of each cell into these gates.
_GATES: dict[str, Callable[..., bool]] = {
    "$_BUF_": lambda a: a,
    "$_NOT_": lambda a: not a,
    "$_AND_": lambda a, b: a and b,
    "$_OR_": lambda a, b: a or b,
    "$_XOR_": lambda a, b: a != b,
}


@dataclass(frozen=True)
class CellLibrary:
    """Areas are in the library's own unit, which cancels out."""

    file: Path
    name: str
    text: str = field(repr=False)
    areas: Mapping[str, float]
    nand: str  # the smallest cell that is a two-input NAND


@dataclass(frozen=True)
class Mapped:
    """A design in a library's cells."""

    gate_equivalents: Mapping[str, int]  # by unit, without the main RAM
    longest_path: LongestPath | None  # None if the library gives no delays


def read_library(file: Path) -> CellLibrary:
    text = read_text(file)
    if not (header := _LIBRARY_NAME.search(text)):
        raise InputError(f"{file} has no `library (NAME)` group. Give a Liberty .lib, not a .db or a .lef.")
    script = [
        "read_liberty -lib -overwrite -ignore_miss_dir cells.lib",
        "write_json cells.json",
        "design -reset",
        "read_liberty -overwrite -ignore_miss_dir -ignore_miss_func -ignore_miss_data_latch -ignore_buses "
        "cells.lib",
        "write_json functions.json",
    ]
    folder = _yosys(f"Reading the Liberty file {file}", script, {"cells.lib": text})
    cells, functions = (
        json.loads((folder / name).read_text(errors="replace"))["modules"]
        for name in ("cells.json", "functions.json")
    )
    areas = {name: area for name, cell in cells.items() if (area := _area(cell)) is not None}
    nands = [name for name, cell in functions.items() if areas.get(name) and _is_nand(cell)]
    if not nands:
        raise InputError(f"{file} has no two-input NAND with an area, and that cell is the gate equivalent")
    return CellLibrary(file, header[1].strip(), text, areas, min(nands, key=areas.__getitem__))


def _area(cell: Mapping[str, Any]) -> float | None:
    try:
        area = float(cell["attributes"]["area"])
    except (KeyError, ValueError):
        return None
    return area if 0 <= area < math.inf else None


def _is_nand(cell: Mapping[str, Any]) -> bool:
    """By its truth table, since libraries name their cells and write their functions in many ways."""
    inputs, outputs = (
        [bit for port in cell["ports"].values() if port["direction"] == direction for bit in port["bits"]]
        for direction in ("input", "output")
    )
    gates = cell["cells"].values()
    if (len(inputs), len(outputs)) != (2, 1) or any(gate["type"] not in _GATES for gate in gates):
        return False
    for a, b in product((False, True), repeat=2):
        values = {"0": False, "1": True, inputs[0]: a, inputs[1]: b}
        # The gates come in no order, and each round settles at least one more.
        for gate in [*gates] * len(gates):
            wires = gate["connections"]
            operands = [values.get(wires[port][0]) for port in ("A", "B") if port in wires]
            if None not in operands:
                values[wires["Y"][0]] = _GATES[gate["type"]](*operands)
        if values.get(outputs[0]) != (not (a and b)):
            return False
    return True


def map_soc(soc: Soc, library: CellLibrary) -> Mapped:
    verilog = elaborate(soc.elaboration(trace=False))
    return map_verilog(f"Mapping {soc.label} to the cells of {library.file}", verilog, library)


def map_verilog(title: str, verilog: Path, library: CellLibrary) -> Mapped:
    """Once for area and once for speed."""
    inputs = {"cells.lib": library.text, "top.v": verilog.read_text("utf-8")}
    return Mapped(_count_gates(title, inputs, library), _longest_path(f"{title} for speed", inputs))


def _synthesis(kept_apart: Collection[str]) -> list[str]:
    """Every memory but the main RAM becomes flip-flops, as a library of cells has nothing else."""
    kept = " ".join(f"N:{module}" for module in kept_apart)
    return [
        "read_liberty -lib -overwrite -ignore_miss_dir cells.lib",
        "read_verilog top.v",
        f"blackbox {_RAM}",
        f"hierarchy -top {_SOC}",
        "setattr -unset keep_hierarchy",
        f"setattr -mod -set keep_hierarchy 1 {kept}" if kept else "setattr -mod -unset keep_hierarchy",
        f"synth -flatten -noabc -top {_SOC}",
    ]


def _count_gates(title: str, inputs: Mapping[str, str], library: CellLibrary) -> dict[str, int]:
    script = [
        *_synthesis(kept_apart=_UNITS),
        "dfflibmap -liberty cells.lib",
        "abc -liberty cells.lib -script +strash;dch;amap,-m",  # for area alone
        "delete t:$scopeinfo",
        "opt_clean",
        "tee -q -o cells.json stat -json",
    ]
    try:
        folder = _yosys(title, script, inputs)
    except StepError as error:
        needs = "The library needs a D flip-flop, an inverter and a buffer beside its gates."
        raise InputError(f"{error}\n{needs}") from error
    modules = json.loads((folder / "cells.json").read_text())["modules"]
    return {
        unit: round(_total_area(module["num_cells_by_type"], library) / library.areas[library.nand])
        for name, unit in _UNITS.items()
        if (module := modules.get(f"\\{name}"))
    }


def _longest_path(title: str, inputs: Mapping[str, str]) -> LongestPath | None:
    """Of the flat design, as a path may cross the border of a unit. A library may have areas alone."""
    script = [
        *_synthesis(kept_apart=()),
        f"rename -wire -suffix {_REGISTER_SUFFIX} t:$_*DFF*",
        "dfflibmap -liberty cells.lib",
        "json -o registers.json t:* t:$* %d %x1",  # the flip-flops and the RAM, with their wires
        f"tee -q -o timing.log abc -liberty cells.lib -script {_FASTEST}",
    ]
    try:
        folder = _yosys(title, script, inputs)
    except StepError as error:
        err.print(printable(f"warning: {error}\nThe longest path needs a table of delays for each gate."))
        return None
    log = (folder / "timing.log").read_text(errors="replace")
    delay, ends = _DELAY.search(log), _ENDS.search(log)
    if not (delay and ends and (ns := round(float(delay[1]) / 1000, 2))):
        return None
    netlist = json.loads((folder / "registers.json").read_text(errors="replace"))["modules"][_SOC]
    start, end = _register_at(netlist, ends[1], "output"), _register_at(netlist, ends[2], "input")
    return LongestPath(ns=ns, start=start, end=end)


def _register_at(netlist: Mapping[str, Any], logged: str, direction: str) -> str:
    """The register with a wire of Yosys's log at such a port. The wire's own name is often made up."""
    wire, _, index = logged.removeprefix("\\").partition(" [")
    if net := netlist["netnames"].get(wire):
        bit = net["bits"][int(index.removesuffix("]") or 0) - net.get("offset", 0)]
        for name, cell in netlist["cells"].items():
            ports = [port for port, bits in cell["connections"].items() if bits == [bit]]
            if name.endswith(_REGISTER_SUFFIX) and direction in map(cell["port_directions"].get, ports):
                return re.sub(r"\[\d+\]$", "", name.removesuffix(_REGISTER_SUFFIX))
    return wire  # a port of the SoC or of the RAM


def _total_area(counts: Mapping[str, int], library: CellLibrary) -> float:
    cells = counts.keys() - {_RAM, *_UNITS}
    if unknown := sorted(cells - library.areas.keys()):
        raise InputError(f"{library.file} gives no area for {', '.join(unknown)}, which the design needs")
    return sum(library.areas[name] * counts[name] for name in sorted(cells))


def _yosys(title: str, script: list[str], inputs: Mapping[str, str]) -> Path:
    script = ["libcache -scl -disable", *script]  # or Yosys leaves the library in the temporary folder

    def build(folder: Path) -> None:
        for name, text in {**inputs, "gates.ys": "\n".join(script)}.items():
            (folder / name).write_text(text, encoding="utf-8")
        toolchain.run(title, "yosys", "-q", "-s", "gates.ys", cwd=folder)
        # A foundry's library may be confidential, so the cache keeps no copy.
        for name in inputs:
            (folder / name).unlink()

    return cached("gates", (script, inputs, toolchain.PINNED["yosys"]), build)
