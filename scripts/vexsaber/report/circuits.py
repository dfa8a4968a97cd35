"""Rows of area and clock, and which of them belong beside a run's cycles."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from vexsaber.fpga.boards import BOARDS, ECP5, XC7
from vexsaber.report import conditions
from vexsaber.report.conditions import Conditions, Mark
from vexsaber.report.runs import Run, completed, soc_name
from vexsaber.report.sheet import Cell, marked
from vexsaber.results import AreaRow

_DEVICES = {XC7.name: "Artix-7", ECP5.name: "ECP5"}
_OTHER_RTL = "†"


@dataclass(frozen=True)
class Circuit:
    """One SoC on one board, from synthesis or from routing with one seed."""

    row: AreaRow
    conditions: Conditions
    soc: str  # the name that the reader sees, which the user may change
    mark: Mark = field(default_factory=Mark)

    @property
    def name_cell(self) -> Cell:
        return marked(self.soc, self.mark.letter)

    @property
    def device(self) -> str:
        """The FPGA's family, within which LUTs compare."""
        board = BOARDS.get(self.row.board)
        return _DEVICES[board.family.name] if board else self.row.board

    @property
    def variant(self) -> str:
        """Such as " without DSPs", or else empty."""
        return self.row.source.removeprefix("routing").removeprefix("synthesis")

    def mark_beside(self, run: Run) -> str:
        return _OTHER_RTL if self.row.rtl != run.first.rtl else ""


def circuits(rows: Iterable[AreaRow]) -> list[Circuit]:
    """No row replaces another: a repeated measurement is joined, and any other is kept apart."""
    kept: list[AreaRow] = []
    places: dict[Hashable, int] = {}
    for row in rows:
        key = row.key, row.rtl, conditions.of_area(row), row.lut, row.ff, row.dsp, row.bram, row.fmax_mhz
        if key in places and _gates_agree(earlier := kept[places[key]], row):
            # The row with gate equivalents has them in its units too.
            kept[places[key]] = completed(row, earlier) if row.library else completed(earlier, row)
        else:
            places[key] = len(kept)
            kept.append(row)
    told_apart = conditions.told_apart([(row.key, conditions.of_area(row), row) for row in kept])
    pairs = zip(kept, told_apart, strict=True)
    return with_marks([Circuit(row, each, soc_name(row)) for row, each in pairs])


def _gates_agree(one: AreaRow, other: AreaRow) -> bool:
    counts = {(row.library, row.gate_equivalents) for row in (one, other) if row.gate_equivalents is not None}
    return len(counts) < 2 and len({one.longest_path, other.longest_path} - {None}) < 2


def with_marks(group: Sequence[Circuit]) -> list[Circuit]:
    """In capitals, as a report's small letters stand for its runs."""
    capitals = map(str.upper, conditions.letters())
    marks = conditions.marks((circuit.conditions for circuit in group), capitals)
    return [replace(circuit, mark=marks[circuit.conditions]) for circuit in group]


class Costs:
    """Finds the area and the clocks of a run's SoC: from the run's own RTL, or else the latest."""

    def __init__(self, group: Sequence[Circuit]) -> None:
        # Families and flows differ in their LUTs, so one of each is counted: synthesis, if there is any.
        ranked = sorted(
            group, key=lambda each: (each.row.fmax_mhz is not None, each.row.source != "synthesis")
        )
        flow = (ranked[0].device, ranked[0].row.source) if ranked else None
        self._counted: dict[str, list[Circuit]] = defaultdict(list)
        self._routed: dict[str, dict[str, list[Circuit]]] = defaultdict(lambda: defaultdict(list))
        self._mapped: dict[str, list[Circuit]] = defaultdict(list)
        libraries = [circuit.row.library for circuit in group if circuit.row.library]
        for circuit in group:
            if libraries and circuit.row.library == libraries[-1]:  # as two libraries do not compare
                self._mapped[circuit.row.soc_label].append(circuit)
            if (circuit.device, circuit.row.source) == flow:
                self._counted[circuit.row.soc_label].append(circuit)
            if circuit.row.fmax_mhz:
                self._routed[circuit.row.soc_label][circuit.row.board + circuit.variant].append(circuit)

    def area(self, run: Run) -> Circuit | None:
        return _one_of(self._counted, run)

    def gates(self, run: Run) -> Circuit | None:
        """In a library of cells."""
        return _one_of(self._mapped, run)

    def clocks(self, run: Run) -> list[Circuit]:
        """For each board, with DSPs and without, the best of its seeds."""
        by_board = self._routed.get(run.first.hardware_label, {}).values()
        own = filter(None, (_of_its_design(routes, run) for routes in by_board))
        return [max(_nearest(routes, run), key=lambda each: each.row.fmax_mhz or 0) for routes in own]


def _one_of(by_soc: Mapping[str, Sequence[Circuit]], run: Run) -> Circuit | None:
    candidates = _of_its_design(by_soc.get(run.first.hardware_label, []), run)
    return _nearest(candidates, run)[-1] if candidates else None


def _of_its_design(candidates: Sequence[Circuit], run: Run) -> list[Circuit]:
    """Without those that are known to be other hardware of the same name, such as an extension's variant."""
    label = run.first.hardware_label
    wanted = conditions.features(run.first, label)
    return [each for each in candidates if not wanted or conditions.features(each.row, label) in ("", wanted)]


def _nearest(candidates: Sequence[Circuit], run: Run) -> list[Circuit]:
    """Those of the run's RTL, if any, and under the conditions of the latest."""
    best = max(reversed(candidates), key=lambda circuit: circuit.row.rtl == run.first.rtl)
    return [each for each in candidates if each.conditions == best.conditions]


def area_note(shown: Iterable[Circuit]) -> str:
    """Of the circuits that `Costs.area` gave."""
    boards = {circuit.row.board: circuit.row.source for circuit in shown}
    return f"LUT: {next(iter(boards.values()))} for {' and '.join(boards)}." if boards else ""


def other_rtl_note(pairs: Iterable[tuple[Run, Circuit]]) -> str:
    if any(circuit.mark_beside(run) for run, circuit in pairs):
        return f"({_OTHER_RTL}) Area or clock of other RTL than the cycles ran on."
    return ""


def clock_notes(shown: Iterable[Circuit]) -> list[str]:
    return list(dict.fromkeys(circuit.row.note for circuit in shown if circuit.row.note))
