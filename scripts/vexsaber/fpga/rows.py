"""Synthesis and routing figures as rows of a result file."""

from dataclasses import asdict

from vexsaber.fpga.boards import Area
from vexsaber.fpga.design import Design
from vexsaber.fpga.flows import Route
from vexsaber.fpga.gates import Mapped
from vexsaber.fpga.synthesis import Netlist
from vexsaber.results import AreaRow, extension_names, rtl_digest


def _row(design: Design, area: Area, step: str, **more: object) -> AreaRow:
    names = {"soc": design.soc.name, "settings": design.soc.settings, "board": design.board.name}
    source = step if design.dsp else f"{step} without DSPs"
    origin = {"source": source, "rtl": rtl_digest(design.soc), "extension": extension_names(design.soc)}
    return AreaRow.model_validate({**names, **asdict(area), **origin, **more})


def synthesized(design: Design, netlist: Netlist) -> AreaRow:
    units = {name: asdict(area) for name, area in netlist.units.items()}
    return _row(design, netlist.total, "synthesis", fmax_mhz=None, units=units)


def with_gates(row: AreaRow, mapped: Mapped, library: str) -> AreaRow:
    areas = row.units or {}  # which a routed netlist lacks
    by_unit = mapped.gate_equivalents
    units = {name: {**areas.get(name, {}), "gate_equivalents": count} for name, count in by_unit.items()}
    whole = {"gate_equivalents": sum(by_unit.values()), "longest_path": mapped.longest_path}
    return row.model_copy(update={"units": units, "library": library, **whole})


def routed(design: Design, route: Route) -> AreaRow:
    """A route that violates a hold time has no clock, or a report could pick it as the best of its seeds."""
    if route.hold_met:
        fmax_mhz, note = route.fmax_mhz, route.caveat
    else:
        with_seed = "" if route.seed is None else f" with seed {route.seed}"
        fmax_mhz, note = None, f"{design.title} violates a hold time{with_seed}, so it works at no clock."
    how = {"seed": route.seed, "router": route.router}
    return _row(design, route.area, "routing", fmax_mhz=fmax_mhz, note=note, **how)
