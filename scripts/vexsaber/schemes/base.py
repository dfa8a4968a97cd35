"""What `bench` and `kat` need to know of a scheme."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from vexsaber.build.firmware import Sources, build_server
from vexsaber.build.generators import generate
from vexsaber.build.image import Image
from vexsaber.errors import ResultError
from vexsaber.paths import SW
from vexsaber.schemes.implementation import Implementation, choose, runnable
from vexsaber.soc import Soc
from vexsaber.targets import Call, Session


@dataclass(frozen=True)
class Case:
    """One known answer. `run` raises ResultError if the firmware gives another."""

    name: str
    run: Callable[[Session], object]


@dataclass(frozen=True)
class Suite:
    cases: Sequence[Case]
    left_out: int = 0  # cases of the file that are for other schemes


def expect(field: str, got: bytes | int, wanted: bytes | int) -> None:
    """Require a result of the firmware to be right, or else name its first wrong byte."""
    if got == wanted:
        return
    if isinstance(got, int) or isinstance(wanted, int):
        raise ResultError(f"{field} is {got!r}, expected {wanted!r}")
    if len(got) != len(wanted):
        raise ResultError(f"{field} has {len(got)} bytes, expected {len(wanted)}")
    first = next(n for n, byte in enumerate(got) if byte != wanted[n])
    raise ResultError(f"{field} differs at byte {first}: got {got[first]:02X}, expected {wanted[first]:02X}")


@dataclass(frozen=True, kw_only=True)
class Scheme(ABC):
    name: str
    family: str  # its folder in sw/
    defines: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # relative to sw/, common to all implementations
    seeds: int = 1  # how many runs a mean takes; 1 if cycles never vary

    @property
    @abstractmethod
    def api(self) -> Sequence[str]:
        """The C functions whose code and static data count as the scheme's."""

    @abstractmethod
    def exercise(self, session: Session, seed: int) -> dict[str, Call]:
        """Run each operation on inputs made from `seed`, checked against the reference."""

    @abstractmethod
    def exercise_kernels(self, session: Session, implementation: Implementation) -> dict[str, Call]:
        """Likewise for the kernels that `bench --kernels` shows."""

    @abstractmethod
    def known_answers(self, file: Path | None, expected: Path | None) -> Suite:
        """The cases of a vector file, or without one, cases from the reference."""

    def implementations(self, soc: Soc) -> dict[str, Implementation]:
        """Those that `soc` can run, the default first."""
        return runnable(self.family, self.name, soc)

    def implementation(self, soc: Soc, name: str | None = None) -> Implementation:
        return choose(self.family, self.name, soc, name)

    def library(self, soc: Soc, name: str | None = None) -> Sources:
        """All the sources of one implementation, hashing included."""
        implementation = self.implementation(soc, name)
        common = Sources(
            files=[*(SW / source for source in self.sources), *sorted(SW.glob("common/*.c"))],
            includes=[SW / self.family],
            defines=self.defines,
        )
        return self.hashing(soc, implementation.manifest.hash) + common + self._sources(implementation, soc)

    def hashing(self, soc: Soc, backend: str | None = None) -> Sources:
        common = Sources(files=sorted(SW.glob("hash/*.c")))
        return common + self._sources(choose("hash", self.name, soc, backend), soc)

    def image(self, soc: Soc, name: str | None = None) -> Image:
        """The request server with one implementation."""
        return build_server(self.library(soc, name), soc)

    def _sources(self, implementation: Implementation, soc: Soc) -> Sources:
        return Sources(
            files=[SW / source for source in implementation.sources],
            generated={
                f"{generator.replace(':', '.')}.S": generate(generator, self, soc)
                for generator in implementation.generators
            },
            includes=[implementation.folder],
            defines=[f"{name}={value}" for name, value in implementation.defines.items()],
        )
