"""Vivado in batch mode, for the Arty boards."""

import re
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from vexsaber.fpga.boards import Area
from vexsaber.fpga.flows.base import BITSTREAM, Command, Flow, Route, require_product
from vexsaber.support.cache import cached
from vexsaber.support.errors import InputError
from vexsaber.support.paths import FPGA
from vexsaber.support.steps import StepError, run_step


class Vivado(Flow):
    name = "vivado"
    logs = ("vivado.log", "utilization.rpt", "units.rpt", "timing.rpt")
    _SCRIPT = FPGA / "arty-a7" / "vivado.tcl"

    def missing(self) -> list[str]:
        return [] if shutil.which("vivado") else ["vivado"]

    def tools(self) -> dict[str, str]:
        return {
            "vivado": run_step("Asking Vivado for its version", ["vivado", "-version"]).partition("\n")[0]
        }

    def _command(self) -> Command:
        arguments = [self.design.board.vivado_part, *([] if self.design.dsp else ["-max_dsp", "0"])]
        # Without -notrace, Vivado echoes the script, whose own ERROR lines would pass for the failure.
        options = ["-mode", "batch", "-nojournal", "-notrace"]
        return ["vivado", *options, "-source", self._SCRIPT.name, "-tclargs", *arguments]

    def _scripts(self) -> dict[str, str]:
        return {self._SCRIPT.name: self._SCRIPT.read_text()}

    def _shell_lines(self) -> list[str]:
        return [shlex.join(self._command())]

    def routes(self, seeds: Sequence[int]) -> list[Route]:
        """Vivado has no seed."""
        design, tools = self.design, self.tools()

        def build(folder: Path) -> None:
            self.write_project(folder)
            try:
                run_step(f"Building {design.title} with Vivado", self._command(), cwd=folder)
            except StepError:
                if not (folder / "slack.txt").exists() or min(_slacks(folder)) >= 0:
                    raise
            else:
                require_product(folder / BITSTREAM, "vivado")

        inputs = (design.verilog(), design.board.constraints, self._SCRIPT, self._command(), tools)
        folder = cached("route", inputs, build)
        setup, hold = _slacks(folder)
        fmax = round(1000 / (1000 / design.mhz - setup), 2)
        area = _utilization(folder / "utilization.rpt")
        return [Route(folder, area, fmax, setup_met=setup >= 0, hold_met=hold >= 0, router=tools["vivado"])]

    def bitstream(self, route: Route) -> Path:
        return route.folder / BITSTREAM


def _slacks(folder: Path) -> list[float]:
    """Setup and hold, in nanoseconds."""
    return [float(slack) for slack in (folder / "slack.txt").read_text().split()]


def _utilization(report: Path) -> Area:
    text = report.read_text(encoding="utf-8", errors="replace")

    def used(row: str) -> float:
        if found := re.search(rf"^\|\s*{row}\*?\s*\|\s*([\d.]+)\s*\|", text, re.MULTILINE):
            return float(found[1])
        raise InputError(f"{report} has no row for {row}")

    return Area(
        int(used("Slice LUTs")), int(used("Slice Registers")), int(used("DSPs")), used("Block RAM Tile")
    )
