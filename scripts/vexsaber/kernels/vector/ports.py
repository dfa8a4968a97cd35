"""Polynomials as numbered vectors, however they lie in memory."""

from collections.abc import Callable
from typing import Protocol

from vexsaber.kernels.vector.kernel import VECTOR_BYTES, Kernel, Register


class Port(Protocol):
    """Indices count from a position that a loop advances, each trip by a multiple of `period` vectors."""

    @property
    def period(self) -> int: ...

    def advance(self, vectors: int) -> None: ...


class Source(Port, Protocol):
    def load(self, index: int) -> Register: ...


class Target(Port, Protocol):
    def store(self, index: int, vector: Register) -> None: ...


class Vectors:
    """Whole lanes at `base + offset`. Like every port, it leaves `base` as it was."""

    period = 1
    vector_bytes = VECTOR_BYTES

    def __init__(self, k: Kernel, base: Register, offset: int = 0) -> None:
        self._k = k
        self.pointer = k.pointer(base, offset)

    def load(self, index: int) -> Register:
        return self._k.vld(self.pointer, index * self.vector_bytes)

    def store(self, index: int, vector: Register) -> None:
        self._k.vst(vector, self.pointer, index * self.vector_bytes)

    def advance(self, vectors: int) -> None:
        self._k.advance(self.pointer, vectors * self.vector_bytes)


class Halfwords(Vectors):
    """Signed 16-bit values in memory, and 32-bit lanes in registers."""

    vector_bytes = VECTOR_BYTES // 2

    def load(self, index: int) -> Register:
        return self._k.vldw(self.pointer, index * self.vector_bytes)

    def store(self, index: int, vector: Register) -> None:
        self._k.vstn(vector, self.pointer, index * self.vector_bytes)


class Fields:
    """Packed fields of `width` bits; needs `bitfield`. Only 32-bit lanes load signed, or need an even
    width to store.

    These accesses have no offset, so each run of consecutive indices gets a pointer of its own. In a
    loop, every run must be as long as the advance.
    """

    def __init__(
        self, k: Kernel, base: Register, width: int, *, signed: bool = False, offset: int = 0
    ) -> None:
        self._k = k
        self._base = base
        self._offset = offset
        self._width = width
        self._signed = signed
        self._cursors: dict[int, Register] = {}
        self.period = 2 if k.lanes * width % 8 else 1

    def load(self, index: int) -> Register:
        cursor, skip = self._cursor(index)
        if self._k.lane_bits == 16:
            return self._k.vldb(cursor, self._width)
        return (self._k.vldbs if self._signed else self._k.vldb)(cursor, self._width, skip)

    def store(self, index: int, vector: Register) -> None:
        self._k.vstb(vector, self._cursor(index)[0], self._width)

    def advance(self, vectors: int) -> None:
        """The accesses have already moved their pointers."""

    def _cursor(self, index: int) -> tuple[Register, int]:
        start, skip = divmod(index * self._k.lanes * self._width, 8)
        if index not in self._cursors:
            with self._k.outside_loops():
                self._cursors[index] = self._k.pointer(self._base, self._offset + start)
        self._cursors[index + 1] = self._cursors.pop(index)
        return self._cursors[index + 1], skip


class Computed:
    """A source or a target given as a function of the index, over other ports that move with it."""

    def __init__(
        self,
        *ports: Port,
        load: Callable[[int], Register] | None = None,
        store: Callable[[int, Register], None] | None = None,
    ) -> None:
        self._ports = ports
        self._load = load
        self._store = store
        self.period = max(port.period for port in ports)

    def load(self, index: int) -> Register:
        assert self._load, "this port is only a target"
        return self._load(index)

    def store(self, index: int, vector: Register) -> None:
        assert self._store, "this port is only a source"
        self._store(index, vector)

    def advance(self, vectors: int) -> None:
        for port in self._ports:
            port.advance(vectors)


def transfer(k: Kernel, target: Target, source: Source, vectors: int) -> None:
    """Move `vectors` vectors, several a trip so that the loop's own cost is small."""
    step = next(step for step in (4, 2, 1) if vectors % step == 0)
    with k.loop(vectors // step):
        for index in range(step):
            target.store(index, source.load(index))
        source.advance(step)
        target.advance(step)
