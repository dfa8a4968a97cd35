"""Encode, decode and disassemble RV32IM and the custom instructions."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from vexsaber import extensions
from vexsaber.isa import rv32im, table
from vexsaber.isa.table import Instruction, Isa

_OPCODE = 0x7F


class Decoded(NamedTuple):
    instruction: Instruction
    operands: Mapping[str, int]


@cache
def instructions(isa: Isa) -> Mapping[str, Instruction]:
    """Every instruction, standard or custom, by mnemonic."""
    return {**rv32im.INSTRUCTIONS, **isa.instructions}


@cache
def csr_addresses(isa: Isa) -> Mapping[str, int]:
    """Every control and status register, standard or custom, by name."""
    return rv32im.CSRS | {name: csr.address for name, csr in isa.csrs.items()}


def encode(mnemonic: str, *operands: int) -> int:
    """Registers are numbers, a target is a distance in bytes, and a base precedes its offset.

    The manual shows this without a SoC, so a custom instruction is that of the current search path.
    """
    row = rv32im.INSTRUCTIONS.get(mnemonic) or table.load(extensions.current()).instructions[mnemonic]
    return row.encode(*operands)


@cache
def _by_mask(isa: Isa, opcode: int) -> dict[int, dict[int, Instruction]]:
    """The fullest masks come first, so that a special case such as zext.h is found before pack."""
    rows: dict[int, dict[int, Instruction]] = {}
    for row in sorted(instructions(isa).values(), key=lambda row: -row.mask.bit_count()):
        if (row.match & _OPCODE) == opcode:
            rows.setdefault(row.mask, {})[row.match] = row
    return rows


@lru_cache(maxsize=1 << 16)
def decode(isa: Isa, word: int) -> Decoded | None:
    """The instruction in `word`, whether or not a given SoC has it, or None if it is illegal on all."""
    for mask, rows in _by_mask(isa, word & _OPCODE).items():
        if row := rows.get(word & mask):
            values = {name: operand.decode(word) for name, operand in row.operands.items()}
            legal = all(values[name] in operand.values for name, operand in row.operands.items())
            return Decoded(row, values) if legal else None
    return None


def disassemble(isa: Isa, word: int, pc: int | None = None) -> str:
    """Assembly text. With `pc`, targets are addresses; without, the text assembles back to `word`."""
    decoded = decode(isa, word)
    if decoded is None:
        return f".word {word:#010x}"
    row, values = decoded
    texts = {name: _operand_text(isa, row, name, value, pc) for name, value in values.items()}
    if row.definition.group == rv32im.GROUP and "offset" in texts:
        texts["offset"] += f"({texts.pop('rs1')})"
    texts.pop("ordering", None)
    return f"{row.name} {', '.join(texts.values())}".rstrip()


def _operand_text(isa: Isa, row: Instruction, name: str, value: int, pc: int | None) -> str:
    match row.operands[name].kind:
        case "scalar":
            return rv32im.REGISTER_NAMES[value]
        case "vector":
            return f"v{value}"
        case "label":
            return f".{value:+}" if pc is None else f"{(pc + value) & 0xFFFFFFFF:#010x}"
    if name == "csr":
        names = {address: csr for csr, address in rv32im.CSRS.items()}
        names |= {csr.address: csr_symbol(custom) for custom, csr in isa.csrs.items()}
        return names.get(value, hex(value))
    return hex(value) if row.name in ("lui", "auipc") else str(value)


def csr_symbol(name: str) -> str:
    """What C and assembly call the address of a custom register."""
    return f"VX_CSR_{name.upper()}"
