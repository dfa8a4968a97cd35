"""What `bench`, `kat` and `leaks` need to know of a scheme."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from vexsaber.build.compilation import USUAL, Compilation
from vexsaber.build.firmware import Sources, build_server
from vexsaber.build.image import Image
from vexsaber.schemes import secret_fields
from vexsaber.schemes.cases import Case, Suite
from vexsaber.schemes.forgeries import Forgery
from vexsaber.schemes.implementation import Implementation, choose, runnable
from vexsaber.schemes.judging import Judge
from vexsaber.schemes.library import Recipe
from vexsaber.schemes.oracle import Oracle
from vexsaber.soc import Soc
from vexsaber.targets import Call, Session
from vexsaber.targets.simulator import DEFAULT_MAX_CYCLES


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
    def oracle(self) -> Oracle:
        """It has the scheme's interface too."""

    @property
    @abstractmethod
    def constants(self) -> Mapping[str, object]:
        """The parameters that its kernel generators may ask for."""

    @property
    def secret_fields(self) -> Sequence[range]:
        """The bytes of a secret key that `leaks` follows."""
        return secret_fields.of_keys(self.oracle)

    @abstractmethod
    def exercise_kernels(self, session: Session, implementation: Implementation) -> dict[str, Call]:
        """Run and check the kernels that `bench --kernels` shows."""

    @abstractmethod
    def _forged(self, count: int, *, thorough: bool) -> Iterable[Forgery]: ...

    @property
    def api(self) -> Sequence[str]:
        """The C functions whose code and static data count as the scheme's."""
        return tuple(self.oracle.interface.functions.values())

    @property
    def sizes(self) -> Mapping[str, int]:
        """What api.h must define."""
        return self.oracle.interface.macros

    @property
    def ops(self) -> Sequence[str]:
        """The operations to run on the SoC."""
        return self.oracle.interface.ops

    @property
    def max_cycles(self) -> int:
        """When a call counts as hung."""
        return DEFAULT_MAX_CYCLES

    def exercise(self, session: Session, seed: int, misalign: int = 0) -> dict[str, Call]:
        """Run each operation on inputs made from `seed`, checked against the oracle."""
        oracle = self.oracle
        for op in oracle.interface.ops if oracle.takes_any_input else ():
            oracle.step(seed, op)  # so a host checks the whole exchange, whatever runs on the SoC
        return {op: oracle.replay(session, seed, op, misalign) for op in self.ops}

    def known_answers(self) -> Suite:
        """Each run of the oracle, as a case."""
        names = [answer.name for answer in self.oracle.answers]
        names = names or [f"count = {count}" for count in range(self.oracle.runs)]
        return Suite([Case(name, partial(self.exercise, seed=count)) for count, name in enumerate(names)])

    def api_checks(self, count: int) -> Sequence[Case]:
        """What else `api` promises, beyond the calls that `exercise` measures."""
        return []

    def edge_cases(self) -> Sequence[Case]:
        """Inputs that take the scheme's rare paths, the most telling first. Any sound code passes them."""
        return []

    def missing_checks(self, session: Session) -> Sequence[str]:
        """The checks of inputs that the standard asks for and the code does not make. It is then faster."""
        return []

    def forgeries(self, count: int, *, thorough: bool = False) -> Sequence[Case]:
        """Inputs that must be rejected, the most telling first. Each `count` takes other places."""
        judge = Judge(self.oracle, count, on_soc=self.oracle.interface.ops[2] in self.ops)
        return judge.cases(self._forged(count, thorough=thorough))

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
