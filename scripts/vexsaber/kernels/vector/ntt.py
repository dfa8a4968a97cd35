"""Negacyclic NTTs of any modulus, lane width and depth, as passes over memory.

A pass takes a tile of vectors through several layers in registers. While the two halves of a
butterfly lie in different vectors, the twiddles are scalars. For the last two layers, `vld4`
transposes the tile, and the twiddles are vectors. With pairs, each twin takes a tile of its own, so the
passes and the layout in memory are the same as without.

Every value carries its bound. A reduction is added wherever a lane could otherwise overflow.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from math import lcm
from typing import NamedTuple

from vexsaber.kernels.kernel import FURTHEST_TWIN, VECTOR_BYTES, KernelError, Register
from vexsaber.kernels.vector.modular import Arithmetic, Factor, Value
from vexsaber.kernels.vector.ports import Source, Target, Vectors

# The words of a vector, and so the vectors of a transposed tile.
WORDS = 4
_REACH = 4096  # bytes, of an offset either way

# Within a loop: a port, the offset of each polynomial's current block, and that block's twiddles.
_Walk = Iterator[tuple[Vectors, Sequence[int], list[Factor]]]


class _Place(NamedTuple):
    """Where the vectors of a tile are, and how far on their twins are."""

    pointer: Register
    offsets: range
    stride: int | None


def _tile(pointer: Register, offset: int) -> _Place:
    """Four vectors in a row, with their twins in the next four."""
    tile_bytes = WORDS * VECTOR_BYTES
    return _Place(pointer, range(offset, offset + tile_bytes, VECTOR_BYTES), tile_bytes)


@dataclass(frozen=True)
class Ring:
    """Polynomials modulo x^size + 1. `root` has order 2^(layers + 1) modulo `modulus`."""

    modulus: int
    root: int
    layers: int
    size: int = 256

    def twiddle(self, layer: int, block: int) -> int:
        """In the order of FIPS 203 and 204."""
        exponent = int(f"{(1 << layer) + block:0{self.layers}b}"[::-1], 2)
        return pow(self.root, exponent, self.modulus)

    def block_root(self, block: int) -> int:
        """The transform's blocks are residues modulo x^degree - block_root."""
        return self.twiddle(self.layers - 1, block // 2) * (-1 if block % 2 else 1)


class Ntt:
    """Writes transforms into the kernel of `arithmetic`, whose `prepare` is left to the caller.

    With `ordered`, the transform is in the standards' order; without, each tile of four vectors stays
    transposed, which spares the scheduler a constraint. Methods take the bound on their input and
    return that on their output. Each pass may handle several polynomials, which then share its twiddles.
    """

    def __init__(self, arithmetic: Arithmetic, ring: Ring, *, ordered: bool = True) -> None:
        self.arithmetic = arithmetic
        self.k = arithmetic.k
        self.ring = ring
        self.ordered = ordered
        self.vectors = ring.size // self.k.lanes
        self._bytes = self.vectors * self.k.vector_bytes
        if pow(ring.root, 1 << ring.layers, ring.modulus) != ring.modulus - 1:
            raise KernelError(f"{ring.root} does not have order {2 << ring.layers} modulo {ring.modulus}")
        between_vectors = min(ring.layers, (self._bytes // VECTOR_BYTES).bit_length() - 1)
        merged = 3 if self.k.vector_registers > 8 else 2
        self.passes = [
            range(at, min(at + merged, between_vectors)) for at in range(0, between_vectors, merged)
        ]
        self.transposed = range(between_vectors, ring.layers)
        if (1 << len(self.transposed)) > WORDS:
            raise KernelError(f"{ring.layers} layers would split the words of a {ring.size}-lane polynomial")

    def forward(self, data: Register, bound: int, source: Source | None = None) -> int:
        """Transform into `data`, in place unless there is a source."""
        port = Vectors(self.k, data)
        bound = self.first_pass(port, source or port, bound)
        bound = self.middle_passes(data, bound)
        return self.last_pass(data, bound)

    def inverse(self, data: Register, bound: int, factor: int = 1, target: Target | None = None) -> int:
        """The exact inverse times `factor`, in place unless there is a target. Destroys `data`."""
        bound = self.last_pass(data, bound, inverse=True)
        bound = self.middle_passes(data, bound, inverse=True)
        port = Vectors(self.k, data)
        return self.first_pass(target or port, port, bound, inverse_factor=factor)

    def first_pass(
        self, target: Target, source: Source, bound: int, inverse_factor: int | None = None
    ) -> int:
        """The outermost layers, whose twiddles are the same for every tile. The inverse scales here."""
        layers, inverse = self.passes[0], inverse_factor is not None
        factors = self.factors(layers, 0, inverse)
        scale = None
        if inverse_factor is not None:
            scale = inverse_factor * pow(2, -self.ring.layers, self.ring.modulus)
            factors[0] *= scale
        twiddles = [self.arithmetic.encode(factor) for factor in factors]
        pitch = self.vectors >> len(layers)
        step = lcm(source.period, target.period)
        with self.k.loop(pitch // step, unroll=(1, 2) if step == 1 else (1,)):
            for column in range(step):
                indices = range(column, self.vectors, pitch)
                tile = [Value(source.load(index), bound) for index in indices]
                tile = self.butterflies(tile, twiddles, inverse)
                if scale is not None:
                    half = len(tile) // 2
                    tile[:half] = [
                        self.arithmetic.scale(x, self.arithmetic.encode(scale)) for x in tile[:half]
                    ]
                for index, value in zip(indices, tile, strict=True):
                    self.store(target, index, value)
            for port in dict.fromkeys([source, target]):
                port.advance(step)
        return max(value.bound for value in tile)

    def store(self, target: Target, index: int, value: Value) -> None:
        target.store(index, value.register)

    def middle_passes(
        self, data: Register, bound: int, inverse: bool = False, count: int = 1, transpose: bool = False
    ) -> int:
        """The other layers between vectors, in place, on `count` consecutive polynomials.

        With `transpose`, they do that for the last pass, which then needs no aligned groups of registers.
        """
        # Twins take two polynomials at once, or else two blocks of one.
        in_step = count - count % self.k.twins if self._bytes <= FURTHEST_TWIN or self.k.twins == 1 else 0
        shares = (range(in_step), self._by_polynomials), (range(in_step, count), self._by_blocks)
        for number in range(1, len(self.passes))[:: -1 if inverse else 1]:
            layers = self.passes[number]
            transposes = transpose and layers == self.passes[-1]
            span = self._bytes >> layers.start
            pitch = span >> len(layers)
            for polynomials, walk in (share for share in shares if share[0]):
                with walk(data, polynomials, layers, inverse) as (port, starts, twiddles):
                    for first in (
                        start + column for start in starts for column in range(0, pitch, VECTOR_BYTES)
                    ):
                        place = _Place(port.pointer, range(first, first + span, pitch), port.stride)
                        tile = self._load(place, bound, transpose=transposes and inverse)
                        tile = self.butterflies(tile, twiddles, inverse)
                        tile = self.make_room(tile, self.passes[number - 1]) if inverse else tile
                        self._store(place, tile, transpose=transposes and not inverse)
            bound = max(value.bound for value in tile)
        return bound

    @contextmanager
    def _by_polynomials(self, data: Register, polynomials: range, layers: range, inverse: bool) -> _Walk:
        """A loop over the blocks of a middle pass. Twins share their twiddles, so those are scalars."""
        k, blocks, span = self.k, 1 << layers.start, self._bytes >> layers.start
        port, starts = self._consecutive(data, polynomials[:: k.twins], stride=self._bytes)
        table = k.table(
            lane
            for block in range(blocks)
            for factor in self.factors(layers, block, inverse)
            for lane in self.arithmetic.encode(factor)
        )
        is_one_tile = len(starts) * span == VECTOR_BYTES << len(layers)
        with k.loop(blocks, {port.pointer: span}, unroll=(1, 2) if is_one_tile else (1,)):
            yield port, starts, self._scalar_twiddles(table, len(layers))

    @contextmanager
    def _by_blocks(self, data: Register, polynomials: range, layers: range, inverse: bool) -> _Walk:
        """The same, two blocks a trip. Twins have twiddles of their own, so those are vectors."""
        k, blocks, span = self.k, 1 << layers.start, self._bytes >> layers.start
        port, starts = self._consecutive(data, polynomials, stride=span)
        table = self._lanes_table(layers, k.twins, inverse)
        with k.loop(blocks // k.twins, {port.pointer: k.twins * span}):
            yield port, starts, self._vector_twiddles(table, len(layers))

    def last_pass(self, data: Register, bound: int, inverse: bool = False, count: int = 1) -> int:
        """The layers within a vector, in place, on `count` consecutive polynomials."""
        if not self.transposed:
            return bound
        (port, starts), table = self._consecutive(data, range(count)), self.twiddle_table(inverse)
        with self.k.loop(self.vectors // WORDS, unroll=(1, 2) if count == 1 else (1,)):
            twiddles = self.vector_twiddles(table)
            for place in (_tile(port.pointer, start) for start in starts):
                tile = self._load(place, bound, transpose=self.ordered or not inverse)
                tile = self.butterflies(tile, twiddles, inverse)
                tile = self.make_room(tile, self.passes[-1]) if inverse else tile
                self._store(place, tile, transpose=self.ordered or inverse)
            port.advance(WORDS)
        return max(value.bound for value in tile)

    def _consecutive(
        self, data: Register, polynomials: range, stride: int | None = None
    ) -> tuple[Vectors, list[int]]:
        """A port, and each polynomial's offset in it. It points at the middle if offsets need that."""
        is_near = (polynomials[-1] + 1) * self._bytes <= _REACH
        origin = 0 if is_near else polynomials[len(polynomials) // 2]
        port = Vectors(self.k, data, origin * self._bytes, stride=stride)
        return port, [(number - origin) * self._bytes for number in polynomials]

    def butterflies(self, tile: Sequence[Value], twiddles: Sequence[Factor], inverse: bool) -> list[Value]:
        """As many layers as there are twiddles for: the first layer's one, the second's two, and so on."""
        tile, arithmetic = list(tile), self.arithmetic
        for depth in range(len(twiddles).bit_length())[:: -1 if inverse else 1]:
            distance = len(tile) >> (depth + 1)
            for low in (index for index in range(len(tile)) if not index & distance):
                x, y = tile[low], tile[low + distance]
                if x.bound + (y.bound if inverse else arithmetic.scaled_bound(y.bound)) > arithmetic.limit:
                    x = arithmetic.reduce(x)
                if inverse and x.bound + y.bound > arithmetic.limit:
                    y = arithmetic.reduce(y)
                butterfly = arithmetic.gentleman_sande if inverse else arithmetic.cooley_tukey
                tile[low], tile[low + distance] = butterfly(
                    x, y, twiddles[(1 << depth) - 1 + low // (2 * distance)]
                )
        return tile

    def make_room(self, tile: Sequence[Value], next_layers: range) -> list[Value]:
        """Reduce the few sums that the next inverse pass would double too often, while it is known which."""
        room = self.arithmetic.limit >> len(next_layers)
        worthwhile = max(room, self.ring.modulus)
        return [self.arithmetic.reduce(value) if value.bound > worthwhile else value for value in tile]

    def load_tile(self, port: Vectors, first: int, bound: int, transpose: bool) -> list[Value]:
        return self._load(_tile(port.pointer, port.offset(first)), bound, transpose)

    def store_tile(self, port: Vectors, first: int, tile: Sequence[Value], transpose: bool) -> None:
        self._store(_tile(port.pointer, port.offset(first)), tile, transpose)

    def _load(self, place: _Place, bound: int, transpose: bool) -> list[Value]:
        k, (pointer, offsets, stride) = self.k, place
        if not transpose:
            return [Value(k.vld(pointer, offset, stride=stride), bound) for offset in offsets]
        groups = (k.load_group(WORDS, pointer, offset, stride=stride) for offset in offsets[::WORDS])
        return [Value(register, bound) for group in groups for register in group]

    def _store(self, place: _Place, tile: Sequence[Value], transpose: bool) -> None:
        (pointer, offsets, stride), registers = place, [value.register for value in tile]
        if transpose:
            for at in range(0, len(tile), WORDS):
                self.k.store_group(registers[at : at + WORDS], pointer, offsets[at], stride=stride)
        else:
            for offset, register in zip(offsets, registers, strict=True):
                self.k.vst(register, pointer, offset, stride=stride)

    def twiddle_table(self, inverse: bool) -> Register:
        """A pointer for `vector_twiddles`."""
        return self._lanes_table(self.transposed, WORDS * self.k.twins, inverse)

    def vector_twiddles(self, table: Register) -> list[Factor]:
        """Those of the next transposed tile."""
        return self._vector_twiddles(table, len(self.transposed))

    def _lanes_table(self, layers: range, side_by_side: int, inverse: bool) -> Register:
        """The twiddles of a pass whose vectors each hold parts of so many blocks."""
        lanes = []
        for first in range(0, 1 << layers.start, side_by_side):
            blocks = [self.factors(layers, block, inverse) for block in range(first, first + side_by_side)]
            for factors in zip(*blocks, strict=True):
                for part in zip(*map(self.arithmetic.encode, factors), strict=True):
                    lanes += [lane for lane in part for _ in range(self.k.lanes // side_by_side)]
        return self.k.table(lanes)

    def _vector_twiddles(self, table: Register, layers: int) -> list[Factor]:
        k, parts = self.k, len(self.arithmetic.encode(1))
        return [[k.vldp(table, k.vector_bytes) for _ in range(parts)] for _ in range((1 << layers) - 1)]

    def _scalar_twiddles(self, table: Register, layers: int) -> list[Factor]:
        load, size = (self.k.lh, 2) if self.k.lane_bits == 16 else (self.k.lw, 4)
        parts = len(self.arithmetic.encode(1))
        scalars = [load(table, size * index) for index in range(parts * ((1 << layers) - 1))]
        self.k.advance(table, size * len(scalars))
        return [scalars[at : at + parts] for at in range(0, len(scalars), parts)]

    def factors(self, layers: range, block: int, inverse: bool) -> list[int]:
        """The twiddles of one block of a pass, in the order that `butterflies` takes."""
        return [
            pow(self.ring.twiddle(layer, (block << depth) + part), -1 if inverse else 1, self.ring.modulus)
            for depth, layer in enumerate(layers)
            for part in range(1 << depth)
        ]
