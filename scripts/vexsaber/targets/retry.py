"""Get requests across a line that loses or damages bytes."""

from collections.abc import Callable
from typing import TypeVar

from vexsaber.support.errors import LinkError
from vexsaber.targets.link import ATTEMPTS

T = TypeVar("T")

# With its header and its answer, a piece of this size crosses a line that damages one byte in 1,000
# nine times in ten. One of 2,048 bytes does so once in eight.
_SMALLEST_PIECE = 64
_SUCCESSES_BEFORE_GROWING = 4


class Retrier:
    """Repeats an attempt until it gives something other than None.

    Long transfers go in pieces, which halve after a failure and double after a few successes. So a
    clean line pays for few round trips, and a noisy one is not asked for more than it can carry.
    """

    def __init__(self, largest_piece: int, complaint: str) -> None:
        self._largest_piece = self._piece = largest_piece
        self._complaint = complaint
        self._successes = 0

    def insist(self, attempt: Callable[[], T | None]) -> T:
        for _ in range(ATTEMPTS):
            if (result := attempt()) is not None:
                return result
        raise LinkError(self._complaint)

    def in_pieces(self, length: int, attempt: Callable[[int, int], bytes | None]) -> bytes:
        """Cover `length` bytes with calls of `attempt(offset, size)`, and join what they give."""
        offset, results = 0, []

        def next_piece() -> tuple[int, bytes] | None:
            size = min(self._piece, length - offset)
            result = attempt(offset, size)
            self._adapt(succeeded=result is not None)
            return None if result is None else (size, result)

        while offset < length:
            size, result = self.insist(next_piece)
            offset += size
            results.append(result)
        return b"".join(results)

    def _adapt(self, *, succeeded: bool) -> None:
        self._successes = self._successes + 1 if succeeded else 0
        if not succeeded:
            self._piece = max(self._piece // 2, _SMALLEST_PIECE)
        elif self._successes % _SUCCESSES_BEFORE_GROWING == 0:
            self._piece = min(self._piece * 2, self._largest_piece)
