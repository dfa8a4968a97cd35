"""Where batches of traces are recorded: on this machine's cores, or on a Dask cluster."""

import functools
from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING

from vexsaber.build.toggles import Counter, build_counter
from vexsaber.measure.cluster import on_workers
from vexsaber.measure.power.batches import Batch, Tally, tally
from vexsaber.measure.power.operation import OperationSubject
from vexsaber.measure.power.subject import Subject
from vexsaber.measure.sweep import jobs
from vexsaber.support.errors import InputError, VexSaberError
from vexsaber.support.parallel import outcomes

if TYPE_CHECKING:
    from distributed import Client

Tallies = Generator[tuple[Batch, Tally], None, None]
Workers = Callable[[Sequence[Batch]], Tallies]  # in the order in which they finish; the first failure raises


def on_threads(subject: Subject, counter: Counter) -> Workers:
    def run(batches: Sequence[Batch]) -> Tallies:
        is_wanted, failures = True, {}

        def work(batch: Batch) -> Tally | None:
            return tally(subject, counter, batch) if is_wanted else None

        try:
            for batch, outcome in outcomes(work, batches):
                if isinstance(outcome, VexSaberError):
                    is_wanted, failures[batch.first] = False, outcome
                elif outcome:
                    yield batch, outcome
        finally:
            is_wanted = False
        if failures:
            raise failures[min(failures)]

    return run


def on_cluster(client: "Client", subject: OperationSubject) -> Workers:
    request = jobs.job_at(subject.point, subject.max_cycles).model_dump_json()
    work = functools.partial(_tally_remotely, request, subject.op, subject.zero_masks)

    def run(batches: Sequence[Batch]) -> Tallies:
        for batch, outcome in on_workers(client, work, batches):
            if isinstance(outcome, VexSaberError):
                raise outcome
            if isinstance(outcome, Exception):
                raise InputError(f"a worker of the cluster failed: {outcome!r}. Run again to resume.")
            yield batch, outcome

    return run


def _tally_remotely(request: str, op: str, zero_masks: bool, batch: Batch) -> Tally:
    job = jobs.Job.model_validate_json(request)
    jobs.take_up(job)
    subject = OperationSubject(jobs.point_of(job), op, zero_masks=zero_masks, max_cycles=job.max_cycles)
    return tally(subject, build_counter(subject.image.soc), batch)
