"""The entries of `isa.toml`, as written there."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

Pipe = Literal["scalar", "load_store", "add", "multiply", "keccak", "toeplitz"]
VECTOR_PIPES = ("load_store", "add", "multiply")
# Units that take one instruction at a time, while the core runs on.
BACKGROUND_PIPES = ("keccak", "toeplitz")
GROUP_BITS = 24  # of the `features` register
VECTOR_REGISTERS = 16  # that an operand can name. The twin of register n has the number 16 + n.
PAIRED = "paired"  # the group that has the twins
SHARES = "shares"  # the group that holds the Keccak state as three shares
SET_SHIFT = 5  # in rs2 of its transfers, the set of shares lies above the first lane


def _spelt(pattern: str, rule: str) -> AfterValidator:
    def check(name: str) -> str:
        if not re.fullmatch(pattern, name):
            raise ValueError(f"{name!r} must be {rule}")
        return name

    return AfterValidator(check)


# Names turn up in C, assembly, Verilog and Python, and a group's on the command line too.
GroupName = Annotated[str, _spelt("[a-z][a-z0-9_]*", "a lower-case letter, then such letters, digits or _")]
Name = Annotated[str, _spelt("[A-Za-z][A-Za-z0-9_]*", "a letter, then letters, digits or _")]
Mnemonic = Annotated[str, _spelt("[A-Za-z][A-Za-z0-9_.]*", "a letter, then letters, digits, _ or dots")]
Line = Annotated[str, AfterValidator(lambda text: " ".join(text.split()))]


def _bit_positions(text: str) -> tuple[int, ...]:
    """Expand "31:30,7" to (7, 30, 31): the field's bits, least significant first."""
    positions: list[int] = []
    for run in str(text).split(","):
        ends = re.fullmatch(r"\s*([0-9]{1,2})\s*(?::\s*([0-9]{1,2})\s*)?", run)
        if not ends or int(ends[1]) < int(ends[2] or 0):
            raise ValueError(f'{text!r} is not a list of bits from high to low, such as "31:25,7"')
        positions += range(int(ends[1]), int(ends[2] or ends[1]) - 1, -1)
    if len(set(positions)) < len(positions):
        raise ValueError(f"{text!r} names a bit twice")
    if not all(7 <= position <= 31 for position in positions):
        raise ValueError(f"{text!r} leaves bits 31:7")
    return tuple(reversed(positions))


def _one_or_several(names: object) -> object:
    return [names] if isinstance(names, str) else names


Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_several)]
Bits = Annotated[tuple[int, ...], BeforeValidator(_bit_positions)]


def reset_of(unit: str) -> str:
    """The instruction that resets a Verilog unit."""
    return f"reset_{unit}"


def deposit(bits: tuple[int, ...], value: int) -> int:
    """Spread the low bits of `value` over the positions `bits`."""
    return sum(((value >> index) & 1) << position for index, position in enumerate(bits))


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Parameter(Entry):
    default: int
    values: tuple[Annotated[int, Field(ge=0, lt=1 << 31)], ...]
    summary: Line = ""

    @model_validator(mode="after")
    def _check_default(self) -> Self:
        if self.default not in self.values:
            raise ValueError("the default must be one of the values")
        return self


class Group(Entry):
    bit: int = Field(default=0, ge=0, lt=GROUP_BITS)
    needs: str | None = None
    ratified: bool = False
    yields: bool = False
    stateless: bool = False
    module: Name | None = None  # which makes the group a Verilog unit
    clear: Mnemonic | None = None
    parameters: dict[GroupName, Parameter] = {}
    summary: Line

    @property
    def gives_way(self) -> bool:
        """Whether it leaves the table when an extension needs its name, its bit or one of its encodings."""
        return self.ratified or self.yields

    @property
    def has_bit(self) -> bool:
        """If not, the table chooses one."""
        return "bit" in self.model_fields_set


class Csr(Entry):
    address: int = Field(ge=0, lt=4096)
    groups: Names = ()
    width: int = Field(default=32, ge=1, le=32)
    twin_of: str | None = None
    summary: Line

    @property
    def is_writable(self) -> bool:
        """The top two bits of a read-only register's address are set."""
        return self.address >> 10 != 0b11


class Operand(Entry):
    bits: Bits
    kind: Literal["scalar", "vector", "immediate", "label"] = "immediate"
    access: Literal["", "r", "w", "rw"] = ""
    span: Literal[1, 2, 4, 8, 16] = 1
    signed: bool = False
    scale: int = 1
    powers: bool = False
    min: int | None = None
    max: int | None = None

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.scale == 0:
            raise ValueError("scale cannot be 0")
        if self.powers:
            is_plain = self.kind == "immediate" and not self.signed and self.min is self.max is None
            if not is_plain or self.scale < 0 or self.scale.bit_count() > 1 or len(self.bits) > 4:
                raise ValueError("powers needs an unsigned immediate of up to 4 bits, and a scale of 2^n")
            return self
        low, high = self._field_limits()
        limits = [limit for limit in (self.min, self.max) if limit is not None]
        if not self.values or any(limit not in range(low, high + 1, abs(self.scale)) for limit in limits):
            raise ValueError(f"min and max must be in order, and values of the field, from {low} to {high}")
        return self

    def _field_limits(self) -> list[int]:
        size = 1 << len(self.bits)
        first = -size // 2 if self.signed else 0
        return sorted((first * self.scale, (first + size - 1) * self.scale))

    @cached_property
    def values(self) -> Sequence[int]:
        """Every legal value, ascending. A label's is its distance from the instruction."""
        if self.powers:
            return tuple(self.scale << field for field in range(1 << len(self.bits)))
        low, high = self._field_limits()
        return range(
            low if self.min is None else self.min,
            (high if self.max is None else self.max) + 1,
            abs(self.scale),
        )

    def encode(self, value: int) -> int:
        return deposit(self.bits, self.values.index(value) if self.powers else value // self.scale)

    def decode(self, word: int) -> int:
        field = sum(((word >> position) & 1) << index for index, position in enumerate(self.bits))
        if self.powers:
            return self.values[field]
        if self.signed and field >> (len(self.bits) - 1):
            field -= 1 << len(self.bits)
        return field * self.scale


class Format(Entry):
    opcode: int = Field(ge=0, lt=128)
    function: Bits

    @model_validator(mode="after")
    def _check_length(self) -> Self:
        if self.opcode % 4 != 0b11 or self.opcode % 32 == 0b11111:
            raise ValueError(f"{self.opcode:#04x} is no opcode of a 32-bit instruction; custom-3 is 0x7B")
        return self


class Form(Entry):
    lane_bits: Literal[16, 32] | None = None
    set: Bits = ()
    replace: dict[str, str] = {}


class Pairing(Entry):
    format: str | None = None
    set: Bits
    moves: dict[str, str] = {}
    drops: str | None = None
    adds: Literal["stride", "spread"] | None = None


class Definition(Entry):
    """One instruction, in all its forms. The head of rtl/isa.toml explains the keys."""

    groups: Names = Field(alias="group", min_length=1)
    format: str
    function: int = Field(default=0, ge=0)
    case_of: str | None = None
    forms: Names = ()
    pairing: str | None = None
    operands: Names
    lane_bits: Literal[16, 32] | None = None  # if there are no forms to say it
    pipe: Pipe
    latency: int = Field(ge=1)
    hold: int = Field(default=0, ge=0)
    multiplies: bool = False
    module: Name | None = None
    memory: Literal["load", "store"] | None = None
    bytes: int | None = Field(default=None, ge=1)
    in_place: bool | None = None
    in_parts: bool = False
    reads: Names = ()
    writes: Names = ()
    whole: Names = ()
    summary: Line

    @property
    def group(self) -> str:
        """The first of its groups."""
        return self.groups[0]

    @property
    def has_function(self) -> bool:
        """If not, the table chooses one."""
        return "function" in self.model_fields_set


class Document(Entry):
    groups: dict[GroupName, Group] = {}
    csrs: dict[Name, Csr] = {}
    operands: dict[Name, Operand] = {}
    formats: dict[str, Format] = {}
    forms: dict[Name, Form] = {}
    pairings: dict[Name, Pairing] = {}
    instructions: dict[Mnemonic, Definition] = {}
