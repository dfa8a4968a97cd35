"""Find the fields of a text file's case, under whichever of their names the file uses."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vexsaber.schemes.rsp import Line, Record, decimal
from vexsaber.support.errors import InputError

MAX_FIELD_BYTES = 32 * 1024  # beyond this a field cannot share the RAM with the firmware
_WORDS = ("testpassed", "hashalg", "signatureinterface")  # fields named *len are decimal, and others bytes

Names = Mapping[str, Sequence[str]]  # each field that a scheme knows, and its other names


def spellings(names: Names) -> dict[str, str]:
    """From every name that a file may use, to the field's own."""
    return {alias: name for name, others in names.items() for alias in (name, *others)}


class Stated(NamedTuple):
    """A field of the file, under the name that it has there."""

    name: str
    value: bytes


class Fields:
    """One case, of which every field must be among `names`."""

    def __init__(self, scheme: str, file: Path, record: Record, names: Names) -> None:
        self.case_name = record.name
        self._scheme, self._file, self._record = scheme, file, record
        self._lines: dict[str, Line] = {}
        self._stated: dict[str, Stated] = {}
        self._lengths: dict[str, int] = {}
        ours = spellings(names)
        for line in record.lines.values():
            name = self._name(line, ours)
            self._lines[name] = line
            if not line.value or name in _WORDS:
                continue
            if name.endswith("len"):
                self._lengths[name] = decimal(line, str(file))
            else:
                self._stated[name] = Stated(line.name, self._bytes(line))
        self.written = set(self._lines)  # the fields that have a line, even an empty one

    def _name(self, line: Line, ours: Mapping[str, str]) -> str:
        if not line.key:
            is_rest = self._lines and re.fullmatch(r"[0-9a-fA-F\s]+", line.value)
            raise InputError(
                f"{self._file}, line {line.number}: expected `key = value`, `key: value` or a # comment, "
                f"found {line.value[:40]!r}{'. A value must be on one line.' if is_rest else ''}"
            )
        if line.key not in ours:
            raise self._error_at(
                line.number,
                f"has a field {line.name[:40]!r}, which cannot be checked: a file for {self._scheme} "
                f"has only {', '.join(dict.fromkeys(ours.values()))}. "
                "The file is for another --scheme, or the field must go.",
            )
        if twin := self._lines.get(ours[line.key]):
            raise self._error_at(line.number, f"has both {twin.name} and {line.name}, which are one field")
        return ours[line.key]

    def _bytes(self, line: Line) -> bytes:
        try:
            return bytes.fromhex(line.value)
        except ValueError:
            if stray := re.search(r"[^0-9a-fA-F \t]", line.value):
                problem = f"{stray[0]!r} as character {stray.end():,} of {line.name}, which takes hexadecimal"
            else:
                problem = f"half a byte in {line.name}: a digit is missing, or the line is truncated"
            raise self._error_at(line.number, f"has {problem}") from None

    def __contains__(self, name: str) -> bool:
        """Whether the field has a value. An empty one has none, like the answers of a request file."""
        return name in self._stated

    def error(self, problem: str, name: str = "") -> InputError:
        """At the line of the field `name`, or else at the start of the case."""
        return self._error_at(self._lines[name].number if name in self._lines else self._record.line, problem)

    def _error_at(self, line: int, problem: str) -> InputError:
        case = "the case" if self._record.count is None else f"case {self._record.count}"
        return InputError(f"{self._file}, line {line}: {case} {problem}")

    def require(self, *names: str) -> None:
        if missing := [name for name in names if name not in self]:
            raise self.lacks(", ".join(sorted(missing)))

    def lacks(self, what: str) -> InputError:
        return self.error(f"lacks {what}: the file is truncated, or holds no answers of {self._scheme}")

    def get(self, name: str, *sizes: int) -> Stated | None:
        """The field, which must have one of these sizes if any are given."""
        if (field := self._stated.get(name)) is None:
            return None
        size = len(field.value)
        if sizes and size not in sizes:
            allowed = " or ".join(f"{each:,}" for each in sizes)
            raise self.error(
                f"has {size:,} bytes in {field.name}, but {self._scheme} takes {allowed}. "
                "The file is for another --scheme, for another algorithm or version, or truncated.",
                name,
            )
        if not sizes and size > MAX_FIELD_BYTES:
            raise self.error(
                f"has {size:,} bytes in {field.name}, and the limit is {MAX_FIELD_BYTES:,}", name
            )
        return field

    def data(self, name: str, *sizes: int) -> bytes:
        """The field's bytes, or none."""
        field = self.get(name, *sizes)
        return field.value if field else b""

    def choice(self, name: str, choices: Collection[str]) -> str:
        """Which of these the field is, in any letter case."""
        word, spelt = self._lines[name].value, self._lines[name].name
        for choice in choices:
            if choice.lower() == word.lower():
                return choice
        raise self.error(f"has {word[:40]!r} in {spelt}, which takes one of {', '.join(choices)}", name)

    @property
    def verdict(self) -> bool | None:
        """Whether the inputs are valid, in a case that tests only that."""
        if "testpassed" not in self.written:
            return None
        return self.choice("testpassed", ("true", "false")) == "true"

    def size(self, name: str) -> int:
        return len(self._stated[name].value)

    def length(self, name: str) -> int | None:
        return self._lengths.get(name)

    def sized_input(self, name: str, length_name: str) -> bytes:
        """An input whose length may be stated too."""
        value, length = self.data(name), self.length(length_name)
        if length == 0 and value == b"\0":  # as NIST's generator prints an empty string
            return b""
        if length not in (None, len(value)):
            raise self.error(f"has {len(value):,} bytes in {name}, but its {length_name} is {length}", name)
        return value
