"""The manual's entry for each instruction and register, from isa.toml and the instruction model."""

import inspect
import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from vexsaber.isa import intrinsics
from vexsaber.isa.schema import PAIRED, Operand
from vexsaber.isa.table import Instruction, Isa
from vexsaber.model import operations

_ACCESS = {"": "", "r": ", read", "w": ", written", "rw": ", read and written"}


def manual(isa: Isa, groups: Sequence[str]) -> str:
    """Markdown."""
    lines = []
    for name in groups:
        lines += [
            f"## `{name}`",
            "",
            f"{isa.groups[name].summary}. Bit {isa.groups[name].bit} of `features`.",
            "",
        ]
        if name == PAIRED and name not in isa.displaced:
            lines += _pairings(isa)
            continue
        rows = [row for row in isa.instructions.values() if name in row.definition.groups and not row.plain]
        lines += [
            "| instruction | forms | encoding | pipe | latency | operation |",
            "|---|---|---|---|--:|---|",
        ]
        lines += [_entry([*forms]) for _, forms in groupby(rows, lambda row: id(row.definition))]
        lines.append("")
    return "\n".join([*lines, *_registers(isa), *_operands(isa)])


def details(isa: Isa, row: Instruction) -> str:
    """All that there is to know of one form."""
    groups = " or ".join(row.definition.groups) + (f" with {PAIRED}" if row.plain else "")
    entry = row.definition
    timing = "until its unit answers" if row.unit else f"pipe {entry.pipe}, latency {entry.latency}"
    twice = [f"    {row.plain.name}, on the named registers and then on their twins:"] if row.plain else []
    return "\n".join(
        [
            f"{row.name} {', '.join(row.operands)}",
            *twice,
            f"    {row.definition.summary}",
            f"    encoding: word & {row.mask:#010x} == {row.match:#010x}",
            f"    group {groups}, {timing}",
            f"    C: {intrinsics.prototype(row) or 'assembly only'}",
            "",
            _model(isa, row),
        ]
    )


def _model(isa: Isa, row: Instruction) -> str:
    try:
        return "" if row.resets_unit else inspect.getsource(operations.find(isa, row))
    except operations.NoModel as lack:
        return f"{lack}\n"


def _pairings(isa: Isa) -> Iterator[str]:
    """The lane-wise instructions differ from their plain forms by one bit, so they share a line."""
    rows = [row for row in isa.instructions.values() if row.plain]
    lanewise = [row for row in rows if not row.definition.memory]
    stems = ", ".join(dict.fromkeys(f"`{row.stem}`" for row in lanewise))
    (difference,) = {row.match ^ row.plain.match for row in lanewise if row.plain}
    yield from ("| instruction | encoding |", "|---|---|")
    yield f"| {stems}, with a suffix in `p` | the plain one, with bit {difference.bit_length() - 1} |"
    for row in (row for row in rows if row.definition.memory):
        yield f"| `{row.name} {', '.join(row.fields)}` | `{row.match:08x}` |"
    yield ""


def _prose(summary: str) -> str:
    return re.sub(r"[|*<>~\[\]]", r"\\\g<0>", summary)


def _timing(row: Instruction) -> str:
    definition = row.definition
    added = f" + {row.count_operand}" if row.count_operand else ""
    product = " + 8192 / taps + taps / 4" if definition.multiplies else ""
    hold = f", holds {definition.hold}{added}" if definition.hold else ""
    if row.count_operand == "rows":
        return f"{definition.latency}{hold}"
    if definition.pipe == "keccak" and "blocks" in row.operands:
        return f"{definition.latency} + blocks x (24{added})"
    return f"{definition.latency}{added}{product}{hold}"


def _entry(forms: Sequence[Instruction]) -> str:
    first, definition = forms[0], forms[0].definition
    name = first.stem if definition.forms else first.name
    cells = (
        f"`{name} {', '.join(definition.operands)}".strip() + "`",
        " ".join(definition.forms),
        f"`{first.match:08x}`",
        "unit" if first.unit else definition.pipe.replace("_", "/"),
        "any" if first.unit else _timing(first),
        _prose(definition.summary),
    )
    return f"| {' | '.join(cells)} |"


def _registers(isa: Isa) -> Iterator[str]:
    yield from ("## Registers", "", "| CSR | address | with | meaning |", "|---|---|---|---|")
    for name, csr in isa.csrs.items():
        groups = ", ".join(csr.groups) or "every SoC"
        yield f"| `{name}` | `{csr.address:#x}` | {groups} | {_prose(csr.summary)} |"


def _bit_ranges(bits: Sequence[int]) -> str:
    """The bits 7, 8, 9 and 25 are written as `25, 9:7`."""
    runs: list[list[int]] = []
    for bit in bits:
        if runs and bit == runs[-1][-1] + 1:
            runs[-1].append(bit)
        else:
            runs.append([bit])
    return ", ".join(f"{run[-1]}:{run[0]}" if len(run) > 1 else str(run[0]) for run in reversed(runs))


def _operands(isa: Isa) -> Iterator[str]:
    yield from ("", "## Operands", "", "| operand | bits | kind | values |", "|---|---|---|---|")
    for name, operand in isa.operands.items():
        bits = _bit_ranges(operand.bits)
        values = operand.values
        kind = operand.kind + _ACCESS[operand.access]
        yield f"| `{name}` | {bits} | {kind} | {values[0]} to {values[-1]}{_steps(operand)} |"
    yield ""


def _steps(operand: Operand) -> str:
    if operand.powers:
        return ", a power of two"
    return f" by {abs(operand.scale)}" if abs(operand.scale) > 1 else ""
