"""Test the chosen operations of several points, one after another. This is `power`."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from vexsaber.measure.choices import Names, split
from vexsaber.measure.cluster import connected
from vexsaber.measure.point import Point
from vexsaber.measure.power.assessment import Method, assess
from vexsaber.measure.power.operation import OperationSubject
from vexsaber.measure.power.report import PowerReport
from vexsaber.measure.power.workers import on_cluster
from vexsaber.support.errors import InputError


@dataclass(frozen=True)
class PowerTests:
    points: Sequence[Point]
    ops: Names
    method: Method
    zero_masks: bool = False
    public: Sequence[str] = ()
    max_cycles: int | None = None

    def run(self, out: Path | None = None, scheduler: str | None = None) -> Iterator[PowerReport]:
        """Bad input is refused before the first trace."""
        wanted = self._wanted()
        if out and len(wanted) > 1:
            raise InputError(f"--out takes the traces of one test, and these options name {len(wanted)}")
        with connected(scheduler) if scheduler else nullcontext() as client:
            subjects = [
                OperationSubject(
                    point, op, zero_masks=self.zero_masks, public=self.public, max_cycles=self.max_cycles
                )
                for point, op in wanted
            ]
            for subject in subjects:
                yield assess(
                    subject, self.method, out=out, workers=on_cluster(client, subject) if client else None
                )

    def _wanted(self) -> list[tuple[Point, str]]:
        """By default the operation that takes the secret key. A name need only fit one of the schemes."""
        names = split(self.ops) or ["decaps", "sign"]
        offered = [*dict.fromkeys(op for point in self.points for op in point.scheme.ops)]
        wanted = [(point, op) for point in self.points for op in point.scheme.ops if {op, "all"} & {*names}]
        if unknown := [name for name in split(self.ops) if name not in (*offered, "all")]:
            raise InputError(f"unknown operation {unknown[0]!r}; choose from {', '.join(offered)}, all")
        if idle := [point for point in self.points if not any(point is each for each, _ in wanted)]:
            scheme = idle[0].scheme
            raise InputError(f"--op must name an operation of {scheme.name} too: {', '.join(scheme.ops)}")
        return wanted
