"""The `power` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from vexsaber import results
from vexsaber.cli import code_options, options
from vexsaber.cli.checks import Public
from vexsaber.measure.comparison import folder_provenance
from vexsaber.measure.power.assessment import DEFAULT_TRACES, Method
from vexsaber.measure.power.schemes import PowerTests
from vexsaber.report.power import toggles_sheet
from vexsaber.report.sheet import show
from vexsaber.results import PowerRow, Results
from vexsaber.results.outputs import kinds
from vexsaber.results.outputs.growing import growing
from vexsaber.schemes.outside.settings import Code, chosen_public
from vexsaber.support.console import out, printable
from vexsaber.support.errors import InputError, ResultError
from vexsaber.support.files import real_path

commands = typer.Typer()


@commands.command()
@code_options.for_schemes
def power(
    scheme: options.Schemes = None,
    soc: options.Socs = None,
    impl: options.Impls = None,
    settings: options.Settings = None,
    op: Annotated[
        options.Names, Option(metavar="NAMES", help="Operations, or all. [default: decaps or sign]")
    ] = None,
    traces: Annotated[int, Option(metavar="N", help="How many, half of them fixed.")] = DEFAULT_TRACES,
    order: Annotated[int, Option(metavar="1|2", help="Compare single cycles, or pairs.")] = 1,
    seed: Annotated[int, Option(metavar="N", help="Of the random secrets, the masks and the order.")] = 0,
    zero_masks: Annotated[
        bool, Option("--zero-masks", help="Mask with zeros in place of random bytes, which must leak.")
    ] = False,
    json_file: options.Json = None,
    folder: Annotated[
        Path | None, Option("--out", metavar="DIR", help="Save the traces, the findings and a plot of t.")
    ] = None,
    public: Public = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    max_cycles: options.Patience = None,
    *,
    code: Code,
) -> None:
    """Simulate power traces, and test whether they tell a fixed secret from random ones. Leakage is exit 1.

    \b
    Examples:
      vexsaber power --scheme saber --soc full --op decaps --traces 400 --out traces
      vexsaber power --scheme ml-kem-768 --soc all --op all --traces 20 --json toggles.json
      vexsaber power --scheme any --impl-dir my-kem --soc base --traces 100 --order 2
    """
    method, declared = Method(traces, order, seed), chosen_public(public)
    socs = options.chosen_socs(soc, settings, default="full")
    if folder and json_file and real_path(json_file) == real_path(folder):
        raise InputError(f"--json and --out both name {folder}")
    rows: list[PowerRow] = []
    with growing(json_file, kinds.POWER, others=code.named_files) as result_file:
        points = options.chosen_points(scheme, socs, impl, code, max_cycles)
        provenance = results.provenance(socs, "simulation") | folder_provenance(code.folders)
        for report in PowerTests(points, op, method, zero_masks, declared, max_cycles).run(folder, scheduler):
            rows.append(report.row)
            result_file.save_part(Results(provenance=provenance, results=[*rows]))
            out.print(printable(f"{report}\n"))
        result_file.save_whole(Results(provenance=provenance, results=[*rows]))
    show(toggles_sheet(rows))
    if leaking := sum(bool(row.leaks) for row in rows):
        raise ResultError(
            "the traces leak" if len(rows) == 1 else f"{leaking} of {len(rows)} tests find leakage"
        )
