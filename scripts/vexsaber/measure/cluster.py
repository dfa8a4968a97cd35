"""Run jobs on the workers of a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from vexsaber.support.console import err, printable
from vexsaber.support.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

Job = TypeVar("Job")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10


@contextmanager
def connected(address: str) -> Iterator["Client"]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install this package with its extra, vexsaber[cluster]"
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            err.print(printable(f"Waiting for a worker. Start one with: dask worker {address}"))
        yield client


def on_workers(
    client: "Client", work: Callable[[Job], Result], jobs: Sequence[Job]
) -> Iterator[tuple[Job, Result | Exception]]:
    """Each job with its result, or with whatever befell its worker. Few results wait in memory at once."""
    from distributed import as_completed

    waiting, finished = iter(jobs), as_completed()
    submitted: dict[object, Job] = {}
    while True:
        most = 2 * sum(client.nthreads().values()) + 2
        for job in islice(waiting, max(most - len(submitted), 0)):
            submitted[future := client.submit(work, job, pure=False)] = job
            finished.add(future)
        if not submitted:
            return
        future = next(finished)
        try:
            outcome = future.result()
        except Exception as error:
            outcome = error
        yield submitted.pop(future), outcome
