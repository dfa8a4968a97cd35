"""A whole report on some result files: its tables by name, and its text as Markdown, CSV and LaTeX."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from vexsaber.measure.choices import one_of
from vexsaber.report import comparison, latex, power, sheet, tables
from vexsaber.report.choice import Choice, chosen_columns, chosen_operations, chosen_rows
from vexsaber.report.circuits import Costs, circuits
from vexsaber.report.runs import Run, foremost, leading, runs
from vexsaber.report.sheet import Sheet, Value, slug
from vexsaber.results import SWEPT, AreaRow, CycleRow, Origin, PowerRow, Results
from vexsaber.support.errors import InputError

_HEADLINE_SCHEMES, _HEADLINE_RUNS = 3, 8

# The tables that each scheme has.
_OF_A_SCHEME: dict[str, Callable[[Sequence[Run], "Report"], Iterator[Sheet]]] = {
    "cycles": lambda group, _: tables.cycles(group),
    "spread": lambda group, _: tables.spread(group),
    "kernels": lambda group, _: tables.kernel_cycles(group),
    "stages": lambda group, _: tables.stages(group),
    "regions": lambda group, _: tables.regions(group),
    "profile": lambda group, _: tables.profiles(group),
    "cost": lambda group, report: tables.cost(group, report.costs),
    "memory": lambda group, report: comparison.time_against_memory(group, report.choice.ops),
    "published": lambda group, report: comparison.among_published(group, report.costs, report.choice.ops),
}
_OF_POWER = {"leakage": power.leakage_sheet, "toggles": power.toggles_sheet}
TABLES = ("headline", *_OF_A_SCHEME, "area", "gates", *_OF_POWER, "provenance")


class Report:
    """`cycles` and `areas` are all rows of the files. `runs`, `circuits` and `power` are those shown."""

    def __init__(self, files: Mapping[Path, Results], choice: Choice | None = None) -> None:
        self.files = files
        self.choice: Choice = choice or Choice()
        for name in self.choice.tables:
            one_of("table", dict.fromkeys(TABLES), name)
        self.cycles: list[CycleRow] = []
        self.areas: list[AreaRow] = []
        tests: list[PowerRow] = []
        for file, content in files.items():
            origin = Origin(content.provenance, file)
            for row in content.results:
                row.origin = origin
                if isinstance(row, CycleRow):
                    self.cycles.append(row)
                elif isinstance(row, AreaRow):
                    self.areas.append(row)
                else:
                    tests.append(row)
        every_circuit = circuits(self.areas)
        self.costs: Costs = Costs(every_circuit)
        by_scheme = runs(chosen_operations(self.choice, self.cycles, tests))
        self.runs, self.circuits, self.power = chosen_rows(self.choice, by_scheme, every_circuit, tests)

    def largest_schemes(self, most: int) -> dict[str, list[Run]]:
        """The schemes with the most runs, in their order, and without runs that have kernels alone."""
        groups = {name: whole for name, each in self.runs.items() if (whole := tables.with_operations(each))}
        largest = sorted(groups, key=lambda name: -len(groups[name]))[:most]
        return {name: group for name, group in groups.items() if name in largest}

    @cached_property
    def headline(self) -> dict[str, list[Run]]:
        """Few enough runs to take in at a glance."""
        groups = self.largest_schemes(_HEADLINE_SCHEMES)
        return {name: foremost(leading(group), _HEADLINE_RUNS) for name, group in groups.items()}

    def sheets(self, default: Sequence[str]) -> list[Sheet]:
        """The chosen tables with the chosen columns. Each has a name such as `saber-cycles`."""
        found = []
        for name in self.choice.tables or default:
            of_this_name = [*self.table(name)]
            if not of_this_name and self.choice.tables:
                there = [other for other in TABLES if next(self.table(other), None)]
                raise InputError(f"these rows give no table {name!r}. They give: {', '.join(there)}")
            found += of_this_name
        return chosen_columns(self.choice, found)

    def table(self, name: str) -> Iterator[Sheet]:
        """One sheet for each scheme, or one for all, or none if the rows have nothing for it."""
        if name in _OF_A_SCHEME:
            for scheme, group in self.runs.items():
                for each in _OF_A_SCHEME[name](group, self):
                    yield replace(each, name=f"{slug(scheme)}-{name}")
        elif name == "headline" and self.headline:
            yield replace(self._headline_sheet(), name=name)
        elif name == "area" and self.circuits:
            yield replace(tables.area(self.circuits), name=name)
        elif name == "gates":
            yield from (replace(each, name=name) for each in tables.gates(self.circuits))
        elif name in _OF_POWER and self.power:
            yield replace(_OF_POWER[name](self.power), name=name)
        elif name == "provenance":
            yield Sheet("Provenance", ("key", "value", "files"), self._provenance(), 3, name=name)

    def _headline_sheet(self) -> Sheet:
        headline = tables.headline(self.headline, self.costs)
        total = sum(len(tables.with_operations(group)) for group in self.runs.values())
        if len(headline.rows) == total:
            return headline
        return replace(headline, note=f"These are {len(headline.rows)} of {total:,} rows. {headline.note}")

    def _provenance(self) -> list[tuple[str, str, str]]:
        """Each value stands once, with the files that have it."""
        files: dict[str, dict[str, list[str]]] = {}
        for file, content in self.files.items():
            for key, value in content.provenance.items():
                parts = value.items() if isinstance(value, dict) else [("", value)]
                for part, each in parts if key != SWEPT else ():
                    files.setdefault(f"{key} {part}".strip(), {}).setdefault(str(each), []).append(file.name)
        return [
            (key, value, "all" if len(names) == len(self.files) > 1 else ", ".join(names))
            for key, values in files.items()
            for value, names in values.items()
        ]


def _except(*left_out: str) -> list[str]:
    return [name for name in TABLES if name not in left_out]


def as_markdown(report: Report, _: float | None) -> str:
    return "\n".join(map(sheet.markdown, report.sheets(_except("headline"))))


def as_latex(report: Report, width: float | None) -> str:
    origins = [
        f"From {file.name}: commit {each.provenance.get('commit')}, sources {each.provenance.get('sources')}."
        for file, each in report.files.items()
    ]
    return latex.document(report.sheets(_except("headline", "provenance")), width, origins)


def as_csv(report: Report, _: float | None) -> str:
    """A line for each row of the files, for a spreadsheet to sort and pivot. Or else the one chosen table."""
    if report.choice.tables:
        first, *others = report.sheets(())
        if others:
            names = ", ".join(each.name for each in (first, *others))
            raise InputError(f"CSV holds one table, and these are several: {names}. Choose one --scheme.")
        return sheet.comma_separated(_with_note_column(first))
    records = [*_records(report)]
    filled = (key for record in records for key, value in record.items() if value is not None)
    columns = [*dict.fromkeys(["scheme", "soc", "settings", "impl", "op", *filled])]
    lines = [[_flat(record.get(key)) for key in columns] for record in records]
    choice = report.choice
    if choice.columns and "conditions" in columns:  # without which unlike rows would look alike
        choice = replace(choice, columns=[*choice.columns, "conditions"])
    (chosen,) = chosen_columns(choice, [Sheet("", columns, lines, 5)])
    return sheet.comma_separated(chosen)


def _with_note_column(table: Sheet) -> Sheet:
    """CSV has no place under a table, so the note stands at the end of the first row."""
    if not table.footnote:
        return table
    rows = [[*row, None if number else table.footnote] for number, row in enumerate(table.rows)]
    return replace(table, columns=[*table.columns, "note"], rows=rows)


def _records(report: Report) -> Iterable[dict[str, Any]]:
    """Each row with the name that tables give it, and with what tells it apart from the others."""
    for run in (run for group in report.runs.values() for run in group):
        more = {"name": run.name, "conditions": run.mark.meaning or None}
        yield from (row.model_dump(exclude={"profile"}) | more for row in run.rows.values())
    for circuit in report.circuits:
        more = {"name": circuit.soc, "conditions": circuit.mark.meaning or None}
        yield circuit.row.model_dump(exclude={"units"}) | more
    yield from (row.model_dump(exclude={"t"}) for row in report.power)


def _flat(value: Any) -> Value:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {each}" for key, each in value.items())
    if isinstance(value, list):
        return "; ".join(map(str, value))
    return value if value is None or isinstance(value, int | float) else str(value)
