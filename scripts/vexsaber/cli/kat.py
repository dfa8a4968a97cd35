"""The `kat` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vexsaber.cli import code_options, options
from vexsaber.measure.known_answers import check_answers
from vexsaber.schemes.outside.settings import Code
from vexsaber.support.console import out, printable

commands = typer.Typer()


@commands.command()
@code_options.for_schemes
def kat(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="An .rsp, .kat or ACVP JSON file.")] = None,
    scheme: options.Schemes = None,
    soc: options.Socs = None,
    impl: options.Impls = None,
    settings: options.Settings = None,
    expected: Annotated[Path | None, Option(metavar="FILE", help="The answers to an ACVP prompt.")] = None,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Run only the first N cases.")] = None,
    port: options.Port = None,
    max_cycles: options.Patience = None,
    *,
    code: Code,
) -> None:
    """Run known answers, by default on `full`. Without a file they come from the reference.

    Without --scheme, a file runs on the schemes that it is for.

    \b
    Examples:
      vexsaber kat --scheme firesaber --soc all --limit 3
      vexsaber kat PQCkemKAT_2304.rsp --soc full
      vexsaber kat PQCkemKAT_1632.rsp --scheme any --impl-dir my-kem --limit 3
      vexsaber kat prompt.json.gz --expected expectedResults.json.gz --scheme ml-dsa-65
    """
    for report in check_answers(
        file,
        scheme,
        soc,
        impl,
        code,
        settings=settings,
        expected=expected,
        limit=limit,
        port=port,
        max_cycles=max_cycles,
    ):
        out.print(printable(report.summary))
