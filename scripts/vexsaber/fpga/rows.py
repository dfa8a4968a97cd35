"""Synthesis and routing figures as rows of a result file."""

from dataclasses import asdict

from vexsaber.fpga.design import Design
from vexsaber.fpga.flows import Route
from vexsaber.fpga.synthesis import Netlist
from vexsaber.results import AreaRow


def _names(design: Design) -> dict[str, str]:
    return {"soc": design.soc.name, "settings": design.soc.settings, "board": design.board.name}


def _source(design: Design, step: str) -> str:
    return step if design.dsp else f"{step} without DSPs"


def synthesized(design: Design, netlist: Netlist) -> AreaRow:
    units = {name: asdict(area) for name, area in netlist.units.items()}
    figures = {**asdict(netlist.total), "fmax_mhz": None, "units": units}
    return AreaRow(**_names(design), **figures, source=_source(design, "synthesis"))


def routed(design: Design, route: Route) -> AreaRow:
    figures = {**asdict(route.area), "fmax_mhz": route.fmax_mhz, "seed": route.seed}
    return AreaRow(**_names(design), **figures, source=_source(design, "routing"))
