"""The intermediate form: operations on virtual registers, and loops of them.

What an operation does follows from its row of the instruction table. The compiler knows by name only
the few instructions that it writes itself.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, groupby
from math import inf
from typing import Any, Literal

from vexsaber.extensions import NO_EXTENSIONS
from vexsaber.isa import rv32im
from vexsaber.isa.encoding import instructions
from vexsaber.isa.schema import BACKGROUND_PIPES
from vexsaber.isa.table import Instruction, load
from vexsaber.kernels.tables import signed
from vexsaber.model.timing import Demand
from vexsaber.support.errors import InputError

VECTOR_BYTES = 16
AGAIN = "again"  # the target of a branch to the start of the innermost loop

# A slot is a place on the stack for a spilled value. It is allocated like a register.
Kind = Literal["scalar", "vector", "scalar slot", "vector slot"]


class KernelError(InputError):
    """A kernel asks for something that the SoC or the compiler cannot give."""


@dataclass(eq=False, repr=False)
class Register:
    """A variable. It may be written more than once, and is one physical register throughout."""

    kind: Kind
    number: int | None = None  # set if only one physical register will do
    group: tuple["Register", ...] = ()  # the aligned group that it belongs to, in order
    buffers: set[Hashable] = field(default_factory=set)  # into which it may point
    has_twin: bool = False  # it is a vector that a paired instruction writes
    serial: int = field(default_factory=count().__next__, init=False)


# These two are never allocated, and count as neither read nor written.
ZERO = Register("scalar", rv32im.REGISTER_NAMES.index("zero"))
STACK = Register("scalar", rv32im.REGISTER_NAMES.index("sp"), buffers={"stack"})

Argument = Register | int | str


def in_order(registers: Iterable[Register], kind: Kind) -> list[Register]:
    """Those of one kind, oldest first: the order of a set would differ from run to run."""
    return sorted((each for each in registers if each.kind == kind), key=lambda each: each.serial)


def grouped(members: Iterable[Register]) -> tuple[Register, ...]:
    group = tuple(members)
    for member in group:
        member.group = group
    return group


@dataclass(frozen=True, eq=False)
class Operation:
    """One instruction. Accesses that share none of their `buffers` are taken to be independent."""

    row: Instruction
    arguments: Mapping[str, Argument]
    buffers: Set[Hashable] = frozenset()
    partial: bool = False  # it keeps some lanes of the registers that it writes

    def registers(self, operand: str) -> tuple[Register, ...]:
        register = self.arguments[operand]
        if not isinstance(register, Register) or register is ZERO or register is STACK:
            return ()
        return register.group if self.row.operands[operand].span > 1 else (register,)

    def operands(self, access: str) -> list[str]:
        """The names of those that it reads ("r") or writes ("w"). A slot stands in the place of an offset."""
        slot_access = "w" if self.memory == "store" else "r"
        return [name for name, each in self.row.operands.items() if access in (each.access or slot_access)]

    @cached_property
    def reads(self) -> tuple[Register, ...]:
        names = self.operands("r") + self.operands("w") if self.partial else self.operands("r")
        return tuple(dict.fromkeys([register for name in names for register in self.registers(name)]))

    @cached_property
    def writes(self) -> tuple[Register, ...]:
        return tuple(dict.fromkeys([each for name in self.operands("w") for each in self.registers(name)]))

    @cached_property
    def demand(self) -> Demand:
        registers = {name: self.registers(name) for name in self.arguments}
        blocks = self.immediate("blocks") if "blocks" in self.row.operands else 0
        return Demand.of(self.row, registers, self.count, blocks)

    @property
    def count(self) -> int:
        """Its count or steps, or 0 if it has none."""
        return self.immediate(self.row.count_operand) if self.row.count_operand else 0

    @property
    def memory(self) -> str | None:
        return self.row.definition.memory

    @cached_property
    def spans(self) -> list[tuple[int, float]]:
        """The start and the end of each run of bytes that it may access, from its base."""
        start, size = self.immediate("offset"), (self.row.definition.bytes or inf) * (self.count or 1)
        if "spread" in self.arguments:
            return [(0, size * (self.immediate("spread") + 1))]
        return [(first, first + size) for first in {start, start + self.immediate("stride")}]

    @cached_property
    def changed_state(self) -> tuple[str, ...]:
        """What it changes besides registers and memory. A unit's state has the name of its pipe."""
        definition = self.row.definition
        if definition.pipe in BACKGROUND_PIPES:
            return (*definition.writes, definition.pipe)
        return definition.writes

    @cached_property
    def is_barrier(self) -> bool:
        """A CSR or hidden state may change what any custom instruction does, and a branch ends its block."""
        has_known_effect = self.writes or self.memory or self.changed_state
        return self.jumps or "csr" in self.arguments or self.row.may_hide_state or not has_known_effect

    @cached_property
    def jumps(self) -> bool:
        return AGAIN in self.arguments.values()

    @property
    def is_pure(self) -> bool:
        """Whether all that it does is to write registers."""
        return not (self.memory == "store" or self.changed_state or self.is_barrier)

    @cached_property
    def base(self) -> Register | None:
        """The pointer of a memory access or of an `addi`."""
        base = self.arguments.get("rs1") if self.memory or self.row.name == "addi" else None
        return base if isinstance(base, Register) else None

    @cached_property
    def advance(self) -> int:
        """The constant that an `addi` adds to a register in place, or else 0."""
        return self.immediate("imm") if self.row.name == "addi" and self.writes == self.reads else 0

    def immediate(self, operand: str) -> int:
        """The operand's value, or 0 if there is no such number."""
        value = self.arguments.get(operand)
        return value if isinstance(value, int) else 0

    def changed(self, arguments: Mapping[str, Argument]) -> "Operation":
        return Operation(self.row, {**self.arguments, **arguments}, self.buffers, self.partial)

    def renamed(self, names: Mapping[Any, Register]) -> "Operation":
        changes = {operand: names[value] for operand, value in self.arguments.items() if value in names}
        return self.changed(changes) if changes else self


def operation(mnemonic: str, *arguments: Argument, buffers: Set[Hashable] = frozenset()) -> Operation:
    """An instruction of the project. The arguments are in assembly order, with a base before its offset."""
    row = instructions(load(NO_EXTENSIONS))[mnemonic]
    return Operation(row, dict(zip(row.operands, arguments, strict=True)), buffers)


def summed(result: Register, source: Register, number: int) -> list[Operation]:
    """result = source + number, for any number."""
    low = signed(number, 12)
    high = ((number - low) >> 12) % (1 << 20)
    if not high:
        return [operation("addi", result, source, low)]
    constant = result if source is ZERO else Register("scalar")
    upper = Register("scalar") if low else constant
    steps = [operation("lui", upper, high)]
    if low:
        steps.append(operation("addi", constant, upper, low))
    return steps if source is ZERO else [*steps, operation("add", result, source, constant)]


@dataclass(frozen=True, eq=False)
class Loop:
    """A body that runs at least once. `trips` is how often, or 1 if only the run will tell.

    A loop with `unrollings` is still open: `loops.overlapped` gives it its shape and its branch.
    """

    body: Sequence["Item"]
    trips: int
    unrollings: tuple[int, ...] = ()
    is_scheduled: bool = False

    def live_at_end(self, live_after: Set[Register]) -> set[Register]:
        """The registers whose values matter at the end of the body: to the next trip, or after the last."""
        return live_before(self.body) | set(live_after)


Item = Operation | Loop
Block = Sequence[Operation]


def operations(items: Iterable[Item]) -> Iterator[Operation]:
    for item in items:
        if isinstance(item, Loop):
            yield from operations(item.body)
        else:
            yield item


def live_before(items: Sequence[Item], live_after: Set[Register] = frozenset()) -> set[Register]:
    """The registers whose values matter on entry."""
    live = set(live_after)
    for item in reversed(items):
        if isinstance(item, Loop):
            live = live_before(item.body, live)
        else:
            live.difference_update(item.writes)
            live.update(item.reads)
    return live


def pieces(items: Sequence[Item], live_after: Set[Register]) -> list[tuple[Loop | Block, Set[Register]]]:
    """The loops and the straight-line blocks between them, each with what is live after it."""
    found: list[tuple[Loop | Block, Set[Register]]] = []
    for loop, run in groupby(reversed(items), key=lambda item: item if isinstance(item, Loop) else None):
        members = list(run)[::-1]
        found.append((loop if isinstance(loop, Loop) else [*operations(members)], live_after))
        live_after = live_before(members, live_after)
    return found[::-1]


def each_block(
    items: Sequence[Item], live_after: Set[Register], rewrite: Callable[[Block, Set[Register]], Block]
) -> list[Item]:
    """Rewrite every block, given what is live after it. Loops that are scheduled stay as they are."""
    result: list[Item] = []
    for piece, live in pieces(items, live_after):
        if not isinstance(piece, Loop):
            result += rewrite(piece, live)
        elif piece.is_scheduled:
            result.append(piece)
        else:
            body = each_block(piece.body, piece.live_at_end(live), rewrite)
            result.append(Loop(body, piece.trips, piece.unrollings))
    return result
