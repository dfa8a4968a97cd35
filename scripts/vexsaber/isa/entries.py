"""Read the `isa.toml` of each folder of the search path into one set of entries."""

import tomllib
from collections.abc import Mapping, Sequence
from typing import Any, NoReturn

from pydantic import ValidationError

from vexsaber.extensions import PROJECT, Extension
from vexsaber.isa.schema import Document
from vexsaber.support.errors import InputError
from vexsaber.support.files import read_text

# Two folders may both define one of these, if they define it alike.
_SHAREABLE = ("operands", "formats", "forms")
_MOST_INSTRUCTIONS = 500  # in one file: every pair is checked for an overlap


class Entries:
    """`document` has every folder's entries, and `origins` says whose each is, by section and name."""

    def __init__(self, folders: Sequence[Extension], *, with_ratified: bool = True) -> None:
        self.origins: dict[tuple[str, str], Extension] = {}
        self.left_out: list[str] = []  # groups
        sections: dict[str, dict[str, Any]] = {section: {} for section in Document.model_fields}
        for folder in folders:
            document = _read(folder)
            if folder == PROJECT and not with_ratified:
                self.left_out = [name for name, group in document.groups.items() if group.ratified]
                document = _without_ratified(document)
            for section, entries in document:
                for name, entry in entries.items():
                    first = self.origins.setdefault((section, name), folder)
                    is_alike = sections[section].setdefault(name, entry) == entry and section in _SHAREABLE
                    if first != folder and not is_alike:
                        raise InputError(f"{folder.isa}: {section}.{name}: {first.isa} has that name already")
        self.document = Document.model_construct(None, **sections)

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


def _read(folder: Extension) -> Document:
    folder.require_unedited()
    try:
        document = Document.model_validate(tomllib.loads(read_text(folder.isa)))
    except ValidationError as error:
        raise InputError(f"{folder.isa}: {'; '.join(map(_complaint, error.errors()[:3]))}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{folder.isa} is not TOML: {error}") from None
    if len(document.instructions) > _MOST_INSTRUCTIONS:
        raise InputError(f"{folder.isa} has more than {_MOST_INSTRUCTIONS} instructions")
    return document


def _without_ratified(document: Document) -> Document:
    """The ratified groups go, with their own instructions and the operands and formats of only those."""
    groups = {name: group for name, group in document.groups.items() if not group.ratified}
    instructions = {
        name: entry.model_copy(update={"groups": kept})
        for name, entry in document.instructions.items()
        if (kept := tuple(group for group in entry.groups if group in groups))
    }
    before, after = document.instructions.values(), instructions.values()
    operands = {name for entry in before for name in entry.operands}
    operands -= {name for entry in after for name in entry.operands}
    formats = {entry.format for entry in before} - {entry.format for entry in after}
    remainder = {
        "groups": groups,
        "instructions": instructions,
        "operands": {name: entry for name, entry in document.operands.items() if name not in operands},
        "formats": {name: entry for name, entry in document.formats.items() if name not in formats},
    }
    return document.model_copy(update=remainder)


def _complaint(error: Mapping[str, Any]) -> str:
    plain = {"extra_forbidden": "unknown key", "missing": "missing"}
    reason = plain.get(error["type"]) or error["msg"].removeprefix("Value error, ")
    return f"{'.'.join(str(part) for part in error['loc'] if part != '[key]')}: {reason}"
