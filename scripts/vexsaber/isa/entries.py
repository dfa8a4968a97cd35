"""Read the `isa.toml` of each folder of the search path into one set of entries."""

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import Any, NoReturn

from pydantic import ValidationError

from vexsaber.extensions import PROJECT, Extension
from vexsaber.isa.completion import Choices, completed, parameter_values
from vexsaber.isa.schema import PAIRED, Document
from vexsaber.support.errors import InputError

# Two folders may both define one of these, if they define it alike.
_SHAREABLE = ("operands", "formats", "forms")
_MOST_INSTRUCTIONS = 500  # in one file: every pair is checked for an overlap


Key = tuple[str, str]  # a section of the file, and a name in it


class Clash(InputError):
    """An entry wants a name, a bit or an encoding that the project's entry `holder` has."""

    def __init__(self, message: str, holder: Key) -> None:
        super().__init__(message)
        self.holder = holder


class Entries:
    """`document` has every folder's entries, and `origins` says whose each is, by section and name.

    The project's groups in `without` are left out.
    """

    def __init__(
        self, folders: Sequence[Extension], choices: Choices = frozenset(), without: Collection[str] = ()
    ) -> None:
        self.origins: dict[Key, Extension] = {}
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
                        message = f"{folder.isa}: {section}.{name}: {first.isa} has that name already"
                        raise self._error(message, (section, name))
        self.document = Document.model_construct(None, **sections)
        self.parameters = parameter_values(self.document.groups, choices)

    def refuse(self, section: str, name: str, reason: str, holder: Key | None = None) -> NoReturn:
        """`holder` is the entry that is in its way, if one is."""
        raise self._error(f"{self.origins[section, name].isa}: {section}.{name}: {reason}", holder)

    def _error(self, message: str, holder: Key | None) -> InputError:
        return Clash(message, holder) if holder and self.origins[holder] == PROJECT else InputError(message)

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


def groups_behind(holder: Key, gone: Collection[str]) -> Sequence[str]:
    """The fewest groups that take this entry of the project along when they give way. None, if it stays."""
    section, name = holder
    document = _without(_read(PROJECT), gone)
    willing = [each for each, group in document.groups.items() if group.gives_way]
    if name in getattr(_without(document, willing), section):
        return ()
    choices = (chosen for count in range(len(willing)) for chosen in combinations(willing, count + 1))
    return next(chosen for chosen in choices if name not in getattr(_without(document, chosen), section))


def _read(folder: Extension, choices: Choices = frozenset()) -> Document:
    folder.require_unedited()
    try:
        document = Document.model_validate(completed(folder.isa, choices))
    except ValidationError as error:
        raise InputError(f"{folder.isa}: {'; '.join(map(_complaint, error.errors()[:3]))}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{folder.isa} is not TOML: {error}") from None
    if len(document.instructions) > _MOST_INSTRUCTIONS:
        raise InputError(f"{folder.isa} has more than {_MOST_INSTRUCTIONS} instructions")
    return document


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
