"""A table that knows no format, and its text in each one. Whatever a cell holds stays text."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.table import Table
from rich.text import Text

from vexsaber.console import out, printable

Cell = str | int | float | None

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "µ": r"$\mu$"},
}


@dataclass(frozen=True)
class Sheet:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    labels: int = 2  # how many columns, from the left, hold names
    note: str = ""

    @property
    def texts(self) -> list[list[str]]:
        return [[text(cell) for cell in row] for row in self.rows]

    def without_empty_columns(self) -> "Sheet":
        kept = [
            n for n in range(len(self.columns)) if n < self.labels or any(r[n] is not None for r in self.rows)
        ]
        rows = [[row[n] for n in kept] for row in self.rows]
        return Sheet(self.title, [self.columns[n] for n in kept], rows, self.labels, self.note)


def text(cell: Cell) -> str:
    match cell:
        case None:
            return "-"
        case int():
            return f"{cell:,}"
        case float():
            return f"{cell:,.1f}".removesuffix(".0")
    return printable(re.sub(r"\s", " ", cell))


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
    out.print(f"{text(sheet.note)}\n" if sheet.note else "")


def markdown_text(words: str) -> str:
    return re.sub(
        r"[\\`*\[\]<>|&~$#!]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.|:(?=//)|@", r"\\\g<0>", text(words)
    )


def markdown(sheet: Sheet) -> str:
    rule = ["---" if number < sheet.labels else "--:" for number in range(len(sheet.columns))]
    head, *body = ([markdown_text(cell) for cell in row] for row in [sheet.columns, *sheet.texts])
    lines = "".join(f"| {' | '.join(row)} |\n" for row in [head, rule, *body])
    return f"**{markdown_text(sheet.title)}**\n\n{lines}" + f"\n{markdown_text(sheet.note)}\n" * bool(
        sheet.note
    )


def latex(sheet: Sheet) -> str:
    """Needs the booktabs package."""

    def escaped(words: str) -> str:
        return "".join(_LATEX.get(character, character) for character in text(words))

    head, *body = (" & ".join(map(escaped, row)) + r" \\" for row in [sheet.columns, *sheet.texts])
    alignment = "l" * sheet.labels + "r" * (len(sheet.columns) - sheet.labels)
    return "\n".join(
        [
            r"\begin{table}\centering\small",
            rf"\caption{{{escaped(f'{sheet.title}. {sheet.note}'.strip())}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def comma_separated(sheet: Sheet) -> str:
    """A leading apostrophe keeps a spreadsheet from taking a name for a formula."""

    def inert(cell: Cell) -> Cell:
        return re.sub(r"^(?=\s*[=+\-@])", "'", text(cell)) if isinstance(cell, str) else cell

    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n").writerows(map(inert, row) for row in [sheet.columns, *sheet.rows])
    return stream.getvalue()
