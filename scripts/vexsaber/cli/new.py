"""The `new` command."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from vexsaber import scaffold
from vexsaber.support.console import out, printable

commands = typer.Typer()


@commands.command()
def new(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    unit: Annotated[bool, Option("--unit", help="Its hardware is a unit with state, in Verilog.")] = False,
) -> None:
    """Write a working extension. Its instruction group and its Saber implementation take the folder's name.

    \b
    Examples:
      vexsaber new mine
      vexsaber new engine --unit
    """
    name, place = scaffold.write(folder, unit=unit), shlex.quote(str(folder))
    lines = [
        f"Wrote {folder}. Its README.md says what each file does. Try:",
        f"  vexsaber manual --with {place} {name}",
        f"  vexsaber bench --with {place} --soc base --set {name}=on --impl schoolbook,{name}",
        f"  vexsaber verify --with {place}{' --soc base' if unit else ''}",
    ]
    for line in lines:
        out.print(printable(line), soft_wrap=True)
