"""The rows and columns that the user has chosen for a report, and the names given to the rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from vexsaber.report import circuits, runs
from vexsaber.report.circuits import Circuit
from vexsaber.report.runs import Run
from vexsaber.report.sheet import Sheet
from vexsaber.results import CycleRow, PowerRow
from vexsaber.support.errors import InputError

_MOST_LISTED = 30


@dataclass(frozen=True, kw_only=True)
class Choice:
    """In the words of the command's options, whose case does not matter. An empty list chooses all."""

    tables: Sequence[str] = ()
    schemes: Sequence[str] = ()
    socs: Sequence[str] = ()
    impls: Sequence[str] = ()
    ops: Sequence[str] = ()
    rows: Sequence[str] = ()  # patterns
    baseline: str | None = None  # a pattern
    columns: Sequence[str] = ()
    renames: Sequence[str] = ()  # each is OLD=NEW


def chosen_operations(choice: Choice, rows: Sequence[CycleRow], tests: Sequence[PowerRow]) -> list[CycleRow]:
    """A kernel or a region counts as an operation."""
    _require("--op", choice.ops, [*(row.op for row in rows), *(test.op for test in tests)])
    return [row for row in rows if _is_among(row.op, choice.ops)]


def chosen_rows(
    choice: Choice,
    by_scheme: Mapping[str, Sequence[Run]],
    areas: Sequence[Circuit],
    tests: Sequence[PowerRow],
) -> tuple[dict[str, list[Run]], list[Circuit], list[PowerRow]]:
    """Each run keeps its baseline, so leaving `base` out changes no speed-up."""
    schemes = [*by_scheme, *(test.scheme for test in tests)]
    _require("--scheme", choice.schemes, schemes)
    everything = [run for group in _with_chosen_baseline(choice, by_scheme) for run in group]
    socs = [*(run.first.soc for run in everything), *(each.row.soc for each in areas)]
    _require("--soc", choice.socs, [*socs, *(test.soc for test in tests)])
    _require(
        "--impl", choice.impls, [*(run.first.impl for run in everything), *(test.impl for test in tests)]
    )
    names = [
        *(_names(run) for run in everything),
        *([circuit.soc] for circuit in areas),
        *map(_test_names, tests),
    ]
    for pattern in choice.rows:
        if not any(_place([pattern], each) is not None for each in names):
            raise InputError(f"--row {pattern!r} matches no row. There are: {_listed(n[0] for n in names)}")

    kept = [
        run
        for run in everything
        if _is_among(run.first.scheme, choice.schemes)
        and _is_among(run.first.soc, choice.socs)
        and _is_among(run.first.impl, choice.impls)
        and _place(choice.rows, _names(run)) is not None
    ]
    kept.sort(key=lambda run: _place(choice.rows, _names(run)) or 0)
    # A SoC's area goes with its runs, so `--row 'full ntt'` keeps that of `full`.
    socs_kept = {run.soc for run in kept}
    kept_areas = [
        circuit
        for circuit in areas
        if _is_among(circuit.row.soc, choice.socs)
        and (circuit.soc in socs_kept or _place(choice.rows, [circuit.soc]) is not None)
    ]
    kept_tests = [
        test
        for test in tests
        if all(
            map(
                _is_among,
                (test.scheme, test.soc, test.impl, test.op),
                (choice.schemes, choice.socs, choice.impls, choice.ops),
            )
        )
        and _place(choice.rows, _test_names(test)) is not None
    ]
    kept_tests.sort(key=lambda test: _place(choice.rows, _test_names(test)) or 0)
    if not (kept or kept_tests) and (choice.schemes or choice.impls or not kept_areas) and names:
        raise InputError("no row meets --scheme, --soc, --impl, --op and --row together")

    known = {*schemes, *(name for each in names for name in each)}
    new_names = dict(_old_and_new(rename, known) for rename in choice.renames)
    groups: dict[str, list[Run]] = {}
    for run in _renamed(kept, new_names):
        groups.setdefault(run.first.scheme, []).append(run)
    kept_areas = [replace(each, soc=new_names.get(_plain(each.soc), each.soc)) for each in kept_areas]
    if new_names:
        _require_distinct((each.soc, each.row.soc_label) for each in kept_areas)
    return (
        runs.with_marks(groups),
        circuits.with_marks(kept_areas),
        [_renamed_test(test, new_names) for test in kept_tests],
    )


def _test_names(test: PowerRow) -> list[str]:
    return [f"{test.soc_label} {test.impl}".strip(), test.soc_label, test.impl]


def _renamed_test(test: PowerRow, new_names: Mapping[str, str]) -> PowerRow:
    whole, soc, impl = _test_names(test)
    if _plain(whole) in new_names:
        soc, impl = whole, ""
    names = {"scheme": test.scheme, "soc": soc, "impl": impl}
    renamed = {key: new_names.get(_plain(name), name) for key, name in names.items()}
    return test if renamed == names else test.model_copy(update={**renamed, "settings": ""})


def _with_chosen_baseline(choice: Choice, by_scheme: Mapping[str, Sequence[Run]]) -> list[Sequence[Run]]:
    """The pattern may match one row of each scheme, which may have been measured several times."""
    if (pattern := choice.baseline) is None:
        return [*by_scheme.values()]
    shown = {scheme: group for scheme, group in by_scheme.items() if _is_among(scheme, choice.schemes)}
    offered = [run for group in shown.values() for run in group if run.operations]
    matches = defaultdict(list)
    for run in offered:
        if _place([pattern], _names(run)) is not None:
            matches[run.first.scheme].append(run)
    if not matches:
        raise InputError(
            f"--baseline {pattern!r} matches no row. There are: {_listed(r.name for r in offered)}"
        )
    for scheme, candidates in matches.items():
        if len(names := dict.fromkeys(run.name for run in candidates)) > 1:
            raise InputError(f"--baseline {pattern!r} matches several rows of {scheme}: {_listed(names)}")
    return [runs.over(matches[scheme], group) for scheme, group in by_scheme.items()]


def chosen_columns(choice: Choice, sheets: Sequence[Sheet]) -> list[Sheet]:
    """A table keeps its columns of names, and is left out if it has none of the chosen ones."""
    if not choice.columns:
        return list(sheets)
    offered = [column for sheet in sheets for column in sheet.columns]
    wanted = [_column_key(column) for column in choice.columns]
    if unknown := [
        column for column in choice.columns if _column_key(column) not in map(_column_key, offered)
    ]:
        raise InputError(f"these tables have no column {unknown[0]!r}. There are: {_listed(offered)}")
    kept = []
    for sheet in sheets:
        places = {_column_key(column): n for n, column in enumerate(sheet.columns) if n >= sheet.labels}
        if chosen := [places[key] for key in dict.fromkeys(wanted) if key in places]:
            kept.append(sheet.with_columns([*range(sheet.labels), *chosen]))
    if not kept:
        raise InputError("--column must name a column of figures, as those of names always stay")
    return kept


def _column_key(column: str) -> str:
    """`ram` is as good as `RAM B`, `path` as `path ns`, and `us` or `time` as `µs`."""
    key = column.strip().lower().removesuffix(" b").removesuffix(" ns").replace("µ", "u").replace("μ", "u")
    return "us" if key == "time" else key


def _plain(name: str) -> str:
    """A folder's name may be given without its slash."""
    return " ".join(name.lower().split()).removesuffix("/")


def _names(run: Run) -> list[str]:
    return [run.name, run.soc, run.impl]


def _is_among(name: str, chosen: Sequence[str]) -> bool:
    return not chosen or "all" in chosen or _plain(name) in map(_plain, chosen)


def _place(patterns: Sequence[str], names: Sequence[str]) -> int | None:
    """That of the first pattern that matches one of the names."""
    if not patterns:
        return 0
    for place, pattern in enumerate(map(_plain, patterns)):
        if any(name == pattern or fnmatchcase(name, pattern) for name in map(_plain, names)):
            return place
    return None


def _require(option: str, chosen: Sequence[str], present: Collection[str]) -> None:
    known = {"all", *map(_plain, present)} if chosen else set()
    if unknown := [name for name in chosen if _plain(name) not in known]:
        raise InputError(f"{option} {unknown[0]} is not in these files. There are: {_listed(present)}")


def _listed(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = f" and {len(distinct) - _MOST_LISTED:,} more" if len(distinct) > _MOST_LISTED else ""
    return ("; ".join(distinct[:_MOST_LISTED]) or "none") + more


def _old_and_new(rename: str, known: Collection[str]) -> tuple[str, str]:
    """Either name may hold a `=`, as in `full (beats=4)=beats=4`, so the old one is found by its sense."""
    plain = set(map(_plain, known))
    for place in reversed(range(len(rename))):
        old, new = _plain(rename[:place]), rename[place + 1 :].strip()
        if rename[place] == "=" and old in plain and new:
            return old, new
    raise InputError(
        f"--rename takes OLD=NEW, not {rename!r}. OLD is a row, a SoC, an implementation or a scheme. "
        f"There are: {_listed(sorted(known))}"
    )


def _renamed(group: Sequence[Run], new_names: Mapping[str, str]) -> list[Run]:
    def new(name: str) -> str:
        return new_names.get(_plain(name), name)

    def renamed(run: Run) -> Run:
        if _plain(run.name) in new_names:
            return replace(run, scheme=new(run.scheme), soc=new(run.name), impl="")
        return replace(run, scheme=new(run.scheme), soc=new(run.soc), impl=new(run.impl))

    if not new_names:
        return list(group)
    pairs = [(renamed(run), run) for run in group]
    _require_distinct((now.scheme, was.scheme) for now, was in pairs)
    _require_distinct((f"{now.name} of {now.scheme}", was.name) for now, was in pairs)
    return [now for now, _ in pairs]


def _require_distinct(new_and_old: Iterable[tuple[str, str]]) -> None:
    olds: dict[str, str] = {}
    for new, old in new_and_old:
        if olds.setdefault(new, old) != old:
            raise InputError(f"--rename would give both {olds[new]} and {old} the name {new}")
