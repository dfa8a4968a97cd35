"""The `build` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vexsaber.build.elf import global_symbols
from vexsaber.build.firmware import PLATFORM, UNITS
from vexsaber.cli import code_options, options
from vexsaber.measure import program
from vexsaber.report.sheet import Sheet, show
from vexsaber.results.outputs.guard import require_apart
from vexsaber.schemes.outside.settings import Code
from vexsaber.support.console import err, printable
from vexsaber.support.errors import InputError
from vexsaber.support.folders import Filled
from vexsaber.targets.debug import artifacts

commands = typer.Typer()


@commands.command()
@code_options.for_schemes
def build(
    output: Annotated[Path, Option("--out", "-o", metavar="DIR", help="A new folder, or an earlier build.")],
    files: Annotated[
        list[Path] | None,
        Argument(metavar="[PROGRAM...]", help="C and assembly files. [default: what `bench` measures]"),
    ] = None,
    soc: options.OneSoc = "full",
    settings: options.Settings = None,
    scheme: Annotated[
        options.Names, Option(metavar="NAMES", help="The scheme, or a program's libraries. [default: saber]")
    ] = None,
    impl: Annotated[str | None, Option(metavar="NAME", help="[default: the fastest]")] = None,
    *,
    code: Code,
) -> None:
    """Write the ELF file, map, listing and generated kernels of a program or an implementation.

    \b
    Examples:
      vexsaber build sw/apps/examples/vector_sum.c --out built
      vexsaber build --scheme ml-kem-768 --soc vector --out built
    """
    chosen = options.chosen_soc(soc, settings)
    folder = Filled(output, "build")
    require_apart("--out", folder.earlier_files(), [*(files or ()), *code_options.named_files(code)])
    if files:
        setup = program.Setup(chosen, options.libraries(scheme, impl, code), impl and impl.lower(), code)
        image, objects = program.build_from_sources(files, setup), program.library_objects(files, setup)
    else:
        points = options.chosen_points(scheme, [chosen], [impl] if impl else None, code)
        if len(points) != 1:
            raise InputError(f"`build` takes one scheme and one implementation, but that names {len(points)}")
        image = points[0].image()
        platform = {f"{source.name}.o" for source in (*PLATFORM.files, *UNITS.files)}
        objects = [file for file in image.objects if file.name not in platform]
    if definitions := artifacts.write_artifacts(image, global_symbols(objects)[1], folder):
        show(Sheet("Replaceable functions", ("function", "the definition that was linked"), definitions))
    err.print(printable(f"Wrote {output}."))
