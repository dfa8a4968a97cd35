"""Polynomials as numbered vectors, however they lie in memory."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

from vexsaber.kernels.kernel import VECTOR_BYTES, Kernel, Register
from vexsaber.kernels.vector.operators import Vector

POLYNOMIAL = 256
_VECTORS_A_TRIP = 4  # so that a loop's own cost is small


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
    """Whole lanes at `base + offset`. Like every port, it leaves `base` as it was.

    With a `stride`, the twins are a second run of vectors that many bytes on. An index counts within a run.
    """

    period = 1
    vector_bytes = VECTOR_BYTES

    def __init__(self, k: Kernel, base: Register, offset: int = 0, *, stride: int | None = None) -> None:
        self._k = k
        self.pointer, self.stride = k.pointer(base, offset), stride

    def load(self, index: int) -> Register:
        return self._k.vld(self.pointer, self.offset(index), stride=self.stride)

    def store(self, index: int, vector: Register) -> None:
        self._k.vst(vector, self.pointer, self.offset(index), stride=self.stride)

    def advance(self, vectors: int) -> None:
        self._k.advance(self.pointer, self.offset(vectors))

    def offset(self, index: int) -> int:
        return index * self.vector_bytes * (1 if self.stride else self._k.twins)


class Halfwords(Vectors):
    """Signed 16-bit values in memory, and 32-bit lanes in registers."""

    vector_bytes = VECTOR_BYTES // 2

    def load(self, index: int) -> Register:
        return self._k.vldw(self.pointer, self.offset(index), stride=self.stride)

    def store(self, index: int, vector: Register) -> None:
        self._k.vstn(vector, self.pointer, self.offset(index), stride=self.stride)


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

    def skip(self, vectors: int) -> None:
        """Moves every run on without an access, by whole bytes."""
        for cursor in self._cursors.values():
            self._k.advance(cursor, vectors * self._k.lanes * self._width // 8)

    def _cursor(self, index: int) -> tuple[Register, int]:
        start, skip = divmod(index * self._k.lanes * self._width, 8)
        if index not in self._cursors:
            with self._k.outside_loops():
                self._cursors[index] = self._k.pointer(self._base, self._offset + start)
        self._cursors[index + 1] = self._cursors.pop(index)
        return self._cursors[index + 1], skip


@contextmanager
def narrowed(k: Kernel) -> Iterator[None]:
    """What is written here has 16-bit lanes, whatever the rest of the kernel has."""
    usual, k.lane_bits = k.lane_bits, 16
    yield
    k.lane_bits = usual


def lanewise(
    k: Kernel, formula: Callable[..., Sequence[Vector]], targets: Sequence[Target], *sources: Source
) -> None:
    """The targets become `formula` of the sources, over one polynomial."""
    with k.loop(POLYNOMIAL // k.lanes // _VECTORS_A_TRIP):
        for index in range(_VECTORS_A_TRIP):
            results = formula(*(Vector(k, source.load(index)) for source in sources))
            for target, result in zip(targets, results, strict=True):
                target.store(index, result.register)
        for port in dict.fromkeys([*sources, *targets]):
            port.advance(_VECTORS_A_TRIP)


def step(k: Kernel, formula: Callable[..., Vector], *widths: int, in_place: bool = False) -> Kernel:
    """A whole function of polynomials packed at these widths. The first gets `formula` of the others.

    With `in_place`, the first is an input too.
    """
    pointers = list(zip(k.arguments(len(widths)), widths, strict=True))
    if in_place:
        # Each store depends on the load of the bytes that it overwrites, so the two need no further order.
        first, width = pointers[0]
        pointers.insert(0, (k.pointer(first), width))
        pointers[0][0].buffers = {"target"}
    target, *sources = [
        Vectors(k, pointer) if width == k.lane_bits else Fields(k, pointer, width)
        for pointer, width in pointers
    ]
    lanewise(k, lambda *inputs: [formula(*inputs)], [target], *sources)
    return k
