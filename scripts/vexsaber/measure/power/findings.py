"""What a power test has found, and where in the program."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from vexsaber.build.image import Image
from vexsaber.isa import encoding
from vexsaber.isa.schema import VECTOR_PIPES
from vexsaber.measure.places import Place, places
from vexsaber.measure.power.statistics import Floats
from vexsaber.targets.power import Moments

WHOLE = "soc"  # the channel that sums all units
_PLACES_SHOWN, _REGISTERS_SHOWN = 12, 4
_RETIRES_AFTER = 2  # cycles from the execute stage
_LONGEST_WORK = 2048  # cycles for which a unit may go on with an instruction
# An edge loads these with the values of the instruction that executes so many cycles later.
_LEADS = {
    "core_cpu.decode_to_execute_": 1,
    "core_cpu.memory_to_writeBack_": -1,
    "core_cpu.HazardSimplePlugin_writeBackBuffer": -2,
    "core_cpu.RegFilePlugin_regFile": -2,
    "core_cpu.ThirdSourcePlugin_file": -2,
    "ram_1.io_data_": 1,
}
_SCALAR_UNITS = WHOLE, "core", "ram", "bus"


@dataclass(frozen=True)
class Finding:
    """A cycle that leaks in both sets of traces."""

    cycle: int  # from the call
    t: float  # in the first set
    unit: str  # where |t| is largest
    place: Place  # the source line, and the instruction
    earlier: Sequence[str]  # the instructions that issued just before that one, the latest first
    registers: Mapping[str, float]  # with their t, the largest first; empty if the cycle was not probed


@dataclass(frozen=True)
class PowerReport:
    """The t-test of one operation or function."""

    title: str
    order: int
    traces: int  # in one set, half of them fixed
    cycles: int  # of the run at whose cycles the traces are sampled
    threshold: float
    toggles_by_unit: Mapping[str, float]  # the mean of one call
    findings: Sequence[Finding] = field(repr=False)  # by cycle
    t: Mapping[str, Floats] = field(repr=False)  # at each sample, for "soc" and for each unit
    functions: Sequence[tuple[int, str]] = field(repr=False)  # each cycle at which another one takes over
    cycles_per_sample: int = 1
    mean_cycles: float = 0
    difference: str = ""  # between two runs, if the traces had to be aligned

    @property
    def max_t(self) -> float:
        return max(float(np.abs(values).max()) for values in self.t.values())

    @property
    def toggles(self) -> float:
        return sum(self.toggles_by_unit.values())

    @property
    def leaks(self) -> bool:
        return bool(self.findings)

    def __str__(self) -> str:
        return self.describe(_PLACES_SHOWN)

    def describe(self, most_places: int | None = None) -> str:
        """The verdict, and the lines that leak most."""
        order = "first" if self.order == 1 else "second"
        lines = [
            f"{self.title}: {'' if self.leaks else 'no '}{order}-order leakage in {self.traces:,} traces of "
            f"{self.cycles:,} cycles; max |t| {self.max_t:.1f}, threshold {self.threshold:.1f}"
        ]
        if not self.leaks and self.max_t > self.threshold:
            lines.append("  What passed the threshold did not repeat in a second set.")
        if self.difference:
            lines.append(f"  The traces are aligned by their instructions. {self.difference}")
        by_place = defaultdict(list)
        for finding in sorted(self.findings, key=lambda each: -abs(each.t)):
            by_place[finding.place].append(finding)
        for findings in [*by_place.values()][:most_places]:
            lines += _described(findings)
        if most_places is not None and (rest := len(by_place) - most_places) > 0:
            lines.append(f"  and {rest:,} more {'line' if rest == 1 else 'lines'}")
        return "\n".join(lines)


def _described(findings: Sequence[Finding]) -> list[str]:
    """Those of one line, the strongest first."""
    worst = next((each for each in findings if each.registers), findings[0])
    place, others = worst.place, len(findings) - 1
    lines = [
        f"  {place}: {place.text}".removesuffix(": "),
        f"    |t| {abs(worst.t):.1f} in {worst.unit} at cycle {worst.cycle:,}"
        + (f", and {others:,} more {'cycle leaks' if others == 1 else 'cycles leak'}" if others else ""),
        f"    {place.instruction}" + "".join(f", from {line}" for line in place.callers),
    ]
    if worst.earlier:
        lines.append("    after " + ", after ".join(f"`{text}`" for text in worst.earlier))
    if registers := [*worst.registers.items()][:_REGISTERS_SHOWN]:
        lines.append("    in " + ", ".join(f"{name} ({abs(t):.1f})" for name, t in registers))
    return lines


@dataclass(frozen=True)
class Peak:
    cycle: int
    t: float
    unit: str


def located(
    image: Image, moments: Moments, peaks: Sequence[Peak], registers: Mapping[int, Mapping[str, float]]
) -> list[Finding]:
    """`registers` has the probed cycles. Other cycles of their instructions are taken to leak alike."""
    pcs, issued = moments["execute_pc"], np.flatnonzero(moments["issues"])
    strongest = {int(pcs[cycle]): next(iter(found)) for cycle, found in registers.items() if found}
    issued_to = _issues_by_unit(image, moments)

    def executed(peak: Peak) -> int:
        """The cycle in which the instruction at fault was in the execute stage."""
        register = next(iter(registers.get(peak.cycle, {})), strongest.get(int(pcs[peak.cycle]), ""))
        leads = (cycles for prefix, cycles in _LEADS.items() if register.startswith(prefix))
        if (lead := next(leads, None)) is None and peak.unit not in _SCALAR_UNITS:
            own = issued_to.get(peak.unit, issued)
            if (count := np.searchsorted(own, peak.cycle, "right")) and (
                peak.cycle - own[count - 1] < _LONGEST_WORK
            ):
                return int(own[count - 1])
        return max(peak.cycle + (lead or 0), 0)

    def earlier(cycle: int) -> list[str]:
        before = issued[: np.searchsorted(issued, cycle)][:-4:-1]
        return [texts[int(pc)] for pc in pcs[before]]

    cycles = [executed(peak) for peak in peaks]
    stacks = [stack_at(image, moments, cycle) for cycle in cycles]
    place_of = places(image, stacks)
    texts = {
        pc: encoding.disassemble(image.soc.isa, image.word_at(pc) or 0, pc)
        for pc in (np.unique(pcs).tolist() if peaks else ())
    }
    return [
        Finding(peak.cycle, peak.t, peak.unit, place_of[own], earlier(cycle), registers.get(peak.cycle, {}))
        for peak, cycle, own in zip(peaks, cycles, stacks, strict=True)
    ]


def stack_at(image: Image, moments: Moments, cycle: int) -> tuple[int, ...]:
    """The instruction that executes then, and the calls that led to it from the tested function."""
    sites = moments["call_sites"][min(cycle + _RETIRES_AFTER + 1, len(moments) - 1)].tolist()
    return int(moments["execute_pc"][cycle]), *(at for at in sites if at not in (0, image.address("vx_call")))


def _issues_by_unit(image: Image, moments: Moments) -> dict[str, np.ndarray]:
    """The cycles in which each unit is given an instruction."""
    issued = np.flatnonzero(moments["issues"])
    pcs, by_unit = moments["execute_pc"][issued], defaultdict(list)
    for pc in np.unique(pcs).tolist():
        if decoded := encoding.decode(image.soc.isa, image.word_at(pc) or 0):
            row = decoded.instruction
            pipe = row.definition.pipe
            by_unit[row.unit or ("vector" if pipe in VECTOR_PIPES else pipe)].append(pc)
    return {unit: issued[np.isin(pcs, own)] for unit, own in by_unit.items()}


def functions_over_time(image: Image, moments: Moments, cycles: int) -> list[tuple[int, str]]:
    """Each cycle in which an instruction of another function issues, with that function."""
    issued = np.flatnonzero(moments["issues"][:cycles])[1:]  # the first is the call itself
    addresses = [function.address for function in image.functions]
    indices = np.searchsorted(addresses, moments["execute_pc"][issued], "right") - 1
    changes = np.flatnonzero(np.diff(indices, prepend=-2))
    return [(int(issued[at]) if at else 0, image.functions[indices[at]].name) for at in changes]
