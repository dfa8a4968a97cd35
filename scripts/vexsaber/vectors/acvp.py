"""Read NIST's ACVP files: JSON with groups of tests, whose answers may be in a second file."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from vexsaber.reference import mldsa, mlkem
from vexsaber.schemes.rsp import MAX_CASES, MAX_FIELDS
from vexsaber.schemes.rsp_fields import MAX_FIELD_BYTES, Stated
from vexsaber.support.errors import InputError
from vexsaber.support.files import parse_json, read_text

_PARAMETER_SETS = (*mlkem.PARAMETER_SETS, *mldsa.PARAMETER_SETS)


class _Test(BaseModel):
    model_config = ConfigDict(extra="allow")
    tcId: int


class _Group(BaseModel):
    model_config = ConfigDict(extra="allow")
    tgId: int
    tests: list[_Test] = Field(fail_fast=True)


class _VectorSet(BaseModel):
    algorithm: str = ""
    mode: str = ""
    testGroups: list[_Group] = Field(fail_fast=True)


@dataclass(frozen=True)
class Vector:
    """One test, with the fields of its group and of its answer."""

    file: Path
    algorithm: str
    mode: str
    fields: Mapping[str, Any]

    @property
    def name(self) -> str:
        return f"tgId {self.fields['tgId']}, tcId {self.fields['tcId']}"

    @property
    def parameter_set(self) -> str:
        if self.fields.get("parameterSet") is None:
            raise self.error(
                "its group has no parameterSet. A file of answers goes with --expected, after its prompt."
            )
        names = [name for name in _PARAMETER_SETS if name.startswith(self.algorithm)] or _PARAMETER_SETS
        return self.choice("parameterSet", *map(str.upper, names)).lower()

    @property
    def has_key_as_seed(self) -> bool:
        return self.choice("keyFormat", "expanded", "seed") == "seed"

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.file}, {self.name}: {problem}")

    def _field(self, name: str, default: object) -> object:
        if (value := self.fields.get(name, default)) is None:
            raise self.error(
                f"there is no {name!r}. If this is a prompt, give its answers with --expected FILE."
            )
        return value

    def word(self, name: str, default: str | None = None) -> str:
        return str(self._field(name, default)).strip().lower()

    def choice(self, name: str, *choices: str) -> str:
        """Which of these the field is, in any letter case. Without the field, the first."""
        word = self.word(name, choices[0])
        for choice in choices:
            if choice.lower() == word:
                return choice
        raise self.error(f"{name} is {str(self.fields[name])[:40]!r}, not one of {', '.join(choices)}")

    def flag(self, name: str, default: bool | None = None) -> bool:
        if not isinstance(value := self._field(name, default), bool):
            raise self.error(f"{name} must be true or false")
        return value

    def data(self, name: str, size: int | None = None, default: str | None = None) -> bytes:
        try:
            value = bytes.fromhex(self._field(name, default))  # type: ignore[arg-type]
        except (ValueError, TypeError):
            raise self.error(f"{name} is not whole bytes in hexadecimal") from None
        if size not in (None, len(value)) or len(value) > MAX_FIELD_BYTES:
            raise self.error(f"{name} has {len(value):,} bytes, not {size or f'at most {MAX_FIELD_BYTES:,}'}")
        return value

    def stated(self, name: str, size: int, *, is_needed: bool = True) -> Stated | None:
        return Stated(name, self.data(name, size)) if is_needed or self.fields.get(name) else None


def is_acvp(text: str) -> bool:
    """An .rsp file may open with a [title], but never with an object."""
    return re.match(r"[\[\s]*\{", text) is not None


def parse_tests(text: str, file: Path, expected: Path | None) -> list[Vector]:
    """Every test of the file, with its answer from `expected` if that is given."""
    vectors = [*_vectors(text, file)]
    if not all(vector.mode for vector in vectors):
        raise InputError(
            f"{file} has no `mode`. If it holds answers, give it with --expected, after its prompt."
        )
    if expected is None:
        return vectors
    answers = defaultdict(list)
    for answer in _vectors(read_text(expected), expected):
        answers[answer.name].append(answer)
    return [_answered(vector, answers[vector.name], expected) for vector in vectors]


def of_parameter_set(tests: Sequence[Vector], name: str, file: Path) -> list[Vector]:
    if not (chosen := [test for test in tests if test.parameter_set == name]):
        present = ", ".join(sorted({test.parameter_set for test in tests})) or "no parameter set"
        raise InputError(f"{file} holds no test for {name}; it has tests for {present}")
    return chosen


def _answered(vector: Vector, candidates: Sequence[Vector], expected: Path) -> Vector:
    """An answer may repeat the prompt, but must not replace any of it."""
    answers = [answer for answer in candidates if answer.mode in ("", vector.mode)]
    if candidates and not answers:
        answered, asked = candidates[0].mode[:40], vector.mode[:40]
        raise InputError(f"{expected} is for the mode {answered!r}, but {vector.file} for {asked!r}")
    if len(answers) != 1:
        count = "more than one" if answers else "no"
        raise InputError(f"{expected} has {count} answer for {vector.name} of {vector.file}")
    for name in sorted(vector.fields.keys() & answers[0].fields.keys()):
        if len({str(each.fields[name]).strip().lower() for each in (vector, answers[0])}) > 1:
            raise vector.error(f"{expected} has another {name!r}, so it answers another prompt")
    return replace(vector, fields={**answers[0].fields, **vector.fields})


def _vectors(text: str, file: Path) -> Iterator[Vector]:
    if text.count("{") > MAX_CASES:  # counted before parsing, which takes 30 times an empty case's size
        raise InputError(f"{file} holds more than {MAX_CASES:,} cases and groups, which is the limit")
    content = parse_json(text, file)
    # A server sends a list that starts with the protocol's version.
    parts = content if isinstance(content, list) else [content]
    for part in (part for part in parts if not (isinstance(part, dict) and part.keys() == {"acvVersion"})):
        vector_set = _vector_set(file, part)
        algorithm, mode = vector_set.algorithm.strip().lower(), vector_set.mode.strip().lower()
        for group in vector_set.testGroups:
            shared = group.model_dump(exclude={"tests"})
            for test in group.tests:
                vector = Vector(file, algorithm, mode, shared | test.model_dump())
                if len(vector.fields) > MAX_FIELDS:
                    raise vector.error(f"the case has more than {MAX_FIELDS} fields")
                yield vector


def _vector_set(file: Path, content: object) -> _VectorSet:
    try:
        return _VectorSet.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{file} is not an ACVP file: {'.'.join(map(str, first['loc']))}: {first['msg']}"
        ) from None
