"""Leave a project folder with its bitstream and logs, and load a bitstream into a board."""

import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from vexsaber.errors import InputError, ResultError
from vexsaber.fpga.boards import Board
from vexsaber.fpga.flows import BITSTREAM, Flow, Route
from vexsaber.paths import cache_dir
from vexsaber.soc import Soc
from vexsaber.steps import run_step

_LOADER = "openFPGALoader"


def default_folder(soc: Soc, board: Board) -> Path:
    return cache_dir() / "projects" / f"{soc.name}-{board.name}"


def build(flow: Flow, seeds: Sequence[int], folder: Path) -> list[Route]:
    """Route with each seed. The fastest route comes first, and `folder` gets its products."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # An older bitstream must not pass for one of these sources.
        latest = default_folder(flow.design.soc, flow.design.board)
        for stale in (folder, latest):
            (stale / BITSTREAM).unlink(missing_ok=True)
        flow.write_project(folder)
        if missing := flow.missing():
            raise InputError(
                f"the {flow.name} flow needs {', '.join(missing)}. The project is complete: on a machine "
                f"with the tools, run\n  {shlex.quote(str(folder / 'build.sh'))}"
            )
        routes = sorted(flow.routes(seeds), key=lambda route: -route.fmax_mhz)
        for product in routes[0].folder.iterdir():
            if product.suffix in (".bit", ".log", ".rpt"):
                shutil.copyfile(product, folder / product.name)
        if routes[0].timing_met:  # for `program`
            latest.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(routes[0].folder / BITSTREAM, latest / BITSTREAM)
    except OSError as error:
        raise InputError(f"cannot write the project to {folder}: {error.strerror}") from error
    return routes


def require_timing(flow: Flow, route: Route, folder: Path) -> None:
    if not route.timing_met:
        design = flow.design
        shortfall = (
            f"reaches {route.fmax_mhz:g} MHz" if route.fmax_mhz < design.mhz else "violates a hold time"
        )
        raise ResultError(
            f"{design.title} misses timing at {design.mhz} MHz: it {shortfall}, so there is no bitstream. "
            f"The logs in {folder} show the critical path; --mhz chooses a slower clock."
        )


def program(board: Board, bitstream: Path, *, flash: bool) -> None:
    if not bitstream.is_file():
        raise InputError(f"there is no bitstream at {bitstream}; `vexsaber bitstream` makes one")
    if not shutil.which(_LOADER):
        raise InputError(f"{_LOADER} is missing. Run\n  sudo apt-get install openfpgaloader")
    options = ["--write-flash", "--verify"] if flash else []
    run_step(
        f"Programming {board.name}", [_LOADER, "--board", board.loader_name, *options, bitstream.absolute()]
    )
