"""Find the open calls of stopped firmware, from its registers and its stack."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count, takewhile

from vexsaber.build.frames import RA, SP, Frames
from vexsaber.build.image import Image
from vexsaber.isa.encoding import decode, encode

_OUTERMOST = ("vx_start", "vx_measure")  # what calls `main`, and what calls a measured function
_MRET = encode("mret")


@dataclass(frozen=True)
class Backtrace:
    places: Sequence[int]  # where it stopped, and then each call
    obstacle: str = ""  # why it ends before the outermost call


def unwind(
    image: Image, pc: int, registers: Sequence[int], read_word: Callable[[int], int | None]
) -> Backtrace:
    """`registers` are as the instruction at `pc` finds them."""
    frames, places, values = Frames(image), [pc], list(registers)
    handlers: dict[int, bool] = {}
    while True:
        place = places[-1]
        if place not in handlers:
            handlers[place] = _is_in_handler(image, place)
        if handlers[place]:
            return Backtrace(places, "this is a trap handler, which nothing calls")
        frame = frames.at(place)
        callers_stack = values[frame.base] + frame.size
        if len(places) > 1 and (callers_stack <= values[SP] or RA not in frame.saved):
            return Backtrace(places, "this function's frame is of an unknown form")
        for register, offset in frame.saved.items():
            if (word := read_word(callers_stack + offset)) is not None:
                values[register] = word
            elif register == RA:
                return Backtrace(places, "the rest of the stack is out of reach")
        values[SP] = callers_stack
        call = values[RA] - 4
        if not _is_call(image, call):
            return Backtrace(
                places, f"the return address is {values[RA]:#010x}, so the stack was probably overwritten"
            )
        if (caller := image.function_at(call)) and caller.name in _OUTERMOST:
            return Backtrace(places)
        places.append(call)


def _is_call(image: Image, address: int) -> bool:
    decoded = decode(image.soc.isa, image.word_at(address) or 0) if address % 4 == 0 else None
    return (
        decoded is not None and decoded.instruction.name in ("jal", "jalr") and decoded.operands["rd"] == RA
    )


def _is_in_handler(image: Image, pc: int) -> bool:
    if (function := image.function_at(pc)) is None:
        return False
    body = takewhile(lambda address: image.function_at(address) == function, count(function.address, 4))
    return any(image.word_at(address) == _MRET for address in body)
