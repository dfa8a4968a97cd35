"""Run independent jobs on all cores, with progress."""

import os
import queue
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from vexsaber.support import stopping
from vexsaber.support.console import counting
from vexsaber.support.errors import LinkError, VexSaberError

Job = TypeVar("Job")
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0))


def outcomes(
    work: Callable[[Job], Result], jobs: Sequence[Job], *, in_turn: bool = False
) -> Iterator[tuple[Job, Result | VexSaberError]]:
    """Yield each job with its result or its failure. Jobs `in_turn` share a board, and stop if it is lost.

    The threads mostly wait for simulators and tools.
    """
    waiting = iter(jobs)
    finished: queue.Queue[tuple[Job, Result | BaseException]] = queue.Queue()

    def worker() -> None:
        for job in waiting:
            try:
                stopping.interrupt_if_stopping()
                finished.put((job, work(job)))
            except (Exception, KeyboardInterrupt) as error:
                finished.put((job, error))
                if in_turn and isinstance(error, LinkError):
                    return

    for _ in range(1 if in_turn else cores()):
        stopping.start_worker(worker)
    for _ in jobs:
        job, outcome = finished.get()
        if isinstance(outcome, BaseException) and not isinstance(outcome, VexSaberError):
            raise outcome
        yield job, outcome
        if in_turn and isinstance(outcome, LinkError):
            return


def each_finished(
    title: str, work: Callable[[Job], Result], jobs: Sequence[Job], *, in_turn: bool = False
) -> Iterator[tuple[Job, Result | VexSaberError]]:
    """`outcomes`, with progress."""
    with counting(title, len(jobs)) as advance:
        for outcome in outcomes(work, jobs, in_turn=in_turn):
            advance()
            yield outcome
