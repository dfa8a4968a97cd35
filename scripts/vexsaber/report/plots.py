"""The report's plots. None holds its title, which a paper puts in the caption."""

import math
import textwrap
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from adjustText import adjust_text
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullFormatter

from vexsaber.measure.power.plot import t_against_time
from vexsaber.measure.profiling import KINDS
from vexsaber.report import conditions
from vexsaber.report.circuits import Circuit, Costs, area_note, other_rtl_note
from vexsaber.report.conditions import Mark
from vexsaber.report.document import Report
from vexsaber.report.published import figures_of
from vexsaber.report.runs import Run, foremost, leading, on_common_operations, operations_of
from vexsaber.report.sheet import marked, slug, text
from vexsaber.report.tables import baseline_kinds, baseline_names
from vexsaber.report.width import POINTS_PER_INCH
from vexsaber.results import OPERATIONS, PowerRow
from vexsaber.support.plotting import COLOURS, Plot

# Shape as well as colour, for a paper that is printed in grey.
_OURS, _USERS, _PUBLISHED = ("o", "#0072b2"), ("D", "#009e73"), ("s", "#d55e00")
_STEPS = {"keygen": 0, "encaps": 1, "sign": 1, "decaps": 2, "verify": 2}  # an operation's colour
_SMALL = 6.5  # the font of labels and notes
_SMALL_CHARACTER = 3.7  # its mean width, with some to spare
_MOST_NAMES = 32
_MOST_BESIDE_PUBLISHED = 8
_NAME_CHARACTERS = 40
_NOTE_LINES = 12
_TALLEST = 480  # of a scatter plot, so that it fits a page with its caption
_PANEL_WIDTH = 160  # the least that a scheme needs in the headline


class Dot(NamedTuple):
    cost: int
    duration: float  # in cycles, or in microseconds
    label: str
    style: tuple[str, str] = _OURS
    mark: Mark = Mark()


def pareto_front(points: Sequence[Dot]) -> list[Dot]:
    """Those that no other beats in both cost and duration."""
    front: list[Dot] = []
    for point in sorted(points):
        if not front or point.duration < front[-1].duration:
            front.append(point)
    return front


def every_plot(report: Report, width: float) -> Iterator[Plot]:
    if plot := headline(report.headline, width):
        yield plot
    uses: Counter[str] = Counter()  # two schemes' names may differ only in what a file's name drops
    groups = report.largest_schemes(len(report.runs)).values()
    of_schemes = (plot for group in groups for plot in of_scheme(group, report.costs, width))
    for plot in chain(of_schemes, of_power(report.power, width)):
        name = plot.name.lower()
        uses[name] += 1
        yield plot if uses[name] == 1 else replace(plot, name=f"{plot.name}-{uses[name]}")


def of_power(rows: Sequence[PowerRow], width: float) -> Iterator[Plot]:
    for row in rows:
        if row.t:
            yield replace(t_against_time(row, width), name="-".join(slug(part) for part in row.key if part))


def of_scheme(group: Sequence[Run], costs: Costs, width: float) -> Iterator[Plot]:
    """Those that these runs have the figures for. Each run must have operations."""
    figures = {
        ("speed-up", f"speed-up over {baseline_kinds(group)}"): _speed_up(group, width),
        ("profile", "where the cycles go"): _kinds(group, width),
        ("area", "cycles against LUTs"): against_area(group, costs, width),
        ("published", "among published systems"): _among_published(group, costs, width),
        ("masked", "among published masked systems"): _among_published(group, costs, width, masked=True),
        ("memory", "time against memory"): _against_memory(group, width),
    }
    stem = slug(group[0].first.scheme) or "scheme"
    for (name, title), figure in figures.items():
        if figure:
            yield Plot(f"{stem}-{name}", f"{text(group[0].scheme)}: {title}", figure)


def headline(by_scheme: Mapping[str, Sequence[Run]], width: float) -> Plot | None:
    """A panel for each scheme, with a bar for each run."""
    by_scheme = {name: alike for name, group in by_scheme.items() if (alike := on_common_operations(group))}
    if not by_scheme:
        return None
    everything = [run for group in by_scheme.values() for run in group]
    across = len(by_scheme) if width >= _PANEL_WIDTH * len(by_scheme) else 1
    down = len(by_scheme) // across
    bars = max(map(len, by_scheme.values()))
    notes = _marks(everything)
    if any(run.baseline for run in everything):
        notes.insert(0, f"In brackets: the speed-up of the whole bar over {_baseline(everything)}.")
    figure = _figure(width, 16 + down * (36 + 17 * bars), notes)
    panels = figure.subplots(down, across, squeeze=False).flat
    for axes, group in zip(panels, by_scheme.values(), strict=True):
        longest = max(run.total_cycles for run in group)
        for place, run in enumerate(group):
            counts = [row.cycles for row in run.operations]
            starts = [sum(counts[:index]) for index in range(len(counts))]
            colours = [COLOURS[_STEPS[row.op]] for row in run.operations]
            axes.barh([place] * len(counts), counts, 0.7, starts, color=colours)
            words = _rounded(run.total_cycles)
            if run.baseline:
                words += f" ({sum(run.baseline) / run.total_cycles:.1f}\N{MULTIPLICATION SIGN})"
            axes.annotate(
                words,
                (run.total_cycles, place),
                (3, 0),
                textcoords="offset points",
                va="center",
                size=_SMALL,
            )
        _name_bars(axes, group, width / across)
        label = f"{_short(group[0].scheme)}, cycles"
        if not _is_whole(group):
            label += f"\nof {_summed(group)}"
        axes.set(xlabel=label, xlim=(0, 1.45 * longest), ylim=(bars - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    present = {row.op for run in everything for row in run.operations}
    steps = [" or ".join(op for op in OPERATIONS if op in present and _STEPS[op] == n) for n in range(3)]
    _legend(figure, {words: COLOURS[step] for step, words in enumerate(steps) if words})
    return Plot("headline", "Cycles of each operation", figure)


def _baseline(shown: Sequence[Run]) -> str:
    """A chosen one needs its name."""
    return baseline_kinds(shown) if shown[0].rule.is_on_base else baseline_names(shown)


def _is_whole(shown: Sequence[Run]) -> bool:
    return len(operations_of(shown)) == conditions.OPERATIONS_OF_A_SCHEME


def _summed(shown: Sequence[Run]) -> str:
    return "all operations" if _is_whole(shown) else " + ".join(operations_of(shown))


def _rounded(cycles: int) -> str:
    """To three digits, as in 26.3k."""
    return str(EngFormatter(sep="").format_eng(float(f"{cycles:.3g}")))


def _short(name: str, most: int = _NAME_CHARACTERS) -> str:
    """Cut in the middle, as names that are alike mostly differ at their ends."""
    name = text(name)
    return name if len(name) <= most else f"{name[: most // 2 - 1]}..{name[1 - most // 2 :]}"


def _label(run: Run, name: str | None = None) -> str:
    return text(marked(_short(name or run.name), run.mark.letter))


def _marks(shown: Sequence[Run]) -> list[str]:
    return conditions.explained(run.mark for run in shown)


def _figure(width: float, height: float, notes: Sequence[str]) -> Figure:
    """The notes go at its foot, and add to its height."""
    note = text(" ".join(filter(None, notes)))
    lines = textwrap.wrap(note, int(width / _SMALL_CHARACTER), max_lines=_NOTE_LINES)
    size = width / POINTS_PER_INCH, (height + 1.2 * _SMALL * len(lines)) / POINTS_PER_INCH
    figure = Figure(figsize=size, dpi=144, layout="constrained")
    if lines:
        figure.supxlabel("\n".join(lines), x=0.01, ha="left", size=_SMALL, color="#444444")
    return figure


def _legend(figure: Figure, colours: Mapping[str, str]) -> None:
    patches = [Patch(color=colour, label=name) for name, colour in colours.items()]
    figure.legend(handles=patches, loc="outside upper center", ncols=len(patches))


def _name_bars(axes: Axes, shown: Sequence[Run], width: float) -> None:
    """A long name is broken into lines, so that it leaves over half of the width to the bars."""
    characters = max(int(0.42 * width / _SMALL_CHARACTER), 10)
    names = [textwrap.fill(_label(run), characters) for run in shown]
    axes.set_yticks(range(len(shown)), names, size=_SMALL, linespacing=0.9)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(shown) - 0.5, -0.5)


def _some_note(shown: Sequence[object], everything: Sequence[object]) -> str:
    return f"{len(shown)} of {len(everything):,} rows are named." if len(shown) < len(everything) else ""


def _speed_up(group: Sequence[Run], width: float) -> Figure | None:
    known = [run for run in group if run.baseline]
    if not (shown := on_common_operations(foremost(known, _MOST_NAMES))):
        return None
    notes = [f"Baseline: {baseline_names(shown)}.", *_marks(shown), _some_note(shown, known)]
    figure = _figure(width, 50 + 26 * len(shown), notes)
    axes = figure.add_subplot()
    ops = operations_of(shown)
    thickness = 0.85 / len(ops)
    for index, op in enumerate(ops):
        offset = (index - (len(ops) - 1) / 2) * thickness
        ratios = {
            place + offset: ratio
            for place, run in enumerate(shown)
            for row, ratio in zip(run.operations, run.speed_ups or (), strict=True)
            if row.op == op
        }
        bars = axes.barh([*ratios], [*ratios.values()], thickness, color=COLOURS[index])
        axes.bar_label(bars, fmt="%.2f", padding=2, size=_SMALL)
    _name_bars(axes, shown, width)
    axes.margins(x=0.15)
    axes.set_xlabel(f"times as fast as {'base' if shown[0].rule.is_on_base else 'the baseline'}")
    _legend(figure, dict(zip(ops, COLOURS, strict=False)))
    return figure


def _kinds(group: Sequence[Run], width: float) -> Figure | None:
    profiled = [
        run.with_only(ops) for run in group if (ops := [row.op for row in run.operations if row.profile])
    ]
    if not (shown := on_common_operations(foremost(profiled, _MOST_NAMES))):
        return None
    figure = _figure(width, 50 + 17 * len(shown), [*_marks(shown), _some_note(shown, profiled)])
    axes = figure.add_subplot()
    for place, run in enumerate(shown):
        profiles = [row.profile for row in run.operations if row.profile]
        cycles = [sum(profile.kinds.get(kind, 0) for profile in profiles) for kind in KINDS]
        shares = [100 * part / max(sum(cycles), 1) for part in cycles]
        starts = [sum(shares[:index]) for index in range(len(shares))]
        axes.barh([place] * len(shares), shares, 0.7, starts, color=COLOURS[: len(shares)])
    _name_bars(axes, shown, width)
    axes.set(xlabel=f"% of the cycles of {_summed(shown)}", xlim=(0, 100))
    _legend(figure, dict(zip(KINDS, COLOURS, strict=False)))
    return figure


def _style(run: Run) -> tuple[str, str]:
    return _USERS if run.is_users else _OURS


def _with_area(group: Sequence[Run], costs: Costs) -> list[tuple[Run, Circuit]]:
    return [(run, circuit) for run in leading(group) if (circuit := costs.area(run))]


def _soc_label(run: Run, circuit: Circuit) -> str:
    """Our fastest code on a SoC goes by the SoC's name alone."""
    return text(marked(_label(run, run.name if run.is_users else run.soc), circuit.mark_beside(run)))


def against_area(group: Sequence[Run], costs: Costs, width: float) -> Figure | None:
    if not (shown := on_common_operations([run for run in group if costs.area(run)])):
        return None
    pairs = _with_area(shown, costs)
    points = [
        Dot(circuit.row.lut, run.total_cycles, _soc_label(run, circuit), _style(run), run.mark)
        for run, circuit in pairs
    ]
    notes = [area_note(circuit for _, circuit in pairs), other_rtl_note(pairs)]
    return _scatter(points, "LUTs of the whole SoC", f"cycles of {_summed(shown)}", notes, width)


def _against_memory(group: Sequence[Run], width: float) -> Figure | None:
    if not (shown := on_common_operations(group)):
        return None
    points = [Dot(b.ram_bytes, b.total_cycles, _label(b), _style(b), b.mark) for b in shown]
    cost = f"bytes of RAM, in the largest {'operation' if _is_whole(shown) else 'of these operations'}"
    return _scatter(points, cost, f"cycles of {_summed(shown)}", [], width)


def _among_published(group: Sequence[Run], costs: Costs, width: float, masked: bool = False) -> Figure | None:
    """In time if every SoC is routed, else in cycles. Without key generation, for which some give none."""
    whole = [run for run in group if _is_whole([run]) and run.is_masked == masked]
    summed = slice(2 if masked else 1, None)  # only decapsulation is ever masked
    # Variants of a SoC would crowd out the published systems, so they are shown only if there is room.
    known = [run for run in leading(whole) if costs.area(run) or costs.clocks(run)]
    plain = [run for run in known if run.is_users or not run.first.settings]
    shown = foremost(
        plain if plain and len(known) > _MOST_BESIDE_PUBLISHED else known, _MOST_BESIDE_PUBLISHED
    )
    in_time = all(costs.clocks(run) for run in shown)
    # A routed point has the LUTs of the netlist that gave its clock.
    pairs = (
        [(run, route) for run in shown for route in costs.clocks(run)]
        if in_time
        else _with_area(shown, costs)
    )

    def duration(cycles: int, mhz: float | None) -> float:
        return cycles / mhz if in_time and mhz else cycles

    theirs = [
        Dot(
            figure.lut,
            duration(sum(filter(None, figure.counts[summed])), figure.mhz),
            f"{figure.system}\n{_hardware(figure.device, figure.mhz)}",
            _PUBLISHED,
        )
        for figure in figures_of(group[0].first.scheme, masked=masked)
        if figure.lut and figure.mhz and all(figure.counts[summed])
    ]
    if not theirs or not pairs:
        return None
    ours = []
    for run, circuit in pairs:
        routes = [circuit] if in_time else costs.clocks(run)
        clocks = [_clock(route, run, circuit.device) for route in routes] or ["not routed"]
        cycles = sum(row.cycles for row in run.operations[summed])
        label = f"{_soc_label(run, circuit)}\n{_short(', '.join([circuit.device, *clocks]), 60)}"
        ours.append(
            Dot(circuit.row.lut, duration(cycles, circuit.row.fmax_mhz), label, _style(run), run.mark)
        )
    notes = [
        "Squares are published by others, and not all published systems are here.",
        "Our times are simulated cycles over the routed clock."
        if in_time
        else "Not every SoC is routed, so these are cycles.",
        f"Our {area_note(circuit for _, circuit in pairs)}",
        "DSP blocks and RAM are not counted.",
        other_rtl_note([*pairs, *((run, route) for run, _ in pairs for route in costs.clocks(run))]),
        _some_note(shown if in_time else pairs, known),
    ]
    operations = " + ".join(row.op for row in whole[0].operations[summed])
    axis = f"{'microseconds' if in_time else 'cycles'}, {operations}"
    return _scatter([*theirs, *ours], "LUTs", axis, notes, width, with_front=False)


def _clock(route: Circuit, run: Run, device: str) -> str:
    elsewhere = "" if route.device == device else f" on {route.device}"
    return text(marked(f"{text(route.row.fmax_mhz)} MHz{elsewhere}{route.variant}", route.mark_beside(run)))


def _hardware(device: str | None, mhz: float | None) -> str:
    return f"{device or 'device not known'}, {text(mhz)} MHz" if mhz else device or "device not known"


def _to_name(points: Sequence[Dot], front: Collection[tuple[int, float]]) -> Sequence[Dot]:
    """Of too many, the user's and those on the Pareto front."""
    if len(points) <= _MOST_NAMES:
        return points
    notable = [point for point in points if point.style == _USERS or point[:2] in front]
    notable.sort(key=lambda point: (point.style != _USERS, point[:2] not in front, point.duration))
    return notable[:_MOST_NAMES]


def _scatter(
    points: Sequence[Dot],
    cost: str,
    duration: str,
    notes: Sequence[str],
    width: float,
    with_front: bool = True,
) -> Figure:
    front = {point[:2] for point in (pareto_front(points) if with_front else points)}
    named = _to_name(points, front)
    # The names may cover a twelfth of the plot. With any more, some find no free place near their point.
    covered = sum(_SMALL_CHARACTER * len(point.label) * 1.4 * _SMALL for point in named)
    height = max(min(0.6 * width, 230), 170, 12 * covered / min(width, 360))
    hollow = "Filled points are the Pareto front." if any(point[:2] not in front for point in points) else ""
    notes = [hollow, *notes, *conditions.explained(point.mark for point in named), _some_note(named, points)]
    figure = _figure(width, min(height, _TALLEST), notes)
    axes = figure.add_subplot()
    if len(named) < len(points):
        axes.plot([p.cost for p in points], [p.duration for p in points], ".", color="#cccccc", markersize=3)
    for marker, colour in dict.fromkeys(point.style for point in named):
        for on_front, face in ((False, "white"), (True, colour)):
            alike = [p for p in named if p.style == (marker, colour) and (p[:2] in front) == on_front]
            xs, ys = [p.cost for p in alike], [p.duration for p in alike]
            axes.plot(xs, ys, marker, color=colour, markerfacecolor=face, markersize=4)
    fewest, most = min(point.duration for point in points), max(point.duration for point in points)
    room = max((most / fewest) ** 0.12, 1.6)
    axes.set(xlabel=cost, ylabel=duration, yscale="log", ylim=(fewest / room, most * room))
    axes.set_xlim(0, 1.15 * max(1, *(point.cost for point in points)))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if math.log10(most / fewest) < 4 else (1,)))
    axes.yaxis.set_minor_formatter(NullFormatter())
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(EngFormatter(sep=""))
    axes.grid(alpha=0.2)
    with warnings.catch_warnings(action="ignore"):  # of a glyph that the font lacks
        _name_points(axes, named)
    return figure


def _name_points(axes: Axes, points: Sequence[Dot]) -> None:
    """Call this last, as it fixes the layout. A thin line leads from each name to its point."""
    figure = axes.figure.figure
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    # A name of two lines starts a little above its point. Right on it, it may swing around and never leave.
    raised = [p for p in points if "\n" in p.label]
    starts = [p.duration * (1.1 if p in raised else 1) for p in points]
    adjust_text(
        [
            axes.text(p.cost, y, p.label, ha="center", va="center", size=_SMALL)
            for p, y in zip(points, starts, strict=True)
        ],
        x=[p.cost for p in raised] or None,  # it avoids these, and where the names start
        y=[p.duration for p in raised] or None,
        target_x=[p.cost for p in points],
        target_y=[p.duration for p in points],
        ax=axes,
        expand=(1.15, 1.5),  # the room around a name
        force_text=(0.3, 0.6),
        force_static=(0.3, 0.6),
        # Pulling a name back, or swapping two so that their lines do not cross, leaves names on others.
        force_pull=0.0,
        prevent_crossings=False,
        iter_lim=300,  # by default it stops after a time, so that no two plots would be alike
        min_arrow_len=0,
        arrowprops={"arrowstyle": "-", "color": "#777777", "linewidth": 0.4},
    )
