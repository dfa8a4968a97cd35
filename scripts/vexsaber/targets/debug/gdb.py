"""Run a simulated program under GDB's control. This is `run --gdb`."""

import shlex
import socket
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from enum import IntEnum

from vexsaber.build.image import Image
from vexsaber.build.includes import text_folder
from vexsaber.build.protocol import Frame
from vexsaber.support.console import err, printable
from vexsaber.support.errors import ResultError
from vexsaber.targets import Simulator, Target
from vexsaber.targets.debug.core import EVERY_INSTRUCTION, Access, Breakpoint, Core
from vexsaber.targets.debug.listing import GDB_SCRIPT, gdb_script
from vexsaber.targets.debug.packets import HOST, Connection
from vexsaber.targets.debug.requests import GdbRequests
from vexsaber.targets.harness import Status, Stop
from vexsaber.targets.simulator import Simulation
from vexsaber.targets.target import Halted

_CYCLES_BETWEEN_POLLS = 20_000  # for Ctrl-C
_WATCH_NAMES = {Access.WRITE: "watch", Access.READ: "rwatch"}


class _Signal(IntEnum):
    """GDB's own numbers."""

    INT, ILL, TRAP = 2, 4, 5
    KILL, BUS, SEGV, SYS = 9, 10, 11, 12
    XCPU = 24


_SIGNALS_OF_CAUSES = {
    **dict.fromkeys((0, 4, 6), _Signal.BUS),
    **dict.fromkeys((1, 5, 7), _Signal.SEGV),
    2: _Signal.ILL,
    11: _Signal.SYS,
}


class GdbTarget(Target):
    """A simulator that waits at reset for one GDB."""

    def __init__(self, simulator: Simulator, listener: socket.socket) -> None:
        self.soc, self.description = simulator.soc, simulator.description
        self._simulator, self._listener = simulator, listener
        self._link: _DebuggedSimulation | None = None

    def run(
        self,
        image: Image,
        write: Callable[[bytes], object],
        on_frame: Callable[[Frame], object] = lambda _: None,
    ) -> int:
        status = None
        try:
            status = super().run(image, write, on_frame)
            return status
        finally:
            if self._link:
                self._link.end(status)

    @contextmanager
    def boot(self, image: Image) -> Iterator["_DebuggedSimulation"]:
        with self._simulator.boot(image) as simulation:
            port = self._listener.getsockname()[1]
            script = text_folder({GDB_SCRIPT: gdb_script(image)}) / GDB_SCRIPT
            command = [
                "gdb-multiarch",
                str(image.elf),
                "-x",
                str(script),
                "-ex",
                f"target remote {HOST}:{port}",
            ]
            err.print(
                printable(
                    f"Waiting for GDB on port {port}. In another terminal, run\n  {shlex.join(command)}"
                )
            )
            stream, _ = self._listener.accept()
            self._listener.close()
            self._link = _DebuggedSimulation(simulation, Connection(stream), image, self._simulator)
            yield self._link


class _DebuggedSimulation:
    """A link on which GDB has its turn whenever the program has stopped."""

    lossy = False

    def __init__(self, simulation: Simulation, gdb: Connection, image: Image, simulator: Simulator) -> None:
        self._simulation, self._harness, self._gdb = simulation, simulation.harness, gdb
        self._fatal_signal = _Signal.KILL
        self._max_cycles = simulator.max_cycles
        self._core = Core(self._harness, simulator.soc)
        self._requests = GdbRequests(self._core, image)
        self._outputs = self._debugged_outputs()

    def send(self, data: bytes) -> None:
        self._simulation.send(data)

    def peek(self, address: int, length: int) -> bytes:
        return self._simulation.peek(address, length)

    def receive(self) -> bytes:
        return next(self._outputs, b"") or self._simulation.receive()

    def end(self, status: int | None) -> None:
        """Tell GDB the exit status, or with None, that the program did not get so far."""
        self._gdb.send(f"X{self._fatal_signal:02x}" if status is None else f"W{status % 256:02x}")
        self._gdb.close()

    def _debugged_outputs(self) -> Iterator[bytes]:
        """They end when GDB detaches, or lets a trap end the program."""
        self._resume(is_step=True)
        reason = yield from self._run_to_stop()
        while True:
            is_trapped = self._harness.report.stop == Stop.TRAPPED
            self._core.stopped()
            action = self._serve(reason)
            if output := self._core.take_output():
                yield output
            if action == "D" or (is_trapped and not self._core.is_changed):
                self._core.resume([])
                self._simulation.count_afresh()
                return
            if action == "s" and self._core.is_changed:
                self._resume(is_step=True)
                yield from self._run_to_stop()  # where it stood, since that instruction issues anew
            self._resume(is_step=action == "s")
            reason = yield from self._run_to_stop()
            self._gdb.send(reason)

    def _resume(self, *, is_step: bool) -> None:
        self._core.resume([*self._requests.points, EVERY_INSTRUCTION] if is_step else self._requests.points)

    def _serve(self, reason: str) -> str:
        """Answer GDB until it says to step, to continue or to detach: "s", "c" or "D"."""
        while True:
            packet = self._gdb.receive()
            action = packet.removeprefix("vCont;")[:1]
            if action in ("s", "S", "c", "C"):
                return action.lower()
            if action == "D":
                self._gdb.send("OK")
                return action
            if packet == "k" or packet.startswith("vKill"):
                self._gdb.send("OK")
                raise ResultError("GDB killed the program")
            self._gdb.send(reason if packet == "?" else self._requests.answer(packet))

    def _run_to_stop(self) -> Generator[bytes, None, str]:
        """Yield the program's output, and return the packet that says why it stopped."""
        signal, last_cycle = _Signal.TRAP, self._harness.report.cycle + self._max_cycles
        while True:
            if output := self._harness.run(_CYCLES_BETWEEN_POLLS):
                yield output
            report = self._harness.report
            if report.stop == Stop.HALTED:
                raise Halted("the firmware halted")
            if report.stop == Stop.TRAPPED:
                self._fatal_signal = _SIGNALS_OF_CAUSES.get(report.trap_cause, _Signal.TRAP)
                return f"T{self._fatal_signal:02x}"
            if report.stop == Stop.BREAKPOINT:
                return f"T{signal:02x}{_watchpoint(report, self._requests.points)}"
            is_interrupted = self._gdb.is_interrupted()
            if is_interrupted or report.cycle > last_cycle:
                signal = _Signal.INT if is_interrupted else _Signal.XCPU
                self._resume(is_step=True)


def _watchpoint(report: Status, points: list[Breakpoint]) -> str:
    access = Access(report.hit_access)
    if access == Access.FETCH:
        return ""
    hit = [each for each in points if access in each.accesses and each.start <= report.hit_address < each.end]
    name = _WATCH_NAMES.get(hit[0].accesses, "awatch")
    return f"{name}:{report.hit_address:x};"
