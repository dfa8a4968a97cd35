"""The Verilator model of a SoC as a target."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from vexsaber.build.image import Image
from vexsaber.build.simulator import build_simulator
from vexsaber.isa.encoding import disassemble
from vexsaber.soc import RAM_BASE, Soc
from vexsaber.support.console import err, printable
from vexsaber.support.errors import ResultError
from vexsaber.targets import units
from vexsaber.targets.arguments import Arena
from vexsaber.targets.direct import DirectSession
from vexsaber.targets.harness import SETTLING_CYCLES, Harness, Status, Stop, running
from vexsaber.targets.monitor import StrayStore, Watch
from vexsaber.targets.scene import Scene, StoppedRam
from vexsaber.targets.session import Session
from vexsaber.targets.target import Halted, Hung, Target
from vexsaber.targets.trace import Trace
from vexsaber.targets.traps import Trap, explain
from vexsaber.targets.window import Window

DEFAULT_MAX_CYCLES = 200_000_000
_SLICE_CYCLES = 1_000_000
_LONGEST_STALL = 2048  # cycles; a product of the Toeplitz unit with the fewest taps takes half that
_EXECUTING_PC = "core_cpu.decode_to_execute_PC"


@dataclass
class Simulator(Target):
    soc: Soc
    max_cycles: int = DEFAULT_MAX_CYCLES  # for one call, or for a whole program
    traces: tuple[Trace, ...] = ()
    waves: Path | None = None  # VCD, or FST if that is its suffix
    profile: Path | None = None  # for profiling.read
    random_state: int | None = None  # a seed for the power-up state, which is otherwise zero
    verilog: Path | None = None  # a changed design to simulate instead of the SoC's own
    plusargs: tuple[str, ...] = ()
    description: str = "simulation"
    # Gets the called function or `main`, and the cycles that it has taken so far, about once in a million.
    progress: Callable[[str, int], object] | None = None
    window: Window = field(default_factory=Window)  # of the waveforms and each windowed trace
    program: Path | None = None  # another build of the harness, in place of the usual one

    @contextmanager
    def boot(self, image: Image) -> Iterator["Simulation"]:
        program = self.program or build_simulator(self.soc, self.verilog, waves=self._waves_format)
        with running(program, [*self._options(image)]) as harness:
            for address, data in image.segments:
                harness.poke(address, data)
            if self.profile:
                harness.set_functions(function.address for function in image.functions)
            try:
                yield Simulation(harness, image, self)
            finally:
                self._remark_on_waves(harness.report)

    @contextmanager
    def start(self, image: Image) -> Iterator[Session]:
        with self.boot(image) as simulation:
            yield _WatchedSession(simulation, image, self.soc, can_rewind=not self._records)

    @property
    def _records(self) -> bool:
        return bool(self.traces or self.waves or self.profile or self.plusargs)

    @property
    def _waves_format(self) -> str | None:
        if self.waves is None:
            return None
        return "fst" if self.waves.suffix == ".fst" else "vcd"

    def _options(self, image: Image) -> Iterator[str]:
        yield from self.plusargs
        yield from self.window.options()
        if "vx_trap" in image.symbols:
            yield f"+fatal_handler={image.symbols['vx_trap']}"
        for number, trace in enumerate(self.traces):
            yield from trace.options(number)
        if self.waves:
            yield f"+waves={self.waves}"
        if self.profile:
            yield f"+profile={self.profile}"
            yield f"+whole={'vx_measure' not in image.symbols:d}"
        if self.random_state is not None:
            yield "+verilator+rand+reset+2"
            yield f"+verilator+seed+{self.random_state % (2**31 - 1) + 1}"

    def _remark_on_waves(self, report: Status) -> None:
        if report.waves_are_full:
            remark = f"ends before cycle {report.waves_end_cycle:,}, at the size that --max-mb allows"
            err.print(printable(f"{self.waves} {remark}. --from-cycle and --function choose a part."))
        elif self.waves and report.cycle and not report.waves_end_cycle:
            err.print(printable(f"{self.waves} has no cycle: the run never reached the chosen part."))


class Simulation:
    """The link to a simulation. Its clock runs only inside `receive`."""

    lossy = False

    def __init__(self, harness: Harness, image: Image, simulator: Simulator) -> None:
        self.harness = harness
        self.function = "main"  # or the one that a session has called
        self._image, self._simulator = image, simulator
        self._start_cycle = 0  # of the call or the program

    def peek(self, address: int, length: int) -> bytes:
        return self.harness.peek(address, length)

    def poke(self, address: int, data: bytes) -> None:
        self.harness.poke(address, data)

    def send(self, data: bytes) -> None:
        self.harness.send(data)
        self.count_afresh()

    def count_afresh(self) -> None:
        """The cycles so far no longer count towards a hang."""
        self._start_cycle = self.harness.report.cycle

    def receive(self) -> bytes:
        while True:
            cycles_left = self._simulator.max_cycles - self._cycles
            output = self.harness.run(max(min(cycles_left, _SLICE_CYCLES), 0))
            report = self.harness.report
            if report.stop == Stop.STRAY_STORE:
                raise StrayStore
            units.refuse_stray_accesses(self._unit_statuses())
            if output:
                return output
            if report.stop == Stop.HALTED:
                raise Halted(f"the firmware halted at {self._image.locate(self._last_pc())}")
            if report.stop == Stop.TRAPPED:
                raise self._trap(report)
            self._refuse_silent_unit(max(units.PATIENCE, self._simulator.max_cycles // 100))
            if self._cycles >= self._simulator.max_cycles:
                raise self._hang()
            if self._simulator.progress:
                self._simulator.progress(self.function, self._cycles)

    def scene_after_store(self) -> Scene:
        """At the instruction that issued with the store. That is the store itself, unless a unit made it."""
        self.harness.run(1)
        return self._scene_at_retirement()

    @property
    def _cycles(self) -> int:
        return self.harness.report.cycle - self._start_cycle

    def _last_pc(self) -> int:
        retirements = self.harness.retirements()
        return retirements[-1].pc if retirements else RAM_BASE

    def _trap(self, report: Status) -> ResultError:
        if self.harness.has_busy_port():
            self.harness.idle(SETTLING_CYCLES)
        trap = Trap(report.trap_cause, report.trap_pc, report.trap_value)
        return explain(trap, self._simulator.soc, self._scene(trap.pc))

    def _unit_statuses(self) -> dict[str, int]:
        return {
            unit: self.harness.read_state(units.status_path(unit))[0] for unit in self._simulator.soc.units
        }

    def _refuse_silent_unit(self, most_cycles: int) -> None:
        if not (culprit := units.awaited(self._unit_statuses())):
            return
        retirements = self.harness.retirements()
        if (
            waited := self.harness.report.cycle - (retirements[-1].cycle if retirements else 0)
        ) >= most_cycles:
            scene = self._scene(int.from_bytes(self.harness.read_state(_EXECUTING_PC), "little"))
            text = disassemble(self._simulator.soc.isa, scene.ram.word(scene.pc) or 0, scene.pc)
            raise Hung(
                f"{culprit}: `{text}` at {scene.place(scene.pc)} has waited for {waited:,} cycles. "
                f"If it is only slow, raise --max-cycles to over 100 times its longest wait.\n{scene}"
            )

    def _hang(self) -> Hung:
        scene = self._scene_at_retirement()
        self._refuse_silent_unit(_LONGEST_STALL)
        return Hung(
            f"the firmware hangs: after {self._simulator.max_cycles:,} cycles it is at "
            f"{scene.place(scene.pc)}. If it is only slow, raise --max-cycles.\n{scene}"
        )

    def _scene_at_retirement(self) -> Scene:
        """Only as an instruction retires do its address and the register file belong together."""
        for _ in range(_LONGEST_STALL):
            if self.harness.report.retiring_pc:
                break
            self.harness.run(1)
        return self._scene(self.harness.report.retiring_pc or self._last_pc())

    def _scene(self, pc: int) -> Scene:
        ram_bytes = self._simulator.soc.ram_bytes
        ram = StoppedRam(self.peek, ram_bytes, most_bytes=ram_bytes)
        return Scene(self._image, pc, self.harness.registers(), ram, self.harness.retirements())


class _WatchedSession(DirectSession):
    """The harness watches each call, so a stray store or a false count is an error."""

    def __init__(self, simulation: Simulation, image: Image, soc: Soc, *, can_rewind: bool) -> None:
        super().__init__(simulation, image, soc)
        self._simulation, self._can_rewind = simulation, can_rewind
        self._is_in_copy = False

    def _checkpoint(self) -> list[Callable[[], None]]:
        """Firmware cannot clear a plugin's own registers, so each call gets a copy of the simulation."""
        self._is_in_copy = False  # the latest copy, if any, is the new original
        return [self._rewind] if self._can_rewind else super()._checkpoint()

    def _rewind(self) -> None:
        if self._is_in_copy:
            self._simulation.harness.leave_copy()
        self._simulation.harness.enter_copy()
        self._is_in_copy, self._painted = True, range(0)

    def _run(self, function: str, request: bytes, arena: Arena) -> tuple[int, ...]:
        harness, self._simulation.function = self._simulation.harness, function
        watch = Watch(function, self.image, self._layout, arena, with_peripherals=not self._isolated)
        harness.watch(watch.plan())
        try:
            answer = super()._run(function, request, arena)
        except StrayStore:
            raise watch.stray_store(harness.finding(), self._simulation.scene_after_store()) from None
        _, cycles, *_ = answer
        watch.confirm(harness.finding(), cycles)
        return answer
