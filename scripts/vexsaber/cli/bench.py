"""The `bench` command."""

from typing import Annotated

import typer
from typer import Option

from vexsaber.cli import code_options, options
from vexsaber.measure.comparison import Request, compare, refuse_on_board
from vexsaber.measure.profiling import save_stacks
from vexsaber.report import tables
from vexsaber.report.sheet import show
from vexsaber.results.outputs import kinds
from vexsaber.results.outputs.growing import growing
from vexsaber.results.outputs.guard import optional
from vexsaber.schemes.outside.settings import Code
from vexsaber.support.console import out

commands = typer.Typer()


@commands.command()
@code_options.for_schemes
def bench(
    scheme: options.Schemes = None,
    soc: options.Socs = None,
    impl: options.Impls = None,
    settings: options.Settings = None,
    kernels: Annotated[bool, Option("--kernels", help="Show every kernel and stage.")] = False,
    profile: options.Profiled = False,
    flame: options.Flame = None,
    seeds: options.Seeds = None,
    port: options.Port = None,
    json_file: options.Json = None,
    max_cycles: options.Patience = None,
    *,
    code: Code,
) -> None:
    """Run schemes, check every output, and compare cycles. By default: Saber from base to full.

    \b
    Examples:
      vexsaber bench --scheme ml-kem-768 --soc base,full --json mlkem.json
      vexsaber bench --soc vector --impl all --kernels
      vexsaber bench --soc full --set beats=4 --profile
      vexsaber bench --impl-dir my-saber --soc base
      vexsaber bench --scheme any --impl-dir my-kem --define LEVEL=1 --soc base --seeds 1
      vexsaber bench --port /dev/ttyUSB1
    """
    refuse_on_board(port, profile=profile, flame=flame)
    request = Request(
        scheme=scheme,
        soc=soc,
        settings=settings,
        impl=impl,
        code=code,
        kernels=kernels,
        profile=profile or flame is not None,
        seeds=seeds,
        port=port,
        max_cycles=max_cycles,
    )
    stacks = optional("--flame", flame)
    with growing(json_file, kinds.CYCLES, stacks, code.named_files) as result_file:
        comparison = compare(request, result_file.save_part)
        if not comparison.failures:
            result_file.save_whole(comparison.results)
        for sheet in tables.cycle_sheets(comparison.rows, kernels=kernels):
            show(sheet)
        if request.profile and comparison.rows:
            for sheet in tables.profile_sheets(tables.named_profiles(comparison.rows), functions=True):
                show(sheet)
            # Stacks cannot be marked as a part, so those of a failed run go to the cache.
            out.print(save_stacks(comparison.folded_stacks, None if comparison.failures else flame))
        comparison.require_success()
