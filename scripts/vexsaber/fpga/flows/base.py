"""What every flow does: write a project folder, and route it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from vexsaber.fpga.boards import Area
from vexsaber.fpga.design import Design
from vexsaber.fpga.flows.critical_path import Step
from vexsaber.support.errors import InputError
from vexsaber.support.files import write_atomically

BITSTREAM = "top.bit"
BUILD_SCRIPT = "build.sh"
_BUILD_SCRIPT_START = f'#!/bin/sh\nset -eu\ncd "$(dirname "$0")"\nrm -f {BITSTREAM}\n'
Command = list[str]


@dataclass(frozen=True)
class Route:
    """`folder` holds the logs. `router` is the tool, with its version."""

    folder: Path
    area: Area
    fmax_mhz: float
    setup_met: bool
    hold_met: bool
    router: str
    seed: int | None = None
    critical_path: Sequence[Step] = ()
    caveat: str | None = None  # why `fmax_mhz` is in doubt

    @property
    def timing_met(self) -> bool:
        return self.setup_met and self.hold_met


def best_first(routes: Sequence[Route]) -> list[Route]:
    """One that violates a hold time works at no clock."""
    return sorted(routes, key=lambda route: (not route.hold_met, -route.fmax_mhz))


class Flow(ABC):
    name: str
    logs: Sequence[str]  # of a route, which the user gets

    def __init__(self, design: Design) -> None:
        self.design = design

    @abstractmethod
    def missing(self) -> list[str]:
        """The tools that this machine lacks for routing."""

    def missing_packers(self) -> list[str]:
        """Those that it lacks for the step from a route to a bitstream."""
        return []

    @abstractmethod
    def tools(self) -> dict[str, str]:
        """The tools' versions."""

    @abstractmethod
    def routes(self, seeds: Sequence[int]) -> list[Route]: ...

    @abstractmethod
    def bitstream(self, route: Route) -> Path:
        """Of a route that meets timing."""

    @abstractmethod
    def _scripts(self) -> dict[str, str]: ...

    @abstractmethod
    def _shell_lines(self) -> list[str]: ...

    def warning(self) -> str | None:
        """Why this flow's bitstream of the design may not work."""
        return None

    def file_names(self) -> list[str]:
        """Of the project and its products."""
        constraints = self.design.board.constraints
        return ["top.v", constraints.name, *self._scripts(), BUILD_SCRIPT, BITSTREAM, *self.logs]

    def project(self) -> dict[str, str | bytes]:
        """Everything that makes the bitstream on a machine with the tools and without VexSaber."""
        constraints = self.design.board.constraints
        return {
            "top.v": self.design.verilog().read_bytes(),
            constraints.name: constraints.read_bytes(),
            **self._scripts(),
            BUILD_SCRIPT: _BUILD_SCRIPT_START + "".join(f"{line}\n" for line in self._shell_lines()),
        }

    def write_project(self, folder: Path) -> None:
        """Into the cache, where nothing is the user's."""
        for name, content in self.project().items():
            write_atomically(folder / name, content)


def require_product(product: Path, tool: str) -> None:
    if not product.is_file() or product.stat().st_size == 0:
        raise InputError(f"{tool} reported success but wrote no {product.name}")
