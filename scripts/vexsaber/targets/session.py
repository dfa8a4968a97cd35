"""Call and measure the functions of an image that runs the request server, sw/apps/server.c."""

import itertools
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from vexsaber.build.image import Image
from vexsaber.build.protocol import Frame, Kind, words
from vexsaber.soc import RAM_BASE, Soc
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets.arguments import ALIGNMENT, Arena, Argument, Arrangement
from vexsaber.targets.layout import Layout, read_layout
from vexsaber.targets.link import Link
from vexsaber.targets.requests import Requests
from vexsaber.targets.traps import reported_trap

STACK_PAINT = 0x6B5D_C9E7  # as in sw/platform/regions.c
REGISTER_ARGUMENTS = 8
_SERVER_STACK_BYTES = 256


@dataclass(frozen=True)
class Call:
    """What one call of a firmware function returned, wrote and cost."""

    function: str
    value: int  # a0, signed
    outputs: list[bytes]  # one for each Out and InOut
    cycles: int
    instructions: int
    stack_bytes: int
    stack_pointer: int  # at the call
    printed: bytes
    number: int  # how many calls came before it in the session
    heap_bytes: int = 0  # the most in use since the session began, or in this call if it is isolated


class Session:
    """Requests are repeated until answered, so a line that loses or damages bytes only costs time."""

    _GAP = ALIGNMENT  # between buffers; it crosses the line twice

    def __init__(self, link: Link, image: Image, soc: Soc) -> None:
        self.image = image
        self.soc = soc
        self.arrangement = Arrangement()  # of the buffers of its calls
        self._link = link
        self._requests = Requests(link, self._raise_if_report)
        self._calls = itertools.count()
        self._painted = range(0)  # from the stack's lowest address
        self._isolated = False
        self._restorers: list[Callable[[], None]] = []

    @contextmanager
    def isolated(self) -> Iterator[None]:
        """Inside, no call finds anything that an earlier one left, in memory or in registers.

        Each starts from the static data as it is now, so this belongs before the first call.
        """
        self._isolated = True
        self._restorers = self._checkpoint()
        try:
            yield
        finally:
            self._isolated, self._restorers = False, []

    def call(self, function: str, *arguments: Argument, coins: bytes | None = None) -> Call:
        """Run `function`. `coins` are what its calls of randombytes draw from."""
        request, arena, stack_pointer = self._lay_out(function, arguments, coins)
        value, cycles, instructions, clobbered = self._run(function, request, arena)
        if self.image.address(function) in self.image.without_status:
            value = 0  # whatever it left in a0
        printed = self._requests.printed
        floor = arena.stack.start
        self._painted = range(floor, self._first_other(floor, stack_pointer, STACK_PAINT))

        if clobbered:
            raise ResultError(f"{function} did not restore sp and s0 to s11")
        if (coins_left := self.read_word(self.image.address("vx_coins") + 4)) < 0:
            given = len(coins or b"")
            raise ResultError(f"{function} drew {given - coins_left} random bytes, not {given}")
        outputs = arena.outputs(function, self.read(arena.start, len(arena.content)))
        stack = stack_pointer - self._painted.stop, stack_pointer
        heap = self.read_word(self.image.address("vx_heap_used")) if self._layout.heap else 0
        return Call(function, value, outputs, cycles, instructions, *stack, printed, next(self._calls), heap)

    def read(self, address: int, length: int) -> bytes:
        return self._requests.read(address, length)

    def read_word(self, address: int) -> int:
        return int.from_bytes(self.read(address, 4), "little", signed=True)

    def write(self, address: int, data: bytes) -> None:
        self._requests.write(address, data)

    @property
    def _layout(self) -> Layout:
        assert self.image.elf
        return read_layout(self.image.elf)

    def _lay_out(
        self, function: str, arguments: Sequence[Argument], coins: bytes | None
    ) -> tuple[bytes, Arena, int]:
        """Puts a call's arguments into RAM. Returns its request, its buffers and its stack pointer."""
        address = self.image.address(function)
        room = range(RAM_BASE, self.image.address("vx_stack_top") - _SERVER_STACK_BYTES)
        arena = Arena([*arguments, coins or 0], room, self._GAP, self.arrangement)
        *values, coins_address = arena.values
        in_registers = (values + [0] * REGISTER_ARGUMENTS)[:REGISTER_ARGUMENTS]
        on_stack = words(*values[REGISTER_ARGUMENTS:])
        on_stack += bytes(-len(on_stack) % ALIGNMENT)
        floor, stack_pointer = arena.stack.start, arena.stack.stop - len(on_stack)
        if stack_pointer <= floor:
            raise InputError(f"the arguments of {function} do not fit in the RAM that the firmware leaves")

        for restore in self._restorers:
            restore()
        unpainted = self._painted.stop if self._painted.start == floor else floor
        if unpainted < stack_pointer:
            self._fill(unpainted, stack_pointer, STACK_PAINT)
        self._painted = range(0)  # unless the call completes
        self.write(stack_pointer, on_stack)
        self.write(arena.start, arena.content)
        self.write(self.image.address("vx_coins"), words(coins_address, len(coins or b"")))
        self._requests.printed = b""
        prepare = self.image.address("vx_clear_registers") if self._isolated else 0
        return words(address, stack_pointer, *in_registers, prepare), arena, stack_pointer

    def _run(self, function: str, request: bytes, arena: Arena) -> tuple[int, ...]:
        """The value, the cycles, the instructions, and whether registers were clobbered."""
        answer = struct.unpack("<i5I", self._requests.ask(Kind.CALL, request))
        value, cycles, instructions, clobbered, cycles_high, instructions_high = answer
        return value, (cycles_high << 32) + cycles, (instructions_high << 32) + instructions, clobbered

    def _checkpoint(self) -> list[Callable[[], None]]:
        """Functions that put the static data and the heap back as they are now."""
        heap = self._layout.heap
        restorers = [self._restorer(addresses) for addresses in self._layout.static]
        if heap:
            # A constructor may have allocated, and that part of the heap counts as static data.
            counter = self.image.address("vx_heap_used")
            free = heap.start + (self.read_word(counter) + 3) // 4 * 4
            restorers += [
                self._restorer(range(counter, counter + 4)),
                self._restorer(range(heap.start, free)),
                partial(self._fill, free, heap.stop, STACK_PAINT),
            ]
        return restorers

    def _restorer(self, addresses: range) -> Callable[[], None]:
        """A function that puts back what is there now. Most is zeros, which need not cross the line."""
        start, end = addresses.start, addresses.stop
        if start % 4 == end % 4 == 0 and self._first_other(start, end, 0) == end:
            return partial(self._fill, start, end, 0)
        return partial(self.write, start, self.read(start, len(addresses)))

    def _fill(self, start: int, end: int, word: int) -> None:
        self._requests.ask(Kind.FILL, words(start, end, word))

    def _first_other(self, start: int, end: int, word: int) -> int:
        """The first address that does not hold `word`, or else `end`."""
        return int.from_bytes(self._requests.ask(Kind.SCAN, words(start, end, word)), "little")

    def _raise_if_report(self, frame: Frame) -> None:
        if frame.kind == Kind.TRAP:
            raise reported_trap(self.image, self.soc, frame.payload, self._link)
        if frame.kind == Kind.EXIT:
            status, _ = struct.unpack("<iI", frame.payload)
            text = self._requests.printed.decode(errors="replace")
            raise ResultError(f"the firmware exited with status {status} during a call\n{text}".strip())
