"""The tables of measured figures, which `bench`, `synth`, `sweep` and `report` show."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from vexsaber.isa.pipeline import PIPES
from vexsaber.measure.baselines import PORTABLE
from vexsaber.measure.profiling import KINDS, STALLS
from vexsaber.report import conditions
from vexsaber.report.circuits import Circuit, Costs, area_note, circuits, clock_notes, other_rtl_note
from vexsaber.report.runs import Run, operations_of, runs
from vexsaber.report.sheet import Cell, PerOperation, Sheet, marked, text
from vexsaber.results import OPERATIONS, AreaRow, CycleRow, Profile

_KERNELS = ("polymul", "matvec", "keccak", "ntt", "intt")
_HEADINGS = {"keccak": "Keccak-f"}
_TOP_FUNCTIONS = 12
_GATES_NOTE = (
    "A gate equivalent (GE) is the area of the library's smallest two-input NAND. Source: Yosys synthesis "
    "for least area, without wires or a clock constraint. The main RAM is left out, and every other memory "
    "is made of flip-flops."
)
_PATH = "path ns"
_AREA_COLUMNS = "LUT", "GE", _PATH
_CLOCK_COLUMNS = "routed on", "MHz", "µs", "area-time"
_PATH_NOTE = (
    "The longest path is an estimate for the logic alone, mapped again for speed: without wires, flip-flops "
    "or the RAM's own time. It compares designs, and is no clock."
)


def cycle_sheets(rows: Iterable[CycleRow], *, kernels: bool = True) -> Iterator[Sheet]:
    makers = (cycles, spread, kernel_cycles, stages) if kernels else (cycles, spread)
    for group in runs(rows).values():
        for make in makers:
            yield from make(group)


def area_sheet(rows: Sequence[AreaRow]) -> Sheet:
    return area(circuits(rows))


def with_operations(group: Iterable[Run]) -> list[Run]:
    return [run for run in group if run.operations]


def operation_names(shown: Iterable[Run]) -> str:
    """In the order of a cell's figures."""
    return " / ".join(operations_of(shown))


def ram_cells(shown: Sequence[Run]) -> list[Cell]:
    """That of the largest operation, which compares only if all have the same ones. Or else that of each."""
    ops = operations_of(shown)
    if all(len(run.operations) == len(ops) for run in shown):
        return [run.ram_bytes for run in shown]
    return [run.per_operation([row.ram_bytes for row in run.operations], ops) for run in shown]


def notes(shown: Sequence[Run]) -> str:
    """What holds for all of these runs, and what their marks mean."""
    sentences = conditions.in_common(run.conditions for run in shown)
    sentences += conditions.explained(run.mark for run in shown)
    if any(run.first.impl == PORTABLE for run in shown):
        name = next(run.impl or run.soc for run in shown if run.first.impl == PORTABLE)
        sentences.append(f"{name} is our plain C, written to be read and not for speed.")
    return " ".join(sentences)


def _marks_note(shown: Iterable[Run]) -> str:
    return " ".join(conditions.explained(run.mark for run in shown))


def speed_up_note(shown: Sequence[Run]) -> str:
    """Names each baseline: by its row if the reader can see that, and otherwise by its cycles."""
    baselines = baseline_names(shown)
    sentences = [f"Speed-up is over {baseline_kinds(shown)}: {baselines}."] if baselines else []
    for lacking in dict.fromkeys(run.rule.lacking for run in shown if run.baseline is None):
        sentences.append(f"No speed-up is given without {lacking} and over the same seeds.")
    return " ".join(sentences)


def baseline_kinds(shown: Iterable[Run]) -> str:
    """What the speed-ups are over, as in "the fastest software on base"."""
    return " or ".join(dict.fromkeys(run.rule.over for run in shown if run.baseline))


def baseline_names(shown: Sequence[Run]) -> str:
    letters: dict[tuple[int, ...], dict[str, None]] = defaultdict(dict)
    names: dict[tuple[int, ...], str] = {}
    for run in shown:
        if run.baseline:
            letters[run.baseline][run.mark.letter] = None
        if run.is_baseline and run.baseline == tuple(r.cycles for r in run.operations):
            names.setdefault(run.baseline, run.label)
    phrases = []
    for baseline, its_letters in letters.items():
        name = names.get(baseline) or f"{text(PerOperation(baseline))} cycles"
        rows = " and ".join(f"({letter})" if letter else "unmarked rows" for letter in its_letters)
        phrases.append(f"for {rows}, {name}" if len(letters) > 1 else name)
    return "; ".join(phrases)


def cycles(group: Sequence[Run]) -> Iterator[Sheet]:
    if not (shown := with_operations(group)):
        return
    ops = operations_of(shown)
    lines = [
        [
            *run.name_cells,
            *map(run.cycles, OPERATIONS),
            run.speed_up_cell(ops),
            *map(run.cycles, ("matvec", "keccak")),
            ram,
            run.operations[0].code_bytes,
        ]
        for run, ram in zip(shown, ram_cells(shown), strict=True)
    ]
    columns = "soc", "impl", *OPERATIONS, "speed-up", "matvec", "Keccak-f", "RAM B", "code B"
    sheet = Sheet(f"{shown[0].scheme}: cycles", columns, lines, note=notes(shown)).without_empty_columns()
    if "speed-up" in sheet.columns:
        note = f"{speed_up_note(shown)} The ratios are for {operation_names(shown)}."
        yield replace(sheet, column_notes={"speed-up": note})
    else:
        yield replace(sheet, note=f"{sheet.note} {speed_up_note(shown)}".strip())


def spread(group: Sequence[Run]) -> Iterator[Sheet]:
    shown = [run for run in with_operations(group) if run.operations[0].runs > 1]
    lines = [
        [*run.name_cells, row.op, row.cycles, row.min_cycles, row.max_cycles, row.runs]
        for run in shown
        for row in run.operations
    ]
    if lines:
        columns = "soc", "impl", "op", "mean", "min", "max", "seeds"
        title = f"{shown[0].scheme}: spread of cycles"
        yield Sheet(title, columns, lines, 3, _marks_note(shown)).without_empty_columns()


def kernel_cycles(group: Sequence[Run]) -> Iterator[Sheet]:
    return _parts("kernels", _KERNELS, group)


def stages(group: Sequence[Run]) -> Iterator[Sheet]:
    ops = dict.fromkeys(op for run in group for op in run.rows if op not in (*OPERATIONS, *_KERNELS))
    return _parts("stages", [*ops], group)


def _parts(title: str, ops: Sequence[str], group: Sequence[Run]) -> Iterator[Sheet]:
    wanted = set(ops)
    if shown := [b for b in group if not wanted.isdisjoint(b.rows) and not conditions.is_region(b.first)]:
        lines = [[*run.name_cells, *map(run.cycles, ops)] for run in shown]
        columns = ["soc", "impl", *(_HEADINGS.get(op, op) for op in ops)]
        title = f"{shown[0].scheme}: cycles of {title}"
        yield Sheet(title, columns, lines, note=_marks_note(shown)).without_empty_columns()


def regions(group: Sequence[Run]) -> Iterator[Sheet]:
    """Those that a program named, in `run`."""
    shown = [run for run in group if conditions.is_region(run.first)]
    lines = [
        [*run.name_cells, row.op, row.runs, row.cycles, row.min_cycles, row.max_cycles, row.instructions]
        for run in shown
        for row in run.rows.values()
    ]
    if lines:
        columns = "soc", "impl", "region", "runs", "mean", "min", "max", "instructions"
        title = f"{shown[0].scheme}: cycles of regions"
        yield Sheet(title, columns, lines, 3, notes(shown)).without_empty_columns()


def profiles(group: Sequence[Run]) -> Iterator[Sheet]:
    shown = [run for run in group if any(row.profile for row in run.operations)]
    named = [(f"{run.label} {row.op}", row.profile) for run in shown for row in run.operations if row.profile]
    note = f"A profile is that of seed 0. {_marks_note(shown)}".strip()
    for sheet in profile_sheets(named):
        yield replace(sheet, title=f"{shown[0].scheme}. {sheet.title}", note=note)


def profile_sheets(profiles: Sequence[tuple[str, Profile]], *, functions: bool = False) -> Iterator[Sheet]:
    """Each profile comes with its name."""

    def shares(title: str, names: Sequence[str], counts: Callable[[Profile], dict[str, int]]) -> Sheet:
        of_units = {name for _, profile in profiles for name in counts(profile)} - {*names, STALLS[0]}
        names = [*names, *sorted(of_units)]
        lines = [
            [label, *(_percent(counts(profile).get(name, 0), profile) for name in names)]
            for label, profile in profiles
        ]
        return Sheet(f"{title}, % of cycles", ["run", *names], lines, 1).without_empty_columns()

    if not profiles:
        return
    yield shares("Where the cycles go", KINDS, lambda profile: profile.kinds)
    yield shares("Stalls by cause", STALLS[1:], lambda profile: profile.stalls)
    if any(any(profile.pipes.values()) for _, profile in profiles):
        yield shares("Busy pipes", PIPES, lambda profile: profile.pipes)
    if not functions:
        return
    for label, profile in profiles:
        top = sorted(profile.functions.items(), key=lambda item: -item[1])[:_TOP_FUNCTIONS]
        lines = [(name, cycles, _percent(cycles, profile)) for name, cycles in top]
        yield Sheet(f"{label}: cycles in each function itself", ("function", "cycles", "%"), lines, 1)


def named_profiles(rows: Iterable[CycleRow]) -> list[tuple[str, Profile]]:
    return [(" ".join(row.key), row.profile) for row in rows if row.profile and row.op in OPERATIONS]


def _percent(cycles: int, profile: Profile) -> float | None:
    return 100 * cycles / max(sum(profile.kinds.values()), 1) if cycles else None


def headline(by_scheme: Mapping[str, Sequence[Run]], costs: Costs) -> Sheet:
    """Several schemes in one table."""
    lines: list[list[Cell]] = []
    areas, sentences = [], []
    for group in by_scheme.values():
        ops = operations_of(group)
        for run, ram in zip(group, ram_cells(group), strict=True):
            circuit = costs.area(run)
            luts = marked(circuit.row.lut, circuit.mark_beside(run)) if circuit else None
            lines.append(
                [run.scheme, *run.name_cells, run.cycles_cell(ops), run.speed_up_cell(ops), ram, luts]
            )
            if circuit:
                areas.append((run, circuit))
        sentences.append(f"{group[0].scheme}: {operation_names(group)}. {notes(group)}")
        if baselines := baseline_names(group):
            sentences.append(f"Baseline: {baselines}.")
    columns = "scheme", "soc", "impl", "cycles", "speed-up", "RAM B", "LUT"
    lut_note = f"{area_note(circuit for _, circuit in areas)} {other_rtl_note(areas)}".strip()
    sheet = Sheet("Headline", columns, lines, 3, " ".join(sentences), {"LUT": lut_note})
    return sheet.without_empty_columns()


def area(group: Sequence[Circuit]) -> Sheet:
    columns = "soc", "board", "source", "LUT", "FF", "DSP", "BRAM", "MHz", "seed"
    lines = [
        (circuit.name_cell, row.board, row.source, row.lut, row.ff, row.dsp, row.bram, row.fmax_mhz, row.seed)
        for circuit, row in ((circuit, circuit.row) for circuit in group)
    ]
    note = " ".join([*conditions.explained(circuit.mark for circuit in group), *clock_notes(group)])
    return Sheet("Area and clock", columns, lines, 3, note).without_empty_columns()


def gates(group: Sequence[Circuit]) -> Iterator[Sheet]:
    """Gate equivalents, with a column for each unit."""
    if not (shown := [circuit for circuit in group if circuit.row.gate_equivalents is not None]):
        return
    by_unit = [
        {
            name.removeprefix("RAM, "): round(unit["gate_equivalents"])
            for name, unit in (circuit.row.units or {}).items()
            if "gate_equivalents" in unit
        }
        for circuit in shown
    ]
    # The SoC with the most units gives their order.
    units = dict.fromkeys(name for counts in sorted(by_unit, key=len, reverse=True) for name in counts)
    lines = [
        [each.name_cell, each.row.library, *map(counts.get, units), each.row.gate_equivalents, _path(each)]
        for each, counts in zip(shown, by_unit, strict=True)
    ]
    note = " ".join([_GATES_NOTE, *conditions.explained(circuit.mark for circuit in shown)])
    columns = "soc", "library", *units, "total", _PATH
    sheet = Sheet("Area in gate equivalents", columns, lines, note=note, column_notes={_PATH: _PATH_NOTE})
    yield sheet.without_empty_columns()


def _path(circuit: Circuit) -> str | None:
    return f"{circuit.row.longest_path.ns:.2f}" if circuit.row.longest_path else None


def cost(group: Sequence[Run], costs: Costs) -> Iterator[Sheet]:
    """Cycles beside area, and beside their time and its product with the area at each routed clock."""
    whole = with_operations(group)
    if not (shown := [run for run in whole if costs.area(run) or costs.clocks(run) or costs.gates(run)]):
        return
    ops = operations_of(shown)
    unrouted: list[Cell] = [None] * len(_CLOCK_COLUMNS)
    lines = [
        [*run.name_cells, *map(run.cycles, (*OPERATIONS, "matvec")), *_area_cells(run, costs), *clock_cells]
        for run in shown
        for clock_cells in [_clock_cells(run, route, ops) for route in costs.clocks(run)] or [unrouted]
    ]
    areas = [(run, circuit) for run in shown if (circuit := costs.area(run))]
    mapped = [(run, circuit) for run in shown if (circuit := costs.gates(run))]
    clocks = [(run, route) for run in shown for route in costs.clocks(run)]
    sentences = [notes(shown)]
    if boards := " or ".join(dict.fromkeys(route.row.board + route.variant for _, route in clocks)):
        sentences.append(f"A clock or a time holds only for the board that was routed, {boards}.")
        sentences += clock_notes(route for _, route in clocks)
    column_notes = {
        "LUT": area_note(circuit for _, circuit in areas),
        "GE": f"GE: gate equivalents in {mapped[0][1].row.library}." if mapped else "",
        _PATH: _PATH_NOTE,
        "µs": f"Times are for {operation_names(shown)}.",
        "area-time": "Area-time is the LUTs of the routed netlist times the milliseconds of "
        f"{operation_names(shown)}. It leaves out DSP blocks and RAM.",
    }
    note = " ".join(filter(None, [*sentences, other_rtl_note([*areas, *mapped, *clocks])]))
    title = f"{shown[0].scheme}: cycles and their cost"
    columns = "soc", "impl", *OPERATIONS, "matvec", *_AREA_COLUMNS, *_CLOCK_COLUMNS
    yield Sheet(title, columns, lines, note=note, column_notes=column_notes).without_empty_columns()


def _area_cells(run: Run, costs: Costs) -> list[Cell]:
    circuit, mapped = costs.area(run), costs.gates(run)
    luts = marked(circuit.row.lut, circuit.mark_beside(run)) if circuit else None
    if not mapped:
        return [luts, None, None]
    mark = mapped.mark_beside(run)
    return [luts, marked(mapped.row.gate_equivalents, mark), marked(_path(mapped), mark)]


def _clock_cells(run: Run, route: Circuit, ops: Sequence[str]) -> list[Cell]:
    mhz = route.row.fmax_mhz or 1
    microseconds = [row.cycles / mhz for row in run.operations]
    return [
        route.row.board + route.variant,
        marked(mhz, route.mark_beside(run)),
        run.per_operation([round(each) for each in microseconds], ops),
        run.per_operation([round(route.row.lut * each / 1000) for each in microseconds], ops),
    ]
