"""Split a text file into cases of `key = value` or `key: value` lines, which may each start with a `count`.

No value is decoded here, and a line that is no field only ends the reading. `Fields` judges the lines in
their order, so that an error names the first bad one.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vexsaber.support.errors import InputError
from vexsaber.support.files import read_text

MAX_CASES = 100_000
MAX_FIELDS = 64  # of one case

# What a line holds before any comment. Empty lines and [sections] do not match, so millions cost little.
_CONTENT = re.compile(r"^[^\S\n]*([^\s#\[][^\n#]*|\[(?![^\n#]*\])[^\n#]*)", re.MULTILINE)
_EMPTY_LINE = re.compile(r"\n[^\S\n]*\n")
_FIELD = re.compile(r"([\w-]+)\s*([=:])(.*)")
_BYTES = re.compile(r"[0-9a-fA-F]{16}")
_TITLE_LINES = 10  # a title needs no # if it is this near the start, and before every case
_REMARK_KEYS = ("title", "reason")  # in prose


class Line(NamedTuple):
    number: int
    key: str  # in lower case. Empty if the line is no field, and `value` is then all of it.
    name: str  # the key as the file spells it
    value: str
    follows_gap: bool = False


@dataclass(frozen=True)
class Record:
    lines: Mapping[str, Line]  # by key
    line: int
    count: int | None = None
    scheme: str = ""  # if the case names one

    @property
    def name(self) -> str:
        return f"at line {self.line}" if self.count is None else f"count = {self.count}"


def read_records(file: Path) -> list[Record]:
    return parse_records(read_text(file), str(file))


def parse_records(text: str, origin: str) -> list[Record]:
    return collected((_record(case, origin) for case in _cases(split_lines(text), origin)), origin)


def collected(records: Iterable[Record], origin: str) -> list[Record]:
    found = [*islice(records, MAX_CASES + 1)]
    if len(found) > MAX_CASES:
        raise InputError(f"{origin} holds more than {MAX_CASES:,} cases, which is the limit")
    if not found:
        raise InputError(f"{origin} holds no test cases, which are lines of `key = value` or `key: value`")
    return found


def require_whole(records: Sequence[Record], file: Path) -> None:
    """A file that was cut between two lines may end in a case that is sound, but checks less."""
    if len(records) < 2:
        return
    before, last = ([key for key in record.lines if not key.endswith("len")] for record in records[-2:])
    if len(last) < len(before) and last == before[: len(last)]:
        raise InputError(
            f"{file}, line {records[-1].line}: the file is truncated: "
            f"its last case lacks {', '.join(before[len(last) :])}"
        )


def split_lines(text: str) -> Iterator[Line]:
    """The fields, without titles and remarks, up to and with the first line that is none."""
    start = [_FIELD.match(content) for _, _, content in islice(_contents(text), 4 * _TITLE_LINES)]
    usual = max("=:", key=[field[2] for field in start if field].count)
    has_begun = False
    for number, follows_gap, content in _contents(text):
        field = _FIELD.match(content)
        may_be_title = any(start) and not has_begun and number <= _TITLE_LINES and not _BYTES.search(content)
        if may_be_title and not (field and field[2] == usual):
            continue
        if not field:
            yield Line(number, "", "", content)
            return
        if (key := field[1].lower()) not in _REMARK_KEYS:
            has_begun = True
            yield Line(number, key, field[1], field[3].strip(), follows_gap)


def _contents(text: str) -> Iterator[tuple[int, bool, str]]:
    """Each line's number, whether it follows an empty line, and what it holds."""
    number, position = 1, 0
    for found in _CONTENT.finditer(text):
        number += text.count("\n", position, found.start())
        yield number, bool(_EMPTY_LINE.search(text, position, found.start())), found[1].strip()
        position = found.end()


def _cases(lines: Iterable[Line], origin: str) -> Iterator[list[Line]]:
    """`count` starts a case. In a file without it, the last empty line before a key repeats does.

    So empty lines within a case do no harm, and nor does the lack of one between two cases.
    """
    case: list[Line] = []
    for line in lines:
        is_counted = bool(case) and case[0].key == "count"
        keys = [earlier.key for earlier in case]
        if case and (line.key == "count" or line.key in keys):
            if is_counted != (line.key == "count"):
                stray = line if is_counted else case[0]
                raise InputError(
                    f"{origin}, line {stray.number}: a `count = N` line must start each case or none, "
                    f"and {stray.name[:40]!r} {'comes twice after' if is_counted else 'lacks'} one"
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


def _record(case: Sequence[Line], origin: str) -> Record:
    lines = {line.key: line for line in case}
    count = lines.pop("count", None)
    return Record(lines, case[0].number, decimal(count, origin) if count else None)


def decimal(line: Line, origin: str) -> int:
    if not (line.value.isdecimal() and len(line.value) < 10):
        raise InputError(
            f"{origin}, line {line.number}: {line.name[:40]} must be a number, not {line.value[:40]!r}"
        )
    return int(line.value)
