"""What a figure was measured under, and the marks that tell rows apart where that differs."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import count, product
from string import ascii_lowercase
from typing import NamedTuple

from vexsaber import schemes
from vexsaber.extensions import identifier
from vexsaber.results import OPERATIONS, AreaRow, CycleRow, Row
from vexsaber.schemes.outside.oracles import OF_A_FILE, OF_THE_HOST


class Conditions(NamedTuple):
    """Each is a phrase for the reader, and is empty where it is unknown or does not apply."""

    operations: str = ""  # only for a run that lacks some of its scheme's, so that its total is less
    seeds: str = ""
    target: str = ""
    baseline: str = ""
    rtl: str = ""  # only for a SoC that the rows have in several versions
    image: str = ""  # likewise, for an implementation on a SoC
    compiler: str = ""
    flags: str = ""
    synthesizer: str = ""
    check: str = ""
    note: str = ""
    file: str = ""  # only for rows that agree in all else, and yet differ in their figures


class Mark(NamedTuple):
    """`letter` stands beside a row, and `meaning` under its table. Both are empty if all rows are alike."""

    letter: str = ""
    meaning: str = ""


OPERATIONS_OF_A_SCHEME = 3
_DIGITS = 8  # that a mark gives of a digest
_USUAL_CHECK = "Python reference"
# What a mark says of a row that lacks what others have.
_WHEN_EMPTY = {
    "baseline": "no baseline",
    "compiler": "an unknown compiler",
    "flags": "no further flags",
}


def is_region(row: CycleRow) -> bool:
    """Whether `run` measured it, in a user's program. Its `scheme` is the program, and `op` any name."""
    return not row.verified and row.scheme not in schemes.catalogue()


def is_outside(row: CycleRow) -> bool:
    """Whether only a folder describes its scheme. Its name cannot tell, as the folder chose that."""
    return (row.check or "").startswith((OF_THE_HOST, OF_A_FILE))


def is_operation(row: CycleRow) -> bool:
    return row.op in OPERATIONS and not is_region(row)


def with_extension(row: Row) -> str:
    """What follows its SoC: " with fast". The name of its group or implementation is not repeated."""
    stated = {setting.partition("=")[0] for setting in row.settings.split(",")}
    stated.add(identifier(row.impl) if isinstance(row, CycleRow) else "")
    names = [name for name in (row.extension or "").split(", ") if name and identifier(name) not in stated]
    return f" with {', '.join(names)}" if names else ""


def of_cycles(rows: Sequence[CycleRow]) -> Conditions:
    """Of the rows of one run. A kernel runs once, so the seeds and the note are those of an operation."""
    row = next((row for row in rows if is_operation(row)), rows[0])
    compiler, flags = project_toolchain(row)
    seeds = "1 seed" if row.runs == 1 else f"mean of {row.runs} seeds"
    ops = sorted((each.op for each in rows if is_operation(each)), key=OPERATIONS.index)
    return Conditions(
        operations=f"{' / '.join(ops)} only" if 0 < len(ops) < OPERATIONS_OF_A_SCHEME else "",
        seeds=seeds if is_operation(row) else "",
        target=row.target,
        baseline=f"baseline {row.baseline[:_DIGITS]}" if row.baseline else "",
        compiler=row.compiler or compiler,
        flags=row.flags or flags,
        check=_check(rows),
        note=row.note or "",
    )


def _check(rows: Sequence[CycleRow]) -> str:
    if not all(row.verified or is_region(row) for row in rows):
        return "NOT verified"
    return "" if rows[0].check in (None, _USUAL_CHECK) else f"checked against the {rows[0].check}"


def of_area(row: AreaRow) -> Conditions:
    yosys = _tool(row, "yosys")
    return Conditions(synthesizer=f"Yosys {yosys}" if yosys else "")


def project_toolchain(row: Row) -> tuple[str, str]:
    """The compiler and flags of our own code. `-march` follows from each SoC, so it is no difference."""
    flags = str(_provenance(row).get("flags") or "").split()
    return _tool(row, "gcc"), " ".join(flag for flag in flags if not flag.startswith("-march="))


def _provenance(row: Row) -> Mapping[str, object]:
    return row.origin.provenance or {}


def features(row: Row, soc_label: str) -> str:
    """What the row's file says that this SoC is."""
    described = _provenance(row).get("features")
    return str(described.get(soc_label) or "") if isinstance(described, dict) else ""


def _tool(row: Row, name: str) -> str:
    tools = _provenance(row).get("tools")
    return str(tools.get(name) or "") if isinstance(tools, dict) else ""


def told_apart(named: Sequence[tuple[Hashable, Conditions, Row]]) -> list[Conditions]:
    """Other SoCs and implementations always have other digests, so a digest counts only under one name."""
    named = [((name, with_extension(row)), conditions, row) for name, conditions, row in named]
    rtls: dict[str, set[str]] = defaultdict(set)
    images: dict[Hashable, set[str]] = defaultdict(set)
    for name, conditions, row in named:
        rtls[row.hardware_label + with_extension(row)].add(row.rtl)
        if isinstance(row, CycleRow):
            images[name, conditions.compiler, conditions.flags].add(row.image)
    result = []
    twins = defaultdict(list)
    for place, (name, conditions, row) in enumerate(named):
        if len(rtls[row.hardware_label + with_extension(row)]) > 1:
            conditions = conditions._replace(rtl=f"RTL {row.rtl[:_DIGITS]}")
        if isinstance(row, CycleRow) and len(images[name, conditions.compiler, conditions.flags]) > 1:
            conditions = conditions._replace(image=f"image {row.image[:_DIGITS]}")
        result.append(conditions)
        twins[name, conditions].append(place)
    for places in (places for places in twins.values() if len(places) > 1):
        files = [str(named[place][2].origin.file or "no file") for place in places]
        if len(set(files)) < len(files):
            files = [f"{file}, run {number}" for number, file in enumerate(files, 1)]
        for place, file in zip(places, files, strict=True):
            result[place] = result[place]._replace(file=f"from {file}")
    return result


def letters() -> Iterator[str]:
    """a to z, then aa, ab and so on."""
    return ("".join(word) for length in count(1) for word in product(ascii_lowercase, repeat=length))


def marks(conditions: Iterable[Conditions], unused: Iterator[str]) -> dict[Conditions, Mark]:
    """Each mark names only what is not the same for all."""
    distinct = list(dict.fromkeys(conditions))
    if len(distinct) < 2:
        return dict.fromkeys(distinct, Mark())
    differing = [name for name in Conditions._fields if len({getattr(each, name) for each in distinct}) > 1]
    common_flags = set.intersection(*(set(each.flags.split()) for each in distinct))

    def meaning(each: Conditions) -> str:
        own_flags = " ".join(flag for flag in each.flags.split() if flag not in common_flags)
        phrases = each._replace(flags=own_flags, note=each.note.removesuffix("."))._asdict()
        return "; ".join(filter(None, (phrases[name] or _WHEN_EMPTY.get(name) for name in differing)))

    return {each: Mark(next(unused), meaning(each)) if meaning(each) else Mark() for each in distinct}


def explained(shown: Iterable[Mark]) -> list[str]:
    return [f"({mark.letter}) {mark.meaning}." for mark in dict.fromkeys(shown) if mark.letter]


def in_common(conditions: Iterable[Conditions]) -> list[str]:
    """Sentences on what holds for all. The digests and the tools are left to the provenance."""
    first, *others = set(conditions)
    shared = Conditions(
        *(phrase if all(other[n] == phrase for other in others) else "" for n, phrase in enumerate(first))
    )
    sentences = [f"Source: {shared.target}."] if shared.target else []
    if shared.seeds.startswith("mean"):
        sentences.append(f"Each operation is the {shared.seeds}.")
    if shared.check:
        sentences.append(f"Outputs: {shared.check}.")
    return [*sentences, shared.note] if shared.note else sentences
