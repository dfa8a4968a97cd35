"""Leave a project folder with its bitstream and logs."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from vexsaber.fpga.boards import Board
from vexsaber.fpga.flows.base import BITSTREAM, BUILD_SCRIPT, Flow, Route, best_first
from vexsaber.fpga.flows.nextpnr import INSTALLING
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError, ResultError
from vexsaber.support.files import write_atomically
from vexsaber.support.folders import Filled
from vexsaber.support.paths import cache_dir


def default_folder(soc: Soc, board: Board) -> Path:
    return cache_dir() / "projects" / f"{soc.name}-{board.name}"


def build(flow: Flow, seeds: Sequence[int], folder: Path) -> list[Route]:
    """Route with each seed. The fastest that meets timing comes first, and `folder` gets its products."""
    latest = default_folder(flow.design.soc, flow.design.board)
    filled = None if folder == latest else Filled(folder, "bitstream")
    try:
        # An older bitstream must not pass for one of these sources.
        if filled:  # no edit can be kept, as routing takes our own sources
            filled.write(flow.project(), outdated=[BITSTREAM, *flow.logs])
        (latest / BITSTREAM).unlink(missing_ok=True)
        if not filled:
            flow.write_project(folder)
        (folder / BUILD_SCRIPT).chmod(0o755)
        if missing := [*flow.missing(), *flow.missing_packers()]:
            raise InputError(
                f"the {flow.name} flow needs {', '.join(missing)}. {INSTALLING} The project is complete: "
                f"on a machine with the tools, run\n  {shlex.quote(str(folder / BUILD_SCRIPT))}"
            )
        routes = best_first(flow.routes(seeds))
        products = [log for log in routes[0].folder.iterdir() if log.name in flow.logs]
        if routes[0].timing_met:
            products.append(flow.bitstream(routes[0]))
        for product in products:
            if filled:
                filled.add(product.name, product.read_bytes())
            if product.name == BITSTREAM or not filled:  # `program` looks there
                write_atomically(latest / product.name, product.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write the project to {folder}: {error.strerror}") from error
    return routes


def require_timing(flow: Flow, route: Route, folder: Path) -> None:
    if route.timing_met:
        return
    if not route.setup_met:
        shortfall, advice = f"reaches {route.fmax_mhz:g} MHz", "; --mhz chooses a slower clock"
    else:  # which a slower clock does not mend
        shortfall, advice = "violates a hold time", "" if route.seed is None else "; try another --seed"
    is_shown = route.critical_path and not route.setup_met
    where = "Its critical path is above" if is_shown else f"The logs in {folder} show the path"
    raise ResultError(
        f"{flow.design.title} misses timing at {flow.design.mhz} MHz: it {shortfall}, so there is no "
        f"bitstream. {where}{advice}."
    )
