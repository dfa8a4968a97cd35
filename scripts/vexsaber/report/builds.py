"""Rows of cycles, gathered into the lines of a table, each with the baseline of its speed-up."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from vexsaber import schemes
from vexsaber.isa import table
from vexsaber.report import conditions
from vexsaber.report.conditions import Conditions, Mark
from vexsaber.report.sheet import Cell, PerOperation, Value, marked, text
from vexsaber.results import OPERATIONS, AreaRow, CycleRow
from vexsaber.schemes.implementation import manifests
from vexsaber.soc import RUNGS

AnyRow = TypeVar("AnyRow", CycleRow, AreaRow)


@dataclass(frozen=True)
class Build:
    """One implementation on one SoC, measured under one set of conditions."""

    rows: dict[str, CycleRow]  # by operation or kernel
    conditions: Conditions
    # The names that the reader sees, which the user may change.
    scheme: str
    soc: str
    impl: str
    mark: Mark = field(default_factory=Mark)
    baseline: tuple[int, ...] | None = None  # for each operation, what the speed-up is over

    @property
    def first(self) -> CycleRow:
        return next(iter(self.rows.values()))

    @property
    def name(self) -> str:
        return f"{self.soc} {self.impl}".strip()

    @property
    def label(self) -> str:
        return text(marked(self.name, self.mark.letter))

    @property
    def name_cells(self) -> list[Cell]:
        """For the columns `soc` and `impl`."""
        if self.impl:
            return [self.soc, marked(self.impl, self.mark.letter)]
        return [marked(self.soc, self.mark.letter), ""]

    @cached_property
    def operations(self) -> list[CycleRow]:
        rows = (self.rows[op] for op in OPERATIONS if op in self.rows)
        return [row for row in rows if conditions.is_operation(row)]

    @property
    def total_cycles(self) -> int:
        return sum(row.cycles for row in self.operations)

    @property
    def ram_bytes(self) -> int:
        return max(row.ram_bytes for row in self.operations)

    @property
    def speed_ups(self) -> list[float] | None:
        if self.baseline is None:
            return None
        return [cycles / row.cycles for cycles, row in zip(self.baseline, self.operations, strict=True)]

    def per_operation(self, values: Sequence[Value], ops: Sequence[str]) -> PerOperation:
        """`values` are those of its operations. The cell has one for each of `ops`, or else a dash."""
        by_op = dict(zip((row.op for row in self.operations), values, strict=True))
        return PerOperation([by_op.get(op) for op in ops])

    def cycles_cell(self, ops: Sequence[str]) -> Cell:
        return self.per_operation([row.cycles for row in self.operations], ops)

    def speed_up_cell(self, ops: Sequence[str]) -> Cell:
        ratios = self.speed_ups
        return self.per_operation([f"{ratio:.2f}" for ratio in ratios], ops) if ratios else None

    def with_only(self, ops: Collection[str]) -> "Build":
        kept = [place for place, row in enumerate(self.operations) if row.op in ops]
        rows = {self.operations[place].op: self.operations[place] for place in kept}
        baseline = tuple(self.baseline[place] for place in kept) if self.baseline else None
        return replace(self, rows=rows, baseline=baseline)

    @property
    def is_users(self) -> bool:
        """Whether the code is a folder's or an extension's."""
        scheme = schemes.catalogue().get(self.first.scheme)
        return scheme is None or self.first.impl not in manifests(scheme.family)

    def cycles(self, op: str) -> int | None:
        return self.rows[op].cycles if op in self.rows else None


def builds(rows: Iterable[CycleRow]) -> dict[str, list[Build]]:
    """By scheme. No row replaces another: a repeated measurement is joined, and any other is kept apart."""
    by_scheme = defaultdict(list)
    for its_rows in _by_run(rows):
        row = next(iter(its_rows.values()))
        soc = switched(row.soc_label) + (f" on {switched(row.hardware)}" if row.hardware else "")
        its_conditions = conditions.of_cycles([*its_rows.values()])
        by_scheme[row.scheme].append(Build(its_rows, its_conditions, row.scheme, soc, row.impl))
    return with_marks(
        {scheme: _with_baselines(scheme, _told_apart(group)) for scheme, group in by_scheme.items()}
    )


def with_marks(by_scheme: Mapping[str, Sequence[Build]]) -> dict[str, list[Build]]:
    """Builds are compared within their scheme. No letter serves two schemes, as a table may hold both."""
    unused, result = conditions.letters(), {}
    for scheme, group in by_scheme.items():
        marks = conditions.marks((build.conditions for build in group), unused)
        result[scheme] = [replace(build, mark=marks[build.conditions]) for build in group]
    return result


def switched(label: str) -> str:
    """A SoC's label without the groups that only followed: `full (butterfly=off,helium=off)` is
    `full (helium=off)`, as `butterfly` needs `helium`."""
    name, _, listed = label.removesuffix(")").partition(" (")
    if "," not in listed:
        return label
    isa, settings = table.load(), listed.split(",")
    followed = set()
    for group in isa.groups:
        for needed in isa.needed(group) - {group}:
            if f"{needed}=off" in settings:
                followed.add(f"{group}=off")
            if f"{group}=on" in settings:
                followed.add(f"{needed}=on")
    return f"{name} ({','.join(setting for setting in settings if setting not in followed)})"


def completed(row: AnyRow, other: AnyRow) -> AnyRow:
    """`row`, with what only `other` records of the same measurement, such as a profile."""
    known = dict(row)
    return row.model_copy(update={key: value for key, value in other if known.get(key) is None})


def _by_run(rows: Iterable[CycleRow]) -> list[dict[str, CycleRow]]:
    """The rows of a run, by operation. Only an edited file has two figures for one, and both are kept."""
    found: dict[Hashable, dict[str, CycleRow]] = defaultdict(dict)
    versions: dict[Hashable, dict[Hashable, int]] = defaultdict(dict)
    for row in rows:
        key = row.run, row.names, row.baseline, conditions.project_toolchain(row)
        seen = versions[key, row.op]
        its_rows = found[key, seen.setdefault(row.figures, len(seen))]
        its_rows[row.op] = completed(its_rows[row.op], row) if row.op in its_rows else row
    return [*found.values()]


def _told_apart(group: Sequence[Build]) -> list[Build]:
    named = [(build.first.names, build.conditions, build.first) for build in group]
    pairs = zip(group, conditions.told_apart(named), strict=True)
    return [replace(build, conditions=its_conditions) for build, its_conditions in pairs]


def _with_baselines(name: str, group: Sequence[Build]) -> list[Build]:
    """The fastest software on `base`, among the rows with the same `baseline` and the same seeds.

    Without the count of our default there is none, since slower code in its place would inflate a speed-up.
    For the same reason, the default must have been compiled as we compile it, or as the build was.
    """
    scheme = schemes.catalogue().get(name)
    default = scheme.implementation(RUNGS["base"]).name if scheme else None
    seeds_matter = scheme is None or scheme.seeds > 1

    def setting(build: Build) -> Hashable:
        seeds = build.conditions.seeds if seeds_matter else None
        return build.first.baseline, conditions.project_toolchain(build.first), seeds

    def toolchain(build: Build) -> tuple[str, str]:
        return build.conditions.compiler, build.conditions.flags

    fastest: dict[Hashable, int] = {}
    with_default = set()
    for build in group:
        its_setting = setting(build)
        for row in build.operations:
            key, is_on_base = (its_setting, row.op), row.soc_label == "base" and row.verified
            for cycles in filter(None, [row.baseline_cycles, row.cycles if is_on_base else None]):
                fastest[key] = min(cycles, fastest.get(key, cycles))
            if row.baseline_cycles or (is_on_base and row.impl == default):
                with_default.add((key, toolchain(build)))

    def baseline(build: Build) -> tuple[int, ...] | None:
        its_setting = setting(build)
        keys = [(its_setting, row.op) for row in build.operations]
        fair = toolchain(build), conditions.project_toolchain(build.first)
        has_default = all(any((key, each) in with_default for each in fair) for key in keys)
        if keys and build.first.baseline and has_default:
            return tuple(fastest[key] for key in keys)
        return None

    return [replace(build, baseline=baseline(build)) for build in group]


def operations_of(group: Iterable[Build]) -> list[str]:
    """Those that any of them has."""
    present = {row.op for build in group for row in build.operations}
    return [op for op in OPERATIONS if op in present]


def on_common_operations(group: Sequence[Build]) -> list[Build]:
    """Each with only the operations that all have, so that their totals compare. Empty if there is none."""
    common = [op for op in operations_of(group) if all(op in build.rows for build in group)]
    return [build.with_only(common) for build in group] if common else []


def foremost(group: Sequence[Build], most: int) -> list[Build]:
    """At most that many, in their order. Preferred are the user's, then each SoC's fastest, then the rest."""
    fastest = {id(build) for build in fastest_of_each_soc(group)}

    def rank(build: Build) -> tuple[int, ...]:
        kind = not build.is_users, id(build) not in fastest, bool(build.first.settings)
        return *kind, -len(build.operations), build.total_cycles

    kept = {id(build) for build in sorted(group, key=rank)[:most]}
    return [build for build in group if id(build) in kept]


def fastest_of_each_soc(group: Sequence[Build]) -> list[Build]:
    """Of our own code, and for each set of conditions, as figures under different ones do not compare."""
    fastest: dict[Hashable, Build] = {}
    for build in group:
        if not build.is_users:
            key = build.first.soc_label, build.first.hardware, build.conditions
            if key not in fastest or build.total_cycles < fastest[key].total_cycles:
                fastest[key] = build
    return [*fastest.values()]


def leading(group: Sequence[Build]) -> list[Build]:
    """The user's builds, and our fastest on each SoC."""
    fastest = {id(build) for build in fastest_of_each_soc(group)}
    return [build for build in group if build.is_users or id(build) in fastest]
