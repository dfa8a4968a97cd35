"""The arguments of a firmware call, and their places in RAM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, product
from typing import NamedTuple

from vexsaber.support.errors import ResultError

ALIGNMENT = 16
_GUARD = b"\xa7"
_UNWRITTEN = b"\xd3"


@dataclass(frozen=True)
class In:
    """A buffer that the function may only read, `misalign` bytes past a multiple of 16."""

    data: bytes
    misalign: int = 0


@dataclass(frozen=True)
class InOut:
    """A buffer that the function may change."""

    data: bytes
    misalign: int = 0


@dataclass(frozen=True)
class Out:
    """A buffer that the function fills."""

    size: int
    misalign: int = 0

    @property
    def data(self) -> bytes:
        return _UNWRITTEN * self.size


Argument = int | bytes | In | InOut | Out


def staggered(misalign: int) -> Iterator[int]:
    """Offsets for the buffers of one call: all 0, or else 1, 2 and 3 in an order that `misalign` picks."""
    return cycle([(misalign + step) % 3 + 1 for step in range(3)] if misalign else [0])


class Arrangement(NamedTuple):
    is_reversed: bool = False  # the last argument has the lowest address
    is_below_stack: bool = False


# A store that misses its buffer may land in another output, the stack or static data, but not in all four.
ARRANGEMENTS = [Arrangement(*choice) for choice in product((False, True), repeat=2)]


class Arena:
    """Buffers side by side at one end of `room`, with at least `gap` guard bytes round each."""

    def __init__(
        self, arguments: Sequence[Argument], room: range, gap: int, arrangement: Arrangement
    ) -> None:
        self.content = _GUARD * gap
        self._buffers: dict[int, tuple[int, In | InOut | Out]] = {}
        for position, argument in sorted(enumerate(arguments), reverse=arrangement.is_reversed):
            if not isinstance(argument, int):
                buffer = argument if isinstance(argument, In | InOut | Out) else In(bytes(argument))
                self.content += _GUARD * buffer.misalign
                self._buffers[position] = len(self.content), buffer
                self.content += buffer.data
                self.content += _GUARD * (-len(self.content) % ALIGNMENT + gap)
        self._gap = gap
        if arrangement.is_below_stack:
            self.start, self.end = room.start, room.start + len(self.content)
            self.stack = range(self.end, room.stop)
        else:
            self.start, self.end = room.stop - len(self.content), room.stop
            self.stack = range(room.start, self.start)
        self.values = [
            argument if isinstance(argument, int) else self.start + self._buffers[position][0]
            for position, argument in enumerate(arguments)
        ]

    @property
    def writable(self) -> list[range]:
        """The addresses of the Out and InOut buffers."""
        return [
            range(self.start + offset, self.start + offset + len(buffer.data))
            for offset, buffer in self._buffers.values()
            if not isinstance(buffer, In)
        ]

    def outputs(self, function: str, after: bytes) -> list[bytes]:
        """The Out and InOut buffers in `after`, provided that nothing else changed."""
        outputs, allowed = [], bytearray(self.content)
        for _, (offset, buffer) in sorted(self._buffers.items()):
            if not isinstance(buffer, In):
                span = slice(offset, offset + len(buffer.data))
                allowed[span] = after[span]
                outputs.append(after[span])
        if allowed != after:
            changed = next(n for n, byte in enumerate(after) if byte != allowed[n])
            raise ResultError(f"{function} wrote where it must not: {self.place(self.start + changed)}")
        return outputs

    def place(self, address: int) -> str:
        """An address in the arena, in terms of the nearest buffer."""
        changed = address - self.start
        for position, (offset, buffer) in self._buffers.items():
            if changed < offset + len(buffer.data) + self._gap // 2:
                role = f"an {'input' if isinstance(buffer, In) else 'output'} of {len(buffer.data)} bytes"
                return f"offset {changed - offset} of argument {position + 1}, {role}"
        return "above its buffers"
