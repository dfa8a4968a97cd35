"""Find in a Verilog unit's netlist which operands can decide its time or its addresses.

An operand can if some way leads from it to an output of `units.CONTROLS`, in any number of cycles. In the
cycle of the command the instruction is known, which closes ways. In later cycles every way counts.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from vexsaber.build import netlists, units
from vexsaber.build.netlists import Bit, Netlist, pins
from vexsaber.isa.flows import LOADED
from vexsaber.isa.table import Instruction, Isa

Cell = Mapping[str, Any]
Known = dict[Bit, bool]

# A memory stays one cell, in which every input reaches every output.
_TO_GATES = "memory -nordff -nomap; pmuxtree; simplemap; opt_expr; opt_clean"
_FUNCTION_BITS = (*range(12, 15), *range(25, 32))  # of the word, as CFU-Playground has funct3 and funct7
_ALL = 0xFFFF_FFFF


@cache
def deciders(isa: Isa, row: Instruction) -> dict[str, int]:
    """The bits that can decide, of each source and CSR that has any. `LOADED` stands for its memory."""
    if row.unit is None or row.resets_unit:
        return {}
    circuit = _circuit(isa, row.unit)
    at_once = circuit.behind(circuit.roots, circuit.constants(_selecting(circuit, isa, row)), waits=False)
    masks = {
        name: circuit.mask(port, at_once) for name, port in units.SOURCES.items() if name in row.operands
    }
    masks |= {name: circuit.mask(name, circuit.cone) for name in row.definition.reads}
    if row.definition.memory == "load" or row.definition.in_place:
        masks[LOADED] = _ALL if circuit.mask(units.READ_DATA, circuit.cone) else 0
    return {name: mask for name, mask in masks.items() if mask}


@cache
def _circuit(isa: Isa, unit: str) -> "_Circuit":
    folder, module = isa.origins["groups", unit], str(isa.groups[unit].module)
    return _Circuit(netlists.parse(folder, [module], isa.parameters_of(folder), _TO_GATES).netlists[module])


def _selecting(circuit: "_Circuit", isa: Isa, row: Instruction) -> Known:
    """The inputs that tell `row` from the unit's other instructions."""
    places = zip(circuit.bits(units.FUNCTION), _FUNCTION_BITS, strict=False)
    known = {bit: bool(row.match >> place & 1) for bit, place in places if row.mask >> place & 1}
    for other in isa.instructions.values():
        known |= dict.fromkeys(circuit.bits(f"is_{other.stem}"), other.stem == row.stem)
    return known


class _Circuit:
    """`cone` has every bit that the controls depend on. `roots` are those that outlast a cycle, or leave."""

    def __init__(self, netlist: Netlist) -> None:
        self._ports = netlist["ports"]
        self._drivers = {bit: cell for cell in netlist["cells"].values() for bit in pins(cell, "output")}
        self._readers: dict[Bit, list[Cell]] = defaultdict(list)
        for cell in netlist["cells"].values():
            for bit in pins(cell, "input"):
                self._readers[bit].append(cell)
        controls = [bit for port in units.CONTROLS for bit in self.bits(port)]
        self.cone = self.behind(controls, self.constants({}), waits=True)
        kept = {
            id(cell): cell for bit in self.cone if (cell := self._drivers.get(bit)) and _keeps_state(cell)
        }
        self.roots = [*controls, *(bit for cell in kept.values() for bit in pins(cell, "input"))]

    def bits(self, port: str) -> list[Bit]:
        return list(self._ports[port]["bits"]) if port in self._ports else []

    def mask(self, port: str, among: set[Bit]) -> int:
        return sum(1 << place for place, bit in enumerate(self.bits(port)) if bit in among)

    def constants(self, inputs: Known) -> Known:
        """Every bit that these inputs settle."""
        known: Known = {"0": False, "1": True, **inputs}
        waiting = list(known)
        while waiting:
            for cell in self._readers[waiting.pop()]:
                if (value := _settled(cell, known)) is not None and (bit := _pin(cell, "Y")) not in known:
                    known[bit] = value
                    waiting.append(bit)
        return known

    def behind(self, ends: Iterable[Bit], known: Known, *, waits: bool) -> set[Bit]:
        """The bits that can change one of `ends`: in this cycle, or if it `waits`, in a later one too."""
        reached: set[Bit] = set()
        passed: set[int] = set()
        waiting = list(ends)
        while waiting:
            if (bit := waiting.pop()) in known:
                continue
            reached.add(bit)
            cell = self._drivers.get(bit)
            if cell and id(cell) not in passed and (waits or not _keeps_state(cell)):
                passed.add(id(cell))
                chosen = _chosen(cell, known)
                waiting += pins(cell, "input") if chosen is None else [chosen]
        return reached


def _keeps_state(cell: Cell) -> bool:
    return "dff" in cell["type"].lower() or cell["type"].startswith("$mem")


def _pin(cell: Cell, name: str) -> Bit:
    bit: Bit = cell["connections"][name][0]
    return bit


def _chosen(cell: Cell, known: Known) -> Bit | None:
    """The input that a multiplexer passes on, if that is settled."""
    if cell["type"] == "$_MUX_" and _pin(cell, "S") in known:
        return _pin(cell, "B" if known[_pin(cell, "S")] else "A")
    return None


def _settled(cell: Cell, known: Known) -> bool | None:
    """The output of a gate, if the known bits give it."""
    if not cell["type"].startswith("$_"):
        return None
    if (chosen := _chosen(cell, known)) is not None:
        return known.get(chosen)
    a, b = (known.get(_pin(cell, name)) if name in cell["connections"] else None for name in "AB")
    match cell["type"]:
        case "$_NOT_" if a is not None:
            return not a
        case "$_XOR_" if a is not None and b is not None:
            return a != b
        case "$_AND_" if False in (a, b):
            return False
        case "$_OR_" if True in (a, b):
            return True
        case "$_AND_" | "$_OR_" | "$_MUX_" if a == b:
            return a
    return None
