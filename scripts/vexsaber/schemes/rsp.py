"""Read .rsp and .kat files: cases of `key = value` lines, which may each start with a `count`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vexsaber.support.errors import InputError
from vexsaber.support.files import read_text

MAX_CASES = 100_000
MAX_FIELDS = 64  # of one case

# What a line holds before any comment. Empty lines and [sections] do not match, so millions cost little.
_CONTENT = re.compile(r"^[^\S\n]*([^\s#\[][^\n#]*|\[(?![^\n#]*\])[^\n#]*)", re.MULTILINE)
_EMPTY_LINE = re.compile(r"\n[^\S\n]*\n")
_TITLE_LINES = 10  # a title needs no # if it is this near the start, and before every case
_WORD_KEYS = ("testpassed", "hashalg")
_REMARK_KEY = "reason"  # why the case is valid or not, in prose


@dataclass(frozen=True)
class Record:
    count: int | None
    line: int
    fields: Mapping[str, bytes]
    lengths: Mapping[str, int] = field(default_factory=dict)  # the fields named *len, which are decimal
    words: Mapping[str, str] = field(default_factory=dict)

    @property
    def keys(self) -> list[str]:
        return [*self.fields, *self.lengths, *self.words]

    @property
    def name(self) -> str:
        return f"at line {self.line}" if self.count is None else f"count = {self.count}"


class _Line(NamedTuple):
    number: int
    follows_gap: bool
    key: str
    value: str


def read_records(file: Path) -> list[Record]:
    return parse_records(read_text(file), str(file))


def parse_records(text: str, origin: str) -> list[Record]:
    records = []
    for lines in _cases(text, origin):
        records.append(_record(lines, origin))
        if len(records) > MAX_CASES:
            raise InputError(f"{origin} holds more than {MAX_CASES:,} cases, which is the limit")
    if not records:
        raise InputError(f"{origin} holds no test cases, which are lines of `key = value`")
    return records


def require_whole(records: Sequence[Record], file: Path) -> None:
    """A file that was cut between two lines may end in a case that is sound, but checks less."""
    if len(records) < 2:
        return
    before, last = ([*record.fields, *record.words] for record in records[-2:])
    if len(last) < len(before) and last == before[: len(last)]:
        raise InputError(f"{file} is truncated: its last case lacks {', '.join(before[len(last) :])}")


def _cases(text: str, origin: str) -> Iterator[list[_Line]]:
    """`count` starts a case. In a file without it, the last empty line before a key repeats does.

    So empty lines within a case do no harm, and nor does the lack of one between two cases.
    """
    case: list[_Line] = []
    for line in _lines(text, origin):
        is_counted = bool(case) and case[0].key == "count"
        keys = [earlier.key for earlier in case]
        if case and (line.key == "count" or line.key in keys):
            if is_counted != (line.key == "count"):
                stray = line if is_counted else case[0]
                raise InputError(
                    f"{origin}, line {stray.number}: a `count = N` line must start each case or none, "
                    f"and {stray.key[:40]!r} lacks one"
                )
            end = len(case)
            if not (is_counted or line.follows_gap):
                gaps = (n for n in range(keys.index(line.key) + 1, end) if case[n].follows_gap)
                end = max(gaps, default=end)
            yield case[:end]
            case = case[end:]
        case.append(line)
        if len(case) > MAX_FIELDS:
            raise InputError(f"{origin}, line {case[0].number}: the case has more than {MAX_FIELDS} fields")
    if case:
        yield case


def _lines(text: str, origin: str) -> Iterator[_Line]:
    number, position, has_begun = 1, 0, False
    for found in _CONTENT.finditer(text):
        number += text.count("\n", position, found.start())
        follows_gap = bool(_EMPTY_LINE.search(text, position, found.start()))
        position = found.end()
        key, equals, value = found[1].partition("=")
        if equals:
            has_begun = True
            yield _Line(number, follows_gap, key.strip().lower(), value.strip())
        elif has_begun or number > _TITLE_LINES:
            content = key.strip()[:40]
            raise InputError(
                f"{origin}, line {number}: expected `key = value` or a # comment, found {content!r}"
            )


def _record(lines: Sequence[_Line], origin: str) -> Record:
    numbers, fields, words = {}, {}, {}
    for number, _, key, value in lines:
        where = f"{origin}, line {number}: {key[:40]}"
        if key == "count" or key.endswith("len"):
            if value.isdecimal() and len(value) < 10:
                numbers[key] = int(value)
            elif value or key == "count":  # a request file leaves the lengths of its answers empty
                raise InputError(f"{where} must be a number, not {value[:40]!r}")
        elif key in _WORD_KEYS:
            words[key] = value
        elif key != _REMARK_KEY:
            fields[key] = _from_hex(value, where)
    return Record(numbers.pop("count", None), lines[0].number, fields, numbers, words)


def _from_hex(value: str, where: str) -> bytes:
    try:
        return bytes.fromhex(value)
    except ValueError:
        raise InputError(f"{where} is not whole bytes in hexadecimal; the file may be truncated") from None
