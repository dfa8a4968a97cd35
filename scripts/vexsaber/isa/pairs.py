"""A paired instruction as two plain ones: where the second finds its registers and its memory."""

from collections.abc import Mapping
from typing import NamedTuple

from vexsaber.isa.rows import Instruction, Isa
from vexsaber.isa.schema import VECTOR_REGISTERS

_VECTOR_BITS = 128


class Half(NamedTuple):
    """One run of an instruction's operation. The defaults are those of an instruction that is not paired."""

    operands: Mapping[str, int]
    displacement: int = 0  # bytes, which are added to rs1
    csrs: Mapping[str, str] = {}  # the registers that stand in for others


def halves(isa: Isa, row: Instruction, values: Mapping[str, int]) -> tuple[Half, Half]:
    """Of a paired `row`, for its plain form. Neither writes rd, which takes rs1 + `advance` after both."""
    assert row.plain
    own = {name: 0 if name in ("rd", "skip") else values[name] for name in row.plain.operands}
    vectors = [name for name, operand in row.operands.items() if operand.kind == "vector"]
    twins = own | {name: own[name] + VECTOR_REGISTERS for name in vectors}
    displacement, skip = divmod(_distance(row, values), 8)
    if skip:
        twins["skip"] = skip
    return Half(own), Half(twins, displacement, isa.twin_csrs)


def advance(row: Instruction, values: Mapping[str, int]) -> int:
    """The bytes by which a paired access to fields moves its pointer."""
    return 2 * _distance(row, values) // 8


def extent(row: Instruction, values: Mapping[str, int]) -> int:
    """The bytes from a paired access's address to the end of its twin's."""
    size = _field_bits(row, values) if "spread" in row.operands else 8 * (row.definition.bytes or 0)
    return (_distance(row, values) + size + 7) // 8


def _distance(row: Instruction, values: Mapping[str, int]) -> int:
    """In bits, from the memory of the named registers to that of the twins."""
    if "spread" in row.operands:
        return values["spread"] * _field_bits(row, values)
    return 8 * values.get("stride", 0)


def _field_bits(row: Instruction, values: Mapping[str, int]) -> int:
    """Of one vector's fields together."""
    *_, width, _ = row.operands
    return values[width] * _VECTOR_BITS // (row.lane_bits or 32)
