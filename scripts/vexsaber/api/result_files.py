"""Result files as plain lists of rows. Each row remembers its provenance, so lists can be cut and joined."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from vexsaber import results
from vexsaber.results import Origin, Results, Row
from vexsaber.results.outputs import kinds
from vexsaber.results.outputs.guard import Output, guarding, save_result_file
from vexsaber.support.errors import InputError

AnyRow = TypeVar("AnyRow", bound=Row)

# Rows may share a file although they differ in these. All else, such as the tools, must be equal.
_LISTED_KEYS = ("commit", "sources", "date", "target", results.INCOMPLETE)
_NAMED_KEYS = ("features", "tools", "extensions", "folders")


def load_results(file: str | Path) -> list[Row]:
    """The rows of a result file: each is a `CycleRow`, an `AreaRow` or a `PowerRow`."""
    loaded = results.load(Path(file))
    return with_provenance(loaded.results, loaded.provenance)


def save_results(rows: Iterable[Row], file: str | Path) -> None:
    """Write measured or loaded rows as a result file, which `vexsaber report` takes.

    A file has one provenance, so rows from different tools, or versions of an extension, are refused.
    So is an existing file, unless it is a result file with such rows alone, and no sweep's.
    """
    rows = list(rows)
    if not rows:
        raise InputError("there are no rows to save")
    provenances = []
    for row in rows:
        if not isinstance(row, Row) or row.origin.provenance is None:
            raise InputError(
                f"only rows from bench, synth, power, run and load_results can be saved, unlike {row!r}"
            )
        provenances.append(row.origin.provenance)
    content = Results(provenance=_common(provenances), results=rows)
    with guarding([Output("save_results", Path(file), kinds.result_file_of(rows))]):
        save_result_file(content, Path(file))


def rows_of(content: Results, kind: type[AnyRow]) -> list[AnyRow]:
    return with_provenance((row for row in content.results if isinstance(row, kind)), content.provenance)


def with_provenance(rows: Iterable[AnyRow], provenance: Mapping[str, Any]) -> list[AnyRow]:
    rows = list(rows)
    for row in rows:
        row.origin = Origin(provenance)
    return rows


def _common(provenances: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    common: dict[str, Any] = {}
    for key in dict.fromkeys(key for each in provenances for key in each):
        values = [each.get(key) for each in provenances]
        if key == results.SWEPT:
            continue  # the rows may be a choice, so no sweep may resume from them
        if key in _LISTED_KEYS:
            common[key] = ", ".join(dict.fromkeys(str(value) for value in values if value)) or None
        elif key in _NAMED_KEYS and all(isinstance(value, dict | None) for value in values):
            tables = [value for value in values if value]
            common[key] = {
                name: _agreed(f"{key}: {name}", [table[name] for table in tables if name in table])
                for name in dict.fromkeys(name for table in tables for name in table)
            }
        else:
            common[key] = _agreed(key, values)
    return common


def _agreed(what: str, values: Sequence[object]) -> object:
    for value in values:
        if value != values[0]:
            raise InputError(
                f"these rows differ in their provenance ({what} is {values[0]} and {value}). "
                "Save them in a file each: `vexsaber report` takes several."
            )
    return values[0]
