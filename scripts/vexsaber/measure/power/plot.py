"""The plot of t against time, from a result row alone."""

from collections import Counter

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import StrMethodFormatter

from vexsaber.results import PowerRow
from vexsaber.support.console import printable
from vexsaber.support.plotting import COLOURS, Plot

_POINTS_PER_INCH = 72
_HEIGHT, _LEGEND_LINE, _LEGEND_COLUMN = 150, 11, 150  # points
_NAME_CHARACTERS = 32
_LINEAR_THRESHOLDS = 10  # beyond so many, the scale is logarithmic
_LINEAR_T = 10  # and then only this much of it stays linear
_OTHERS = "#dddddd"


def t_against_time(row: PowerRow, width: float) -> Plot:
    """A strip under the curve shows the function that runs. The row must have its `t`."""
    assert row.t
    count = min(len(row.t.least), len(row.t.greatest))
    edges = np.linspace(0, row.cycles or count, count + 1)
    marks = sorted((stretch, name) for stretch, name in row.t.functions if stretch < count)
    ends = [*(stretch for stretch, _ in marks[1:]), count]
    spans = [
        (name, edges[start], edges[end] - edges[start])
        for (start, name), end in zip(marks, ends, strict=False)
    ]
    time: Counter[str] = Counter()
    for name, _, length in spans:
        time[name] += length
    colours = {name: colour for (name, _), colour in zip(time.most_common(), COLOURS, strict=False)}
    handles = [Patch(color=colour, label=_label(name)) for name, colour in colours.items()]
    handles += [Patch(color=_OTHERS, label="other functions")] if len(time) > len(colours) else []
    columns = max(int(width // _LEGEND_COLUMN), 1)
    height = _HEIGHT + _LEGEND_LINE * -(-len(handles) // columns)

    figure = Figure(figsize=(width / _POINTS_PER_INCH, height / _POINTS_PER_INCH), layout="constrained")
    curve, strip = figure.subplots(2, sharex=True, height_ratios=[14, 1])
    if count:
        curve.stairs(row.t.greatest[:count], edges, baseline=row.t.least[:count], fill=True, color="#333333")
    for side in (1, -1) if row.threshold else ():
        curve.axhline(side * (row.threshold or 0), color="#d55e00", linewidth=0.8, linestyle="--")
    reach = 1.15 * max(row.max_t, row.threshold or 1)
    if row.threshold and row.max_t > _LINEAR_THRESHOLDS * row.threshold:
        # One sample without noise would flatten all other leaks, and the threshold with them.
        curve.set_yscale("symlog", linthresh=_LINEAR_T)
        curve.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    curve.set(ylabel=f"t, order {row.order}", xlim=(0, edges[-1] or 1), ylim=(-reach, reach))
    for name in time:
        own = [(start, length) for other, start, length in spans if other == name]
        strip.broken_barh(own, (0, 1), facecolors=colours.get(name, _OTHERS))
    strip.set(xlabel="cycle", yticks=[], ylim=(0, 1))
    strip.spines["left"].set_visible(False)
    strip.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if handles:
        figure.legend(
            handles, [str(each.get_label()) for each in handles], loc="outside lower center", ncols=columns
        )
    words = [part for part in row.key if part]
    return Plot("t", f"{', '.join(words)}: t against time in {row.traces:,} traces", figure)


def _label(function: str) -> str:
    """A long name keeps its end, as a library's names all begin alike."""
    name = printable(function)
    return name if len(name) <= _NAME_CHARACTERS else f"…{name[1 - _NAME_CHARACTERS :]}"
