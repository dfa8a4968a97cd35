"""Measure the area of several SoCs, and if asked their clock and their gates. This is `synth`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vexsaber import results
from vexsaber.fpga import gates, rows, synthesis
from vexsaber.fpga.boards import Board
from vexsaber.fpga.design import Design
from vexsaber.fpga.flows import Route, best_first, router
from vexsaber.results import AreaRow, Results
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError


@dataclass(frozen=True)
class Built:
    """One SoC."""

    design: Design
    netlist: synthesis.Netlist
    routes: Sequence[Route]  # the best first
    row: AreaRow


def measure_areas(
    socs: Sequence[Soc],
    board: Board,
    *,
    dsp: bool,
    liberty: Path | None,
    route: bool,
    seeds: Sequence[int],
    on_progress: Callable[[Built, Results], None] = lambda *_: None,
) -> Results:
    """`on_progress` gets each SoC with all results so far. One that does not fit then raises ResultError."""
    if seeds and not route:
        raise InputError("--seed is the router's, so it needs --route")
    library = gates.read_library(liberty) if liberty else None
    tools = router(Design(socs[0], board), "open").tools() if route else None
    so_far = Results(
        provenance=results.provenance(socs, "routing" if route else "synthesis", tools), results=[]
    )
    for soc in socs:
        design = Design(soc, board, dsp=dsp)
        # What is routed has no borders between its units, and so has other figures.
        netlist = synthesis.synthesize(design, by_unit=not route)
        routes = best_first(router(design, "open").routes(seeds or [1])) if route else []
        row = rows.routed(design, routes[0]) if route else rows.synthesized(design, netlist)
        if library:
            row = rows.with_gates(row, gates.map_soc(soc, library), library.name)
        so_far.results.append(row)
        on_progress(Built(design, netlist, routes, row), so_far)
        synthesis.check_fit(design, netlist)
    return so_far
