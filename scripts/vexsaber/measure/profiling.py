"""Turn the simulator's counts (rtl/sim/profiler.h) into cycles by function, kind, stall and pipe."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from vexsaber.build.image import Image
from vexsaber.build.source_lines import source_lines
from vexsaber.isa.encoding import decode
from vexsaber.isa.pipeline import Stall, pipes, stalls
from vexsaber.results import Profile
from vexsaber.support.cache import digest
from vexsaber.support.errors import ResultError
from vexsaber.support.files import write_atomically
from vexsaber.support.paths import cache_dir
from vexsaber.targets.target import Hung

KINDS = ("hashing", "arithmetic", "rest")
STALLS = ("none", *(stall.key for stall in Stall))

_FUNCTIONS_OF_A_HANG = 8
_KIND_OF_PIPE = {"keccak": "hashing", "toeplitz": "arithmetic"}
# By name, so that code from elsewhere is sorted too. The innermost function that matches decides.
_HASHING = re.compile("keccak|shake|sha3|sponge|absorb|squeeze", re.I)
_ARITHMETIC = re.compile(
    "ntt|mul|product|_dot|toom|karatsuba|tmvp|schoolbook|matvec|_prepare|saber_load|saber_finish", re.I
)


@dataclass(frozen=True)
class Sample:
    """One measured call, or a whole program."""

    profile: Profile
    stacks: Counter[tuple[str, ...]]
    addresses: Counter[int] = field(default_factory=Counter)  # the cycles of each instruction

    def folded(self, *root: str) -> str:
        """The collapsed-stack text that speedscope and flamegraph.pl open."""
        return "".join(
            ";".join(re.sub(r"[;\s]", "_", name) for name in (*root, *stack)) + f" {cycles}\n"
            for stack, cycles in sorted(self.stacks.items())
        )

    def by_line(self, image: Image) -> Counter[tuple[str, str]]:
        """The cycles of each function and source line. Inlined code counts where it was written."""
        cycles: Counter[tuple[str, str]] = Counter()
        for address, lines in source_lines(image, self.addresses).items():
            function = image.function_at(address)
            unknown = function.name if function else "unknown", "no source line"
            cycles[(lines[0].function, str(lines[0])) if lines else unknown] += self.addresses[address]
        return cycles


def read(path: Path, image: Image) -> list[Sample]:
    return [_sample(json.loads(line), image) for line in path.read_text().splitlines()]


@contextmanager
def shown_after_a_hang(path: Path | None, image: Image) -> Iterator[None]:
    """Round a session whose profile, if any, goes to `path`. A call that hangs has no row to carry it."""
    try:
        yield
    except ResultError as error:
        if not (_is_hang(error) and path and (counts := path.read_text().splitlines())):
            raise
        functions = Counter(_sample(json.loads(counts[-1]), image).profile.functions)
        lines = [f"  {cycles:>13,}  {name}" for name, cycles in functions.most_common(_FUNCTIONS_OF_A_HANG)]
        raise ResultError("\n".join([str(error), "Cycles in each function of that call:", *lines])) from error


def _is_hang(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, Hung) or _is_hang(error.__cause__))


def _sample(counts: dict[str, Any], image: Image) -> Sample:
    @cache
    def name(address: int) -> str:
        function = image.function_at(address)
        return function.name if function else "unknown"

    @cache
    def kind_of_instruction(address: int) -> str | None:
        decoded = decode(image.soc.isa, image.word_at(address) or 0)
        return _KIND_OF_PIPE.get(decoded.instruction.definition.pipe) if decoded else None

    callers: list[tuple[str, ...]] = []
    stacks: Counter[tuple[str, ...]] = Counter()
    kinds = dict.fromkeys(KINDS, 0)
    functions: Counter[str] = Counter()
    addresses: Counter[int] = Counter()
    for parent, caller, cycles_at in counts["frames"]:
        callers.append((*callers[parent], name(caller)) if callers else ())
        parts: Counter[tuple[str, str | None]] = Counter()
        for pc, cycles in cycles_at:
            addresses[pc] += cycles
            parts[name(pc), kind_of_instruction(pc)] += cycles
        for (function, kind), cycles in parts.items():
            stack = (*callers[-1], function)
            stacks[stack] += cycles
            functions[function] += cycles
            kinds[kind or _kind_of_stack(stack)] += cycles
    units = image.soc.units
    causes = {0: STALLS[0]} | {code: stall.key for code, stall in stalls(units).items()}
    profile = Profile(
        kinds=kinds,
        functions=dict(functions.most_common()),
        stalls={key: counts["stalls"][code] for code, key in causes.items()},
        pipes={key: counts["pipes"][bit] for bit, key in enumerate(pipes(units))},
    )
    return Sample(profile, stacks, addresses)


def _kind_of_stack(stack: tuple[str, ...]) -> str:
    return next(filter(None, map(_kind_of_function, reversed(stack))), "rest")


@cache
def _kind_of_function(name: str) -> str | None:
    if _HASHING.search(name):
        return "hashing"
    return "arithmetic" if _ARITHMETIC.search(name) else None


def save_stacks(folded: str, file: Path | None) -> str:
    """By default in the cache. Returns a sentence that says where."""
    file = file or cache_dir() / "profiles" / f"{digest(folded)}.folded"
    write_atomically(file, folded)
    return f"Call stacks, for speedscope or flamegraph.pl: {file}"
