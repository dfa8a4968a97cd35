"""The `sweep` command."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from vexsaber.build.compilation import Compilation
from vexsaber.cli import code_options, options
from vexsaber.fpga.design import Design
from vexsaber.fpga.flows import router
from vexsaber.measure.comparison import known_schemes
from vexsaber.measure.sweep import jobs, runner
from vexsaber.measure.sweep.jobs import Job
from vexsaber.report import tables
from vexsaber.report.document import Report
from vexsaber.report.sheet import show
from vexsaber.results.outputs import kinds
from vexsaber.results.outputs.guard import Output, guarding
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.outside.any_scheme import ANY
from vexsaber.schemes.outside.building import folder_digest
from vexsaber.schemes.outside.settings import Code
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError, ResultError

commands = typer.Typer()


@commands.command()
@code_options.for_schemes
def sweep(
    json_file: Annotated[Path, Option("--json", metavar="FILE", help="The results. Run again to resume.")],
    scheme: options.Schemes = None,
    soc: options.Socs = None,
    impl: options.Impls = None,
    settings: Annotated[
        options.Names, Option("--set", metavar="KEY=VALUES", help="An axis, such as beats=1,2,4.")
    ] = None,
    synth: Annotated[bool, Option("--synth", help="Synthesize each SoC too.")] = False,
    seed: Annotated[options.Names, Option(metavar="NUMBERS", help="Route each SoC with these seeds.")] = None,
    board_name: options.BoardName = None,
    ablation: Annotated[
        bool, Option("--ablation", help="Take out each idea in turn, and synthesize.")
    ] = False,
    seeds: options.Seeds = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    max_cycles: options.Patience = None,
    *,
    code: Code,
) -> None:
    """Measure every combination, on all cores. By default the SoC is `full`.

    \b
    Examples:
      vexsaber sweep --set beats=1,2,4 --set overlap=on,off --synth --json beats.json
      vexsaber sweep --ablation --json ablation.json
      vexsaber sweep --soc base,full --board ulx3s-85f --seed 1,2,3 --json clocks.json
    """
    if ablation and (soc or settings):
        raise InputError("--ablation chooses the SoCs itself, so it cannot go with --soc or --set")
    words = [word.strip().lower() for value in settings or [] for word in value.split(",")]
    socs = [*jobs.ablation()] if ablation else jobs.crossed(options.chosen_socs(soc, None, "full"), words)
    # The ablation compares areas, and none of its SoCs has to fit.
    chosen_board = options.chosen_board(board_name, [] if ablation else socs)
    if seed and not scheduler:
        router(Design(socs[0], chosen_board))
    fingerprint, board = jobs.fingerprint(), chosen_board.name
    builds: list[dict[str, object]] = [{"board": board}] if synth or ablation else []
    builds += [{"board": board, "seed": number} for number in options.numbers("--seed", seed)]
    known, has_any = known_schemes(scheme, impl, code)
    names = [*(each.name.lower() for each in known), *([ANY] if has_any else [])]
    theirs = [
        {"scheme": name, "folder": folder, "folder_digest": folder_digest(folder)}
        for folder in code.folders
        for name in names
    ]
    wanted = []
    for each in socs:
        ours = _ours(known, each, options.split(impl), code) if impl or not theirs else ()
        runs = [{**run, "runs": seeds, "max_cycles": max_cycles} for run in (*ours, *theirs)]
        shared = {"fingerprint": fingerprint, "rung": each.name, "settings": each.settings}
        wanted += [Job.model_validate(shared | task) for task in (*runs, *builds)]
    with guarding([Output("--json", json_file, kinds.SWEEP)], code.named_files):
        state, failures = runner.sweep(wanted, json_file, scheduler)
    done = Report({json_file: state})
    for sheet in tables.cycle_sheets(done.cycles, kernels=False):
        show(sheet)
    if done.areas:
        show(tables.area_sheet(done.areas))
    if failures:
        raise ResultError(f"{len(failures)} of {len(wanted)} points failed: {'; '.join(failures)}")


def _ours(schemes: Sequence[Scheme], soc: Soc, impls: list[str], code: Code) -> Iterator[dict[str, object]]:
    """An implementation that this SoC cannot run is a failed point. One that none can run is bad input."""
    full = options.chosen_soc("full", None)
    everything = replace(full, groups=frozenset(full.isa.groups))
    for scheme in schemes:
        runnable = list(scheme.implementations(soc))
        for name in runnable if "all" in impls else impls or runnable[:1]:
            scheme.implementation(everything, name)
            compilation = Compilation() if code.folders else code.compilation
            yield {"scheme": scheme.name, "impl": name, "compilation": compilation}
