"""The commands that a running simulator takes. rtl/sim/harness.cpp is the other end."""

import os
import struct
import subprocess
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path
from typing import IO, NamedTuple

from vexsaber.build.protocol import words
from vexsaber.support.errors import InputError
from vexsaber.targets.monitor import FINDING
from vexsaber.targets.scene import Retirement

REGISTER_FILE = "core_cpu.RegFilePlugin_regFile"
# Every instruction that has issued has written its registers and RAM by then. A kgather takes the longest.
SETTLING_CYCLES = 900

_REPORT = struct.Struct("<2Q10I")
_RETIREMENT = struct.Struct("<Q4I")


class _Operation(IntEnum):
    POKE, PEEK, SEND, RUN, IDLE, WATCH, FINDING, HISTORY = range(8)
    FUNCTIONS, BREAKPOINTS, READ_STATE, WRITE_STATE, COPY, DISCARD, POWER = range(8, 15)


class Stop(IntEnum):
    OUTPUT, LIMIT, HALTED, TRAPPED, STRAY_STORE, BREAKPOINT = range(6)


class Status(NamedTuple):
    """Where a run has stopped, as in rtl/sim/machine.h."""

    cycle: int = 0
    waves_end_cycle: int = 0
    waves_are_full: int = False
    stop: int = Stop.LIMIT
    issuing_pc: int = 0
    retiring_pc: int = 0
    trap_pc: int = 0
    trap_cause: int = 0
    trap_value: int = 0
    hit_access: int = 0
    hit_address: int = 0
    output_bytes: int = 0


class Harness:
    """Its clock runs only inside `run` and `idle`."""

    def __init__(self, commands: IO[bytes], answers: IO[bytes]) -> None:
        self._commands, self._answers = commands, answers
        self.report = Status()  # the latest
        self._report_before_copy = self.report

    def poke(self, address: int, data: bytes) -> None:
        self._command(_Operation.POKE, address, data)

    def peek(self, address: int, length: int) -> bytes:
        self._command(_Operation.PEEK, address, words(length))
        return self._answer(length)

    def send(self, data: bytes) -> None:
        """Queue input for the UART."""
        self._command(_Operation.SEND, 0, data)

    def run(self, most_cycles: int) -> bytes:
        """What the UART sent. `report` says why the run stopped."""
        return self._clock(_Operation.RUN, most_cycles)

    def idle(self, cycles: int) -> bytes:
        """As `run`, but no further instruction issues. The program cannot simply run on after this."""
        return self._clock(_Operation.IDLE, cycles)

    def watch(self, plan: bytes) -> None:
        self._command(_Operation.WATCH, 0, plan)

    def finding(self) -> bytes:
        self._command(_Operation.FINDING)
        return self._answer(FINDING.size)

    def retirements(self) -> list[Retirement]:
        """The last few, the latest last."""
        self._command(_Operation.HISTORY)
        records = self._answer(self._word() * _RETIREMENT.size)
        return [Retirement(*fields) for fields in _RETIREMENT.iter_unpack(records)]

    def registers(self) -> list[int]:
        """As the retired instructions have left them."""
        return [0, *struct.unpack("<32I", self.read_state(REGISTER_FILE))[1:]]

    def has_busy_port(self) -> bool:
        """Whether a unit is still reading or writing RAM."""
        return any(self.read_state("core_cpu.unitsHeld"))

    def set_functions(self, addresses: Iterable[int]) -> None:
        """For a profile."""
        self._command(_Operation.FUNCTIONS, 0, words(*addresses))

    def set_breakpoints(self, points: Iterable[tuple[int, int, int]]) -> None:
        """Each has the accesses that it stops, and the start and end of their addresses."""
        self._command(_Operation.BREAKPOINTS, 0, b"".join(words(*point) for point in points))

    def read_state(self, path: str) -> bytes:
        """A flip-flop or a memory, by its module's instance and its name. Empty if there is none."""
        self._command(_Operation.READ_STATE, 0, path.encode())
        return self._answer(self._word())

    def write_state(self, path: str, value: bytes) -> None:
        self._command(_Operation.WRITE_STATE, len(path), path.encode() + value)

    def enter_copy(self) -> None:
        """Until `leave_copy`, commands go to a copy of the simulation, and leave no mark on this one."""
        self._command(_Operation.COPY)
        self._word()
        self._report_before_copy = self.report

    def leave_copy(self) -> None:
        self._command(_Operation.DISCARD)
        self._word()
        self.report = self._report_before_copy

    def ask_probe(self, request: int, data: bytes) -> Callable[[int], bytes]:
        """For vexsaber/targets/power.py. The function reads so many bytes of the answer."""
        self._command(_Operation.POWER, request, data)
        return self._answer

    def _clock(self, operation: _Operation, cycles: int) -> bytes:
        self._command(operation, cycles)
        self.report = Status(*_REPORT.unpack(self._answer(_REPORT.size)))
        return self._answer(self.report.output_bytes)

    def _command(self, operation: _Operation, argument: int = 0, data: bytes = b"") -> None:
        with suppress(BrokenPipeError):  # _answer reports it
            self._commands.write(words(operation, argument, len(data)) + data)
            self._commands.flush()

    def _word(self) -> int:
        return int.from_bytes(self._answer(4), "little")

    def _answer(self, length: int) -> bytes:
        answer = self._answers.read(length)
        if len(answer) < length:
            raise InputError("the simulator stopped unexpectedly")
        return answer


@contextmanager
def running(program: Path, options: Sequence[str]) -> Iterator[Harness]:
    """At the end the simulator has gone. Its files are complete, or an error names one that is not."""
    reader, writer = os.pipe()
    with os.fdopen(reader, "rb") as complaints:
        with os.fdopen(writer, "wb"):
            process = subprocess.Popen(
                [program, *options, f"+complaints={writer}"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                pass_fds=[writer],
                start_new_session=True,  # so that no signal to the command cuts its files short
            )
        assert process.stdin and process.stdout
        try:
            yield Harness(process.stdin, process.stdout)
        finally:
            _end(process)
            if complaint := complaints.read():
                raise InputError(os.fsdecode(complaint))


def _end(process: "subprocess.Popen[bytes]") -> None:
    try:
        with suppress(BrokenPipeError):
            process.communicate()  # the end of its input makes it close its files
    except BaseException:  # a second Ctrl-C
        process.kill()
        raise
    finally:
        process.wait()
