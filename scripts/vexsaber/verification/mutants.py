"""Seeded faults in the Verilog of our own RTL. One simulator holds them all; +mutant=N switches one on."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

# Each pattern with what replaces it. Elaboration leaves terms like `x && 1`, which are no logic of ours.
_OPERATORS = {
    " && (?!1'b)": " || ",
    r" \|\| ": " && ",
    " == ": " != ",
    " != ": " == ",
    r" \+ ": " - ",
    " - ": " + ",
    " & ": " | ",
    r" \| ": " & ",
    r" \^ ": " | ",
    " < ": " <= ",
    " <= ": " < ",
    r"\([!~] ": "(",
    r" \? ": " == 0 ? ",
    "^1'b1$": "1'b0",
}
_STATEMENT = re.compile(r"(?P<head>\s*(?:assign )?(?P<target>\w+)(?:\[[^=]*\])? <?= )(?P<value>.*);")
# In the core, only what our plugins named. Stall conditions can take their name from the trace.
OUR_PLUGINS = re.compile(
    "Custom|Prediction|Loop|Logic|Packed|Modmul|ThirdSource|StoreFault|UnitMemory|Vector|Keccak|Toeplitz"
    "|StallPlugin|TracePlugin"
)
# Not ours: SpinalHDL's queue, and the terms of VexRiscv's decoder, which are named after one of its outputs.
_LIBRARY = re.compile(r"StreamFifo\w* .*|VexRiscv (_zz_)+decode_\w+_OWNED\w*")
_CONTEXT = 50
_TRACE = re.compile("trace", re.I)
_SELECTOR = 'integer mutant;\ninitial if (!$value$plusargs("mutant=%d", mutant)) mutant = 0;'


@dataclass(frozen=True)
class Mutant:
    module: str
    part: str  # the module, or the plugin within the core
    line: int
    target: str
    original: str
    faulty: str

    def __str__(self) -> str:
        start = max(next(n for n, c in enumerate(self.original) if c != self.faulty[n]) - _CONTEXT, 0)
        shown = slice(start, start + 2 * _CONTEXT)
        return f"{self.module}.{self.target}: `{self.faulty[shown]}` for `{self.original[shown]}`"


def _only_traced(statements: list[re.Match[str]]) -> set[str]:
    """The signals that the product lacks: those named for the trace, unless other logic reads them."""
    names = {statement["target"] for statement in statements if _TRACE.search(statement["target"])}
    while read := names & {
        name
        for each in statements
        if each["target"] not in names
        for name in re.findall(r"\w+", each["value"])
    }:
        names -= read
    return names


def _candidates(lines: list[str]) -> Iterator[list[Mutant]]:
    """The possible faults of each statement."""
    module, statements = "", [_STATEMENT.fullmatch(line) for line in lines]
    traced = _only_traced([*filter(None, statements)])
    for number, (line, statement) in enumerate(zip(lines, statements, strict=True)):
        if line.startswith("module "):
            module = line.split()[1]
        if not statement:
            continue
        target, value, plugin = statement["target"], statement["value"], OUR_PLUGINS.search(line)
        part = module if module != "VexRiscv" else plugin and plugin[0]
        if part and target not in traced and not _LIBRARY.fullmatch(f"{module} {target}"):
            yield [
                Mutant(module, part, number, target, value, value[: at.start()] + other + value[at.end() :])
                for pattern, other in _OPERATORS.items()
                for at in re.finditer(pattern, value)
            ]


def choose(verilog: str, count: int, seed: int, only: str = "") -> list[Mutant]:
    """At most one in a statement, whose module, target or value must hold the word `only` in either case.

    Parts take turns, or Keccak's 1,600 bits would get most.
    """
    source = random.Random(seed)
    by_part: dict[str, list[Mutant]] = {}
    for faults in filter(None, _candidates(verilog.splitlines())):
        first = faults[0]
        if only.lower() in f"{first.module} {first.target} {first.original}".lower():
            by_part.setdefault(first.part, []).append(source.choice(faults))
    turns = [
        (turn, source.random(), mutant)
        for mutants in by_part.values()
        for turn, mutant in enumerate(source.sample(mutants, len(mutants)))
    ]
    return [mutant for *_, mutant in sorted(turns)[:count]]


def apply(verilog: str, mutant: Mutant) -> str:
    lines = verilog.splitlines()
    lines[mutant.line] = f"{lines[mutant.line].removesuffix(f'{mutant.original};')}{mutant.faulty};"
    return "\n".join(lines) + "\n"


def instrument(verilog: str, mutants: list[Mutant]) -> str:
    """Mutants are numbered from 1."""
    lines = verilog.splitlines()
    for number, mutant in enumerate(mutants, 1):
        head = lines[mutant.line].removesuffix(f"{mutant.original};")
        lines[mutant.line] = f"{head}(mutant == {number}) ? ({mutant.faulty}) : ({mutant.original});"
    return re.sub(r"^\);$", lambda end: f"{end[0]}\n{_SELECTOR}", "\n".join(lines), flags=re.MULTILINE) + "\n"
