"""The entries of `isa.toml`, as written there."""

from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

Pipe = Literal["scalar", "load_store", "add", "multiply", "keccak"]


def _bit_positions(text: str) -> tuple[int, ...]:
    """Expand "31:30,7" to (7, 30, 31): the field's bits, least significant first."""
    positions: list[int] = []
    for run in str(text).split(","):
        high, _, low = run.partition(":")
        positions += range(int(high), int(low or high) - 1, -1)
    if not positions or len(set(positions)) < len(positions):
        raise ValueError(f"{text!r} is not a list of distinct bits, high to low")
    if not all(7 <= position <= 31 for position in positions):
        raise ValueError(f"{text!r} leaves bits 31:7")
    return tuple(reversed(positions))


Bits = Annotated[tuple[int, ...], BeforeValidator(_bit_positions)]


def deposit(bits: tuple[int, ...], value: int) -> int:
    """Spread the low bits of `value` over the positions `bits`."""
    return sum((value >> index & 1) << position for index, position in enumerate(bits))


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Group(Entry):
    bit: int = Field(ge=0, lt=24)
    needs: str | None = None
    summary: str


class Csr(Entry):
    address: int = Field(ge=0, lt=4096)
    groups: tuple[str, ...] = ()
    width: int = 32
    summary: str


class Operand(Entry):
    bits: Bits
    kind: Literal["scalar", "vector", "immediate", "label"] = "immediate"
    access: Literal["", "r", "w", "rw"] = ""
    span: int = 1
    signed: bool = False
    scale: int = 1
    min: int | None = None
    max: int | None = None

    @cached_property
    def values(self) -> range:
        """Every legal value, ascending. A label's is its distance from the instruction."""
        size = 1 << len(self.bits)
        first = -size // 2 if self.signed else 0
        low, high = sorted((first * self.scale, (first + size - 1) * self.scale))
        return range(
            low if self.min is None else self.min,
            (high if self.max is None else self.max) + 1,
            abs(self.scale),
        )

    def encode(self, value: int) -> int:
        return deposit(self.bits, value // self.scale)

    def decode(self, word: int) -> int:
        field = sum((word >> position & 1) << index for index, position in enumerate(self.bits))
        if self.signed and field >> len(self.bits) - 1:
            field -= 1 << len(self.bits)
        return field * self.scale


class Format(Entry):
    opcode: int = Field(ge=0, lt=128)
    function: Bits


class Form(Entry):
    lane_bits: Literal[16, 32] | None = None
    set: Bits = ()
    replace: dict[str, str] = {}


class Definition(Entry):
    """One instruction, in all its forms. `reads` and `writes` name CSRs."""

    group: str
    format: str
    function: int = Field(ge=0)
    forms: tuple[str, ...] = ()
    operands: tuple[str, ...]
    lane_bits: Literal[16, 32] | None = None  # if there are no forms to say it
    pipe: Pipe
    latency: int = Field(ge=1)
    hold: int = Field(default=0, ge=0)
    memory: Literal["load", "store"] | None = None
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    whole: tuple[str, ...] = ()
    summary: str


class Document(Entry):
    groups: dict[str, Group]
    csrs: dict[str, Csr]
    operands: dict[str, Operand]
    formats: dict[str, Format]
    forms: dict[str, Form]
    instructions: dict[str, Definition]
