"""Tables as LaTeX floats that fit a paper's column or page."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

from vexsaber.report.sheet import Cell, Marked, PerOperation, Sheet, slug, text
from vexsaber.report.width import COLUMN, PAGE

# pylatexenc has commands for more characters, but those need packages that a paper may not load.
_NOT_IN_STANDARD_FONTS = re.compile(
    "[^ -\u017e\u0391-\u03c9\u2012-\u2019\u201c\u201d\u2020-\u2022]|[«»ÐÞðþĄąĐđĘęĮįŉŊŋŲų]"
)
# At the start of a row, `[` and `*` would be arguments of the `\\` before it. The others change their shape.
_IN_A_TABLE = {ord("|"): r"\textbar", **{ord(character): f"{{{character}}}" for character in "[]*`"}}

# An estimate of a table's width, in points, at \footnotesize. TeX shrinks what still does not fit.
_CHARACTER = 4.0
_GAP = 8.0  # between two columns: twice the \tabcolsep below
_MOST_SHRINK = 1.1
_ROWS_IN_A_FLOAT = 45  # with its notes, that fills a page
_FLOATS_AT_A_TIME = 16  # LaTeX stops if too many wait for a place
_WIDEST_COLUMN = 300.0  # any more must be the width of a page

_SETUP = (
    r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
    r"\providecommand{\resizebox}[3]{#3}% without graphicx, nothing is shrunk",
)
_SHRINK = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


@dataclass(frozen=True)
class _Column:
    """A column of a sheet. It takes several of LaTeX's if it has a figure for each operation."""

    heading: str
    alignment: str
    cells: Sequence[str]
    points: float


def document(sheets: Iterable[Sheet], width: float | None, comments: Iterable[str] = ()) -> str:
    """For `\\input`. Without a width, a table takes one column if it fits there, and else the page."""
    parts = [r"% Needs \usepackage{booktabs,graphicx}."]
    parts += [f"% {escaped(comment)}" for comment in comments]
    uses: Counter[str] = Counter()
    floats: list[str] = []
    for sheet in sheets:
        name = sheet.name or slug(sheet.title)
        uses[name] += 1
        floats += _floats(sheet, name if uses[name] == 1 else f"{name}:{uses[name]}", width)
    for number, each in enumerate(floats):
        parts += ["", r"\clearpage", each] if number and number % _FLOATS_AT_A_TIME == 0 else ["", each]
    return "\n".join(parts) + "\n"


def _number(character: str) -> str:
    return f"(U+{ord(character):04X})"


_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[UnicodeToLatexConversionRule(RULE_DICT, _IN_A_TABLE), "defaults"],
    unknown_char_policy=_number,
    unknown_char_warning=False,
)


def escaped(words: str) -> str:
    """ASCII alone, so that any engine takes it. A character that TeX's fonts lack is given by its number."""
    composed = unicodedata.normalize("NFC", text(words))
    encoded = _ENCODER.unicode_to_latex(_NOT_IN_STANDARD_FONTS.sub(lambda found: _number(found[0]), composed))
    return re.sub(r"-(?=-)", "-{}", encoded)  # or `--specs` would start with a dash


def _prose(words: str) -> str:
    """A long word, such as a file's path, may be broken so that it stays inside the column."""
    return r"\allowbreak{}".join(map(escaped, re.sub(r"(\S{24})(?=\S)", "\\1\n", text(words)).split("\n")))


def _floats(sheet: Sheet, label: str, width: float | None) -> Iterator[str]:
    """A long table goes on in further floats."""
    columns = _columns(sheet)
    if width is None:
        width = COLUMN if _points(columns) <= COLUMN * _MOST_SHRINK else PAGE
    environment = "table*" if width > _WIDEST_COLUMN else "table"
    blocks = _blocks(columns[: sheet.labels], columns[sheet.labels :], width)
    # Each block has a heading and rules, which take the room of about three rows.
    step = max(_ROWS_IN_A_FLOAT // len(blocks) - 3, 1)
    for part, start in enumerate(range(0, len(sheet.rows), step), 1):
        caption = _prose(sheet.title) + (" (continued)" if part > 1 else "")
        lines = [
            rf"\begin{{{environment}}}[tp]",
            *_SETUP,
            rf"\caption{{{caption}}}",
            rf"\label{{tab:{label}}}" if part == 1 else rf"\label{{tab:{label}:part{part}}}",
            r"\smallskip",
            "\n\\par\\medskip\n".join(_tabular(block, slice(start, start + step)) for block in blocks),
        ]
        if sheet.footnote:
            lines.append(
                rf"\par\smallskip\parbox{{\linewidth}}{{\scriptsize\raggedright {_prose(sheet.footnote)}}}"
            )
        yield "\n".join([*lines, rf"\end{{{environment}}}"])


def _blocks(names: list[_Column], figures: list[_Column], width: float) -> list[list[_Column]]:
    """Columns that do not fit go into a block below, beside the names again."""
    blocks = [list(names)]
    for column in figures:
        if len(blocks[-1]) > len(names) and _points([*blocks[-1], column]) > width * _MOST_SHRINK:
            blocks.append(list(names))
        blocks[-1].append(column)
    return blocks


def _points(columns: Iterable[_Column]) -> float:
    return sum(column.points for column in columns)


def _tabular(columns: Sequence[_Column], rows: slice) -> str:
    body = zip(*(column.cells[rows] for column in columns), strict=True)
    return "\n".join(
        [
            _SHRINK,
            rf"\begin{{tabular}}{{{''.join(column.alignment for column in columns)}}}",
            r"\toprule",
            " & ".join(column.heading for column in columns) + r" \\",
            r"\midrule",
            *(" & ".join(row) + r" \\" for row in body),
            r"\bottomrule",
            r"\end{tabular}}",
        ]
    )


def _columns(sheet: Sheet) -> list[_Column]:
    columns = []
    for place, heading in enumerate(sheet.columns):
        cells = [row[place] for row in sheet.rows]
        if any(isinstance(cell, PerOperation) for cell in cells):
            columns.append(_per_operation(heading, cells))
        else:
            columns.append(_single(heading, cells, is_name=place < sheet.labels))
    return columns


def _single(heading: str, cells: Sequence[Cell], *, is_name: bool) -> _Column:
    """Right-aligned figures have their decimal points in line if all have as many decimals."""
    values = [cell.value if isinstance(cell, Marked) else cell for cell in cells]
    with_decimal = any(isinstance(value, float) and "." in text(value) for value in values)
    texts = [f"{v:,.1f}" if with_decimal and isinstance(v, int | float) else text(v) for v in values]
    written = []
    for cell, words in zip(cells, texts, strict=True):
        mark = rf"\textsuperscript{{{escaped(cell.mark)}}}" if isinstance(cell, Marked) else ""
        # A figure's mark takes no room, or it would push the digits out of line.
        written.append(_figure(words) + (rf"\rlap{{{mark}}}" if mark and not is_name else mark))
    points = _CHARACTER * max(map(len, [heading, *texts])) + _GAP
    return _Column(escaped(heading), "l" if is_name else "r", written, points)


def _per_operation(heading: str, cells: Sequence[Cell]) -> _Column:
    count = max(len(cell.values) for cell in cells if isinstance(cell, PerOperation))
    lengths, written = [0] * count, []
    for cell in cells:
        if isinstance(cell, PerOperation):
            texts = [*map(text, cell.values), *[text(None)] * (count - len(cell.values))]
            lengths = [max(length, len(words)) for length, words in zip(lengths, texts, strict=True)]
            written.append(" & ".join(map(_figure, texts)))
        else:
            written.append(rf"\multicolumn{{{count}}}{{c}}{{{_figure(text(cell))}}}")
    spanning = rf"\multicolumn{{{count}}}{{c}}{{{escaped(heading)}}}"
    alignment = r"@{\,/\,}".join("r" * count)
    return _Column(spanning, alignment, written, _CHARACTER * sum(lengths) + _GAP * count)


def _figure(words: str) -> str:
    return "--" if words == text(None) else escaped(words)
