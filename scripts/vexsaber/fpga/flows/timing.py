"""Time every path of a design that nextpnr has routed for the Artix-7.

nextpnr's SDF file has the wires' delays, and those of the cells that nextpnr times. Project X-Ray's
database has the rest: DSP blocks, block RAM, a carry chain's data inputs, and writes to a LUT's memory.
All delays are the slow corner's, in nanoseconds, and all registers share one clock.

A project's build.sh runs a copy of this file, so it imports only the standard library.
Usage, in the folder of a route: timing.py DATABASE MHZ
"""

import functools
import json
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import NamedTuple

Pin = tuple[str, str]  # a cell, and one of its ports

# Paths to and from the package's pins have no constraint: the inputs are synchronised, the outputs slow.
_UNCLOCKED = ("PAD", "IOB", "PLL", "BUFG", "PSEUDO_")
_DSP_SETTING = re.compile(
    r"([A-Z]+REG|[AB]_INPUT|USE_MULT|USE_DPORT|USE_PATTERN_DETECT)_(\d|NO_PATDET|[A-Z]+)"
)
# Any other setting is a register, which is there by default.
_DSP_DEFAULTS = {
    "A_INPUT": "DIRECT",
    "B_INPUT": "DIRECT",
    "USE_MULT": "MULTIPLY",
    "USE_DPORT": "FALSE",
    "USE_PATTERN_DETECT": "NO_PATDET",
}
_OTHER_RAM_MODES = re.compile(r"TRUE|_FIFO|SDP|REG_[LU]_1")
_RAM_BUSES = {"ADDRA": "ADDRARDADDR", "ADDRB": "ADDRBWRADDR", "WEB": "WEBWE", "RSTRAMA": "RSTRAMARSTRAM"}


class TimingError(Exception):
    """The design has paths that cannot be timed."""


class Arc(NamedTuple):
    """From port to port. A setup time goes from the data's port to the clock's."""

    start: str
    end: str
    delay: float


@dataclass
class Cell:
    kind: str
    delays: list[Arc] = field(default_factory=list)
    setups: list[Arc] = field(default_factory=list)


@dataclass
class Circuit:
    cells: dict[str, Cell]
    wires: dict[Pin, tuple[Pin, float]]  # to each input, from its driver

    @functools.cached_property
    def ports(self) -> dict[str, set[str]]:
        """The connected ones of each cell."""
        ports = defaultdict(set)
        for sink, (driver, _) in self.wires.items():
            for cell, port in (sink, driver):
                ports[cell].add(port)
        return ports


def _is_clock(port: str) -> bool:
    return port.startswith(("CLK", "CK"))


def _bus(port: str) -> str:
    return port.rstrip("0123456789")


def _read_sdf(file: Path) -> Iterator[tuple[str, Cell, list[Arc]]]:
    """Each instance, with its cell and the wires inside. Both writers put one entry on a line."""
    header, *blocks = re.split(r"\(CELL\s", file.read_text(encoding="utf-8"))
    scale = 0.001 if "(TIMESCALE 1ps)" in header else 1
    for block in blocks:
        head = re.match(r'\s*\(CELLTYPE "(.*)"\)\s*\(INSTANCE (.*)\)', block)
        if not head:
            raise TimingError(f"{file} is not an SDF file that nextpnr or Project X-Ray wrote")
        cell, wires = Cell(head[1]), list[Arc]()
        lists = {"IOPATH": cell.delays, "SETUP": cell.setups, "SETUPHOLD": cell.setups, "INTERCONNECT": wires}
        entries = re.sub(r"\((?:pos|neg)edge (\S+)\)", r"\1", block)
        for word, start, end, values in re.findall(rf"\(({'|'.join(lists)}) (\S+) (\S+) (.*)", entries):
            maxima = [float(value) for value in re.findall(r":([^:()]+)\)", values)]
            delay = maxima[0] if word == "SETUPHOLD" else max(maxima)
            lists[word].append(Arc(start, end, delay * scale))
        yield head[2], cell, wires


def read_circuit(file: Path) -> Circuit:
    """As nextpnr times it."""

    def unescaped(name: str) -> str:
        return "\\".join(part.replace("\\", "") for part in name.split("\\\\"))

    def pin(name: str) -> Pin:
        cell, _, port = unescaped(name).rpartition("/")
        return cell, port

    circuit = Circuit({}, {})
    for instance, cell, wires in _read_sdf(file):
        if instance:
            circuit.cells[unescaped(instance)] = cell
        circuit.wires.update({pin(wire.end): (pin(wire.start), wire.delay) for wire in wires})
    return circuit


def add_missing_delays(circuit: Circuit, database: Path, settings: Mapping[str, Mapping[str, str]]) -> None:
    """The database has a model for each mode of a cell. Where several apply, the slowest counts."""
    dsp, ram, logic = (
        [model for _, model, _ in _read_sdf(database / "artix7" / "timings" / f"{tile}.sdf")]
        for tile in ("DSP_L", "BRAM_L", "slicem")
    )
    ram = [model for model in ram if not _OTHER_RAM_MODES.search(model.kind)]
    carry = [arc for model in logic if model.kind.startswith("CARRY4") for arc in model.delays]
    data_inputs = [Cell("CARRY4", [arc for arc in carry if arc.start.startswith("DI")])]
    for name, cell in circuit.cells.items():
        ports = circuit.ports[name]
        if cell.kind.startswith("DSP48E1"):
            models = (model for model in dsp if _dsp_mode_applies(model.kind, settings[name]))
            _extend(cell, ports, models, _dsp_bus)
        elif cell.kind.startswith("RAMB"):
            _extend(cell, ports, ram, _ram_bus)
        elif cell.kind == "CARRY4":
            _extend(cell, ports, data_inputs, str)
        elif cell.kind == "SLICE_LUTX" and "CLK" in ports:
            mode = "LRAM" if "WA1" in ports else "SHFREG"
            _extend(cell, ports, (model for model in logic if model.kind.endswith(mode)), str)


def _dsp_mode_applies(mode: str, settings: Mapping[str, str]) -> bool:
    def setting(name: str) -> str:
        value = settings.get(name, _DSP_DEFAULTS.get(name, "1"))
        return str(int(value, 2)) if value.isdigit() else value

    return all(setting(name) == value for name, value in _DSP_SETTING.findall(mode))


def _dsp_bus(port: str) -> str:
    return port if port.startswith("CE") else _bus(port)


def _ram_bus(port: str) -> str:
    """Without the letter for the lower or upper half of a block."""
    bus = re.sub(r"[LU]$", "", _bus(port))
    return _RAM_BUSES.get(bus, bus)


def _extend(cell: Cell, ports: Iterable[str], models: Iterable[Cell], bus_of: Callable[[str], str]) -> None:
    """A model's arc holds between every two connected bits of its buses."""
    bits = defaultdict(list)
    for port in sorted(ports):
        bits[bus_of(port)].append(port)
    for model in models:
        for ours, theirs in ((cell.delays, model.delays), (cell.setups, model.setups)):
            for arc in theirs:
                starts, ends = bits[bus_of(arc.start)], bits[bus_of(arc.end)]
                ours.extend(Arc(start, end, arc.delay) for start in starts for end in ends)


def require_all_timed(circuit: Circuit) -> None:
    """Refuse a kind of port at which paths would end, or begin, unseen."""
    timed, used = set(), set()
    for name, cell in circuit.cells.items():
        ports = circuit.ports[name]
        arcs = (arc for arc in (*cell.delays, *cell.setups) if arc.start in ports and arc.end in ports)
        timed |= {(cell.kind, _bus(port)) for port in {port for arc in arcs for port in arc[:2]}}
    for sink, (driver, _) in circuit.wires.items():
        ends = {(circuit.cells[cell].kind, _bus(port)) for cell, port in (sink, driver)}
        if not any(kind.startswith(_UNCLOCKED) for kind, _ in ends):
            used |= ends
    if untimed := sorted(used - timed):
        raise TimingError(f"no delay is known for {', '.join(f'{bus} of {kind}' for kind, bus in untimed)}")


def _arrivals(circuit: Circuit) -> dict[Pin, tuple[float, Pin | None]]:
    """The latest time of each output that a register reaches, and the output before it on that path."""
    arrivals: dict[Pin, tuple[float, Pin | None]] = {}
    feeds: dict[Pin, list[tuple[Pin, float]]] = defaultdict(list)  # of each output, from other outputs
    for name, cell in circuit.cells.items():
        for start, end, delay in cell.delays:
            if wire := circuit.wires.get((name, start)):
                driver, total = wire[0], wire[1] + delay
                if not _is_clock(start):
                    feeds[name, end].append((driver, total))
                elif (name, end) not in arrivals or total > arrivals[name, end][0]:
                    arrivals[name, end] = total, None
    graph = TopologicalSorter({output: {driver for driver, _ in each} for output, each in feeds.items()})
    try:
        order = list(graph.static_order())
    except CycleError as error:
        raise TimingError(f"there is a combinational loop through {error.args[1][0][0]}") from error
    for output in order:
        for driver, delay in feeds[output]:
            if driver in arrivals:
                time = arrivals[driver][0] + delay
                if output not in arrivals or time > arrivals[output][0]:
                    arrivals[output] = time, driver
    return arrivals


def longest_path(circuit: Circuit) -> list[tuple[Pin, float]]:
    """The outputs along it, then its last input. With setup time and skew, that one's time is the period."""
    arrivals = _arrivals(circuit)
    endings = []
    for name, cell in circuit.cells.items():
        for data, clock, setup in cell.setups:
            wire, clock_wire = circuit.wires.get((name, data)), circuit.wires.get((name, clock))
            if wire and clock_wire and wire[0] in arrivals:
                endings.append((arrivals[wire[0]][0] + wire[1] + setup, clock_wire[1], (name, data)))
    if not endings:
        raise TimingError("no path leads from a register to a register")
    time, capture, end = max(endings, key=lambda ending: ending[0] - ending[1])
    path = [(end, time - capture)]
    pin: Pin | None = circuit.wires[end][0]
    while pin:
        path.append((pin, arrivals[pin][0] - capture))
        pin = arrivals[pin][1]
    return path[::-1]


@dataclass(frozen=True)
class Timing:
    circuit: Circuit
    nets: Mapping[str, str]  # their names, by the driver's CELL/PORT
    path: list[tuple[Pin, float]]
    shared_mhz: float  # over the paths that nextpnr times too

    @property
    def mhz(self) -> float:
        return _mhz(self.path)


def _mhz(path: list[tuple[Pin, float]]) -> float:
    return 1000 / path[-1][1]


def analyse(folder: Path, database: Path) -> Timing:
    circuit = read_circuit(folder / "top.sdf")
    details = json.loads((folder / "details.json").read_text(encoding="utf-8"))
    shared = longest_path(circuit)
    add_missing_delays(circuit, database, details["settings"])
    require_all_timed(circuit)
    return Timing(circuit, details["nets"], longest_path(circuit), _mhz(shared))


def main(database: str, wanted_mhz: str) -> None:
    timing = analyse(Path(), Path(database))
    for (cell, port), time in timing.path:
        print(f"{time:6.2f} ns  {timing.nets.get(f'{cell}/{port}', f'{cell}/{port}')}")
    print(f"Over all paths, the design reaches {timing.mhz:.2f} MHz.")
    if timing.mhz < float(wanted_mhz):
        sys.exit(f"ERROR: it misses timing at {wanted_mhz} MHz")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except TimingError as error:
        sys.exit(f"ERROR: {error}")
