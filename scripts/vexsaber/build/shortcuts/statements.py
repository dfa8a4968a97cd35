"""Take apart a module of the Verilog that SpinalHDL writes, whose layout is fixed: no parser is needed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from graphlib import TopologicalSorter

COMBINATIONAL = re.compile(r"^  assign (.*;\n)|^  always @\(\*\) begin\n((?:   .*\n)*)  end\n", re.MULTILINE)
CLOCKED = re.compile(r"^  always @\(posedge clk\) begin\n((?:   .*\n)*)  end\n", re.MULTILINE)
ASSIGNMENT = re.compile(r" *(?:[\w']+ : )?(\w+)(?:\[.*?\])? <?= ")
# Of a port or a signal, which is one bit wide if there is no `top`.
DECLARATION = re.compile(
    r"^  (?:(?P<port>input|output) +)?(?:\(\*.*\*\) )?(?:wire|reg) +"
    r"(?:\[(?P<top>\d+):0\] +)?(?P<name>\w+).*\n",
    re.MULTILINE,
)
_BRANCH = re.compile(r" *(?:if|case)\(")
_NAME = re.compile(r"(?<![\w'.$])[A-Za-z_]\w*")


@dataclass(frozen=True)
class Logic:
    """A continuous assignment or a combinational block."""

    text: str
    lines: str  # as they stand in a block
    targets: frozenset[str]
    reads: frozenset[str]


def names_in(text: str) -> frozenset[str]:
    """Keywords too."""
    return frozenset(_NAME.findall(text))


def logic_of(module: str) -> Sequence[Logic]:
    """Each after all that it reads, in the same order in every run."""
    logic = []
    for found in COMBINATIONAL.finditer(module):
        lines = f"    {found[1]}" if found[1] else found[2]
        targets = frozenset(target for target, _ in assignments(lines))
        logic.append(Logic(found[0], lines, targets, names_in(lines) - targets))
    source = {target: each for each in logic for target in each.targets}
    before = {each: [source[name] for name in sorted(each.reads) if name in source] for each in logic}
    return [*TopologicalSorter(before).static_order()]


def assignments(lines: str) -> Iterator[tuple[str, frozenset[str]]]:
    """The target of each, and the names in it and in the branches around it."""
    branches: dict[int, str] = {}
    for line in lines.splitlines():
        depth = len(line) - len(line.lstrip())
        around = {outer: branch for outer, branch in branches.items() if outer < depth}
        if assignment := ASSIGNMENT.match(line):
            yield assignment[1], names_in(" ".join([line, *around.values()]))
        elif _BRANCH.match(line):
            branches = around | {depth: line}


def behind(names: Set[str], edges: Iterable[tuple[str, Set[str]]]) -> set[str]:
    """The names, and all that they depend on. An edge is a target, and names that it reads."""
    reads: dict[str, set[str]] = defaultdict(set)
    for target, sources in edges:
        reads[target] |= sources
    found, unvisited = set(names), [*names]
    while unvisited:
        new = reads[unvisited.pop()] - found
        found |= new
        unvisited += new
    return found


def appended(module: str, text: str) -> str:
    return f"{module.removesuffix('endmodule')}{text}endmodule"
