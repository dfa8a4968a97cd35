"""Commands for your own work: `export` and `manual`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vexsaber import extensions
from vexsaber.cli import options
from vexsaber.export import export as export_soc
from vexsaber.isa import table
from vexsaber.report import manual as manual_text
from vexsaber.support.console import err, out, printable
from vexsaber.support.errors import InputError

commands = typer.Typer()


@commands.command()
def export(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder, or an earlier export.")],
    soc: options.OneSoc = "full",
    settings: options.Settings = None,
    scheme: Annotated[
        options.Names, Option("--scheme", metavar="NAMES", help="Schemes, or all. [default: saber]")
    ] = None,
    impl: options.OneImpl = None,
) -> None:
    """Write the Verilog, headers, linker script and firmware libraries, with a Makefile.

    \b
    Example:
      vexsaber export --soc full --scheme saber,ml-kem-768 my-soc
    """
    chosen, schemes = options.chosen_soc(soc, settings), options.chosen_schemes(scheme)
    export_soc(chosen, schemes, folder, impl)
    err.print(printable(f"Wrote {folder}. Its README.md says how to use it."))


@commands.command()
def manual(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="An instruction or a group.")] = None,
) -> None:
    """Show the manual's tables, or one instruction with its intrinsic and its model.

    \b
    Examples:
      vexsaber manual butterfly
      vexsaber manual vct
    """
    isa, key = table.load(extensions.current()), (name or "").strip().lower()
    group = extensions.identifier(key)
    if rows := [row for row in isa.instructions.values() if key in (row.name, row.stem)]:
        out.print("\n".join(manual_text.details(isa, row) for row in rows))
    elif not key or group in isa.groups:
        out.print(manual_text.manual(isa, [group] if key else list(isa.groups)))
    else:
        raise InputError(f"{name!r} is no instruction, and none of the groups {', '.join(isa.groups)}")
