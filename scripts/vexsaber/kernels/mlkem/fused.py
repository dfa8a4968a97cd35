"""The kernels of sw/mlkem/fused.h: each pass of the transform with the steps beside it, and the products.

R is 2^16. Products are Montgomery's, so a sum of them is short of a factor R until it is finished.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial

from vexsaber.kernels.bounds import require_within
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import VECTOR_BYTES, Kernel, PairedKernel, Register, assembly
from vexsaber.kernels.mlkem import passes, vector
from vexsaber.kernels.mlkem.passes import HALF, HALF_BYTES, HalfDone, Load, halves, with_room
from vexsaber.kernels.vector.modular import Fused, Value, centred
from vexsaber.kernels.vector.ports import Fields, Vectors
from vexsaber.reference.mlkem import GAMMAS, Q
from vexsaber.soc import Soc

R = 2**16
_ETA2 = 2
_KEY_BITS = 12
_KEY_BOUND = 2**_KEY_BITS - 1  # a secret key need not be reduced
_POLYNOMIAL_BYTES = 2 * HALF_BYTES
_PACKED_BYTES = 32 * _KEY_BITS

# A sum of products is short of a factor R, and an inverse of it must make up for that.
_PLAIN_FACTOR = R
# What the lanes of `_remainders` lack.
_REMAINDER_FACTOR = -pow(R, -1, Q)

# The even and the odd coefficients of eight pairs, or of sixteen where vectors have twins.
Tile = tuple[Value, Value]
_Source = Callable[[Kernel, Register], Load]


def _start(name: str, unit: Soc) -> tuple[Kernel, Fused]:
    k = PairedKernel(f"mlkem_{name}", unit, lane_bits=16)
    return k, Fused(k, Q)


def _plain(k: Kernel, f: Register) -> Load:
    vectors = Vectors(k, f)
    return lambda index: Value(vectors.load(index), Q)


def _noise(k: Kernel, noise: Register, eta: int) -> Load:
    fields = Fields(k, noise, 2 * eta)
    return lambda index: Value(k.vbinom(fields.load(index), eta), eta)


def _remainders(k: Kernel, packed: Register, d: int) -> Load:
    """Decompress_d times -R, in one multiplication.

    With r = y q centred modulo 2^d, the rounded quotient is (y q - r) / 2^d, which is -r / 2^d modulo q.
    The lane wraps to r at its top.
    """
    fields = Fields(k, packed, d)
    return lambda index: Value(k.vmul(fields.load(index), Q << (16 - d)), R // 2)


def _decompressed(k: Kernel, packed: Register, d: int) -> Load:
    arithmetic, remainders = Fused(k, Q), _remainders(k, packed, d)
    return lambda index: arithmetic.scale(remainders(index), arithmetic.encode(_REMAINDER_FACTOR))


def _forward(unit: Soc, eta1: int, du: int) -> tuple[list[Kernel], int]:
    """Also returns the bound on a transform."""

    def columns(name: str, lower: _Source, upper: _Source, upper_factor: int = 1) -> tuple[Kernel, int]:
        k, arithmetic = _start(f"ntt_columns_{name}", unit)
        out, source = k.arguments(2)
        # Without twins, each load of the first round leaves a pointer for one of the second. The scalar
        # registers can keep those of one half.
        upper_half = upper(k, source) if k.twins > 1 else lambda index: upper(k, source)(index)
        return k, passes.forward_columns(arithmetic, out, lower(k, source), upper_half, upper_factor)

    noise = partial(_noise, eta=eta1)
    first = [
        columns("noise", noise, noise),
        columns("u", partial(_decompressed, d=du), partial(_remainders, d=du), _REMAINDER_FACTOR),
        columns("plain", _plain, _plain),
    ]
    k, arithmetic = _start("ntt_rows", unit)
    bound = passes.forward_rows(arithmetic, k.arguments(1)[0], max(bound for _, bound in first))
    return [*(each for each, _ in first), k], bound


class _Tiles:
    """A loop over the tiles of polynomials. Each method that takes a pointer gives the current tile there."""

    def __init__(self, arithmetic: Fused) -> None:
        self._k, self._arithmetic = arithmetic.k, arithmetic
        self._steps: dict[Register, int] = {}

    def loop(self, unroll: int) -> AbstractContextManager[None]:
        return self._k.loop(HALF // self._k.twins, self._steps, unroll=(unroll,))

    def transform(self, pointer: Register, bounds: Sequence[int], number: int = 0) -> Tile:
        self._steps[pointer] = self._k.vector_bytes
        places = (number * _POLYNOMIAL_BYTES + b0 * HALF_BYTES for b0 in range(2))
        even, odd = (Value(self._k.vld(pointer, at), bound) for at, bound in zip(places, bounds, strict=True))
        return even, odd

    def store(self, pointer: Register, tile: Tile) -> None:
        self._steps[pointer] = self._k.vector_bytes
        for b0, value in enumerate(tile):
            self._k.vst(value.register, pointer, b0 * HALF_BYTES)

    def entry(self, pointer: Register, number: int = 0) -> Tile:
        k = self._k
        self._steps[pointer] = 2 * k.vector_bytes
        places = (number * _POLYNOMIAL_BYTES + n * VECTOR_BYTES for n in range(2))
        return halves(k, *(Value(k.vld(pointer, at, stride=2 * VECTOR_BYTES), _KEY_BOUND) for at in places))

    def decoded(self, pointer: Register, number: int = 0) -> Tile:
        k, cursors = self._k, self._cursors(pointer, number)
        return halves(k, *(Value(k.vldb(at, _KEY_BITS, stride=2 * _KEY_BITS), _KEY_BOUND) for at in cursors))

    def encode(self, pointer: Register, tile: Tile) -> None:
        k, values = self._k, halves(self._k, *map(self._arithmetic.reduce, tile))
        for cursor, value in zip(self._cursors(pointer, 0), values, strict=True):
            require_within(value.bound, Q - 1)
            k.vcmplt(value.register, 0)
            k.vstb(k.vaddp(value.register, Q), cursor, _KEY_BITS, stride=2 * _KEY_BITS)

    def products(self, terms: Iterable[tuple[Tile, Tile]], start: Tile | None = None) -> Tile:
        """The sum of (a0 + a1 x)(b0 + b1 x) / R. Its terms in x^2 are summed before x^2 is replaced."""
        k, arithmetic = self._k, self._arithmetic
        even, odd = start or (None, None)
        square = None
        for (a0, a1), (b0, b1) in terms:
            square = arithmetic.multiply(a1, b1, square)
            odd = arithmetic.multiply(a0, b1, odd)
            even = arithmetic.multiply(a0, b0, even)
            odd = arithmetic.multiply(a1, b0, odd)
        assert square and odd
        pairs = (8 * tile + lane // 2 + 4 * (lane % 2) for tile in range(HALF) for lane in range(8))
        with k.outside_loops():
            roots = k.table(arithmetic.encode(GAMMAS[pair])[0] for pair in pairs)
        return arithmetic.multiply(square, Value(k.vldp(roots, k.vector_bytes), Q // 2), even), odd

    def plus_products(self, tile: Tile, products: Tile) -> Tile:
        lift = Value(self._k.constant(*self._arithmetic.encode(R)), Q // 2)
        even, odd = (self._arithmetic.multiply(y, lift, x) for x, y in zip(tile, products, strict=True))
        return even, odd

    def _cursors(self, pointer: Register, number: int) -> list[Register]:
        """For a tile's two vectors of fields. With twins, each of them skips the other's."""
        k = self._k
        with k.outside_loops():
            cursors = [k.pointer(pointer, number * _PACKED_BYTES + n * _KEY_BITS) for n in range(k.twins)]
        return [cursors[0], cursors[-1]]


def _bounds(tile: Tile) -> list[int]:
    return [value.bound for value in tile]


def _dot(unit: Soc, name: str, rank: int, bound: int) -> tuple[Kernel, list[int]]:
    """Also returns the bounds on the even and the odd sums."""
    k, arithmetic = _start(name, unit)
    (out, left, right), tiles = k.arguments(3), _Tiles(arithmetic)

    def term(j: int) -> tuple[Tile, Tile]:
        a = tiles.entry(left, j) if name == "dot_row" else tiles.decoded(left, j)
        return a, tiles.decoded(right, j) if name == "dot_encoded" else tiles.transform(right, [bound] * 2, j)

    with tiles.loop(unroll=4):
        tiles.store(out, total := tiles.products(map(term, range(rank))))
    return k, _bounds(total)


def _multiply_entry(unit: Soc, rank: int) -> tuple[Kernel, list[int]]:
    """Also returns the bounds on a sum after `rank` calls."""
    k, arithmetic = _start("multiply_entry", unit)
    (total, entry, secret), tiles = k.arguments(3), _Tiles(arithmetic)
    with tiles.loop(unroll=4):
        term = tiles.entry(entry), tiles.decoded(secret)
        tiles.store(total, tile := tiles.products([term], tiles.transform(total, (0, 0))))
    bounds = [rank * bound for bound in _bounds(tile)]
    require_within(max(bounds), arithmetic.limit)
    return k, bounds


def _encode_transform(unit: Soc, bound: int) -> Kernel:
    k, arithmetic = _start("encode_transform", unit)
    (out, transform), tiles = k.arguments(2), _Tiles(arithmetic)
    with tiles.loop(unroll=8):
        tiles.encode(out, tiles.transform(transform, [bound] * 2))
    return k


def _encode_sum(unit: Soc, bound: int, sum_bounds: Sequence[int]) -> Kernel:
    k, arithmetic = _start("encode_sum", unit)
    (out, transform, total), tiles = k.arguments(3), _Tiles(arithmetic)
    with tiles.loop(unroll=8):
        addend = tiles.transform(transform, [bound] * 2)
        tiles.encode(out, tiles.plus_products(addend, tiles.transform(total, sum_bounds)))
    return k


def _encode_row(unit: Soc, rank: int, bound: int) -> Kernel:
    k, arithmetic = _start("encode_row", unit)
    (out, transform, entries, transforms), tiles = k.arguments(4), _Tiles(arithmetic)
    with tiles.loop(unroll=4):
        terms = ((tiles.entry(entries, j), tiles.transform(transforms, [bound] * 2, j)) for j in range(rank))
        total = tiles.products(terms)
        tiles.encode(out, tiles.plus_products(tiles.transform(transform, [bound] * 2), total))
    return k


def _compression_factor(d: int) -> int:
    return -(R << d)


class _Compression:
    """Compress_d in one or two multiplications, of a value that comes times `factor`.

    With r = -2^d x centred modulo q, the rounded quotient is (2^d x + r) / q, which is r / q modulo 2^d.
    Montgomery's product with 1 centres exactly: its result is within (2^15 q + |lane|) / R < (q + 1) / 2.
    """

    def __init__(self, arithmetic: Fused, packed: Register, d: int) -> None:
        self._arithmetic, self._k, self._d = arithmetic, arithmetic.k, d
        self._fields = Fields(self._k, packed, d)
        self._inverse = pow(Q, -1, 1 << d)
        self._differences: Register | None = None
        self.factor = _compression_factor(d)

    def plus(self, value: Value, small: Value, times: int = 1) -> Value:
        """Adds a multiple of a value that is small enough to need no reduction."""
        multiple = centred(times * self.factor, Q)
        growth = small.bound * abs(multiple)
        value = with_room(self._arithmetic, value, growth)
        return Value(self._k.vmla(value.register, small.register, multiple), value.bound + growth)

    def store(self, index: int, value: Value) -> None:
        remainder = self._remainder(value)
        self._fields.store(index, remainder if self._inverse == 1 else self._k.vmul(remainder, self._inverse))

    def compare(self, index: int, value: Value) -> None:
        """With the fields that are there already."""
        k, remainder, fields = self._k, self._remainder(value), self._fields.load(index)
        wrong = k.vxor(fields, remainder) if self._inverse == 1 else k.vmla(fields, remainder, -self._inverse)
        self._differences = k.vor(self._differences, wrong) if self._differences else wrong

    def difference(self) -> Register:
        """A scalar that is zero exactly if all that were compared are equal."""
        assert self._differences
        return self._k.fold("or", self._k.vsll(self._differences, 16 - self._d))

    def _remainder(self, value: Value) -> Register:
        require_within(value.bound, self._arithmetic.limit)
        return self._k.vmulm(value.register, 1)


def _to_ciphertext(unit: Soc, half_done: HalfDone, part: str, d: int, *, compares: bool) -> Kernel:
    k, arithmetic = _start(f"intt_columns_{part}{'_difference' if compares else ''}", unit)
    packed, data, noise, message = k.arguments(4)
    compression = _Compression(arithmetic, packed, d)
    errors, bits = _noise(k, noise, _ETA2), Fields(k, message, 1)

    def finish(index: int, value: Value) -> None:
        value = compression.plus(value, errors(index))
        if part == "v":
            value = compression.plus(value, Value(bits.load(index), 1), times=(Q + 1) // 2)
        (compression.compare if compares else compression.store)(index, value)

    passes.inverse_columns(arithmetic, data, half_done, _PLAIN_FACTOR * compression.factor, finish)
    if compares:
        k.returns(compression.difference())
    return k


def _to_message(unit: Soc, half_done: HalfDone, dv: int) -> Kernel:
    k, arithmetic = _start("intt_columns_message", unit)
    out, data, packed = k.arguments(3)
    compression, v = _Compression(arithmetic, out, 1), _remainders(k, packed, dv)
    factor = Value(k.constant(*arithmetic.encode(compression.factor * _REMAINDER_FACTOR)), Q // 2)

    def finish(index: int, negated: Value) -> None:
        compression.store(index, arithmetic.multiply(v(index), factor, negated))

    passes.inverse_columns(arithmetic, data, half_done, -_PLAIN_FACTOR * compression.factor, finish)
    return k


def _to_plain(unit: Soc, half_done: HalfDone) -> Kernel:
    k, arithmetic = _start("intt_columns_plain", unit)
    out, data = k.arguments(2)
    vectors = Vectors(k, out)
    passes.inverse_columns(
        arithmetic, data, half_done, _PLAIN_FACTOR, lambda index, value: vectors.store(index, value.register)
    )
    return k


def _fused(unit: Soc, rank: int, eta1: int, du: int, dv: int, lean: bool) -> Iterator[Kernel]:
    k, arithmetic = _start("set_modulus", unit)
    arithmetic.prepare()
    yield k

    forward, bound = _forward(unit, eta1, du)
    yield from forward
    if lean:
        products = [_multiply_entry(unit, rank), _dot(unit, "dot_encoded", rank, bound)]
    else:
        products = [_dot(unit, name, rank, bound) for name in ("dot_row", "dot_key")]
    yield from (k for k, _ in products)
    sum_bounds = [max(bounds[b0] for _, bounds in products) for b0 in range(2)]
    yield _encode_transform(unit, bound)
    yield _encode_sum(unit, bound, sum_bounds)
    if not lean:
        yield _encode_row(unit, rank, bound)

    # Most inverses end in u, so the row pass gives all the factor that u needs.
    k, arithmetic = _start("intt_rows", unit)
    factor = _PLAIN_FACTOR * _compression_factor(du)
    half_done = passes.inverse_rows(arithmetic, k.arguments(1)[0], sum_bounds, factor)
    yield k
    for part, d in (("u", du), ("v", dv)):
        yield from (_to_ciphertext(unit, half_done, part, d, compares=each) for each in (False, True))
    yield _to_message(unit, half_done, dv)
    yield _to_plain(unit, half_done)


def kernels(unit: Soc, rank: int, eta1: int, du: int, dv: int, lean: bool = False) -> Assembly:
    """The separate kernels, and the fused ones if the SoC has the groups for them."""
    separate = vector.kernels(unit, rank, eta1, du, dv)
    if not unit.has("butterfly", "bitfield", "binomial"):
        return separate
    # They share layouts of their own, so each stands for every step that any of them does.
    steps = {*separate.frames, "mlkem_multiply_add"} - {"mlkem_is_reduced"}
    return separate + assembly(*_fused(unit, rank, eta1, du, dv, lean)).stating(fuses=sorted(steps))
