"""Measure one implementation of one scheme on one SoC, by the rules of docs/results.md."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import mean

from vexsaber.build.firmware import footprint
from vexsaber.build.image import Image
from vexsaber.build.simulator import build_simulator
from vexsaber.cache import cached
from vexsaber.errors import ResultError
from vexsaber.measure import foreign, profiling
from vexsaber.paths import PACKAGE
from vexsaber.results import CycleRow
from vexsaber.schemes.base import Scheme
from vexsaber.soc import RUNGS, Soc
from vexsaber.targets import Call, Simulator, Target

PORTABLE = "ref"


@dataclass(frozen=True)
class Point:
    """`impl` is the name of one of ours, or a user's folder."""

    scheme: Scheme
    soc: Soc
    impl: str | Path

    @property
    def impl_name(self) -> str:
        return self.impl if isinstance(self.impl, str) else f"{self.impl.resolve().name}/"

    def __str__(self) -> str:
        return f"{self.scheme.name} on {self.soc.label} with {self.impl_name}"

    def image(self) -> Image:
        if isinstance(self.impl, Path):
            return foreign.image(self.scheme, self.soc, self.impl)
        return self.scheme.image(self.soc, self.impl)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        try:
            yield
        except ResultError as error:
            raise ResultError(f"{self}: {error}") from error


def points(schemes: Sequence[Scheme], socs: Sequence[Soc], impls: Sequence[str]) -> list[Point]:
    """Each scheme on each SoC: with the named implementations, `all` that it can run, or the default."""

    def names(scheme: Scheme, soc: Soc) -> list[str]:
        if "all" in impls:
            return list(scheme.implementations(soc))
        return [scheme.implementation(soc, name).name for name in impls] or [scheme.implementation(soc).name]

    return [Point(scheme, soc, name) for scheme in schemes for soc in socs for name in names(scheme, soc)]


@dataclass
class Measurement:
    rows: list[CycleRow] = field(default_factory=list)
    folded_stacks: str = ""


def measure(
    point: Point, target: Target, *, kernels: bool = False, profile: bool = False, seeds: int | None = None
) -> Measurement:
    """A wrong output raises ResultError, so it never gives a figure. A profile is that of seed 0."""
    scheme, image = point.scheme, point.image()
    operations: dict[str, list[Call]] = defaultdict(list)
    parts: Mapping[str, Call] = {}
    with tempfile.TemporaryDirectory() as folder, point.blamed():
        counts = Path(folder) / "profile"
        if profile:
            assert isinstance(target, Simulator)
            target = replace(target, profile=counts)
        with target.start(image) as session:
            for seed in range(min(seeds or scheme.seeds, scheme.seeds)):
                for op, call in scheme.exercise(session, seed).items():
                    operations[op].append(call)
            heap = image.symbols.get("vx_heap_used")
            heap_bytes = session.read_word(heap) if heap else 0
            if kernels and isinstance(point.impl, str):
                parts = scheme.exercise_kernels(session, scheme.implementation(point.soc, point.impl))
        samples = profiling.read(counts, image) if profile else []

    result = Measurement()
    for op, calls in {**operations, **{op: [call] for op, call in parts.items()}}.items():
        row = _row(point, target, image, op, calls, is_kernel=op in parts)
        row.ram_bytes += heap_bytes
        if samples:
            sample = samples[calls[0].number]
            row.profile = sample.profile
            result.folded_stacks += sample.folded(*row.key)
        result.rows.append(row)
    return result


def _row(
    point: Point, target: Target, image: Image, op: str, calls: Sequence[Call], *, is_kernel: bool
) -> CycleRow:
    api = [name for name in point.scheme.api if name in image.symbols]
    size = footprint(image, [calls[0].function] if is_kernel else api)
    cycles = [call.cycles for call in calls]
    return CycleRow(
        scheme=point.scheme.name,
        soc=point.soc.name,
        settings=point.soc.settings,
        impl=point.impl_name,
        op=op,
        cycles=round(mean(cycles)),
        instructions=round(mean(call.instructions for call in calls)),
        ram_bytes=max(call.stack_bytes for call in calls) + size.static_bytes,
        code_bytes=size.code_bytes,
        verified=True,
        runs=len(calls),
        min_cycles=min(cycles),
        max_cycles=max(cycles),
        first_cycles=cycles[0],
        target=target.description,
        hardware=None if target.soc.features == point.soc.features else target.soc.label,
        note=_note(point.scheme, len(calls)) if not is_kernel else point.scheme.note or None,
    )


def _note(scheme: Scheme, runs: int) -> str | None:
    few_seeds = f" {runs} of the usual {scheme.seeds} seeds." * (runs < scheme.seeds)
    return (scheme.note + few_seeds).strip() or None


def on_base(scheme: Scheme, impl: str | None = None, seeds: int | None = None) -> list[CycleRow]:
    """Figures to compare with. Simulation is exact, so they are kept by the programs that gave them."""
    base = RUNGS["base"]
    point = Point(scheme, base, scheme.implementation(base, impl).name)

    def build(folder: Path) -> None:
        rows = measure(point, Simulator(base), kernels=True, seeds=seeds).rows
        (folder / "rows.json").write_text(json.dumps([row.model_dump() for row in rows]))

    host = [PACKAGE / name for name in ("measure", "schemes", "reference", "targets", "results.py")]
    key = str(point), point.image().elf, build_simulator(base).parent.name, seeds, host
    return [CycleRow(**row) for row in json.loads((cached("baseline", key, build) / "rows.json").read_text())]


def add_baselines(
    rows: Sequence[CycleRow], baseline: Sequence[CycleRow], portable: Sequence[CycleRow] = ()
) -> None:
    fastest, plain = ({(row.scheme, row.op): row.cycles for row in each} for each in (baseline, portable))
    for row in rows:
        row.baseline_cycles, row.portable_cycles = (
            fastest.get((row.scheme, row.op)),
            plain.get((row.scheme, row.op)),
        )
