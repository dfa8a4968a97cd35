"""Explain a trap."""

import struct
from dataclasses import replace
from typing import NamedTuple

from vexsaber.build.frames import RA, SP
from vexsaber.build.image import Image
from vexsaber.isa import encoding
from vexsaber.soc import RAM_BASE, RAM_BYTES, RUNGS, Soc
from vexsaber.support.errors import ResultError
from vexsaber.targets.link import Link
from vexsaber.targets.scene import Retirement, Scene, StoppedRam

_MOST_BYTES_OVER_A_LINE = 4096  # of the stack, for a backtrace
_RETURN = encoding.encode("jalr", 0, RA, 0)
_ILLEGAL_INSTRUCTION = 2
_ACCESS_FAULTS = (5, 7)
_INTERRUPT = 1 << 31
_CAUSES = {
    0: "jump to the misaligned address {value:#010x}",
    1: "jump to an address outside RAM",
    3: "breakpoint",
    4: "misaligned load from {value:#010x}",
    5: "load from {value:#010x}, where there is nothing",
    6: "misaligned store to {value:#010x}",
    7: "store to {value:#010x}, where there is nothing",
    11: "environment call",
}


class Trap(NamedTuple):
    cause: int
    pc: int
    value: int


def reported_trap(image: Image, soc: Soc, payload: bytes, link: Link) -> ResultError:
    """From a frame of the kind TRAP."""
    cause, pc, value, _, *registers = struct.unpack(f"<{len(payload) // 4}I", payload)
    ram = StoppedRam(link.peek, soc.ram_bytes, _MOST_BYTES_OVER_A_LINE)
    return explain(Trap(cause, pc, value), soc, Scene(image, pc, registers, ram))


def explain(trap: Trap, soc: Soc, scene: Scene) -> ResultError:
    if _is_stack_overflow(trap, soc, scene):
        room = scene.image.symbols["vx_stack_top"] - RAM_BASE
        headline = (
            f"the firmware ran out of RAM: its stack overflowed at {scene.place(trap.pc)}. Code and "
            f"static data leave {room:,} of {scene.image.soc.ram_bytes:,} bytes for the stack and buffers. "
            "--set ram=KIB gives more, unless a recursion never ends."
        )
    else:
        headline = _headline(trap, soc, scene)
    if jump := _wild_jump(trap, scene):
        verb = "returned" if jump.word == _RETURN else "jumped"
        headline += f"\nIt {verb} there from {scene.place(jump.pc)}."
        scene = replace(scene, pc=jump.pc)
    return ResultError(f"{headline}\n{scene}".strip())


def _is_stack_overflow(trap: Trap, soc: Soc, scene: Scene) -> bool:
    if trap.cause not in _ACCESS_FAULTS or "vx_stack_top" not in scene.image.symbols:
        return False
    stack_pointer = scene.registers[SP]
    return RAM_BASE - 8 * max(soc.ram_bytes, RAM_BYTES) < stack_pointer < RAM_BASE


def _headline(trap: Trap, soc: Soc, scene: Scene) -> str:
    """The program may have overwritten its code, so the word is not taken from the image."""
    word = trap.value if trap.cause == _ILLEGAL_INSTRUCTION else scene.ram.word(trap.pc)
    instruction = "" if word is None else f", `{encoding.disassemble(soc.isa, word, trap.pc)}`"
    reason = _reason(soc, trap.cause, trap.value, word)
    headline = f"the firmware trapped at {scene.place(trap.pc)}{instruction}: {reason}"
    loaded = scene.image.word_at(trap.pc)
    if word is not None and loaded is not None and word != loaded:
        before = encoding.disassemble(soc.isa, loaded, trap.pc)
        headline += f"\nThat word has been overwritten. It was `{before}`."
    return headline


def _wild_jump(trap: Trap, scene: Scene) -> Retirement | None:
    """The last instruction, if it led out of the program."""
    if not scene.retirements or scene.image.is_code(trap.pc):
        return None
    last = scene.retirements[-1]
    return last if scene.image.is_code(last.pc) else None


def _reason(soc: Soc, cause: int, value: int, word: int | None) -> str:
    if cause & _INTERRUPT:
        return "an interrupt with no handler"
    if cause != _ILLEGAL_INSTRUCTION:
        return _CAUSES.get(cause, f"cause {cause}").format(value=value)
    decoded = None if word is None else encoding.decode(soc.isa, word)
    if decoded and not soc.implements(row := decoded[0]):
        if row.plain and soc.implements(row.plain):
            return f"the SoC `{soc.name}` lacks {row.name}, of the group `paired`. Choose --soc wide."
        groups = " or ".join(f"`{group}`" for group in row.definition.groups)
        advice = "Choose a higher rung, or add" if RUNGS["full"].has(row.definition.group) else "Add"
        return (
            f"the SoC `{soc.name}` lacks {row.name}, of the group {groups}. "
            f"{advice} --set {row.definition.group}=on."
        )
    return "illegal instruction"
