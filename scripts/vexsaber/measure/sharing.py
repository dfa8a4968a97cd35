"""Share the runs of one point among simulators, one for each core."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar, cast

from vexsaber.support.console import err, printable, time_left
from vexsaber.support.errors import VexSaberError
from vexsaber.support.parallel import cores, outcomes
from vexsaber.targets import Emulator, Simulator, Target

AnyTarget = TypeVar("AnyTarget", bound=Target)

_REPORTED_CYCLES, _REPORTED_INSTRUCTIONS = 25_000_000, 1_000_000_000
# Points run side by side too, and together they must not start more simulators than there are cores.
_free_cores = threading.BoundedSemaphore(cores())


class Runs:
    """Hands out the numbers of the runs in order, until one has failed."""

    def __init__(self, count: int) -> None:
        self._waiting = iter(range(count))
        self._lock = threading.Lock()
        self.failures: dict[int, VexSaberError] = {}

    def take(self) -> int | None:
        with self._lock:
            return None if self.failures else next(self._waiting, None)


class Share:
    """The runs that one session takes, from `first` on."""

    def __init__(self, runs: Runs, first: int) -> None:
        self._runs = runs
        self.first = self.current = first

    def __iter__(self) -> Iterator[int]:
        yield self.first
        while (number := self._runs.take()) is not None:
            self.current = number
            yield number


def share_runs(
    count: int, target: Target, work: Callable[[Share], None], most_cores: int | None = None
) -> None:
    """Raises the error of the earliest run that fails, whichever core had it."""
    runs = Runs(count)

    def take_part(_: int) -> None:
        with _free_cores:
            if (first := runs.take()) is None:
                return
            share = Share(runs, first)
            try:
                work(share)
            except VexSaberError as error:
                runs.failures[share.current] = error

    # A board is one machine, and two simulators cannot write one recording.
    can_share = isinstance(target, Simulator) and not (target.traces or target.waves)
    workers = min(count, most_cores or cores()) if can_share else 1
    for _ in outcomes(take_part, range(workers)):
        pass
    if runs.failures:
        raise runs.failures[min(runs.failures)]


def with_progress(target: AnyTarget, title: str, expected: Mapping[str, int] | None = None) -> AnyTarget:
    """For one session. If it can, it says how far a long call has come, of the cycles that are `expected`."""
    if not isinstance(target, Simulator | Emulator) or target.progress:
        return target
    is_emulator = isinstance(target, Emulator)
    step, unit = (_REPORTED_INSTRUCTIONS, "instructions") if is_emulator else (_REPORTED_CYCLES, "cycles")
    latest, start = 0, time.monotonic()

    def report(function: str, count: int) -> None:
        nonlocal latest, start
        earlier, latest = latest, count
        if count <= earlier or earlier == 0:
            start = time.monotonic()
        elif count // step > earlier // step:
            line = f"{title}: {function} has run for {count // 1_000_000:,} million {unit}"
            if (rest := (expected or {}).get(function, 0) - count) > 0:
                line += f"; {time_left(start, count, rest)}"
            err.print(printable(line))

    return cast(AnyTarget, replace(target, progress=report))
