"""Record in each row what the software on `base` takes."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from vexsaber.build.simulator import build_simulator
from vexsaber.measure.bench import Measurement, measure
from vexsaber.measure.point import Point
from vexsaber.results import CycleRow, baseline_digest, image_digest, rtl_digest
from vexsaber.schemes.impls import NamedImpl
from vexsaber.soc import RUNGS
from vexsaber.support.cache import cached
from vexsaber.support.errors import InputError
from vexsaber.support.paths import PACKAGE
from vexsaber.targets import Simulator

PORTABLE = "ref"


def _on_base(point: Point, impl: str | None = None) -> Point:
    base = RUNGS["base"].on(point.soc.path)
    return Point(point.scheme, base, NamedImpl(point.scheme.implementation(base, impl).name))


def _kept_rows(point: Point) -> list[CycleRow]:
    """Figures to compare with. Simulation is exact, so they are kept by the programs that gave them."""

    def build(folder: Path) -> None:
        rows = measure(point, Simulator(point.soc), kernels=True, checked=point.is_users).rows
        (folder / "rows.json").write_text(json.dumps([row.model_dump() for row in rows]))

    host = [PACKAGE / name for name in ("measure", "schemes", "reference", "targets", "results")]
    key = str(point), point.image().elf, build_simulator(point.soc).parent.name, host
    return [CycleRow(**row) for row in json.loads((cached("baseline", key, build) / "rows.json").read_text())]


def _digest(point: Point) -> str:
    return baseline_digest(image_digest(point.image()), rtl_digest(point.soc))


def _add_the_folders_own(measured: Mapping[Point, Sequence[CycleRow]]) -> None:
    """A folder's image on `base` names its baseline, so an edit that `base` does not see changes nothing."""
    on_base = {}
    for point, rows in measured.items():
        try:
            baseline = _digest(point.on_base)
        except InputError:  # it needs more than `base` has
            continue
        for row in rows:
            row.baseline = baseline
            if point == point.on_base:
                on_base[baseline, row.op, row.runs] = row.cycles
    for row in (row for rows in measured.values() for row in rows if row.baseline):
        row.baseline_cycles = on_base.get((str(row.baseline), row.op, row.runs))


def add_baselines(done: Mapping[Point, Measurement], *, with_portable: bool = False) -> None:
    """Record in each row which code is its scheme's default on `base`, and what that takes.

    For a scheme that only a folder describes, that is the same folder with the same options.
    A mean over many seeds on `base` takes minutes, so it is never measured unasked.
    """
    for scheme in dict.fromkeys(point.scheme for point in done):
        own = {point: each.rows for point, each in done.items() if point.scheme == scheme}
        if next(iter(own)).is_outside:
            _add_the_folders_own(own)
            continue
        default, is_quick = _on_base(next(iter(own))), scheme.seeds == 1
        baseline = _digest(default)
        default_rows = own.get(default) or (_kept_rows(default) if is_quick else [])
        has_portable = with_portable and is_quick and any(point.soc == default.soc for point in own)
        portable_rows = _kept_rows(_on_base(default, PORTABLE)) if has_portable else []
        cycles, portable = ({row.op: row.cycles for row in rows} for rows in (default_rows, portable_rows))
        for row in (row for rows in own.values() for row in rows):
            row.baseline = baseline
            row.baseline_cycles, row.portable_cycles = cycles.get(row.op), portable.get(row.op)
