"""The `leaks` command."""

from typing import Annotated

import typer

from vexsaber.cli import code_options, options
from vexsaber.measure.leaks import LeakReport, check
from vexsaber.measure.point import Point
from vexsaber.schemes.outside.settings import Code, chosen_public
from vexsaber.support.console import err, out, printable
from vexsaber.support.errors import InputError, ResultError, VexSaberError
from vexsaber.support.parallel import each_finished

commands = typer.Typer()

Public = Annotated[
    list[str] | None,
    typer.Option(metavar="PLACES", help="What a secret may decide: FILE:LINE, FILE:FIRST-LAST or FUNCTION."),
]
Runs = Annotated[
    int, typer.Option(min=0, metavar="N", help="More seeds for each operation, to reach other code.")
]


@commands.command()
@code_options.for_schemes
def leaks(
    scheme: options.Schemes = None,
    soc: options.Socs = None,
    impl: options.Impls = None,
    settings: options.Settings = None,
    public: Public = None,
    runs: Runs = 0,
    max_cycles: options.Patience = None,
    *,
    code: Code,
) -> None:
    """Follow the secrets on the RTL, and name each line where one decides a branch, an address or a division.

    \b
    Examples:
      vexsaber leaks --scheme saber --soc vector --impl all
      vexsaber leaks --scheme ml-dsa-44
      vexsaber leaks --scheme any --impl-dir my-signature --public sample.c:40-52
    """
    declared = chosen_public(public)

    def check_one(point: Point) -> LeakReport:
        return check(point, public=declared, more_runs=runs, max_cycles=max_cycles)

    socs = options.chosen_socs(soc, settings, default="full")
    points = options.chosen_points(scheme, socs, impl, code, max_cycles)
    failures = []
    for _, outcome in each_finished("Following secrets", check_one, points):
        if isinstance(outcome, VexSaberError):
            failures.append(outcome)
        else:
            _show(outcome)
    if failures:
        kind = ResultError if any(isinstance(failure, ResultError) for failure in failures) else InputError
        raise kind("\n".join(map(str, failures)))


def _show(report: LeakReport) -> None:
    lines = [f"{report.title}: no leak found"]
    for verdict in report.verdicts:
        runs = "1 run" if verdict.runs == 1 else f"{verdict.runs} runs"
        lines.append(f"  {verdict.op}: {runs} of {verdict.cycles:,} cycles")
        lines += [f"    marked public at {place}" for place in verdict.marked]
        lines += [f"    declared public: {place}" for place in verdict.declared]
    if report.compared_cycles:
        op, cycles = report.verdicts[-1].op, report.compared_cycles
        lines.append(f"  With another secret, {op} has the same path and timing for {cycles:,} cycles.")
    else:
        lines.append("  No two secrets ran the same instructions, so the hardware's timing was not compared.")
    out.print(printable("\n".join(lines)))
    for each in report.idle_declarations:
        err.print(printable(f"warning: {report.title}: no secret decides anything at --public {each}"))
