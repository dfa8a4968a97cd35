"""Send frames to the request server, sw/apps/server.c, until each is answered."""

import itertools
from collections.abc import Callable

from vexsaber.build.protocol import MAX_PAYLOAD, Decoder, Frame, Kind, words
from vexsaber.targets.link import ATTEMPTS, Link
from vexsaber.targets.retry import Retrier

_ADDRESS_BYTES = 4


class Requests:
    """`on_unasked` gets each frame that is not the awaited answer: a report, or a repeated answer."""

    def __init__(self, link: Link, on_unasked: Callable[[Frame], None]) -> None:
        self.printed = b""  # all that came between frames
        self._link = link
        self._on_unasked = on_unasked
        self._decoder = Decoder()
        self._sequence = itertools.cycle(range(1 << 16))
        self._retrier = Retrier(
            MAX_PAYLOAD - _ADDRESS_BYTES,
            f"the firmware gave no intact answer in {ATTEMPTS} attempts; try another cable",
        )

    def ask(self, kind: Kind, payload: bytes) -> bytes:
        """Every attempt has the same sequence number, by which the server runs a call only once."""
        request = self._frame(kind, payload)
        return self._retrier.insist(lambda: self._attempt(request))

    def post(self, kind: Kind, payload: bytes) -> None:
        """Sends once, and awaits no answer."""
        self._link.send(self._frame(kind, payload).encode())

    def read(self, address: int, length: int) -> bytes:
        def piece(offset: int, size: int) -> bytes | None:
            return self._attempt(self._frame(Kind.READ, words(address + offset, size)))

        return self._retrier.in_pieces(length, piece)

    def write(self, address: int, data: bytes) -> None:
        def piece(offset: int, size: int) -> bytes | None:
            payload = words(address + offset) + data[offset : offset + size]
            return self._attempt(self._frame(Kind.WRITE, payload))

        self._retrier.in_pieces(len(data), piece)

    def _frame(self, kind: Kind, payload: bytes) -> Frame:
        return Frame(kind, next(self._sequence), payload)

    def _attempt(self, request: Frame) -> bytes | None:
        """The answer, or None if the firmware has fallen idle without an intact one."""
        self._link.send(request.encode())
        while received := self._link.receive():
            for item in self._decoder.feed(received):
                if isinstance(item, bytes):
                    self.printed += item
                elif (item.kind, item.sequence) == (request.kind, request.sequence):
                    return item.payload
                else:
                    self._on_unasked(item)
        return None
