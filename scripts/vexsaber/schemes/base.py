"""What `bench` and `kat` need to know of a scheme."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vexsaber.build.compilation import USUAL, Compilation
from vexsaber.build.firmware import Sources, build_server
from vexsaber.build.image import Image
from vexsaber.errors import InputError, ResultError
from vexsaber.schemes.implementation import Implementation, choose, runnable
from vexsaber.schemes.library import Recipe
from vexsaber.soc import Soc
from vexsaber.targets import Argument, Call, In, Session


@dataclass(frozen=True)
class Case:
    """One known answer. `run` raises ResultError if the firmware gives another."""

    name: str
    run: Callable[[Session], object]


@dataclass(frozen=True)
class Suite:
    cases: Sequence[Case]
    left_out: int = 0  # cases of the file that are for other schemes
    note: str = ""  # how the file was read, if it left a choice


@dataclass(frozen=True)
class Twins:
    """Runs of one operation that must look alike from outside."""

    op: str
    varied: str
    runs: Sequence[Callable[[Session], Call]]
    random_run: Callable[[int], Callable[[Session], Call]] | None = None  # one more, for any number
    needs_marks: bool = False  # it branches on public values that derive from secrets
    unmarked: "Callable[[], Twins] | None" = None  # makes runs that vary less, and so need no marks
    beyond: str = ""  # what these runs leave unjudged
    may_be_public: bool = False  # runs may differ in public values, so a difference proves no leak


@dataclass(frozen=True)
class SecretField:
    """Secret bytes of a key, which hold values of `bits` bits."""

    start: int
    end: int
    bits: int = 8
    # Two values that are valid in every place and differ in every bit. None if they are not known.
    opposites: tuple[int, int] | None = (0x00, 0xFF)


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


def expect_outputs(op: str, call: Call, **wanted: bytes) -> Call:
    """Require success, and these outputs in their order."""
    expect(f"the status of {op}", call.value, 0)
    for (field, value), output in zip(wanted.items(), call.outputs, strict=True):
        expect(f"{field} from {op}", output, value)
    return call


def call_with_coins(
    session: Session, function: str, arguments: Sequence[Argument], coins: In, *, derand: bool = True
) -> Call:
    """Call the `_derand` form if there is one and it is wanted. The other draws from randombytes."""
    if derand and f"{function}_derand" in session.image.symbols:
        return session.call(f"{function}_derand", *arguments, coins)
    return session.call(function, *arguments, coins=coins.data)


def beside_derand(function: str, check: Callable[[Session], object]) -> Case:
    """`check` runs `function` itself, which other cases pass over if it has a `_derand` form."""

    def run(session: Session) -> None:
        if f"{function}_derand" in session.image.symbols:
            if function not in session.image.symbols:
                raise InputError(f"the firmware defines {function}_derand, but not {function}")
            check(session)

    return Case(function, run)


@dataclass(frozen=True, kw_only=True)
class Scheme(ABC):
    name: str
    family: str  # its folder in sw/
    defines: tuple[str, ...] = ()
    generators: tuple[str, ...] = ()  # of kernels that all its implementations share
    note: str = ""  # shown wherever the scheme's figures are
    seeds: int = 1  # how many runs a mean takes; 1 if cycles never vary

    @property
    @abstractmethod
    def api(self) -> Sequence[str]:
        """The C functions whose code and static data count as the scheme's."""

    @property
    @abstractmethod
    def sizes(self) -> Mapping[str, int]:
        """What api.h must define."""

    @property
    @abstractmethod
    def constants(self) -> Mapping[str, object]:
        """The parameters that its kernel generators may ask for."""

    @abstractmethod
    def twins(self) -> Iterator[Twins]:
        """For `leaks`: each operation that has a secret."""

    @abstractmethod
    def exercise(self, session: Session, seed: int, misalign: int = 0) -> dict[str, Call]:
        """Run each operation on inputs made from `seed`, checked against the reference."""

    @abstractmethod
    def exercise_kernels(self, session: Session, implementation: Implementation) -> dict[str, Call]:
        """Likewise for the kernels that `bench --kernels` shows."""

    def api_checks(self, count: int) -> Sequence[Case]:
        """What else `api` promises, beyond the calls that `exercise` measures."""
        return []

    def forgeries(self, count: int, *, thorough: bool = False) -> Sequence[Case]:
        """Inputs that must be rejected, damaged in each of their parts. Each `count` takes other places."""
        return []

    def known_answers(self, file: Path | None, expected: Path | None) -> Suite:
        """The cases of a vector file, or without one, cases from the reference."""
        from vexsaber import vectors  # not at the top, as it imports the subclasses

        return vectors.suite(self, file, expected)

    def implementations(self, soc: Soc) -> dict[str, Implementation]:
        """Those that `soc` can run, the default first."""
        return runnable(self.family, self.name, soc)

    def implementation(self, soc: Soc, name: str | None = None) -> Implementation:
        return choose(self.family, self.name, soc, name)

    def recipe(self, soc: Soc, name: str | None = None, compilation: Compilation = USUAL) -> Recipe:
        implementation = self.implementation(soc, name)
        return Recipe(implementation, soc, self.constants, self.defines, self.generators, compilation)

    def library(self, soc: Soc, name: str | None = None, compilation: Compilation = USUAL) -> Sources:
        """All the sources of one implementation, hashing included."""
        return self.recipe(soc, name, compilation).sources(beside=self.shared(soc, name, compilation))

    def shared(self, soc: Soc, name: str | None = None, compilation: Compilation = USUAL) -> Sources:
        """The part of `library` that knows no scheme."""
        implementation = self.implementation(soc, name)
        common = choose("common", self.name, implementation.kept_of(soc), None)
        hashing = self.hashing(soc, implementation.manifest.hash, compilation)
        return Recipe(common, soc, {}, compilation=compilation).sources(beside=hashing)

    def hashing(self, soc: Soc, backend: str | None = None, compilation: Compilation = USUAL) -> Sources:
        """With the fastest backend, unless one is named."""
        return Recipe(choose("hash", self.name, soc, backend), soc, {}, compilation=compilation).sources()

    def headers(self, soc: Soc, name: str | None = None) -> Sources:
        """What a program needs to include "api.h" and "hash/fips202.h"."""
        hashing = choose("hash", self.name, soc, self.implementation(soc, name).manifest.hash)
        defines = [f"{name}={value}" for name, value in hashing.defines.items()]
        return Sources(includes=[soc.path.source(self.family)], defines=[*self.defines, *defines])

    def image(self, soc: Soc, name: str | None = None) -> Image:
        """The request server with one implementation."""
        return build_server(self.library(soc, name), soc)
