"""A simulated core as a debugger sees it: stopped between two instructions, with all earlier ones done.

The RTL stops in the middle of its pipeline (rtl/sim/breakpoints.h). To look at it, a copy of the
simulation finishes the instructions that have issued, and is thrown away. So looking costs no cycle.
To change a register, the simulation itself finishes them, and later starts its pipeline afresh.
"""

from collections.abc import Iterable
from enum import IntFlag
from typing import NamedTuple

from vexsaber.soc import RAM_BASE, Soc
from vexsaber.targets.debug.registers import CHANGED_BY_IDLING, PC, registers_of
from vexsaber.targets.harness import SETTLING_CYCLES, Harness, Stop

_TAKES_TRAP = "core_cpu.CsrPlugin_hadException"
_STAGES = 5


class Access(IntFlag):
    FETCH = 1
    READ = 2
    WRITE = 4


class Breakpoint(NamedTuple):
    """A breakpoint or a watchpoint."""

    accesses: Access
    start: int
    end: int


EVERY_INSTRUCTION = Breakpoint(Access.FETCH, 0, 0xFFFF_FFFF)


class Core:
    def __init__(self, harness: Harness, soc: Soc) -> None:
        self.registers = registers_of(soc)
        self.is_changed = False  # since it stopped, so that its pipeline is empty
        self._harness, self._ram = harness, range(RAM_BASE, soc.ram_end)
        self._pc = RAM_BASE
        self._held: dict[int, int] = {}  # registers as they were at the stop
        self._is_copy = False
        self._output = b""

    def take_output(self) -> bytes:
        """What the UART sent while the simulation finished its instructions."""
        output, self._output = self._output, b""
        return output

    def stopped(self) -> None:
        report = self._harness.report
        self._pc = report.trap_pc if report.stop == Stop.TRAPPED else report.issuing_pc
        self._held = {
            number: register.read(self._harness)
            for number, register in self.registers.items()
            if register.name in CHANGED_BY_IDLING
        }

    def resume(self, points: Iterable[Breakpoint]) -> None:
        """Make it ready to run."""
        self._leave_copy()
        if self.is_changed:
            self._restart()
        self._harness.set_breakpoints(points)

    def read_register(self, number: int) -> int:
        if number == PC:
            return self._pc
        if number in self._held:
            return self._held[number]
        self._look()
        return self.registers[number].read(self._harness)

    def write_register(self, number: int, value: int) -> None:
        if value == self.read_register(number):
            return
        self._finish_instructions()
        if number == PC:
            self._pc = value
        elif number in self._held:
            self._held[number] = value
        else:
            self.registers[number].write(self._harness, value)

    def read_memory(self, address: int, length: int) -> bytes:
        """As much as lies in RAM. Devices are left alone, since reading one may change it."""
        if address not in self._ram:
            return b""
        self._look()
        return self._harness.peek(address, min(length, self._ram.stop - address))

    def write_memory(self, address: int, data: bytes, *, is_code: bool) -> bool:
        """Whether it lies in RAM."""
        if not self._ram.start <= address <= self._ram.stop - len(data):
            return False
        self._leave_copy()
        if is_code or self._harness.has_busy_port():  # the pipeline may hold the old bytes, or write later
            self._finish_instructions()
        self._harness.poke(address, data)
        return True

    def _look(self) -> None:
        if not (self._is_copy or self.is_changed):
            self._harness.enter_copy()
            self._is_copy = True
            self._harness.idle(SETTLING_CYCLES)

    def _leave_copy(self) -> None:
        if self._is_copy:
            self._harness.leave_copy()
            self._is_copy = False

    def _finish_instructions(self) -> None:
        self._leave_copy()
        if not self.is_changed:
            self._output += self._harness.idle(SETTLING_CYCLES)
            self.is_changed = True

    def _restart(self) -> None:
        """A trap is the core's way to empty its pipeline and fetch elsewhere. Its traces are then undone."""
        mtvec = next(register for register in self.registers.values() if register.name == "mtvec")
        mtvec.write(self._harness, self._pc)
        for _ in range(_STAGES):  # as each stage may hold a trap of its own
            self._harness.write_state(_TAKES_TRAP, b"\1")
            self._harness.idle(1)
        self._harness.idle(1)  # in which the trace port shows that trap
        for number, value in self._held.items():
            self.registers[number].write(self._harness, value)
        self.is_changed = False
