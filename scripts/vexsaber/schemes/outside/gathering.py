"""Choose the objects of a link as a linker does from archives, but with the sources' names at hand."""

import functools
import re
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from vexsaber.build.elf import global_symbols, needed_symbols
from vexsaber.build.questions import tentatively
from vexsaber.support.errors import InputError

# The host chooses the coins, or it could not check the answers.
ALWAYS_OURS = frozenset(["randombytes", "PQCLEAN_randombytes"])
# The link finds these by itself, unless the user has them.
_OF_THE_PLATFORM = re.compile(
    r"__.*|_GLOBAL_OFFSET_TABLE_|(\w+_)?randombytes|mem(cpy|move|set|cmp)|[mc]alloc|free|abort|exit|printf"
)


@dataclass(frozen=True)
class Unit:
    source: Path
    compiled: Path
    defined: Set[str]
    weak: Set[str]
    needed: Set[str]

    @property
    def strong(self) -> Set[str]:
        return self.defined - self.weak

    @property
    def is_program_or_generator(self) -> bool:
        return "main" in self.defined or not self.defined.isdisjoint(ALWAYS_OURS)


def read_unit(source: Path, compiled: Path) -> Unit:
    return Unit(source, compiled, *_symbols(compiled))


@functools.cache
def _symbols(compiled: Path) -> tuple[set[str], set[str], set[str]]:
    """The object is in the cache, so its name stands for its content."""
    return *global_symbols([compiled]), needed_symbols(compiled)


@dataclass
class Shelf:
    """Sources that are compiled only once something is missing. One that does not compile is set aside."""

    files: Sequence[Path]
    compile: Callable[[Path], Unit]

    @functools.cached_property
    def compiled(self) -> list[Unit]:
        units = []
        for file in self.files:
            with tentatively():
                units.append(self.compile(file))
        return units

    @property
    def failed(self) -> list[Path]:
        compiled = {unit.source for unit in self.compiled}
        return [file for file in self.files if file not in compiled]

    @property
    def units(self) -> list[Unit]:
        """Those that a link may take."""
        return [unit for unit in self.compiled if not unit.is_program_or_generator]


def defined_by(units: Iterable[Unit]) -> set[str]:
    return {name for unit in units for name in unit.defined}


def missing_in(units: Sequence[Unit]) -> set[str]:
    return {name for unit in units for name in unit.needed} - defined_by(units)


def gather(
    first: Sequence[Unit],
    wanted: Iterable[str],
    theirs: Sequence[Shelf],
    ours: Sequence[Shelf],
    *,
    takes_any: bool = False,
) -> list[Unit]:
    """`first`, and from the first shelf that has it, the unit of each name that is wanted or needed.

    A unit of the first shelf also replaces a weak definition. If several have a name, that is an error,
    unless `takes_any`.
    """
    units, wanted, settled = [*first], set(wanted), set(ALWAYS_OURS)
    while True:
        strong = {name for unit in units for name in unit.strong}
        weak = defined_by(units) - strong
        open_names = ((wanted | missing_in(units) | weak) - strong) - settled
        if not (name := min(open_names, default=None)):
            _require_single_definitions(units)
            return units
        settled.add(name)
        shelves = theirs if _OF_THE_PLATFORM.fullmatch(name) else [*theirs, *ours]
        for shelf in shelves[:1] if name in weak else shelves:
            definers = [unit for unit in shelf.units if name in unit.strong]
            if not definers and name not in weak:
                definers = [unit for unit in shelf.units if name in unit.weak][:1]
            if len(definers) > 1 and not takes_any:
                raise InputError(
                    f"{name} is defined in each of {', '.join(str(unit.source) for unit in definers)}. "
                    "Choose one with --source FILE, or leave the others out with --exclude GLOB."
                )
            if definers:
                known = defined_by([*units, *shelf.units])
                units.append(min(definers, key=lambda unit: len(_unknown_needs(unit, known))))
                break


def _unknown_needs(unit: Unit, known: Set[str]) -> list[str]:
    return [name for name in unit.needed - known if not _OF_THE_PLATFORM.fullmatch(name)]


def _require_single_definitions(units: Sequence[Unit]) -> None:
    definers: dict[str, Unit] = {}
    for unit in units:
        for name in sorted(unit.strong):
            if (first := definers.setdefault(name, unit)) is not unit:
                raise InputError(
                    f"both {first.source} and {unit.source} define {name}. Leave one out with "
                    "--exclude GLOB, or choose between them with --define NAME."
                )
