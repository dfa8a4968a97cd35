"""The arguments of a firmware call, and their places in RAM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle

from vexsaber.errors import ResultError

ALIGNMENT = 16
_GUARD = b"\xa7" * ALIGNMENT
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


class Arena:
    """Buffers side by side, with guard bytes round each, ending at the address `end`."""

    def __init__(self, arguments: Sequence[Argument], end: int) -> None:
        self.content = _GUARD
        self._buffers: dict[int, tuple[int, In | InOut | Out]] = {}
        for position, argument in enumerate(arguments):
            if not isinstance(argument, int):
                buffer = argument if isinstance(argument, In | InOut | Out) else In(bytes(argument))
                self.content += _GUARD[:1] * buffer.misalign
                self._buffers[position] = len(self.content), buffer
                self.content += buffer.data
                self.content += _GUARD[: -len(self.content) % ALIGNMENT] + _GUARD
        self.start = end - len(self.content)
        self.values = [
            argument if isinstance(argument, int) else self.start + self._buffers[position][0]
            for position, argument in enumerate(arguments)
        ]

    def outputs(self, function: str, after: bytes) -> list[bytes]:
        """The Out and InOut buffers in `after`, provided that nothing else changed."""
        outputs, allowed = [], bytearray(self.content)
        for offset, buffer in self._buffers.values():
            if not isinstance(buffer, In):
                span = slice(offset, offset + len(buffer.data))
                allowed[span] = after[span]
                outputs.append(after[span])
        if allowed != after:
            changed = next(n for n, byte in enumerate(after) if byte != allowed[n])
            raise ResultError(f"{function} wrote where it must not: {self._place(changed)}")
        return outputs

    def _place(self, changed: int) -> str:
        for position, (offset, buffer) in self._buffers.items():
            if changed < offset + len(buffer.data) + ALIGNMENT // 2:
                role = f"an {'input' if isinstance(buffer, In) else 'output'} of {len(buffer.data)} bytes"
                return f"offset {changed - offset} of argument {position + 1}, {role}"
        return "above its stack and buffers"
