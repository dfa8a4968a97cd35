"""A kernel before scheduling: operations on virtual registers, and counted loops of them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from vexsaber.isa.table import Instruction
from vexsaber.model.timing import Demand

Kind = Literal["scalar", "vector"]


class KernelError(Exception):
    """A kernel asks for something that the SoC or the scheduler cannot give."""


@dataclass(eq=False, repr=False)
class Register:
    """A variable. It may be written more than once, and is one physical register throughout."""

    kind: Kind
    number: int | None = None  # set if only one physical register will do
    group: tuple["Register", ...] = ()  # the aligned group that it belongs to, in order
    origin: "Register | None" = None  # the pointer from which this one derives

    @property
    def region(self) -> "Register":
        """Accesses through pointers of different regions are taken to be independent."""
        return self.origin.region if self.origin else self


ZERO = Register("scalar", 0)

Argument = Register | int | str


@dataclass(frozen=True, eq=False)
class Operation:
    """`partial` marks a write that keeps some of the old lanes."""

    row: Instruction
    arguments: Mapping[str, Argument]
    partial: bool = False

    def registers(self, operand: str) -> tuple[Register, ...]:
        register = self.arguments[operand]
        if not isinstance(register, Register) or register is ZERO:
            return ()
        return register.group if self.row.operands[operand].span > 1 else (register,)

    def _accessed(self, access: str) -> tuple[Register, ...]:
        names = [name for name, operand in self.row.operands.items() if access in operand.access]
        return tuple(dict.fromkeys(register for name in names for register in self.registers(name)))

    @cached_property
    def reads(self) -> tuple[Register, ...]:
        return self._accessed("r") + (self.writes if self.partial else ())

    @cached_property
    def writes(self) -> tuple[Register, ...]:
        return self._accessed("w")

    @cached_property
    def demand(self) -> Demand:
        registers = {name: self.registers(name) for name in self.arguments}
        return Demand.of(self.row, registers, self.immediate("count"))

    def immediate(self, operand: str) -> int:
        """The operand's value, or 0 if there is no such number."""
        value = self.arguments.get(operand)
        return value if isinstance(value, int) else 0

    @cached_property
    def base(self) -> Register | None:
        """The pointer of a memory access or of an `addi`."""
        has_base = self.row.definition.memory or self.row.name == "addi"
        base = self.arguments["rs1"] if has_base else None
        return base if isinstance(base, Register) else None

    @cached_property
    def advances(self) -> bool:
        """Whether this adds a constant to a register in place."""
        return self.row.name == "addi" and self.writes == self.reads and self.immediate("imm") != 0


@dataclass(eq=False)
class Loop:
    """A body that runs `trips` times, or as often as `counter` says. Each of `unrollings` is tried."""

    trips: int
    body: list["Item"] = field(default_factory=list)
    counter: Register | None = None
    unrollings: tuple[int, ...] = (1,)


Item = Operation | Loop


def operations(items: Iterable[Item]) -> Iterator[Operation]:
    for item in items:
        if isinstance(item, Loop):
            yield from operations(item.body)
        else:
            yield item


def live_before(items: Sequence[Item], live_after: Set[Register]) -> set[Register]:
    """The registers whose values matter on entry."""
    live = set(live_after)
    for item in reversed(items):
        if isinstance(item, Loop):
            live = live_before(item.body, live_at_end(item, live))
        else:
            live.difference_update(item.writes)
            live.update(item.reads)
    return live


def live_at_end(loop: Loop, live_after: Set[Register]) -> set[Register]:
    """The registers whose values matter at the end of the body."""
    counter = {loop.counter} if loop.counter else set()
    return live_before(loop.body, frozenset()) | counter | set(live_after)
