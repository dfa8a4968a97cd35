"""The `report` command."""

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vexsaber import results
from vexsaber.cli import options
from vexsaber.cli.options import Names
from vexsaber.report.changes import Changes, compare
from vexsaber.report.choice import Choice
from vexsaber.report.document import TABLES, Report, as_csv, as_latex, as_markdown
from vexsaber.report.page import as_html
from vexsaber.report.runs import on_common_operations
from vexsaber.report.sheet import show
from vexsaber.report.width import PAGE, parse_width
from vexsaber.results.outputs import receipts
from vexsaber.results.outputs.guard import Output, guarding
from vexsaber.support.console import err, printable
from vexsaber.support.errors import InputError, ResultError
from vexsaber.support.files import as_stored, write_atomically

commands = typer.Typer()

_FORMATS: dict[str, Callable[[Report, float | None], str]] = {
    "md": as_markdown,
    "markdown": as_markdown,
    "csv": as_csv,
    "tex": as_latex,
    "latex": as_latex,
    "html": as_html,
}


@commands.command()
def report(
    files: Annotated[list[Path], Argument(metavar="FILES...", help="Result files, from any --json.")],
    format_name: Annotated[
        str | None,
        Option("--format", metavar="NAME", help="md, csv, tex or html. [default: by --out, or md]"),
    ] = None,
    output: Annotated[
        Path | None, Option("--out", "-o", metavar="FILE", help="[default: standard output]")
    ] = None,
    plot_folder: Annotated[
        Path | None, Option("--plots", metavar="DIR", help="Write plots as SVG and PDF.")
    ] = None,
    table: Annotated[Names, Option(metavar="NAMES", help=f"Only these tables: {', '.join(TABLES)}.")] = None,
    scheme: Annotated[Names, Option(metavar="NAMES", help="Only the rows of these schemes.")] = None,
    soc: Annotated[Names, Option(metavar="NAMES", help="Only these SoCs, with any settings.")] = None,
    impl: Annotated[Names, Option(metavar="NAMES", help="Only these implementations.")] = None,
    op: Annotated[Names, Option(metavar="NAMES", help="Only these operations, kernels or regions.")] = None,
    row: Annotated[
        Names,
        Option(metavar="PATTERN", help="Only such rows, as in 'full *'. Repeat it to give their order."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="ROW", help="The row that speed-ups are over. [default: software on base]")
    ] = None,
    column: Annotated[Names, Option(metavar="NAMES", help="Only these columns, in this order.")] = None,
    rename: Annotated[
        Names, Option(metavar="OLD=NEW", help="Name a row, SoC, implementation or scheme. Repeatable.")
    ] = None,
    width: Annotated[
        str | None,
        Option(metavar="LENGTH", help="Of LaTeX tables and plots: column, page, or such as 12.2cm."),
    ] = None,
    against: Annotated[
        list[Path] | None, Option(metavar="OLD", help="Show what changed since this file.")
    ] = None,
    threshold: Annotated[
        float | None,
        Option(min=0, metavar="PERCENT", help="Fail if anything is worse by more. [default: 0]"),
    ] = None,
) -> None:
    """Turn result files into Markdown, CSV, LaTeX or one offline HTML page, or compare two runs.

    \b
    Examples:
      vexsaber report cycles.json area.json --out report.html --plots figures
      vexsaber report cycles.json --table cycles --column encaps,speed-up --width column --out cycles.tex
      vexsaber report cycles.json --soc base,full --rename 'full toeplitz=This work'
      vexsaber report plain.json mine.json --baseline 'base (zbkc=on)' --op encaps,decaps
      vexsaber report new.json --against old.json --threshold 1
    """
    if threshold is not None and not against:
        raise InputError("--threshold needs --against OLD, or nothing would be compared")
    threshold = threshold or 0
    if not math.isfinite(threshold):
        raise InputError("--threshold must be a number of percent")
    if against and format_name and not output:
        raise InputError("--against prints the changes, so --format needs --out FILE beside it")
    write = options.one_of("format", _FORMATS, format_name or (output and output.suffix[1:]) or "md")
    points = None if width is None else parse_width(width)
    choice = Choice(
        tables=options.split(table),
        schemes=options.split(scheme),
        socs=options.split(soc),
        impls=options.split(impl),
        ops=options.split(op),
        rows=row or (),
        baseline=baseline,
        columns=options.split(column),
        renames=rename or (),
    )
    new = _load(files, choice, is_compared=bool(against))
    changes = (
        compare(_load(against, replace(choice, baseline=None), is_compared=True), new, threshold)
        if against
        else None
    )
    plots = _plots(new, plot_folder, points or PAGE) if plot_folder else {}
    contents: dict[Output, str | bytes] = {Output("--out", output): write(new, points)} if output else {}
    contents |= {Output("--plots", file): plot for file, plot in plots.items()}
    for each, content in contents.items():  # so that an equal file from another machine is no obstacle
        receipts.keep(each.option, as_stored(each.file, content))
    with guarding([*contents], [*files, *(against or [])]):
        if not (output or changes):
            sys.stdout.buffer.write(write(new, points).encode())
        for each, content in contents.items():
            write_atomically(each.file, content)
    if changes:
        show(changes.sheet)
        _require_pass(changes, threshold)


def _require_pass(changes: Changes, threshold: float) -> None:
    failures = []
    if changes.regressions:
        failures.append(f"{changes.regressions} figure(s) got worse by more than {threshold:g}%")
    if changes.uncompared:
        failures.append(
            f"{changes.uncompared} figure(s) could not be compared. Measure both sides alike, "
            "or choose the rows with --scheme, --soc, --impl, --op or --row."
        )
    if failures:
        raise ResultError(", and ".join(failures))


def _load(files: Sequence[Path], choice: Choice, *, is_compared: bool) -> Report:
    loaded = {file: results.load(file) for file in files}
    for file, each in loaded.items():
        if not each.results:
            raise InputError(f"{file} holds no results")
        if reason := each.provenance.get(results.INCOMPLETE):
            if is_compared:  # a row that both sides lack would pass unseen
                raise InputError(f"{file} is incomplete: {reason}. --against needs whole files.")
            err.print(printable(f"warning: {file} is incomplete: {reason}."))
    return Report(loaded, choice)


def _plots(report: Report, folder: Path, width: float) -> dict[Path, bytes]:
    from vexsaber.report.plots import every_plot  # matplotlib is slow to import

    if not (report.headline or any(row.t for row in report.power)):
        err.print("No plot was written, as every plot needs the cycles of a scheme's operations.")
    for group in report.largest_schemes(len(report.runs)).values():
        if not on_common_operations(group):
            problem = f"The rows of {group[0].scheme} have no operation in common"
            err.print(printable(f"{problem}, so no plot shows them all. Choose some with --row."))
    return {
        folder / f"{plot.name}.{suffix}": plot.render(suffix)
        for plot in every_plot(report, width)
        for suffix in ("svg", "pdf")
    }
