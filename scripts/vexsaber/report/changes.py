"""What changed between two sets of results."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from vexsaber.errors import InputError
from vexsaber.report.document import Report
from vexsaber.report.sheet import Cell, Sheet

_CYCLE_FIGURES = ("cycles", "ram_bytes", "code_bytes")
_AREA_FIGURES = ("lut", "ff", "dsp", "bram", "fmax_mhz")


@dataclass(frozen=True)
class Comparison:
    sheet: Sheet
    regressions: int


def _figures(report: Report) -> Iterator[tuple[tuple[str, str], float]]:
    for row in report.cycles:
        yield from (
            ((" ".join(row.key + row.conditions), name), getattr(row, name)) for name in _CYCLE_FIGURES
        )
    # Slowest first, so that of several seeds the best clock counts.
    for area in sorted(report.areas, key=lambda row: row.fmax_mhz or 0):
        present = (name for name in _AREA_FIGURES if getattr(area, name) is not None)
        yield from (((" ".join(area.key[:-1]), name), getattr(area, name)) for name in present)


def compare(old: Report, new: Report, threshold: float) -> Comparison:
    """A regression is a figure that got worse by more than `threshold` percent."""
    before, after = dict(_figures(old)), dict(_figures(new))
    if not before.keys() & after.keys():
        raise InputError("the old and the new results have no row in common, so nothing can be compared")
    lines: list[list[Cell]] = []
    for key in before | after:
        was, now = before.get(key), after.get(key)
        if was is None or now is None:
            if key[1] in ("cycles", "lut"):
                lines.append([*key, "new" if was is None else "gone", was, now, None])
        elif was != now:
            change = 100 * (now - was) / was if was else math.inf
            loss = -change if key[1] == "fmax_mhz" else change
            verdict = "REGRESSION" if loss > threshold else "worse" if loss > 0 else "better"
            lines.append([*key, verdict, was, now, f"{change:+.2f}%"])
    unverified = [" ".join(row.key) for row in new.cycles if not row.verified]
    lines += [[name, "verified", "REGRESSION", None, "false", None] for name in unverified]
    same = sum(before[key] == after[key] for key in before.keys() & after.keys())
    sheet = Sheet(
        "Changes",
        ("row", "figure", "verdict", "old", "new", "change"),
        lines,
        3,
        f"{same} figures are unchanged.",
    )
    return Comparison(sheet, sum(line[2] == "REGRESSION" for line in lines))
