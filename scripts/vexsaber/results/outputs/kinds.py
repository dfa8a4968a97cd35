"""The kinds of result files, none of which replaces another."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from vexsaber import results
from vexsaber.results import AreaRow, PowerRow, Results, Row
from vexsaber.support.errors import InputError


@dataclass(frozen=True)
class FileKind:
    name: str  # completes "the file is not ..."
    holds_for: Callable[[Results], bool]

    def recognises(self, file: Path) -> bool:
        try:
            return self.holds_for(results.load(file))
        except InputError:
            return False


def _subject(row: Row) -> str:
    if isinstance(row, AreaRow):
        return "areas"
    if isinstance(row, PowerRow):
        return "power tests"
    return "cycles" if row.verified else "regions"


def _plain(*subjects: str) -> FileKind:
    def holds_for(content: Results) -> bool:
        is_a_sweep = results.SWEPT in content.provenance
        return not is_a_sweep and all(_subject(row) in subjects for row in content.results)

    return FileKind(f"a plain result file of {' and '.join(subjects)}", holds_for)


def result_file_of(rows: Iterable[Row]) -> FileKind:
    return _plain(*sorted({_subject(row) for row in rows}))


CYCLES, AREAS, REGIONS, POWER = map(_plain, ("cycles", "areas", "regions", "power tests"))
SWEEP = FileKind("from a sweep", lambda content: results.SWEPT in content.provenance)
PART = FileKind("an incomplete result file", lambda content: results.INCOMPLETE in content.provenance)
