"""The `leaks` command."""

from typing import Annotated

import typer

from vexsaber.cli import code_options, options
from vexsaber.measure import leaks as leak_check
from vexsaber.measure.bench import Point
from vexsaber.schemes.outside.settings import Code
from vexsaber.support.console import out, printable
from vexsaber.support.errors import InputError, ResultError, VexSaberError
from vexsaber.support.parallel import each_finished

commands = typer.Typer()

Runs = Annotated[
    int, typer.Option(min=0, max=1_000_000, metavar="N", help="More random secrets for each operation.")
]


@commands.command()
@code_options.for_schemes
def leaks(
    scheme: options.Schemes = None,
    soc: options.Socs = None,
    impl: options.Impls = None,
    settings: options.Settings = None,
    runs: Runs = 0,
    max_cycles: options.Patience = None,
    *,
    code: Code,
) -> None:
    """Check on the RTL that no secret decides a cycle, an address or the operands of a division.

    \b
    Examples:
      vexsaber leaks --scheme saber --soc vector --impl all
      vexsaber leaks --scheme ml-dsa-44
      vexsaber leaks --scheme saber --impl-dir my-saber --runs 100
    """

    def check(point: Point) -> list[leak_check.Verdict]:
        return list(leak_check.check(point, more_runs=runs, max_cycles=max_cycles))

    socs = options.chosen_socs(soc, settings, default="full")
    points = options.chosen_points(scheme, socs, impl, code, max_cycles)
    failures = []
    for point, outcome in each_finished("Comparing runs", check, points):
        if isinstance(outcome, VexSaberError):
            failures.append(outcome)
        else:
            _show(point, outcome)
    if failures:
        kind = ResultError if any(isinstance(failure, ResultError) for failure in failures) else InputError
        raise kind("\n".join(map(str, failures)))


def _show(point: Point, verdicts: list[leak_check.Verdict]) -> None:
    out.print(printable(f"{point}: no leak found"))
    for verdict in verdicts:
        out.print(
            f"  {verdict.op}: {verdict.runs:,} runs of {verdict.cycles:,} cycles; varied: {verdict.varied}; "
            f"outputs checked in {verdict.checked_runs:,}"
        )
        for mark in verdict.marks:
            out.print(printable(f"    marked public: {mark}"))
    out.print(f"  {leak_check.reach(verdicts)}")
