"""Rows of cycles, gathered into the lines of a table, each with the baseline of its speed-up."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from vexsaber import extensions, schemes
from vexsaber.isa import table
from vexsaber.report import conditions
from vexsaber.report.conditions import Conditions, Mark
from vexsaber.report.sheet import Cell, PerOperation, Value, marked, text
from vexsaber.results import OPERATIONS, AreaRow, CycleRow, Row, baseline_digest
from vexsaber.schemes.implementation import manifests
from vexsaber.schemes.outside.oracles import OF_A_FILE
from vexsaber.soc import RUNGS

AnyRow = TypeVar("AnyRow", CycleRow, AreaRow)


class Rule(NamedTuple):
    """How a run's baseline is chosen, in words for the reader."""

    over: str
    lacking: str  # what a run without a speed-up had to do without
    is_on_base: bool = True


FASTEST = Rule(
    "the fastest software on base", "the default implementation on base, as it was when the row was measured"
)
SAME_CODE = Rule("the same code on base", "the same code on base, with the same options")
CHOSEN = Rule(
    "the chosen baseline", "a row that --baseline names, with the same operations", is_on_base=False
)


@dataclass(frozen=True)
class Run:
    """One implementation on one SoC, measured under one set of conditions."""

    rows: dict[str, CycleRow]  # by operation or kernel
    conditions: Conditions
    # The names that the reader sees, which the user may change.
    scheme: str
    soc: str
    impl: str
    mark: Mark = field(default_factory=Mark)
    baseline: tuple[int, ...] | None = None  # for each operation, what the speed-up is over
    rule: Rule = FASTEST
    is_baseline: bool = False  # whether the note on speed-ups may name it as one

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

    def with_only(self, ops: Collection[str]) -> "Run":
        kept = [place for place, row in enumerate(self.operations) if row.op in ops]
        rows = {self.operations[place].op: self.operations[place] for place in kept}
        baseline = tuple(self.baseline[place] for place in kept) if self.baseline else None
        return replace(self, rows=rows, baseline=baseline)

    @property
    def is_users(self) -> bool:
        """Whether the code is a folder's or an extension's."""
        scheme = schemes.catalogue().get(self.first.scheme)
        return scheme is None or self.first.impl not in manifests(scheme.family, extensions.current())

    @property
    def is_masked(self) -> bool:
        """Only its decapsulation is."""
        return self.first.impl == "masked"

    def cycles(self, op: str) -> int | None:
        return self.rows[op].cycles if op in self.rows else None


def runs(rows: Iterable[CycleRow]) -> dict[str, list[Run]]:
    """By scheme. No row replaces another: a repeated measurement is joined, and any other is kept apart."""
    by_scheme = defaultdict(list)
    for its_rows in _by_run(rows):
        row = next(iter(its_rows.values()))
        soc = soc_name(row) + (f" on {switched(row.hardware)}" if row.hardware else "")
        its_conditions = conditions.of_cycles([*its_rows.values()])
        by_scheme[row.scheme].append(Run(its_rows, its_conditions, row.scheme, soc, row.impl))
    return with_marks(
        {scheme: _with_baselines(scheme, _told_apart(group)) for scheme, group in by_scheme.items()}
    )


def with_marks(by_scheme: Mapping[str, Sequence[Run]]) -> dict[str, list[Run]]:
    """Runs are compared within their scheme. No letter serves two schemes, as a table may hold both."""
    unused, result = conditions.letters(), {}
    for scheme, group in by_scheme.items():
        marks = conditions.marks((run.conditions for run in group), unused)
        result[scheme] = [replace(run, mark=marks[run.conditions]) for run in group]
    return result


def soc_name(row: Row) -> str:
    return switched(row.soc_label) + conditions.with_extension(row)


def switched(label: str) -> str:
    """A SoC's label without the groups that only followed: `full (butterfly=off,helium=off)` is
    `full (helium=off)`, as `butterfly` needs `helium`."""
    name, _, listed = label.removesuffix(")").partition(" (")
    if "," not in listed:
        return label
    isa, settings = table.load(extensions.current()), listed.split(",")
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


def _told_apart(group: Sequence[Run]) -> list[Run]:
    named = [(run.first.names, run.conditions, run.first) for run in group]
    pairs = zip(group, conditions.told_apart(named), strict=True)
    return [replace(run, conditions=its_conditions) for run, its_conditions in pairs]


def _with_baselines(name: str, group: Sequence[Run]) -> list[Run]:
    """The fastest software on `base`, among the rows with the same `baseline` and the same seeds.

    Without the count of our default there is none, since slower code in its place would inflate a speed-up.
    For the same reason, the default must have been compiled as we compile it, or as the run was.
    An outside scheme's default is each folder itself.
    """
    scheme = schemes.catalogue().get(name)
    default = scheme.implementation(RUNGS["base"].on(extensions.current())).name if scheme else None

    def setting(run: Run) -> Hashable:
        return run.first.baseline, conditions.project_toolchain(run.first), _inputs(run)

    def toolchain(run: Run) -> tuple[str, str]:
        return run.conditions.compiler, run.conditions.flags

    fastest: dict[Hashable, int] = {}
    with_default = set()
    for run in group:
        its_setting = setting(run)
        for row in run.operations:
            key, is_on_base = (its_setting, row.op), _is_on_base(row) and row.verified
            for cycles in filter(None, [row.baseline_cycles, row.cycles if is_on_base else None]):
                fastest[key] = min(cycles, fastest.get(key, cycles))
            if row.baseline_cycles or (is_on_base and (row.impl == default or _is_its_own_baseline(row))):
                with_default.add((key, toolchain(run)))

    def baseline(run: Run) -> tuple[int, ...] | None:
        its_setting = setting(run)
        keys = [(its_setting, row.op) for row in run.operations]
        fair = toolchain(run), conditions.project_toolchain(run.first)
        has_default = all(any((key, each) in with_default for each in fair) for key in keys)
        if keys and run.first.baseline and has_default:
            return tuple(fastest[key] for key in keys)
        return None

    return [
        replace(run, baseline=baseline(run), rule=_rule(run.first), is_baseline=_is_on_base(run.first))
        for run in group
    ]


def _is_its_own_baseline(row: CycleRow) -> bool:
    return row.baseline == baseline_digest(row.image, row.rtl)


def _is_on_base(row: CycleRow) -> bool:
    """A folder that needs more RAM has its baseline on `base` with that much."""
    return row.soc_label == "base" or _is_its_own_baseline(row)


def _rule(row: CycleRow) -> Rule:
    return SAME_CODE if conditions.is_outside(row) else FASTEST


def _inputs(run: Run) -> Hashable:
    """Runs compare only if this is equal. A file of known answers has its own seeds and messages."""
    scheme, check = schemes.catalogue().get(run.first.scheme), run.first.check or ""
    if scheme and scheme.seeds == 1 and not conditions.is_outside(run.first):
        return None
    return run.conditions.seeds, check if check.startswith(OF_A_FILE) else None


def over(candidates: Sequence[Run], group: Sequence[Run]) -> list[Run]:
    """The runs of a scheme, each with the fastest of the candidates that compares with it as its baseline."""

    def baseline(run: Run) -> tuple[int, ...] | None:
        ops = [row.op for row in run.operations]
        counts = [
            tuple(each.rows[op].cycles for op in ops)
            for each in candidates
            if _inputs(each) == _inputs(run) and all(op in each.rows and each.rows[op].verified for op in ops)
        ]
        return min(counts, key=sum, default=None) or None

    return [replace(run, baseline=baseline(run), rule=CHOSEN, is_baseline=run in candidates) for run in group]


def operations_of(group: Iterable[Run]) -> list[str]:
    """Those that any of them has."""
    present = {row.op for run in group for row in run.operations}
    return [op for op in OPERATIONS if op in present]


def on_common_operations(group: Sequence[Run]) -> list[Run]:
    """Each with only the operations that all have, so that their totals compare. Empty if there is none."""
    common = [op for op in operations_of(group) if all(op in run.rows for run in group)]
    return [run.with_only(common) for run in group] if common else []


def foremost(group: Sequence[Run], most: int) -> list[Run]:
    """At most that many, in their order. Preferred are the user's, then each SoC's fastest, then the rest."""
    fastest = {id(run) for run in fastest_of_each_soc(group)}

    def rank(run: Run) -> tuple[int, ...]:
        kind = not run.is_users, id(run) not in fastest, bool(run.first.settings)
        return *kind, -len(run.operations), run.total_cycles

    kept = {id(run) for run in sorted(group, key=rank)[:most]}
    return [run for run in group if id(run) in kept]


def fastest_of_each_soc(group: Sequence[Run]) -> list[Run]:
    """Of our own code, and for each set of conditions, as figures under different ones do not compare."""
    fastest: dict[Hashable, Run] = {}
    for run in group:
        if not run.is_users:
            key = soc_name(run.first), run.first.hardware, run.conditions
            if key not in fastest or run.total_cycles < fastest[key].total_cycles:
                fastest[key] = run
    return [*fastest.values()]


def leading(group: Sequence[Run]) -> list[Run]:
    """The user's runs, and our fastest on each SoC."""
    fastest = {id(run) for run in fastest_of_each_soc(group)}
    return [run for run in group if run.is_users or id(run) in fastest]
