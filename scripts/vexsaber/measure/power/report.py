"""The outcome of a power test, as text and as a result row."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from vexsaber import results
from vexsaber.measure.places import Place
from vexsaber.measure.power.findings import Finding
from vexsaber.measure.power.statistics import FEW_TRACES, Floats
from vexsaber.measure.power.subject import Subject
from vexsaber.results import Course, Origin, PowerRow

_PLACES_SHOWN, _REGISTERS_SHOWN = 12, 4
_STRETCHES = 400  # of a plot


@dataclass(frozen=True)
class PowerReport:
    """The t-test of one operation or function."""

    subject: Subject = field(repr=False)
    order: int
    seed: int
    traces: int  # in one set, half of them fixed
    cycles: int  # of the run at whose cycles the traces are sampled
    threshold: float
    toggles_by_unit: Mapping[str, float]  # the mean of one call
    findings: Sequence[Finding] = field(repr=False)  # by cycle
    t: Mapping[str, Floats] = field(
        repr=False
    )  # at each sample, for "soc", each unit, and at order 2 the pairs
    functions: Sequence[tuple[int, str]] = field(repr=False)  # each cycle at which another one takes over
    cycles_per_sample: int = 1
    difference: str = ""  # between two runs, if the traces had to be aligned

    @property
    def title(self) -> str:
        return self.subject.title

    @property
    def max_t(self) -> float:
        return max(float(np.abs(values).max()) for values in self.t.values())

    @property
    def toggles(self) -> float:
        return sum(self.toggles_by_unit.values())

    @property
    def leaks(self) -> bool:
        return bool(self.findings)

    @cached_property
    def row(self) -> PowerRow:
        """What a result file keeps of it."""
        image = self.subject.image
        figures = {
            "soc": image.soc.name,
            "settings": image.soc.settings,
            "rtl": results.rtl_digest(image.soc),
            "image": results.image_digest(image),
            "traces": self.traces,
            "max_t": round(self.max_t, 2),
            "toggles": round(self.toggles, 1),
            "order": self.order,
            "seed": self.seed,
            "threshold": round(self.threshold, 2),
            "leaks": self.leaks,
            "aligned": bool(self.difference),
            "cycles": self.cycles,
            "units": {unit: round(toggles, 1) for unit, toggles in self.toggles_by_unit.items()},
            "lines": [place.declaration for place in self._by_place()][:_PLACES_SHOWN] or None,
            "t": self._course(),
        }
        row = PowerRow.model_validate(self.subject.names() | figures)
        row.origin = Origin(self.subject.provenance())
        return row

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
        if not self.leaks and self.traces < FEW_TRACES:
            lines.append("  So few traces count toggles well, but even unmasked code may pass in them.")
        if self.difference:
            lines.append(f"  The traces are aligned by their instructions. {self.difference}")
        if self.subject.remark:
            lines.append(f"  {self.subject.remark}")
        if self.cycles_per_sample > 1:
            lines.append(f"  The call is so long that each sample sums {self.cycles_per_sample} cycles.")
        by_place = self._by_place()
        for findings in [*by_place.values()][:most_places]:
            lines += _described(findings)
        if most_places is not None and (rest := len(by_place) - most_places) > 0:
            lines.append(f"  and {rest:,} more {'line' if rest == 1 else 'lines'}")
        return "\n".join(lines)

    def _by_place(self) -> dict[Place, list[Finding]]:
        """The strongest first."""
        by_place = defaultdict(list)
        for finding in sorted(self.findings, key=lambda each: -abs(each.t)):
            by_place[finding.place].append(finding)
        return by_place

    def _course(self) -> Course:
        t = np.array([*self.t.values()])
        count = min(t.shape[1], _STRETCHES)
        starts = np.arange(count) * t.shape[1] // count
        least, greatest = (
            np.minimum.reduceat(t.min(axis=0), starts),
            np.maximum.reduceat(t.max(axis=0), starts),
        )
        names, numbers = np.unique([name for _, name in self.functions], return_inverse=True)
        by_cycle = np.repeat(numbers, np.diff([*(cycle for cycle, _ in self.functions), self.cycles]))
        busiest = [
            np.bincount(part).argmax() for part in np.split(by_cycle, starts[1:] * self.cycles_per_sample)
        ]
        changes = np.flatnonzero(np.diff(busiest, prepend=-1)).tolist()
        return Course(
            least=least.round(1).tolist(),
            greatest=greatest.round(1).tolist(),
            functions=[(stretch, str(names[busiest[stretch]])) for stretch in changes],
        )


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
    if worst.is_discarded:
        lines.append("    which was fetched after a jump, and read its registers before it was discarded")
    if worst.earlier:
        lines.append("    after " + ", after ".join(f"`{text}`" for text in worst.earlier))
    if worst.partner:
        cycle, other = worst.partner
        lines.append(f"    together with cycle {cycle:,}, at {other}")
    if registers := [*worst.registers.items()][:_REGISTERS_SHOWN]:
        lines.append("    in " + ", ".join(f"{name} ({abs(t):.1f})" for name, t in registers))
    return lines
