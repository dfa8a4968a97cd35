"""How deep the stack goes below a function, read from the linked code. An operation wipes that much."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field
from itertools import pairwise

from vexsaber.build.elf import FUNCTION, referenced_symbols
from vexsaber.build.frames import FRAME_POINTER, RA, SP, StackFrame, after_instruction
from vexsaber.build.image import Image
from vexsaber.isa.encoding import decode
from vexsaber.support.errors import InputError

_T0 = 5  # the link register of routines that work in their caller's frame
_MOST_SAVED_BYTES = 64  # by one of those
_JUMP_RELOCATIONS = range(16, 20)  # R_RISCV_BRANCH, JAL, CALL and CALL_PLT


@dataclass
class _Body:
    """Functions are named by their addresses."""

    frame_bytes: int = 0
    saved_bytes: int = 0  # that a routine of -msave-restore adds to the frame
    is_bounded: bool = True
    calls: set[int] = field(default_factory=set)
    tail_calls: set[int] = field(default_factory=set)  # made once the frame is given back
    calls_a_pointer: bool = False


class Stacks:
    """`image` must have kept its relocations, which show the functions that a pointer may lead to.

    Recursion and arrays of variable length cannot be measured. A function that has them takes its
    `stated` frame, or else the `allowance`.
    """

    def __init__(self, image: Image, stated: Mapping[str, int], allowance: int) -> None:
        self._image, self._stated, self._allowance = image, stated, allowance
        self._names = {each.address: each.name.partition(".")[0] for each in image.functions}
        ends = [*self._names, max(part.stop for part in image.code)]
        self._bodies = {start: self._read(range(start, end, 4)) for start, end in pairwise(ends)}
        assert image.elf
        pointed_to = referenced_symbols(image.elf, besides=_JUMP_RELOCATIONS)
        self._pointed_to = {each.value for each in pointed_to if each.type == FUNCTION}

    def below_callers_of(self, *names: str) -> dict[str, int]:
        """For each function that calls one of these, the most stack that any call of its takes."""
        wanted = {address for address, name in self._names.items() if name in names}
        depths: dict[str, int] = {}
        for address, body in self._bodies.items():
            if wanted & (body.calls | body.tail_calls):
                callees = self._calls(body) | body.tail_calls
                name, deepest = self._names[address], max(self._depth(each, {address}) for each in callees)
                # A tail call gives the caller's frame back first, so it starts from that much higher.
                deepest += body.frame_bytes if wanted & body.tail_calls else 0
                depths[name] = max(depths.get(name, 0), deepest)
        return depths

    def _depth(self, address: int, callers: Set[int]) -> int:
        body, chain = self._bodies[address], {*callers, address}
        frame = body.frame_bytes
        if not body.is_bounded or body.calls & chain:
            frame += self._unmeasured_bytes(self._names[address])
        below = max((self._depth(each, chain) for each in self._calls(body) - chain), default=0)
        return max([frame + below, *(self._depth(each, chain) for each in body.tail_calls - chain)])

    def _calls(self, body: _Body) -> set[int]:
        return body.calls | self._pointed_to if body.calls_a_pointer else body.calls

    def _unmeasured_bytes(self, name: str) -> int:
        if not (stated := self._stated.get(name) or self._allowance):
            raise InputError(
                f"{name} is recursive or has an array of variable length, so the build cannot tell how much "
                "stack to wipe. Give the most that it takes as the define KERNEL_STACK_BYTES in impl.toml."
            )
        return stated

    def _read(self, addresses: range) -> _Body:
        body, frame, constants = _Body(), StackFrame(), {0: 0}
        high_target = None  # of an auipc just before
        for address in addresses:
            if not (decoded := decode(self._image.soc.isa, self._image.word_at(address) or 0)):
                continue
            name, operands = decoded.instruction.name, decoded.operands
            if name == "jal":
                self._jump(body, operands["rd"], address + operands["target"], addresses)
            elif name == "jalr" and high_target is not None:
                self._jump(body, operands["rd"], (high_target + operands["offset"]) % 2**32, addresses)
            elif (
                name == "jalr"
                and operands["rd"] != _T0
                and (operands["rd"] or operands["rs1"] not in (RA, _T0))
            ):
                body.calls_a_pointer = True
            high_target = address + (operands["imm"] << 12) if name == "auipc" else None

            body.is_bounded &= not _moves_stack_freely(name, operands, constants)
            frame = after_instruction(frame, name, operands, constants)
            body.frame_bytes = max(body.frame_bytes, frame.size)
            if name in ("jal", "jalr") and operands["rd"] == 0:  # what follows is reached from the body
                frame = StackFrame(size=body.frame_bytes)
        body.frame_bytes += body.saved_bytes
        return body

    def _jump(self, body: _Body, link: int, target: int, own: range) -> None:
        if link == _T0:
            body.saved_bytes = _MOST_SAVED_BYTES
        elif (link or target not in own) and (callee := self._image.function_at(target)):
            (body.calls if link else body.tail_calls).add(callee.address)


def _moves_stack_freely(name: str, operands: Mapping[str, int], constants: Mapping[int, int]) -> bool:
    if operands.get("rd") != SP:
        return False
    if name == "addi":
        return operands["rs1"] not in (SP, FRAME_POINTER)
    return name not in ("add", "sub") or operands["rs2"] not in constants
