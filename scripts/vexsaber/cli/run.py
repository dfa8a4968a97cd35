"""The `run` command."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vexsaber import extensions, results
from vexsaber.build.image import Image
from vexsaber.cli import code_options, options
from vexsaber.cli.recording import DEFAULT_MAX_MB, Recording
from vexsaber.measure import program
from vexsaber.measure.comparison import folder_provenance
from vexsaber.measure.regions import Regions
from vexsaber.report.sheet import Sheet, show
from vexsaber.results.outputs import kinds
from vexsaber.results.outputs.guard import guarding, optional, save_result_file
from vexsaber.schemes.outside.settings import Code
from vexsaber.soc import Soc
from vexsaber.support.console import err, printable
from vexsaber.support.errors import InputError
from vexsaber.targets import Simulator, Target
from vexsaber.targets.debug import packets
from vexsaber.targets.debug.gdb import GdbTarget
from vexsaber.targets.simulator import DEFAULT_MAX_CYCLES

commands = typer.Typer()

_PART = "Waveforms and the trace cover only"


@commands.command()
@code_options.for_programs
def run(
    files: Annotated[
        list[Path], Argument(metavar="PROGRAM...", help="C and assembly files, or one ELF file.")
    ],
    soc: Annotated[str | None, Option(metavar="NAME", help="[default: full, or what the board has]")] = None,
    settings: options.Settings = None,
    scheme: Annotated[
        options.Names, Option(metavar="NAMES", help="Whose libraries to link, if used. [default: saber]")
    ] = None,
    impl: Annotated[str | None, Option(metavar="NAME", help="Those libraries' implementation.")] = None,
    port: options.Port = None,
    json_file: Annotated[
        Path | None, Option("--json", metavar="FILE", help="Write the program's regions as a result file.")
    ] = None,
    gdb: Annotated[
        int | None, Option(min=0, max=65535, metavar="PORT", help="Wait for GDB there; 0 takes a free port.")
    ] = None,
    trace: Annotated[Path | None, Option(metavar="FILE", help="Write each instruction that retires.")] = None,
    waves: Annotated[bool, Option("--waves", help="Write PROGRAM.vcd in the current folder.")] = False,
    fst: Annotated[bool, Option("--fst", help="Write PROGRAM.fst instead, which is far smaller.")] = False,
    function: Annotated[str | None, Option(metavar="NAME", help=f"{_PART} this function's calls.")] = None,
    from_cycle: Annotated[
        int | None, Option(min=0, metavar="N", help=f"{_PART} this cycle and later.")
    ] = None,
    to_cycle: Annotated[
        int | None, Option(min=0, metavar="N", help=f"{_PART} this cycle and earlier.")
    ] = None,
    max_mb: Annotated[
        int, Option(min=1, metavar="N", help="The size at which waveforms and the trace end.")
    ] = DEFAULT_MAX_MB,
    profile: options.Profiled = False,
    lines: Annotated[bool, Option("--lines", help="Profile, and show the costliest source lines.")] = False,
    flame: options.Flame = None,
    beats: Annotated[
        str | None, Option(metavar="FUNCTION", help="Draw this function's beat diagram.")
    ] = None,
    lockstep: Annotated[bool, Option("--lockstep", help="Check each instruction against the model.")] = False,
    max_cycles: options.MaxCycles = DEFAULT_MAX_CYCLES,
    *,
    code: Code,
) -> None:
    """Build and run your program. Its output and exit status are passed on.

    \b
    Examples:
      vexsaber run sw/apps/examples/hello.c --soc base
      vexsaber run sw/apps/examples/key_exchange.c --scheme ml-kem-768 --profile
      vexsaber run sw/apps/examples/signed_exchange.c --scheme ml-kem-768,ml-dsa-44
      vexsaber run sw/apps/examples/vector_sum.c --beats scale_and_add
      vexsaber run sw/apps/examples/vector_sum.c --trace trace.txt --function scale_and_add
      vexsaber run sw/apps/examples/vector_sum.c --gdb 3333
    """
    options.refuse_on_board(
        port, waves=waves, fst=fst, trace=trace, profile=profile, lines=lines, flame=flame
    )
    options.refuse_on_board(port, beats=beats, lockstep=lockstep, gdb=gdb is not None)
    if gdb is not None and (lockstep or beats):
        raise InputError("--gdb, --lockstep and --beats need a run each")
    recording = Recording(
        waves=Path(f"{files[0].stem}.{'fst' if fst else 'vcd'}") if waves or fst else None,
        trace=trace,
        function=function,
        from_cycle=from_cycle,
        to_cycle=to_cycle,
        max_mb=max_mb,
        profile=profile,
        lines=lines,
        flame=flame,
    )
    outputs = [
        *optional("--json", json_file, kinds.REGIONS),
        *optional("--trace", trace),
        *optional("--flame", flame),
        *optional("--fst" if fst else "--waves", recording.waves),
    ]
    with guarding(outputs, [*files, *code_options.named_files(code)]):
        libraries, regions = options.libraries(scheme, impl, code), Regions()
        with ExitStack() as stack:
            listener = None if gdb is None else stack.enter_context(packets.listen(gdb))
            board = stack.enter_context(options.board_at(port, max_cycles, extensions.current()))
            chosen = (
                board.soc if board and not (soc or settings) else options.chosen_soc(soc or "full", settings)
            )
            image = program.build(files, program.Setup(chosen, libraries, impl and impl.lower(), code))
            target: Target = board or stack.enter_context(
                recording.of(Simulator(chosen, max_cycles), image, files[0].name)
            )
            if listener and isinstance(target, Simulator):
                target = GdbTarget(target, listener)
            status, remarks = program.run(
                target, image, _pass_on, regions.take, lockstep=lockstep, diagram_of=beats
            )
            _remark(remarks)
        _show_regions(files[0].name, regions)
        if status:
            _remark([f"The program failed, so {json_file} is not written."] if json_file else [])
            raise typer.Exit(_exit_status(status))
        if json_file:
            measured = _region_results(files[0].name, regions, image, target, chosen, impl, code)
            save_result_file(measured, json_file)


def _region_results(
    name: str, regions: Regions, image: Image, target: Target, chosen: Soc, impl: str | None, code: Code
) -> results.Results:
    library = ", ".join(folder.label for folder in code.folders) or (impl or "default").lower()
    rows = regions.rows(name, library, image, target)
    built = code.folders[0] if code.folders else code
    for row in rows if code != Code() else []:
        row.compiler = built.compilation.description
        row.flags = built.compilation.recorded_flags(built.defines)
    provenance = results.provenance([chosen, target.soc], target.description)
    return results.Results(provenance=provenance | folder_provenance(code.folders), results=[*rows])


def _show_regions(name: str, regions: Regions) -> None:
    rows = [
        (region, each.runs, each.cycles, each.min_cycles, each.max_cycles, each.instructions)
        for region, each in regions.finished.items()
    ]
    if rows:
        show(
            Sheet(
                f"{name}: regions", ("region", "runs", "mean cycles", "min", "max", "instructions"), rows, 1
            )
        )


def _pass_on(output: bytes) -> None:
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()


def _remark(lines: Iterable[str]) -> None:
    for line in lines:
        err.print(printable(line))


def _exit_status(status: int) -> int:
    """A shell keeps eight bits, and a failure must not become a success."""
    return status % 256 or int(status != 0)
