"""Where a function keeps its return address and its caller's registers, at each of its instructions."""

import bisect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from elftools.common.exceptions import DWARFError, ELFError
from elftools.dwarf.callframe import FDE, RegisterRule

from vexsaber.build.elf import debug_info
from vexsaber.build.image import Image
from vexsaber.isa.encoding import decode

RA, SP, FRAME_POINTER = 1, 2, 8


@dataclass(frozen=True)
class StackFrame:
    """The caller's stack pointer is the register `base` plus `size`."""

    base: int = SP
    size: int = 0
    saved: Mapping[int, int] = field(default_factory=dict)  # each register's offset from that pointer


class Frames:
    """The compiler describes its frames. Those of assembly are read from its instructions."""

    def __init__(self, image: Image) -> None:
        self._image = image
        self._known: dict[int, StackFrame] = {}

    def at(self, pc: int) -> StackFrame:
        """Before the instruction there has run."""
        if pc not in self._known:
            self._known[pc] = self._described(pc) or self._from_instructions(pc)
        return self._known[pc]

    @cached_property
    def _descriptions(self) -> list[FDE]:
        if self._image.elf is None:
            return []
        try:
            info = debug_info(self._image.elf)
            entries = info.CFI_entries() if info.has_CFI() else []
        except (DWARFError, ELFError):
            return []
        return [entry for entry in entries if isinstance(entry, FDE)]

    def _described(self, pc: int) -> StackFrame | None:
        for description in self._descriptions:
            if 0 <= pc - description["initial_location"] < description["address_range"]:
                rows = description.get_decoded().table
                row = rows[bisect.bisect_right(rows, pc, key=lambda row: row["pc"]) - 1]
                saved = {
                    register: rule.arg
                    for register, rule in row.items()
                    if isinstance(rule, RegisterRule)
                    and rule.type == RegisterRule.OFFSET
                    and isinstance(rule.arg, int)
                }
                return (
                    None if row["cfa"].reg is None else StackFrame(row["cfa"].reg, row["cfa"].offset, saved)
                )
        return None

    def _from_instructions(self, pc: int) -> StackFrame:
        function = self._image.function_at(pc)
        frame = deepest = StackFrame()
        constants = {0: 0}
        for address in range(function.address if function else pc, pc, 4):
            if not (decoded := decode(self._image.soc.isa, self._image.word_at(address) or 0)):
                continue
            name, operands = decoded.instruction.name, decoded.operands
            if name in ("jal", "jalr") and operands["rd"] == 0:
                frame = deepest  # what follows a return is reached from the function's body
                continue
            frame = after_instruction(frame, name, operands, constants)
            if frame.size >= deepest.size:
                deepest = frame
        return frame


def after_instruction(
    frame: StackFrame, name: str, operands: Mapping[str, int], constants: dict[int, int]
) -> StackFrame:
    """`constants` follows the registers that `li` has set, since a large frame's size comes in one."""
    rd, rs1, rs2 = (operands.get(key, 0) for key in ("rd", "rs1", "rs2"))
    if name == "sw" and rs1 == SP and rs2 in (RA, FRAME_POINTER) and rs2 not in frame.saved:
        return replace(frame, saved={**frame.saved, rs2: operands["offset"] - frame.size})
    if rd == rs1 == SP:
        operand = constants.get(rs2, 0)
        size = frame.size - {"addi": operands.get("imm", 0), "add": operand, "sub": -operand}.get(name, 0)
        return replace(frame, size=size) if size > 0 else StackFrame()
    if name == "lui":
        constants[rd] = int.from_bytes((operands["imm"] << 12).to_bytes(4), signed=True)
    elif name == "addi" and rd and rs1 in constants:
        constants[rd] = constants[rs1] + operands["imm"]
    elif rd:
        constants.pop(rd, None)
    return frame
