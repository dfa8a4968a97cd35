"""The `vexsaber` command."""

import os
import signal
import sys
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

from vexsaber.cli import (
    bench,
    build,
    checks,
    fpga,
    kat,
    new,
    power,
    report,
    run,
    setup,
    sweep,
    verify,
    workbench,
)
from vexsaber.cli.extending import add_with_option
from vexsaber.support import garbage, stopping
from vexsaber.support.console import err, out, printable
from vexsaber.support.errors import InputError, VexSaberError

_CLOSED_PIPE_STATUS = 128 + signal.SIGPIPE  # as a shell gives it for any other program

app = typer.Typer(
    no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None
)
for group in (setup, bench, run, build, kat, checks, power, verify, fpga, sweep, report, workbench, new):
    add_with_option(group.commands)
    app.add_typer(group.commands)


def _show_version(asked: bool) -> None:
    if asked:
        out.print(f"vexsaber {version('vexsaber')}")
        raise typer.Exit


@app.callback()
def _vexsaber(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Lattice cryptography on a small RISC-V SoC: measure it, check it, and put it on an FPGA.

    Exit status: 0 success, 1 a wrong result or a missed budget, 2 bad input or a missing tool.

    \b
    Examples:
      vexsaber bench
      vexsaber bench --soc all,wide
      vexsaber kat --scheme ml-kem-768 --soc full
      vexsaber run hello.c --soc vector
    """


def main() -> None:
    garbage.collect_seldom()
    try:
        try:
            with stopping.cleanly():
                app()
        finally:
            if sys.stdout:
                sys.stdout.flush()
    except BrokenPipeError:
        _leave_closed_pipe(_CLOSED_PIPE_STATUS)
    except SystemExit as stop:
        if isinstance(stop.__context__, BrokenPipeError):  # which Rich and Typer turn into status 1
            _leave_closed_pipe(_CLOSED_PIPE_STATUS)
        raise
    except (VexSaberError, OSError) as error:
        status = error.exit_status if isinstance(error, VexSaberError) else InputError.exit_status
        try:
            err.print(f"error: {printable(str(error))}")
        except SystemExit:
            _leave_closed_pipe(status)
        sys.exit(status)


def _leave_closed_pipe(status: int) -> NoReturn:
    """Python flushes both streams as it exits, and would report that failure too."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())
    sys.exit(status)
