"""A table that knows no format, and its text for a terminal, Markdown and CSV. A cell always stays text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from rich import box
from rich.table import Table
from rich.text import Text

from vexsaber.support.console import out, printable

Value = str | int | float | None


@dataclass(frozen=True)
class Marked:
    """A value with a mark, which a note under the table explains."""

    value: Value
    mark: str


@dataclass(frozen=True)
class PerOperation:
    """A figure for each operation, written as `1.47 / 1.48 / 1.43`. LaTeX gives each a column."""

    values: Sequence[Value]


Cell = Value | Marked | PerOperation


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 2  # how many columns, from the left, hold names
    note: str = ""
    column_notes: Mapping[str, str] = field(default_factory=dict)  # each goes when its column goes
    name: str = ""  # for a reference to the table, as in LaTeX

    @property
    def texts(self) -> list[list[str]]:
        return [[text(cell) for cell in row] for row in self.rows]

    @property
    def footnote(self) -> str:
        notes = [self.note, *(self.column_notes.get(column, "") for column in self.columns)]
        return text(" ".join(filter(None, notes)))

    def with_columns(self, places: Sequence[int]) -> "Sheet":
        """Only the columns at these places. Those of names must come first."""
        return replace(
            self,
            columns=[self.columns[place] for place in places],
            rows=[[row[place] for place in places] for row in self.rows],
            labels=sum(place < self.labels for place in places),
        )

    def without_empty_columns(self) -> "Sheet":
        places = range(len(self.columns))
        return self.with_columns([n for n in places if any(row[n] not in (None, "") for row in self.rows)])


def marked(value: Value, mark: str) -> Cell:
    return Marked(value, mark) if mark and value is not None else value


def text(cell: Cell) -> str:
    match cell:
        case None:
            return "-"
        case int():
            return f"{cell:,}"
        case float():
            return f"{cell:,.1f}".removesuffix(".0")
        case Marked():
            return f"{text(cell.value)} ({cell.mark})"
        case PerOperation():
            return " / ".join(map(text, cell.values))
    return cell if cell.isprintable() else printable(re.sub(r"\s", " ", cell))


def slug(words: str) -> str:
    """Letters, digits and hyphens, which are safe in a file's name and in a LaTeX label."""
    return re.sub(r"[^A-Za-z0-9]", "-", words)[:40].strip("-")


def show(sheet: Sheet) -> None:
    table = Table(box=box.SIMPLE_HEAD if out.is_terminal else None, pad_edge=False, show_edge=False)
    for number, column in enumerate(sheet.columns):
        table.add_column(Text(text(column)), justify="left" if number < sheet.labels else "right")
    for row in sheet.texts:
        table.add_row(*map(Text, row))
    out.print(text(sheet.title), style="bold")
    # At its natural width, since a narrow terminal must not cut digits off.
    options = out.options.update_width(10_000)
    for line in out.render_lines(table, options, pad=False):
        out.print(Text.assemble(*((part.text, part.style or "") for part in line)))
    out.print(f"{sheet.footnote}\n" if sheet.footnote else "")


_MARKDOWN_SYNTAX = re.compile(
    r"""
      [\\`*\[\]<>|&~$\#!]
    | (?<![^\W_])_ | _(?![^\W_])  # an underscore at the edge of a word starts or ends emphasis
    | (?<=www)\. | :(?=//) | @    # GitHub makes a link of an address
    """,
    re.VERBOSE,
)


def markdown_text(words: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", text(words))


def markdown(sheet: Sheet) -> str:
    rule = ["---" if number < sheet.labels else "--:" for number in range(len(sheet.columns))]
    head, *body = ([markdown_text(cell) for cell in row] for row in [sheet.columns, *sheet.texts])
    lines = "".join(f"| {' | '.join(row)} |\n" for row in [head, rule, *body])
    note = f"\n{markdown_text(sheet.footnote)}\n" if sheet.footnote else ""
    return f"**{markdown_text(sheet.title)}**\n\n{lines}{note}"


def comma_separated(sheet: Sheet) -> str:
    """A leading apostrophe keeps a spreadsheet from taking a name for a formula."""

    def inert(cell: Cell) -> Value:
        if cell is None or isinstance(cell, int | float):
            return cell
        return re.sub(r"^(?=\s*[=+\-@])", "'", text(cell))

    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(map(inert, row) for row in [sheet.columns, *sheet.rows])
    return stream.getvalue()
