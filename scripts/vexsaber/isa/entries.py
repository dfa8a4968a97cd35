"""Read the `isa.toml` of each folder of the search path into one set of entries."""

import tomllib
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

from pydantic import ValidationError

from vexsaber.extensions import PROJECT, Extension
from vexsaber.isa.schema import PAIRED, Document, Group, reset_of
from vexsaber.support.errors import InputError
from vexsaber.support.files import read_text

# Two folders may both define one of these, if they define it alike.
_SHAREABLE = ("operands", "formats", "forms")
_MOST_INSTRUCTIONS = 500  # in one file: every pair is checked for an overlap
_PARAMETRIC_KEYS = ("latency", "hold", "bytes")  # whose value may be the name of a parameter
# To the core and the compilers, a Verilog unit's instruction is a scalar one that may wait before it issues.
_IN_A_UNIT = {"pipe": "scalar", "latency": 1}

# The parameters that do not have their defaults, each as GROUP.NAME with its value.
Choices = frozenset[tuple[str, int]]


class Entries:
    """`document` has every folder's entries, and `origins` says whose each is, by section and name.

    The project's groups in `without` are left out.
    """

    def __init__(
        self, folders: Sequence[Extension], choices: Choices = frozenset(), without: Collection[str] = ()
    ) -> None:
        self.origins: dict[tuple[str, str], Extension] = {}
        sections: dict[str, dict[str, Any]] = {section: {} for section in Document.model_fields}
        for folder in folders:
            document = _read(folder, choices)
            if folder == PROJECT and without:
                document = _without(document, without)
            for section, entries in document:
                for name, entry in entries.items():
                    first = self.origins.setdefault((section, name), folder)
                    is_alike = sections[section].setdefault(name, entry) == entry and section in _SHAREABLE
                    if first != folder and not is_alike:
                        raise InputError(f"{folder.isa}: {section}.{name}: {first.isa} has that name already")
        self.document = Document.model_construct(None, **sections)
        self.parameters = _parameters(self.document.groups, choices)

    def refuse(self, section: str, name: str, reason: str) -> NoReturn:
        raise InputError(f"{self.origins[section, name].isa}: {section}.{name}: {reason}")

    def require_known(self, section: str, name: str, wanted_in: str, wanted: str) -> None:
        """The entry `name` refers to the entry `wanted`."""
        known = getattr(self.document, wanted_in)
        if wanted not in known:
            kind = wanted_in.removesuffix("s")
            self.refuse(section, name, f"unknown {kind} {wanted!r}; choose from {', '.join(known)}")

    def other(self, section: str, name: str, beside: str) -> str:
        """`name` for a message about the entry `beside`, with its file if that is another."""
        origin = self.origins[section, name]
        return name if origin == self.origins[section, beside] else f"{name} in {origin.isa}"


def _read(folder: Extension, choices: Choices) -> Document:
    folder.require_unedited()
    try:
        document = Document.model_validate(_completed(folder.isa, choices))
    except ValidationError as error:
        raise InputError(f"{folder.isa}: {'; '.join(map(_complaint, error.errors()[:3]))}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{folder.isa} is not TOML: {error}") from None
    if len(document.instructions) > _MOST_INSTRUCTIONS:
        raise InputError(f"{folder.isa} has more than {_MOST_INSTRUCTIONS} instructions")
    return document


def _parameters(groups: Mapping[str, Group], choices: Choices) -> dict[str, int]:
    """The value of each, by GROUP.NAME."""
    defaults = {
        f"{group}.{name}": parameter.default
        for group, entry in groups.items()
        for name, parameter in entry.parameters.items()
    }
    return defaults | {key: value for key, value in choices if key in defaults}


def _completed(file: Path, choices: Choices) -> dict[str, Any]:
    """A file's entries with the values of its parameters, and with what its Verilog units imply."""
    written = tomllib.loads(read_text(file))
    groups = Document.model_validate({"groups": written.get("groups", {})}).groups
    values = {key.partition(".")[2]: value for key, value in _parameters(groups, choices).items()}
    units = [name for name, group in groups.items() if group.module]
    if not isinstance(instructions := written.get("instructions", {}), dict):
        return written

    def completed(entry: dict[str, Any]) -> dict[str, Any]:
        named = [key for key in _PARAMETRIC_KEYS if isinstance(entry.get(key), str) and entry[key] in values]
        is_in_unit = any(entry.get("group") in (unit, [unit]) for unit in units)
        return (_IN_A_UNIT if is_in_unit else {}) | entry | {key: values[entry[key]] for key in named}

    for unit in units:
        summary = "Resets the unit, once it has left the RAM's port."
        reset = {"group": unit, "format": "user", "operands": [], "summary": summary}
        if instructions.setdefault(reset_of(unit), reset) is not reset:
            raise InputError(f"{file}: instructions.{reset_of(unit)}: the unit {unit} has that one by itself")
    entries = {
        name: completed(each) if isinstance(each, dict) else each for name, each in instructions.items()
    }
    return written | {"instructions": entries}


def _without(document: Document, left_out: Collection[str]) -> Document:
    """These groups go, with their instructions and registers, and any operand or format of only those."""
    groups = {name: group for name, group in document.groups.items() if name not in left_out}
    has_twins = PAIRED in groups
    instructions = {
        name: entry.model_copy(update={"groups": kept, "pairing": entry.pairing if has_twins else None})
        for name, entry in document.instructions.items()
        if (kept := tuple(group for group in entry.groups if group in groups))
    }
    csrs = {
        name: csr.model_copy(update={"groups": kept})
        for name, csr in document.csrs.items()
        if (kept := tuple(group for group in csr.groups if group in groups)) or not csr.groups
    }
    for name, entry in instructions.items():
        reads, writes = (tuple(csr for csr in names if csr in csrs) for names in (entry.reads, entry.writes))
        instructions[name] = entry.model_copy(update={"reads": reads, "writes": writes})
    pairings = document.pairings if has_twins else {}
    rest = document.model_copy(
        update={"groups": groups, "csrs": csrs, "pairings": pairings, "instructions": instructions}
    )
    operands, formats = (
        _operands_in_use(document) - _operands_in_use(rest),
        _formats_in_use(document) - _formats_in_use(rest),
    )
    return rest.model_copy(
        update={
            "operands": {name: entry for name, entry in document.operands.items() if name not in operands},
            "formats": {name: entry for name, entry in document.formats.items() if name not in formats},
        }
    )


def _operands_in_use(document: Document) -> set[str | None]:
    of_pairings = {name for each in document.pairings.values() for name in (*each.moves.values(), each.adds)}
    return of_pairings | {name for entry in document.instructions.values() for name in entry.operands}


def _formats_in_use(document: Document) -> set[str | None]:
    of_pairings = {each.format for each in document.pairings.values()}
    return of_pairings | {entry.format for entry in document.instructions.values()}


def _complaint(error: Mapping[str, Any]) -> str:
    plain = {"extra_forbidden": "unknown key", "missing": "missing"}
    reason = plain.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return f"{'.'.join(str(part) for part in error['loc'] if part != '[key]')}: {reason}"
