"""One implementation of one scheme on one SoC."""

from collections.abc import Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from vexsaber.build.compilation import Compilation
from vexsaber.build.firmware import Sources
from vexsaber.build.image import Image
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.impls import Impl, NamedImpl
from vexsaber.soc import RUNGS, Soc
from vexsaber.support.errors import blamed_on
from vexsaber.targets import Simulator

USERS_RUNS = 8  # measured by default, as a user's cycles may vary where ours do not


@dataclass(frozen=True)
class Point:
    scheme: Scheme
    soc: Soc
    impl: Impl

    @property
    def is_users(self) -> bool:
        return self.impl.is_users(self.scheme, self.soc)

    @property
    def usual_runs(self) -> int:
        return min(max(self.scheme.seeds, USERS_RUNS if self.is_users else 1), self.scheme.oracle.runs)

    @property
    def is_outside(self) -> bool:
        """Whether only a folder describes its scheme."""
        return not self.scheme.implementations(self.soc)

    @property
    def on_base(self) -> "Point":
        """The same code on `base`, with as much RAM."""
        return replace(self, soc=replace(RUNGS["base"].on(self.soc.path), ram_bytes=self.soc.ram_bytes))

    def __str__(self) -> str:
        return f"{self.scheme.name} on {self.soc.label} with {self.impl.label}"

    def image(self, ops: Collection[str] = (), marking: Sources | None = None) -> Image:
        """It has at least `ops`, or by default every operation."""
        return self.impl.image(self.scheme, self.soc, ops or self.scheme.ops, marking)

    def simulator(self, max_cycles: int | None = None) -> Simulator:
        with self.blamed():
            return Simulator(self.soc, max_cycles or self.scheme.max_cycles)

    def blamed(self) -> AbstractContextManager[None]:
        return blamed_on(self)


def points(
    schemes: Sequence[Scheme], socs: Sequence[Soc], impls: Sequence[str], compilation: Compilation
) -> list[Point]:
    """Each scheme on each SoC: with the named implementations, `all` that it can run, or the default."""

    def names(scheme: Scheme, soc: Soc) -> list[str]:
        if "all" in impls:
            return list(scheme.implementations(soc))
        return [scheme.implementation(soc, name).name for name in impls] or [scheme.implementation(soc).name]

    return [
        Point(scheme, soc, NamedImpl(name, compilation))
        for scheme in schemes
        for soc in socs
        for name in names(scheme, soc)
    ]
