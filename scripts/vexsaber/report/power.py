"""The tables of power tests."""

from collections.abc import Sequence

from vexsaber.report.sheet import Cell, Sheet
from vexsaber.results import PowerRow

_NAMES = "scheme", "SoC", "implementation", "operation"


def toggles_sheet(rows: Sequence[PowerRow]) -> Sheet:
    units = [*dict.fromkeys(unit for row in rows for unit in row.units or ())]

    def line(row: PowerRow) -> list[Cell]:
        of_units = (round(row.units[unit]) if row.units and unit in row.units else None for unit in units)
        return [*_names(row), round(row.toggles), *of_units]

    note = "Bits that change in flip-flops, register files and the RAM's ports, in simulation. Not joules."
    return Sheet("Toggles of one call", [*_NAMES, "toggles", *units], [*map(line, rows)], len(_NAMES), note)


def leakage_sheet(rows: Sequence[PowerRow]) -> Sheet:
    def line(row: PowerRow) -> list[Cell]:
        verdict = None if row.leaks is None else "found" if row.leaks else "none found"
        return [*_names(row), row.order, row.traces, row.cycles, row.max_t, row.threshold, verdict]

    columns = [*_NAMES, "order", "traces", "cycles", "max t", "threshold", "leakage"]
    note = "Fixed against random, in RTL without delays. A finding must repeat in a second set of traces."
    return Sheet("Simulated power leakage", columns, [*map(line, rows)], len(_NAMES), note)


def _names(row: PowerRow) -> list[Cell]:
    impl = " ".join(filter(None, [row.impl, row.flags, "(zero masks)" if row.zero_masks else ""]))
    return [row.scheme, row.soc_label, impl, row.op]
