"""The critical path of a route, by the names in the design's sources."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from vexsaber.fpga.design import TOP
from vexsaber.fpga.flows.timing import Pin, Timing

_KINDS = {
    "SLICE_FFX": "flip-flop",
    "SLICE_LUTX": "LUT",
    "CARRY4": "carry",
    "SELMUX2_1": "multiplexer",
    "DSP48E1_DSP48E1": "DSP",
    "RAMB18E1_RAMB18E1": "block RAM",
    "RAMB36E1_RAMB36E1": "block RAM",
}


class Step(NamedTuple):
    signal: str
    through: str  # the cells since the step before
    nanoseconds: float  # since the clock's edge


def of_timing(timing: Timing, netlist: Path) -> list[Step]:
    """Synthesis keeps few names inside a cone of logic, so a step may span several cells."""
    better = _better_names(json.loads(netlist.read_bytes())["modules"])

    def name_of(pin: Pin, *, is_end: bool) -> str | None:
        cell, port = pin
        # A flip-flop is named after its output.
        net = timing.nets.get(f"{cell}/{'Q' if is_end else port}", "")
        if name := _written(better.get(net, net)):
            return name
        if product := re.search(r"\$(top\.v:\d+)", cell):
            return product[1]
        is_memory = timing.circuit.cells[cell].kind.startswith("RAMB")
        return (_written(cell) or cell) if is_end or is_memory else None

    steps, passed = [], Counter[str]()
    for index, (pin, time) in enumerate(timing.path):
        kind = timing.circuit.cells[pin[0]].kind
        passed[_KINDS.get(kind, kind)] += 1
        is_end = index == len(timing.path) - 1
        if name := name_of(pin, is_end=is_end):
            cells = ", ".join(f"{count} {kind}" if count > 1 else kind for kind, count in passed.items())
            steps.append(Step(name, f"{cells}, at its pin {pin[1]}" if is_end else cells, round(time, 2)))
            passed.clear()
    return steps


def of_log(log: str) -> list[Step]:
    """Of nextpnr's own report. On the ECP5, Yosys names each cell and net after a signal that it is near."""
    report = log.rpartition("Critical path report for clock")[2].partition("ns routing")[0]
    times = {}
    for time, name in re.findall(r" ([\d.]+) +(?:Net|Source) (\S+)", report):
        times[re.split(r"_(?:LUT4|CCU2C|PFUMX|L6MUX21|TRELLIS|MULT18X18D|DP16KD)|\$", name)[0]] = float(time)
    steps = (Step(name, "", time) for name, time in times.items() if name)
    return sorted(steps, key=lambda step: step.nanoseconds)


def _written(name: str) -> str:
    """Yosys and nextpnr add to a name after a dollar sign. Their own names start with one."""
    return name.partition("$")[0].removesuffix(".")


def _better_names(modules: Mapping[str, Any]) -> dict[str, str]:
    """A net has many names. SpinalHDL's own start with _zz_, and the innermost is nearest to the logic."""

    def rank(name: str) -> tuple[bool, bool, int, int]:
        return "$" in name, "_zz_" in name, -name.count("."), len(name)

    better = {}
    for names in _aliases(modules, TOP, ""):
        better.update(dict.fromkeys(names, min(names, key=rank)))
    return better


def _aliases(modules: Mapping[str, Any], module: str, prefix: str) -> Iterator[list[str]]:
    by_bit = defaultdict(list)
    for name, net in modules[module]["netnames"].items():
        for index, bit in enumerate(net["bits"], net.get("offset", 0)):
            if isinstance(bit, int):
                by_bit[bit].append(f"{prefix}{name}[{index}]" if len(net["bits"]) > 1 else prefix + name)
    yield from by_bit.values()
    for name, cell in modules[module]["cells"].items():
        if "keep_hierarchy" in cell["attributes"]:
            yield from _aliases(modules, cell["type"], f"{prefix}{name}.")
