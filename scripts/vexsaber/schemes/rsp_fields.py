"""Find the fields of a text file's case, under whichever of their names the file uses."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from vexsaber.schemes.rsp import Record
from vexsaber.support.errors import InputError

MAX_FIELD_BYTES = 32 * 1024  # beyond this a field cannot share the RAM with the firmware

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
        self._scheme = scheme
        self._where = f"{file}, line {record.line}: " + (
            "the case" if record.count is None else f"case {record.count}"
        )
        ours = spellings(names)
        self._stated: dict[str, Stated] = {}
        self._lengths: dict[str, int] = {}
        self._words = record.words
        seen: dict[str, str] = {}
        for key in record.keys:
            if key not in ours:
                raise self.error(
                    f"has a field {key[:40]!r}, which cannot be checked: a file for {scheme} has only "
                    f"{', '.join(names)}. The file is for another --scheme, or the field must go."
                )
            name = ours[key]
            if seen.setdefault(name, key) != key:
                raise self.error(f"has both {seen[name]} and {key}, which are one field")
            if key in record.lengths:
                self._lengths[name] = record.lengths[key]
            elif record.fields.get(key):
                self._stated[name] = Stated(key, record.fields[key])
        self.written = set(seen)  # the fields that have a line, even an empty one

    def __contains__(self, name: str) -> bool:
        """Whether the field has a value. An empty one has none, like the answers of a request file."""
        return name in self._stated

    def error(self, problem: str) -> InputError:
        return InputError(f"{self._where} {problem}")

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
                "The file is for another --scheme, for another algorithm or version, or truncated."
            )
        if not sizes and size > MAX_FIELD_BYTES:
            raise self.error(f"has {size:,} bytes in {field.name}, and the limit is {MAX_FIELD_BYTES:,}")
        return field

    def data(self, name: str, *sizes: int) -> bytes:
        """The field's bytes, or none."""
        field = self.get(name, *sizes)
        return field.value if field else b""

    def choice(self, name: str, choices: Collection[str]) -> str:
        """Which of these the field is, in any letter case."""
        word = self._words[name]
        for choice in choices:
            if choice.lower() == word.lower():
                return choice
        raise self.error(f"has {word[:40]!r} in {name}, which takes one of {', '.join(choices)}")

    @property
    def verdict(self) -> bool | None:
        """Whether the inputs are valid, in a case that tests only that."""
        if "testpassed" not in self.written:
            return None
        return self.choice("testpassed", ("true", "false")) == "true"

    def length(self, name: str) -> int | None:
        return self._lengths.get(name)

    def sized_input(self, name: str, length_name: str) -> bytes:
        """An input whose length may be stated too."""
        value, length = self.data(name), self.length(length_name)
        if length == 0 and value == b"\0":  # as NIST's generator prints an empty string
            return b""
        if length not in (None, len(value)):
            raise self.error(f"has {len(value):,} bytes in {name}, but its {length_name} is {length}")
        return value
