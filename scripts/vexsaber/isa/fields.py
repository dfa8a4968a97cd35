"""Operand fields as text, in the expression syntax that C and the GNU assembler share."""

from collections.abc import Iterator
from itertools import groupby

from vexsaber.isa.schema import Operand


def placed(operand: Operand, value: str, cast: str = "") -> str:
    """An expression for the bits that `value` contributes to an instruction word."""
    if operand.powers:
        return " | ".join(_exponent_bits(operand, value, cast))
    field = value if operand.scale == 1 else f"({value} / {operand.scale})"
    terms = []
    for _, run in groupby(enumerate(operand.bits), key=lambda bit: bit[1] - bit[0]):
        (index, position), *rest = run
        part = f"({field} >> {index})" if index else field
        terms.append(f"({cast}({part} & {(2 << len(rest)) - 1:#x}) << {position})")
    return " | ".join(terms)


def _exponent_bits(operand: Operand, value: str, cast: str) -> Iterator[str]:
    """The assembler's truth is -1 and C's is 1, so only its low bit is used."""
    for index, position in enumerate(operand.bits):
        powers = sum(power for field, power in enumerate(operand.values) if (field >> index) & 1)
        yield f"({cast}((({value} & {powers:#x}) != 0) & 1) << {position})"


def out_of_range(operand: Operand, value: str) -> str:
    """An expression that is not zero if `value` is illegal."""
    values = operand.values
    tests = [f"({value} < {values[0]})", f"({value} > {values[-1]})"]
    if operand.powers:
        tests.append(f"({value} & ({value} - 1))")
    elif abs(operand.scale) > 1:
        tests.append(f"({value} % {abs(operand.scale)})")
    return " || ".join(tests)


def describe(operand: Operand) -> str:
    """The legal values, in words."""
    values = operand.values
    if operand.kind in ("scalar", "vector"):
        prefix = "x" if operand.kind == "scalar" else "v"
        return f"{prefix}0 to {prefix}{values[-1]}"
    if operand.kind == "label":
        return f"a label {values[0]} to {values[-1]} bytes away"
    if operand.powers:
        return f"a power of two from {values[0]} to {values[-1]}"
    steps = f" in steps of {abs(operand.scale)}" if abs(operand.scale) > 1 else ""
    return f"{values[0]} to {values[-1]}{steps}"
