"""Our runs beside other people's systems: in cycles, time and area, and in memory."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from vexsaber.report.circuits import Circuit, Costs, clock_notes, other_rtl_note
from vexsaber.report.published import M4, Published, figures_of
from vexsaber.report.runs import Run, leading, operations_of
from vexsaber.report.sheet import Cell, Marked, PerOperation, Sheet, marked
from vexsaber.report.tables import notes, with_operations
from vexsaber.schemes import catalogue
from vexsaber.schemes.interface import KEM_OPS, SIGNATURE_OPS
from vexsaber.schemes.signature import Signature


def among_published(group: Sequence[Run], costs: Costs, chosen_ops: Collection[str]) -> Iterator[Sheet]:
    """Masked code stands beside masked systems alone."""
    yield from _among([run for run in group if not run.is_masked], costs, chosen_ops)
    if not chosen_ops or "decaps" in chosen_ops:
        yield from _among([run for run in group if run.is_masked], costs, ["decaps"])


def _among(group: Sequence[Run], costs: Costs, chosen_ops: Collection[str]) -> Iterator[Sheet]:
    """A run has a line for each flow, so that no line mixes the LUTs of one FPGA with another's clock."""
    if not (shown := leading(with_operations(group))):
        return
    masked = shown[0].is_masked
    theirs = [figure for figure in figures_of(shown[0].first.scheme, masked=masked) if any(figure.cycles)]
    if not theirs:
        return
    ops = _operations(shown)
    lines: list[list[Cell]] = []
    pairs: list[tuple[Run, Circuit]] = []
    for run in shown:
        name = marked(run.name, run.mark.letter)
        counts = run.cycles_cell(ops)
        area, routes = costs.area(run), costs.clocks(run)
        flows = [area, *routes] if area and not area.row.fmax_mhz else routes
        if not flows:
            lines.append([name, None, counts, None, None, None, None])
        for circuit in flows:
            row = circuit.row
            device = marked(f"{circuit.device}, {row.source}", circuit.mark_beside(run))
            times = _microseconds([run.cycles(op) for op in ops], row.fmax_mhz)
            lines.append([name, device, counts, row.fmax_mhz, times, row.lut, row.dsp])
            pairs.append((run, circuit))
    names, sources = _cited(theirs)
    for name, figure in zip(names, theirs, strict=True):
        times = _microseconds(figure.counts, figure.mhz)
        lines.append(
            [name, figure.device, PerOperation(figure.cycles), figure.mhz, times, figure.lut, figure.dsp]
        )
    sentences = [notes(shown), *clock_notes(circuit for _, circuit in pairs), other_rtl_note(pairs)]
    sentences += [
        sources,
        "A dash: not known to us. The devices differ, and this list is not complete.",
    ]
    columns = "system", "device", "cycles", "MHz", "µs", "LUT", "DSP"
    title = f"{shown[0].scheme}: among published {'masked ' if masked else ''}systems"
    column_notes = {"µs": "A time is the cycles over the clock."}
    sheet = Sheet(title, columns, lines, 2, " ".join(filter(None, sentences)), column_notes)
    yield _narrowed(sheet, ops, chosen_ops).without_empty_columns()


def _microseconds(counts: Sequence[int | None], mhz: float | None) -> Cell:
    return PerOperation([count and round(count / mhz) for count in counts]) if mhz else None


def time_against_memory(group: Sequence[Run], chosen_ops: Collection[str]) -> Iterator[Sheet]:
    """Only for a scheme that has a `lean` run among the rows."""
    shown = with_operations(group)
    if not any(run.first.impl == "lean" for run in shown):
        return
    ops = _operations(shown)
    lines: list[list[Cell]] = [
        [
            marked(run.name, run.mark.letter),
            run.cycles_cell(ops),
            run.per_operation([row.ram_bytes for row in run.operations], ops),
        ]
        for run in shown
    ]
    sentences = [notes(shown)]
    if theirs := [
        figure for figure in figures_of(shown[0].first.scheme) if figure.stack or figure.system == M4
    ]:
        names, sources = _cited(theirs)
        for name, figure in zip(names, theirs, strict=True):
            stack = PerOperation(figure.stack) if isinstance(figure.stack, tuple) else figure.stack
            lines.append([name, PerOperation(figure.cycles), stack])
        sentences += [sources, "They count the stack alone."]
    title, columns = f"{shown[0].scheme}: time against memory", ("system", "cycles", "RAM B")
    yield _narrowed(Sheet(title, columns, lines, 1, " ".join(sentences)), ops, chosen_ops)


def _operations(shown: Sequence[Run]) -> Sequence[str]:
    """All three of the scheme, as the published rows have a place for each."""
    signs = isinstance(catalogue().get(shown[0].first.scheme), Signature) or {"sign", "verify"} & {
        *operations_of(shown)
    }
    return SIGNATURE_OPS if signs else KEM_OPS


def _narrowed(sheet: Sheet, ops: Sequence[str], chosen: Collection[str]) -> Sheet:
    """From a figure for each of `ops` to those of the chosen ones, if any are. A note names them."""
    kept = [op for op in ops if op in chosen] or ops

    def narrowed(cell: Cell) -> Cell:
        if not isinstance(cell, PerOperation):
            return cell
        return PerOperation([value for op, value in zip(ops, cell.values, strict=True) if op in kept])

    column_notes = {**sheet.column_notes, "cycles": f"Figures are for {' / '.join(kept)}."}
    return replace(sheet, rows=[[*map(narrowed, row)] for row in sheet.rows], column_notes=column_notes)


def _cited(figures: Sequence[Published]) -> tuple[list[Cell], str]:
    """Each system's name with the number of its source, and the note that lists those."""
    cited = [f"{figure.source}. {figure.remark}".strip() for figure in figures]
    numbers = {source: str(number) for number, source in enumerate(dict.fromkeys(cited), 1)}
    names: list[Cell] = [
        Marked(figure.system, numbers[source]) for figure, source in zip(figures, cited, strict=True)
    ]
    listed = " ".join(f"({number}) {source}" for source, number in numbers.items())
    return names, f"Numbered rows were published by others, and not measured here: {listed}"
