"""Operand fields as text, in the expression syntax that C and the GNU assembler share."""

from itertools import groupby

from vexsaber.isa.schema import Operand


def placed(operand: Operand, value: str, cast: str = "") -> str:
    """An expression for the bits that `value` contributes to an instruction word."""
    field = value if operand.scale == 1 else f"({value} / {operand.scale})"
    terms = []
    for _, run in groupby(enumerate(operand.bits), key=lambda bit: bit[1] - bit[0]):
        (index, position), *rest = run
        part = f"({field} >> {index})" if index else field
        terms.append(f"({cast}({part} & {(2 << len(rest)) - 1:#x}) << {position})")
    return " | ".join(terms)


def out_of_range(operand: Operand, value: str) -> str:
    """An expression that is not zero if `value` is illegal."""
    values = operand.values
    tests = [f"({value} < {values[0]})", f"({value} > {values[-1]})"]
    if values.step > 1:
        tests.append(f"({value} % {values.step})")
    return " || ".join(tests)


def describe(operand: Operand) -> str:
    """The legal values, in words."""
    values = operand.values
    if operand.kind in ("scalar", "vector"):
        prefix = "x" if operand.kind == "scalar" else "v"
        return f"{prefix}0 to {prefix}{values[-1]}"
    if operand.kind == "label":
        return f"a label {values[0]} to {values[-1]} bytes away"
    steps = f" in steps of {values.step}" if values.step > 1 else ""
    return f"{values[0]} to {values[-1]}{steps}"
