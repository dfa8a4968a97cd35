"""Compute a signal only while it is needed.

No statement is changed, only put under an `if`. A rule gives the condition for some signals. Any other
wire is needed when one of its readers is, so the logic behind those signals follows by itself.
A register that nothing reads is never needed.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from vexsaber.build.shortcuts import statements
from vexsaber.build.shortcuts.statements import ASSIGNMENT, CLOCKED, COMBINATIONAL, DECLARATION, Logic

# Patterns of names, each with a condition in Verilog. The first that matches counts.
Rules = Mapping[str, str]
# The conditions of which one must hold. None stands for always.
_Need = frozenset[str] | None
_NEVER: _Need = frozenset()


def with_guards(module: str, always: str, registers: Rules, wires: Rules, flags: Rules) -> str:
    """A signal whose condition fails keeps its last value. While `always` holds, none does."""
    wires = {**wires, **flags}
    processes = CLOCKED.findall(module)
    rest = CLOCKED.sub("", COMBINATIONAL.sub("", module))

    readers: dict[str, list[_Need]] = defaultdict(list)
    ports_and_instances = DECLARATION.sub(lambda each: each[0] if each["port"] else "", rest)
    shown = statements.names_in(" ".join([ports_and_instances, *registers.values(), *wires.values()]))
    for name in shown:
        readers[name].append(None)

    all_logic, loads = statements.logic_of(module), [*statements.assignments("".join(processes))]
    live = statements.behind(
        shown, [*loads, *((name, each.reads) for each in all_logic for name in each.targets)]
    )
    needs = {name: _stated(registers, name) if name in live else _NEVER for name, _ in loads}
    for register, reads in loads:
        for name in reads:
            readers[name].append(needs[register])

    groups: dict[_Need, list[Logic]] = defaultdict(list)
    for logic in reversed(all_logic):
        need = _any_of([_stated(wires, target) or _any_of(readers[target]) for target in logic.targets])
        groups[need].insert(0, logic)
        for name in logic.reads:
            readers[name].append(need)

    body = [logic.text for logic in groups.pop(None, [])]
    for need, group in groups.items():
        body += ["  always @(*)\n", _under(need, always, "".join(logic.lines for logic in group))]
        lowered = [name for logic in group for name in sorted(logic.targets) if _stated(flags, name)]
        # After a plain `else`, Verilator would turn the branch into a multiplexer, and compute both sides.
        body += [f"   else if(!{always}) begin\n", *(f"    {name} = 0;\n" for name in lowered), "   end\n"]
    if processes:
        body += ["  always @(posedge clk) begin\n", *_clocked(processes, needs, always), "  end\n"]

    held = {target for group in groups.values() for logic in group for target in logic.targets}
    rest = DECLARATION.sub(
        lambda each: each[0].replace("wire ", "reg  ") if each["name"] in held else each[0], rest
    )
    return statements.appended(rest, "".join(body))


def _stated(rules: Rules, name: str) -> _Need:
    return next((frozenset({rule}) for names, rule in rules.items() if re.fullmatch(names, name)), None)


def _any_of(needs: Sequence[_Need]) -> _Need:
    return None if None in needs else frozenset().union(*filter(None, needs))


def _under(need: _Need, always: str, lines: str) -> str:
    if need is None:
        return lines
    return f"   if({' || '.join([always, *(f'({each})' for each in sorted(need))])}) begin\n{lines}   end\n"


def _clocked(processes: Sequence[str], needs: Mapping[str, _Need], always: str) -> Iterator[str]:
    """A copy of each process for each need of its registers, what is always needed first.

    Verilator drops the branches that are left empty.
    """
    parts: dict[_Need, list[str]] = defaultdict(list, {None: []})
    for process in processes:
        lines = [(line, ASSIGNMENT.match(line)) for line in process.splitlines(keepends=True)]
        for need in dict.fromkeys(needs[assignment[1]] for _, assignment in lines if assignment):
            parts[need] += [
                line for line, assignment in lines if not assignment or needs[assignment[1]] == need
            ]
    return (_under(need, always, "".join(part)) for need, part in parts.items())
