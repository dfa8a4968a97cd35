"""Load and validate `isa.toml`, with each form of an instruction as a row of its own."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from vexsaber.errors import InputError
from vexsaber.isa.schema import Csr, Definition, Document, Form, Group, Operand, deposit
from vexsaber.paths import RTL

Named = TypeVar("Named")

VECTOR_PIPES = ("load_store", "add", "multiply")


@dataclass(frozen=True, eq=False)
class Instruction:
    name: str
    definition: Definition
    operands: Mapping[str, Operand]
    lane_bits: int | None
    match: int
    mask: int

    @property
    def stem(self) -> str:
        """The mnemonic without its suffix."""
        return self.name.partition(".")[0]

    def encode(self, *values: int) -> int:
        """The word for these operands, given in assembly order."""
        word = self.match
        for (name, operand), value in zip(self.operands.items(), values, strict=True):
            if value not in operand.values:
                raise ValueError(f"{self.name}: {name} cannot be {value}")
            word |= operand.encode(value)
        return word


@dataclass(frozen=True, eq=False)
class Isa:
    groups: Mapping[str, Group]
    csrs: Mapping[str, Csr]
    operands: Mapping[str, Operand]
    instructions: Mapping[str, Instruction]

    def decode(self, word: int) -> tuple[Instruction, dict[str, int]] | None:
        """The custom instruction in `word` and its operands, or None if it is none or reserved."""
        for instruction in self.instructions.values():
            if word & instruction.mask == instruction.match:
                operands = instruction.operands
                values = {name: operand.decode(word) for name, operand in operands.items()}
                if all(values[name] in operands[name].values for name in operands):
                    return instruction, values
        return None


def _look_up(table: Mapping[str, Named], key: str, kind: str, user: str) -> Named:
    if key not in table:
        raise ValueError(f"{user} names the unknown {kind} {key!r}")
    return table[key]


def _expand(document: Document, key: str, definition: Definition, suffix: str) -> Instruction:
    name = f"{key.partition('.')[0]}.{suffix}" if suffix else key
    form = _look_up(document.forms, suffix, "form", name) if suffix else Form()
    layout = _look_up(document.formats, definition.format, "format", name)
    _look_up(document.groups, definition.group, "group", name)
    for csr in definition.reads + definition.writes:
        _look_up(document.csrs, csr, "register", name)
    if definition.function >> len(layout.function):
        raise ValueError(f"the function of {name} does not fit its format")

    operands: dict[str, Operand] = {}
    taken = {*layout.function, *form.set}
    for written in definition.operands:
        operand_name = form.replace.get(written, written)
        operand = _look_up(document.operands, operand_name, "operand", name)
        if taken.intersection(operand.bits):
            raise ValueError(f"operand {operand_name} of {name} overlaps another field")
        taken.update(operand.bits)
        operands[operand_name] = operand
    for source in definition.whole:
        _look_up(dict.fromkeys([*operands, *definition.reads]), source, "source", name)

    match = layout.opcode | deposit(layout.function, definition.function) | deposit(form.set, -1)
    mask = 0xFFFFFFFF - sum(deposit(operand.bits, -1) for operand in operands.values())
    return Instruction(name, definition, operands, form.lane_bits or definition.lane_bits, match, mask)


def _require_distinct(kind: str, values: Iterable[tuple[str, object]]) -> None:
    for (first, a), (second, b) in combinations(values, 2):
        if a == b:
            raise ValueError(f"{first} and {second} share one {kind}")


def _validated(document: Document) -> Isa:
    rows = [
        _expand(document, key, definition, suffix)
        for key, definition in document.instructions.items()
        for suffix in definition.forms or ("",)
    ]
    for first, second in combinations(rows, 2):
        if (first.match ^ second.match) & first.mask & second.mask == 0:
            raise ValueError(f"the encodings of {first.name} and {second.name} overlap")
    _require_distinct("name", ((row.name, row.name) for row in rows))
    _require_distinct("bit", ((name, group.bit) for name, group in document.groups.items()))
    _require_distinct("address", ((name, csr.address) for name, csr in document.csrs.items()))
    for name, group in document.groups.items():
        _look_up(document.groups, group.needs or name, "group", name)
    return Isa(document.groups, document.csrs, document.operands, {row.name: row for row in rows})


@cache
def load(path: Path = RTL / "isa.toml") -> Isa:
    try:
        return _validated(Document(**tomllib.loads(path.read_text(encoding="utf-8-sig"))))
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
