"""The simulator behind power traces, and the bits whose changes it counts."""

import json
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from vexsaber.build import shortcuts
from vexsaber.build.includes import text_folder
from vexsaber.build.rtl import elaborate
from vexsaber.build.simulator import build_harness
from vexsaber.build.state import visible_state
from vexsaber.soc import Soc
from vexsaber.support.cache import cached
from vexsaber.support.console import progress
from vexsaber.support.paths import RTL
from vexsaber.tools import toolchain

# Without the trace port, Yosys drops all that synthesis would drop for having no reader.
_FIND_STATE = """
    hierarchy -top Soc; delete -port Soc/trace_*; proc -noopt
    setattr -set is_state 1 t:$*dff* %co:+[Q] w:* %i
    setattr -unset keep; setattr -unset keep_hierarchy; setattr -mod -unset keep_hierarchy
    flatten -noscopeinfo; opt_clean; splitcells t:$*dff*; opt_clean
    json -o state.json t:$*dff* a:is_state m:*
"""
_RAM = "ram_1"
_RAM_PORTS = [
    "io_fetchAddress",
    *(
        f"io_data_banks_{bank}_{signal}"
        for bank in range(4)
        for signal in ("valid", "payload_row", "payload_mask", "payload_data")
    ),
]
_READ_REGISTER = re.compile(rf"{_RAM}\.part_(\d+)_lane_(\d+)_spinal_port(\d)")
_EXTENSIONS_UNIT = re.compile(r"unit_(\w+)_module")  # as UnitPlugin.scala names the instance
_ELEMENT = re.compile(r"(\[\d+\])+$")


class Signal(NamedTuple):
    """A variable of the Verilog, or those of its bits that are flip-flops."""

    path: str  # below the SoC
    mask: int | None  # None for all of it

    @property
    def unit(self) -> str:
        top, *inner = self.path.split(".")
        if top != "core_cpu":
            return "ram" if top == _RAM else "bus"
        if theirs := _EXTENSIONS_UNIT.fullmatch(inner[0]):
            return theirs[1]
        if len(inner) == 1 or inner[0].startswith("IBus"):
            return "core"
        return re.sub(r"(Unit)?(_1)?$", "", inner[0])

    @property
    def register(self) -> str:
        """Its name in a report. A bank's read register is one, though each of its bytes has a memory."""
        if lane := _READ_REGISTER.fullmatch(self.path):
            return f"{_RAM}.bank_{int(lane[2]) // 4}_{'fetched' if lane[3] == '1' else 'read'}"
        return self.path


@dataclass(frozen=True)
class Counter:
    program: Path
    units: Sequence[str]
    registers: Mapping[str, str]  # with the unit of each
    listing: str  # for rtl/sim/power/toggles.h


def build_counter(soc: Soc) -> Counter:
    design = elaborate(soc.elaboration(trace=True))
    signals = counted_signals(design)
    units = sorted({signal.unit for signal in signals}, key=lambda unit: (unit != "core", unit))
    registers = {name: number for number, name in enumerate(dict.fromkeys(each.register for each in signals))}
    is_rewritten = shortcuts.are_valid()
    rows = (
        f"{units.index(signal.unit)} {registers[signal.register]} Soc.{_variable(signal, is_rewritten)}\n"
        for signal in signals
    )
    harness = [*sorted((RTL / "sim" / "power").glob("*.*")), _visible(design, signals)]
    simulated = shortcuts.with_shortcuts(design, soc, keeps_state=True) if is_rewritten else design
    program = build_harness(soc, design, simulated, harness)
    return Counter(
        program, units, {each.register: each.unit for each in signals}, "".join(dict.fromkeys(rows))
    )


def counted_signals(design: Path) -> list[Signal]:
    """Every flip-flop and memory but the RAM's cells, and the RAM's ports."""

    def find(folder: Path) -> None:
        shutil.copy(design, folder / "design.v")
        script = "; ".join(_FIND_STATE.strip().splitlines())
        with progress(title := "Finding the flip-flops"):
            toolchain.run(title, "yosys", "-q", "-f", "verilog", "-p", script, "design.v", cwd=folder)
        netlist = json.loads((folder / "state.json").read_bytes())["modules"]["Soc"]
        signals = dict.fromkeys(_state(netlist, design.read_text(encoding="utf-8")))
        (folder / "signals.json").write_text(json.dumps([*signals]), encoding="utf-8")
        for name in ("design.v", "state.json"):
            (folder / name).unlink()

    folder = cached("generated", (design, Path(__file__), toolchain.PINNED), find)
    state = [Signal(*each) for each in json.loads((folder / "signals.json").read_bytes())]
    return [*state, *(Signal(f"{_RAM}.{port}", None) for port in _RAM_PORTS)]


def _state(netlist: Mapping[str, Any], verilog: str) -> Iterator[Signal]:
    stored = {bit for cell in netlist["cells"].values() for bit in cell["connections"]["Q"]}
    for path, net in netlist["netnames"].items():
        if not net["hide_name"] and (
            mask := sum(1 << n for n, bit in enumerate(net["bits"]) if bit in stored)
        ):
            # Yosys takes some arrays apart, which Verilator keeps whole.
            is_element = _ELEMENT.search(path) and f"\\{path.rpartition('.')[2]} " not in verilog
            yield Signal(_ELEMENT.sub("", path), None) if is_element else Signal(path, mask)
    for path, memory in netlist.get("memories", {}).items():
        if not memory["hide_name"] and not path.startswith(f"{_RAM}."):
            yield Signal(path, None)


def _variable(signal: Signal, is_rewritten: bool) -> str:
    """Its path in the simulator, and its mask."""
    if is_rewritten and (lane := _READ_REGISTER.fullmatch(signal.path)):
        return f"{_RAM}.part_{lane[1]}_bank_{int(lane[2]) // 4}_port{lane[3]} *"
    if signal.mask is None:
        return f"{signal.path} *"
    return f"{signal.path} {signal.mask.to_bytes((signal.mask.bit_length() + 7) // 8, 'little').hex()}"


def _visible(design: Path, signals: Sequence[Signal]) -> Path:
    """What `visible_state` leaves out: ports, and an extension's flip-flops that it cannot recognize."""
    known = set(re.findall(r'-var "(\w+)"', visible_state(design).read_text(encoding="utf-8")))
    others = {signal.path.rpartition(".")[2] for signal in signals} - known - {*_RAM_PORTS}
    variables = [("Ram", port) for port in _RAM_PORTS] + [("*", name) for name in sorted(others)]
    lines = (
        f'public_flat_rd -module "{module}" -var "{name}"\n'
        for module, name in [*variables, ("VexRiscv", "decoding_table")]
    )
    return text_folder({"toggles.vlt": "".join(["`verilator_config\n", *lines])}) / "toggles.vlt"
