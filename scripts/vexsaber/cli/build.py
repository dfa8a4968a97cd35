"""The `build` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vexsaber.cli import code_options, options
from vexsaber.measure import program
from vexsaber.measure.comparison import one_point
from vexsaber.report.sheet import Sheet, show
from vexsaber.results.outputs.guard import require_apart
from vexsaber.schemes.outside.settings import Code
from vexsaber.support.console import err, printable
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
    impl: Annotated[
        str | None, Option(metavar="NAME", help="[default: the fastest, or masked on masked]")
    ] = None,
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
    require_apart("--out", folder.earlier_files(), [*(files or ()), *code.named_files])
    libraries = program.libraries(scheme, impl, code) if files else []
    setup = program.Setup(chosen, libraries, impl and impl.lower(), code)
    if files:
        image = program.build_from_sources(files, setup)
    else:
        image = one_point(scheme, chosen, impl, code).image()
    replaceable = program.replaceable(image, files or [], setup)
    if definitions := artifacts.write_artifacts(image, replaceable, folder):
        show(Sheet("Replaceable functions", ("function", "the definition that was linked"), definitions))
    err.print(printable(f"Wrote {output}."))
