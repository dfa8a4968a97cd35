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
# In the core, only what our plugins named. Trace logic is not in the product.
_OUR_PLUGINS = re.compile(
    "Custom|Loop|Logic|Packed|Modmul|ThirdSource|StoreFault|StallPlugin|UnitMemory|Vector|Keccak"
)
_LIBRARY = "StreamFifo"
_CONTEXT = 50
_TRACE = re.compile("trace", re.I)
_SELECTOR = 'integer mutant;\ninitial if (!$value$plusargs("mutant=%d", mutant)) mutant = 0;'


@dataclass(frozen=True)
class Mutant:
    module: str
    line: int
    target: str
    original: str
    faulty: str

    def __str__(self) -> str:
        start = max(next(n for n, c in enumerate(self.original) if c != self.faulty[n]) - _CONTEXT, 0)
        shown = slice(start, start + 2 * _CONTEXT)
        return f"{self.module}.{self.target}: `{self.faulty[shown]}` for `{self.original[shown]}`"


def _candidates(lines: list[str]) -> Iterator[list[Mutant]]:
    """The possible faults of each statement."""
    module = ""
    for number, line in enumerate(lines):
        if line.startswith("module "):
            module = line.split()[1]
        statement = _STATEMENT.fullmatch(line)
        if not statement or _TRACE.search(line) or (module == "VexRiscv" and not _OUR_PLUGINS.search(line)):
            continue
        if module.startswith(_LIBRARY):
            continue
        value = statement["value"]
        yield [
            Mutant(
                module, number, statement["target"], value, value[: at.start()] + other + value[at.end() :]
            )
            for pattern, other in _OPERATORS.items()
            for at in re.finditer(pattern, value)
        ]


def choose(verilog: str, count: int, seed: int) -> list[Mutant]:
    """At most one in a statement. Modules take turns, or Keccak's 1,600 bits would get most."""
    source = random.Random(seed)
    by_module: dict[str, list[Mutant]] = {}
    for faults in filter(None, _candidates(verilog.splitlines())):
        by_module.setdefault(faults[0].module, []).append(source.choice(faults))
    turns = [
        (turn, source.random(), mutant)
        for mutants in by_module.values()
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
