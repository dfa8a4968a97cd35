"""The report's plots."""

import io
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from vexsaber.measure.profiling import KINDS
from vexsaber.report.sheet import text
from vexsaber.report.tables import Build, builds, speed_ups, synthesized_luts
from vexsaber.results import AreaRow, CycleRow

# Names are never read as formulas, and equal results give equal files.
matplotlib.rcParams.update(
    {
        "text.parse_math": False,
        "svg.hashsalt": "vexsaber",
        "svg.fonttype": "none",
        "pdf.fonttype": 42,
        "font.size": 9,
    }
)
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#666666")
_MARKERS = "osD^v<>PX*hp"
_LABEL_CHARACTERS = 48


@dataclass(frozen=True)
class Plot:
    name: str  # of its files
    title: str
    figure: Figure

    def render(self, suffix: str) -> bytes:
        stream = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):  # of a glyph that the font lacks
            self.figure.savefig(
                stream, format=suffix, metadata={"Date" if suffix == "svg" else "CreationDate": None}
            )
        return stream.getvalue()


class Point(NamedTuple):
    cost: int
    cycles: int
    label: str


def pareto_front(points: Sequence[Point]) -> list[Point]:
    """Those that no other beats in both cost and cycles."""
    front: list[Point] = []
    for point in sorted(points):
        if not front or point.cycles < front[-1].cycles:
            front.append(point)
    return front


def plots(rows: Sequence[CycleRow], areas: Sequence[AreaRow]) -> Iterator[Plot]:
    luts = synthesized_luts(areas)
    for scheme, everything in builds(rows).items():
        group = [build for build in everything if build.operations]
        fastest: dict[str, Build] = {}
        for build in group:
            fastest[build.soc] = min(fastest.get(build.soc, build), build, key=lambda each: each.total_cycles)
        by_area = [Point(luts[soc], b.total_cycles, soc) for soc, b in fastest.items() if soc in luts]
        by_memory = [Point(b.ram_bytes, b.total_cycles, _name(b)) for b in group]
        figures = {
            ("speed-up", "speed-up over the fastest software"): _speed_up([*fastest.values()], group),
            ("profile", "where the cycles go"): _kinds([*fastest.values()]),
            ("area", "cycles against LUTs"): _scatter(by_area, "LUTs of the whole SoC"),
            ("memory", "time against memory"): _scatter(by_memory, "bytes of RAM, in the largest operation"),
        }
        stem = "".join(c if c.isascii() and c.isalnum() else "-" for c in scheme)[:40].strip("-") or "scheme"
        for (name, title), figure in figures.items():
            if figure:
                figure.suptitle(_short(f"{scheme}: ") + title)
                yield Plot(f"{stem}-{name}", f"{text(scheme)}: {title}", figure)


def _name(build: Build) -> str:
    return f"{build.soc} {build.first.impl}"


def _short(label: str) -> str:
    return text(label if len(label) <= _LABEL_CHARACTERS else label[:_LABEL_CHARACTERS] + "...")


def _axes(height: float) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7.5, height), layout="constrained")
    axes = figure.add_subplot()
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def _speed_up(shown: Sequence[Build], group: Sequence[Build]) -> Figure | None:
    known = [(build, ratios) for build in shown if (ratios := speed_ups(build, group))]
    if not known:
        return None
    figure, axes = _axes(1.3 + 0.5 * len(known))
    ops = [*{row.op: None for build, _ in known for row in build.operations}]
    for place, (build, ratios) in enumerate(known):
        for row, ratio in zip(build.operations, ratios, strict=True):
            index = ops.index(row.op)
            offset = 0.8 * ((index + 0.5) / len(ops) - 0.5)
            label = row.op if place == 0 else None
            bar = axes.barh(place + offset, ratio, 0.8 / len(ops), color=_COLOURS[index], label=label)
            axes.bar_label(bar, fmt="%.2f", padding=2, fontsize=7)
    axes.set_yticks(range(len(known)), [_short(_name(build)) for build, _ in known])
    axes.set_xlabel("times as fast as base")
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=len(ops), frameon=False)
    return figure


def _kinds(shown: Sequence[Build]) -> Figure | None:
    profiles = {_name(b): found for b in shown if (found := [r.profile for r in b.operations if r.profile])}
    if not profiles:
        return None
    figure, axes = _axes(1.3 + 0.35 * len(profiles))
    for place, found in enumerate(profiles.values()):
        cycles = [sum(profile.kinds.get(kind, 0) for profile in found) for kind in KINDS]
        shares = [100 * part / max(sum(cycles), 1) for part in cycles]
        for index, (kind, share) in enumerate(zip(KINDS, shares, strict=True)):
            axes.barh(
                place, share, left=sum(shares[:index]), color=_COLOURS[index], label=None if place else kind
            )
    axes.set_yticks(range(len(profiles)), [*map(_short, profiles)])
    axes.set_xlabel("% of the cycles of all operations")
    axes.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=len(KINDS), frameon=False)
    return figure


def _scatter(points: Sequence[Point], cost: str) -> Figure | None:
    if not points:
        return None
    figure, axes = _axes(4 + 0.17 * ((len(points) + 2) // 3))
    front = pareto_front(points)
    handles = axes.step(
        [p.cost for p in front], [p.cycles for p in front], where="post", color="#999999", lw=1
    )
    for number, point in enumerate(points):
        marker = _MARKERS[number % len(_MARKERS)]
        handles += axes.plot(point.cost, point.cycles, marker, color=_COLOURS[number % len(_COLOURS)])
    axes.set(xlabel=cost, ylabel="cycles, all operations together", yscale="log")
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    labels = ["Pareto front", *(_short(point.label) for point in points)]
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False, fontsize=8)
    return figure
