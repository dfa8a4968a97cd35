"""Run a sweep's jobs, and save its result file after each."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from vexsaber import results
from vexsaber.measure.cluster import connected, on_workers
from vexsaber.measure.sweep import jobs
from vexsaber.measure.sweep.jobs import Job, JobResult
from vexsaber.results import INCOMPLETE, SWEPT, Results
from vexsaber.support.cache import digest, locked
from vexsaber.support.console import counting, err, printable
from vexsaber.support.errors import InputError, VexSaberError
from vexsaber.support.parallel import cores, outcomes
from vexsaber.support.paths import cache_dir


def sweep(wanted: Sequence[Job], file: Path, scheduler: str | None) -> tuple[Results, list[str]]:
    """All that `file` then holds, and the points that failed. Those are tried again by the next run."""
    with locked(cache_dir() / "sweep" / digest(str(file.resolve()))):
        state = _resumed(file, results.provenance([job.soc for job in wanted], "simulation"))
        _add_folders(state, wanted, file)
        finished: list[str] = state.provenance[SWEPT]
        waiting = [job for job in wanted if str(job) not in finished]
        err.print(f"{len(wanted)} points, of which {len(wanted) - len(waiting)} are already finished.")
        order = {str(job): place for place, job in enumerate(wanted)}
        failures = []
        with counting("Sweeping", len(waiting)) as advance:
            for job, outcome in _on_cluster(waiting, scheduler) if scheduler else _locally(waiting):
                advance()
                if outcome.error:
                    failures.append(str(job))
                    err.print(printable(f"failed: {job}: {outcome.error}"))
                    continue
                finished.append(str(job))
                rows = [{**row, "point": str(job)} for row in outcome.rows]
                state.results += Results.model_validate({"provenance": {}, "results": rows}).results
                state.results.sort(key=lambda row: order.get(getattr(row, "point", ""), -1))
                state.provenance[INCOMPLETE] = "the sweep has points left; its command resumes it"
                if all(str(each) in finished for each in wanted):
                    del state.provenance[INCOMPLETE]
                state.save(file)
    return state, failures


def _resumed(file: Path, provenance: dict[str, Any]) -> Results:
    if not file.exists() or file.stat().st_size == 0:
        return Results(provenance={**provenance, SWEPT: []}, results=[])
    state = results.load(file)
    if not isinstance(state.provenance.get(SWEPT), list):
        raise InputError(f"{file} is damaged: it has no list of finished points")
    if any(state.provenance.get(key) != provenance.get(key) for key in ("sources", "extensions", "tools")):
        raise InputError(f"{file} was measured with other sources or tools. Name another file, or delete it.")
    state.provenance["features"] = {**state.provenance.get("features", {}), **provenance["features"]}
    return state


def _add_folders(state: Results, wanted: Sequence[Job], file: Path) -> None:
    for job in wanted:
        if job.folder:
            recorded = state.provenance.setdefault("folders", {}).setdefault(
                job.folder.name, job.folder_digest
            )
            if recorded != job.folder_digest:
                raise InputError(
                    f"{file} was measured with other files in {job.folder.path}. "
                    "Name another file, or delete it."
                )


def _locally(waiting: Sequence[Job]) -> Iterator[tuple[Job, JobResult]]:
    """A process for each point, since generating kernels is Python's work, and a crash stays its own."""

    most_cores = -(-cores() // max(len(waiting), 1))  # for the seeds of one point

    def in_process(job: Job) -> JobResult:
        command = [sys.executable, "-m", jobs.__name__, job.model_dump_json(), str(most_cores)]
        process = subprocess.run(command, capture_output=True, text=True)
        if process.returncode:
            return JobResult(
                error=f"its process ended with status {process.returncode}\n{process.stderr[-500:]}"
            )
        return JobResult.model_validate_json(process.stdout)

    for job, outcome in outcomes(in_process, waiting):
        yield job, JobResult(error=str(outcome)) if isinstance(outcome, VexSaberError) else outcome


def _on_cluster(waiting: Sequence[Job], address: str) -> Iterator[tuple[Job, JobResult]]:
    with connected(address) as client:
        requests = {job.model_dump_json(): job for job in waiting}
        for request, outcome in on_workers(client, jobs.run, [*requests]):
            if isinstance(outcome, Exception):
                yield requests[request], JobResult(error=repr(outcome))
            else:
                yield requests[request], JobResult.model_validate_json(outcome)
