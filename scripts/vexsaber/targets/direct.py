"""A session with a simulation, whose RAM is within the host's reach."""

from typing import Protocol

import numpy as np

from vexsaber.build.image import Image
from vexsaber.build.protocol import words
from vexsaber.soc import Soc
from vexsaber.targets.link import Link
from vexsaber.targets.session import Session


class DirectLink(Link, Protocol):
    def poke(self, address: int, data: bytes) -> None: ...


class DirectSession(Session):
    """Reaches into RAM for bulk data, which over the UART would take longer than most calls."""

    _GAP = 512  # so that a store that misses its buffer does not land in another, or in the stack

    def __init__(self, link: DirectLink, image: Image, soc: Soc) -> None:
        super().__init__(link, image, soc)
        self._ram = link
        super().read(image.address("vx_coins"), 1)  # lets start-up finish before RAM is touched

    def read(self, address: int, length: int) -> bytes:
        return self._ram.peek(address, length)

    def write(self, address: int, data: bytes) -> None:
        self._ram.poke(address, data)

    def _fill(self, start: int, end: int, word: int) -> None:
        self.write(start, words(word) * ((end - start) // 4))

    def _first_other(self, start: int, end: int, word: int) -> int:
        others = np.flatnonzero(np.frombuffer(self.read(start, end - start), "<u4") != word)
        return start + 4 * int(others[0]) if others.size else end
