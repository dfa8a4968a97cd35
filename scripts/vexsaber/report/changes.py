"""What changed between two sets of results."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from vexsaber.report.circuits import Circuit
from vexsaber.report.conditions import Conditions, Mark, is_region, with_extension
from vexsaber.report.document import Report
from vexsaber.report.sheet import Cell, Sheet
from vexsaber.schemes.outside.oracles import OF_A_FILE
from vexsaber.support.errors import InputError

_CYCLE_FIGURES = ("cycles", "ram_bytes", "code_bytes")
_AREA_FIGURES = ("lut", "ff", "dsp", "bram", "fmax_mhz")
_REGRESSION, _NOT_COMPARED = "REGRESSION", "NOT COMPARED"


@dataclass(frozen=True)
class Changes:
    """Both kinds fail the gate, as a figure without a counterpart may hide any regression."""

    sheet: Sheet
    regressions: int
    uncompared: int


@dataclass(frozen=True, eq=False)
class _Figure:
    """Figures compare if they have one `row`, `name` and `basis`.

    None of these has the image, the RTL, the extension or the tools, whose effect a comparison shows.
    """

    row: str
    name: str
    value: float
    basis: str  # what it was measured over, and where
    conditions: Conditions
    mark: Mark
    extension: str  # as it follows the SoC's name


_ByName = Mapping[tuple[str, str], Sequence[_Figure]]


def _cycle_figures(report: Report) -> Iterator[_Figure]:
    for run in (run for group in report.runs.values() for run in group):
        for row in run.rows.values():
            basis = [row.target]
            if not is_region(row):
                basis.append("1 seed" if row.runs == 1 else f"{row.runs} seeds")
            if row.check and row.check.startswith(OF_A_FILE):  # which has its own seeds and messages
                basis.append(row.check)
            extension = with_extension(row)
            words = f"{run.scheme} {run.name.replace(extension, '', 1)} {row.op}"
            for name in _CYCLE_FIGURES:
                yield _Figure(
                    words, name, getattr(row, name), ", ".join(basis), run.conditions, run.mark, extension
                )


def _area_figures(report: Report) -> Iterator[_Figure]:
    """Of several seeds, the one with the best clock counts."""
    by_flow: dict[Hashable, list[Circuit]] = defaultdict(list)
    for each in report.circuits:
        by_flow[each.row.board, each.soc, each.row.source, each.conditions].append(each)
    for routes in by_flow.values():
        best = max(routes, key=lambda circuit: circuit.row.fmax_mhz or 0)
        seeds = sorted({each.row.seed for each in routes if each.row.seed is not None})
        row, basis = best.row, f"seed {' or '.join(map(str, seeds))}" if seeds else "no seed"
        of_cells = {
            "gate_equivalents": row.gate_equivalents,
            "longest_path": row.longest_path.ns if row.longest_path else None,
        }
        for name, value in ({name: getattr(row, name) for name in _AREA_FIGURES} | of_cells).items():
            library = f" in {row.library}" if name in of_cells else ""
            if value is not None:
                extension = with_extension(row)
                words = f"{row.board} {best.soc.removesuffix(extension)} {row.source}{library}"
                yield _Figure(words, name, value, basis, best.conditions, best.mark, extension)


def _power_figures(report: Report) -> Iterator[_Figure]:
    """t is a matter of chance, so only the verdict on it is compared."""
    for row in report.power:
        words, basis = " ".join(filter(None, row.key)), f"{row.traces:,} traces of seed {row.seed}"
        for name, value in ("toggles", row.toggles), ("leaks", int(bool(row.leaks))):
            yield _Figure(words, name, value, basis, Conditions(), Mark(), "")


def _by_name(report: Report) -> _ByName:
    figures: dict[tuple[str, str], list[_Figure]] = {}
    for figure in (*_cycle_figures(report), *_area_figures(report), *_power_figures(report)):
        figures.setdefault((figure.row, figure.name), []).append(figure)
    return figures


def _counterpart(new: _Figure, olds: Sequence[_Figure]) -> _Figure | None:
    """That on the same basis under the most like conditions, and of those the latest."""

    def likeness(old: _Figure) -> tuple[bool, bool, int]:
        alike = sum(mine == theirs for mine, theirs in zip(old.conditions, new.conditions, strict=True))
        return _variant(old) == _variant(new), old.extension == new.extension, alike

    return max((old for old in reversed(olds) if old.basis == new.basis), key=likeness, default=None)


def _variant(figure: _Figure) -> Hashable:
    """Old figures that share this are runs of one thing, so it is enough to compare one of them."""
    return figure.basis, figure.conditions.compiler, figure.conditions.flags


def _label(figure: _Figure, among: Sequence[_Figure]) -> str:
    meaning = "; ".join(filter(None, [figure.extension.strip(), figure.mark.meaning]))
    return f"{figure.row} ({meaning})" if len(among) > 1 and meaning else figure.row


def _lines(olds: Sequence[_Figure], news: Sequence[_Figure], threshold: float) -> Iterator[list[Cell] | None]:
    """For the figures of one name. None stands for one that is unchanged."""
    pairs = [(_counterpart(new, olds), new) for new in news]
    compared = {_variant(old) for old, _ in pairs if old}
    left = [*{_variant(old): old for old in olds if _variant(old) not in compared}.values()]
    for old, new in pairs:
        start: list[Cell] = [_label(new, news), new.name]
        if old is None and left:
            other = left.pop()
            yield [*start, _NOT_COMPARED, other.value, new.value, f"was {other.basis}; is {new.basis}"]
        elif old is None:
            yield [*start, _NOT_COMPARED, None, new.value, "new"]
        elif old.value == new.value:
            yield None
        else:
            change = 100 * (new.value - old.value) / old.value if old.value else math.inf
            loss = -change if new.name == "fmax_mhz" else change
            yield [*start, _verdict(loss, threshold), old.value, new.value, f"{change:+.2f}%"]
    for old in left:
        yield [_label(old, olds), old.name, _NOT_COMPARED, old.value, None, "gone"]


def compare(old: Report, new: Report, threshold: float) -> Changes:
    """A regression is a figure that got worse by more than `threshold` percent."""
    before, after = _by_name(old), _by_name(new)
    if not before.keys() & after.keys():
        raise InputError("the old and the new results have no row in common, so nothing can be compared")
    every_line = [
        line
        for key in {**before, **after}
        for line in _lines(before.get(key, ()), after.get(key, ()), threshold)
    ]
    lines = [line for line in every_line if line]
    for run in (run for group in new.runs.values() for run in group):
        for each in run.rows.values():
            if not each.verified and not is_region(each):
                lines.append([" ".join(each.key), "verified", _REGRESSION, None, "false", None])
    columns = "row", "figure", "verdict", "old", "new", "change"
    sheet = Sheet("Changes", columns, lines, 3, f"{every_line.count(None)} figures are unchanged.")
    verdicts = [line[2] for line in lines]
    return Changes(sheet, verdicts.count(_REGRESSION), verdicts.count(_NOT_COMPARED))


def _verdict(loss: float, threshold: float) -> str:
    if loss > threshold:
        return _REGRESSION
    return "worse" if loss > 0 else "better"
