"""One point of a sweep, as plain data that any process or machine can run."""

import sys
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from vexsaber import extensions, schemes
from vexsaber.build.compilation import Compilation
from vexsaber.fpga import rows, synthesis
from vexsaber.fpga.boards import BOARDS
from vexsaber.fpga.design import Design
from vexsaber.fpga.flows import router
from vexsaber.measure.baselines import add_baselines
from vexsaber.measure.bench import measure
from vexsaber.measure.comparison import any_scheme
from vexsaber.measure.point import Point
from vexsaber.results import Row, sources_digest
from vexsaber.schemes.impls import NamedImpl
from vexsaber.schemes.outside.any_scheme import ANY
from vexsaber.schemes.outside.building import folder_digest
from vexsaber.schemes.outside.folder_impl import FolderImpl
from vexsaber.schemes.outside.settings import Folder
from vexsaber.soc import NAMED_SOCS, Soc
from vexsaber.support import stopping
from vexsaber.support.errors import InputError, VexSaberError
from vexsaber.tools import toolchain


class Job(BaseModel):
    """With a scheme it measures cycles; else it synthesizes for `board`, and with a `seed` routes too."""

    model_config = ConfigDict(frozen=True)

    fingerprint: str
    rung: str
    settings: str
    scheme: str | None = None
    impl: str | None = None
    folder: Folder | None = None  # in the place of `impl`
    folder_digest: str | None = None
    compilation: Compilation = Compilation()  # of `impl`
    runs: int | None = None
    max_cycles: int | None = None
    board: str | None = None
    seed: int | None = None
    # The extensions, which a worker elsewhere must find at the same paths.
    folders: tuple[str, ...] = Field(default_factory=lambda: extensions.current().roots)

    @property
    def soc(self) -> Soc:
        rung = NAMED_SOCS[self.rung].on(extensions.current())
        return rung.with_settings(filter(None, self.settings.split(",")))

    def __str__(self) -> str:
        """It names the point in the result file, so it holds all that makes two points differ."""
        if not self.scheme:
            seed = "" if self.seed is None else f", seed {self.seed}"
            return f"{self.soc.label} for {self.board}{seed}"
        folder = self.folder
        words = [f"{self.scheme} on {self.soc.label} with {folder.label if folder else self.impl}"]
        compilation, defines = (folder.compilation, folder.defines) if folder else (self.compilation, ())
        if compilation != Compilation() or defines:
            words.append(" ".join([compilation.description, *compilation.flags, *defines]))
        if folder and folder.ops:
            words.append(" and ".join(folder.ops))
        if self.runs:
            words.append(f"{self.runs} seeds")
        return ", ".join(words)


class JobResult(BaseModel):
    rows: list[dict[str, Any]] = []
    error: str | None = None


def fingerprint() -> str:
    """What a worker must share with the sweep for its figures to belong in the same file."""
    digests = extensions.current().digests.values()
    return " ".join([sources_digest(), *digests, toolchain.version(toolchain.gcc())])


def crossed(socs: Sequence[Soc], words: Sequence[str]) -> list[Soc]:
    """Every combination of settings. A word without `=` is one more value of the key before it."""
    axes: dict[str, list[str]] = {}
    key = None
    for word in words:
        name, equals, value = (part.strip() for part in word.rpartition("="))
        key = name if equals else key
        if key is None:
            raise InputError(f"--set takes KEY=VALUE,VALUE, not {word!r}")
        axes.setdefault(key, []).append(f"{key}={value}")
    variants = (soc.with_settings(settings) for soc in socs for settings in product(*axes.values()))
    return [*{soc.label: soc for soc in variants}.values()]


def ablation() -> Iterator[Soc]:
    names = "base", "scalar", "full", "wide"
    base, scalar, full, wide = (NAMED_SOCS[name].on(extensions.current()) for name in names)
    yield from crossed([full], ["beats=1", "2", "4", "overlap=on", "off"])
    yield from crossed([full], ["taps=8", "32"])
    yield from (full.with_settings([f"{group}=off"]) for group in full.isa.groups if full.has(group))
    if wide.paired:
        yield from crossed([wide], ["paired=on", "off"])
    yield from crossed([base], ["keccak=on", "off"])
    yield from (base.with_settings(["zbb=on", "zbkb=on"]), scalar)


def run(request: str, most_cores: int = 1) -> str:
    """From a `Job` to its `JobResult`, both as JSON."""
    try:
        outcome = JobResult(
            rows=[row.model_dump(mode="json") for row in _rows(Job.model_validate_json(request), most_cores)]
        )
    except VexSaberError as error:
        outcome = JobResult(error=str(error))
    return outcome.model_dump_json()


def job_at(point: Point, max_cycles: int | None) -> Job:
    """One from which `point_of` makes that point again."""
    impl, soc = point.impl, point.soc
    folder = impl.folder if isinstance(impl, FolderImpl) else None
    return Job(
        fingerprint=fingerprint(),
        rung=soc.name,
        settings=soc.settings,
        scheme=ANY if point.scheme.family == ANY else point.scheme.name.lower(),
        impl=impl.label,
        folder=folder,
        folder_digest=folder_digest(folder) if folder else None,
        compilation=impl.compilation,
        max_cycles=max_cycles,
    )


def take_up(job: Job) -> None:
    """Make this process fit to run it, or refuse."""
    extensions.use(*job.folders)  # a worker outlives a sweep
    if job.fingerprint != fingerprint():
        raise InputError("the worker has other VexSaber sources, or another GCC, than the run started with")


def _rows(job: Job, most_cores: int) -> Sequence[Row]:
    take_up(job)
    if job.scheme:
        return _cycle_rows(job, most_cores)
    design = Design(job.soc, BOARDS[str(job.board)])
    if job.seed is None:
        return [rows.synthesized(design, synthesis.synthesize(design))]
    return [rows.routed(design, route) for route in router(design).routes([job.seed])]


def point_of(job: Job) -> Point:
    name = str(job.scheme)
    if job.folder and folder_digest(job.folder) != job.folder_digest:
        raise InputError(f"the worker has other sources in {job.folder.path} than the run started with")
    scheme = (
        any_scheme(job.folder, job.soc, job.max_cycles)
        if job.folder and name == ANY
        else schemes.catalogue()[name]
    )
    impl = FolderImpl(job.folder) if job.folder else NamedImpl(str(job.impl), job.compilation)
    return Point(scheme, job.soc, impl)


def _cycle_rows(job: Job, most_cores: int) -> Sequence[Row]:
    point = point_of(job)
    simulator = point.simulator(job.max_cycles)
    measured = measure(point, simulator, kernels=True, seeds=job.runs, most_cores=most_cores)
    add_baselines({point: measured})
    return measured.rows


if __name__ == "__main__":
    with stopping.cleanly():
        print(run(sys.argv[1], int(sys.argv[2])))
