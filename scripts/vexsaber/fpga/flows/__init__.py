"""Place and route a design: by Vivado, or by Yosys, nextpnr and the family's bitstream tools."""

from vexsaber.fpga.boards import ECP5
from vexsaber.fpga.design import Design
from vexsaber.fpga.flows.base import BITSTREAM, Flow, Route, best_first
from vexsaber.fpga.flows.nextpnr import INSTALLING, Trellis, XRay
from vexsaber.fpga.flows.vivado import Vivado
from vexsaber.support.errors import InputError

__all__ = ["BITSTREAM", "Flow", "Route", "Trellis", "Vivado", "XRay", "best_first", "choose_flow", "router"]


def choose_flow(design: Design, name: str | None) -> Flow:
    """The named flow, or the first that can route here, or the first."""
    flows = [Trellis(design)] if design.board.family is ECP5 else [Vivado(design), XRay(design)]
    if name is None:
        return next((flow for flow in flows if not flow.missing()), flows[0])
    for flow in flows:
        if flow.name == name:
            return flow
    raise InputError(
        f"{design.board.name} has no flow {name!r}; choose from {', '.join(f.name for f in flows)}"
    )


def router(design: Design, name: str | None = None) -> Flow:
    """A flow that can route here, though it may not be able to write a bitstream."""
    flow = choose_flow(design, name)
    if flow.missing():
        lacking = " and ".join(XRay(design).missing())
        raise InputError(f"routing for {design.board.name} needs {lacking}. {INSTALLING}")
    return flow
