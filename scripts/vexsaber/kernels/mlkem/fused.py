"""The kernels of sw/mlkem/fused.h: each pass of the transform with the steps beside it, and the products.

R is 2^16. Products are Montgomery's, so a sum of them is short of a factor R until it is finished.
"""

from collections.abc import Callable, Iterator, Sequence

from vexsaber.kernels.bounds import require_within
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import VECTOR_BYTES, Kernel, Register, assembly
from vexsaber.kernels.mlkem import passes, vector
from vexsaber.kernels.mlkem.passes import HALF, HALF_BYTES, halves
from vexsaber.kernels.vector.modular import Fused, Value, centred
from vexsaber.reference.mlkem import GAMMAS, Q
from vexsaber.soc import Soc

R = 2**16
_ETA2 = 2
_KEY_BITS = 12
_KEY_BOUND = 2**_KEY_BITS - 1  # a secret key need not be reduced
_POLYNOMIAL_BYTES = 2 * HALF_BYTES
_PACKED_BYTES = 32 * _KEY_BITS

# The even and the odd coefficients of eight pairs.
Tile = tuple[Value, Value]


def _start(name: str, unit: Soc) -> tuple[Kernel, Fused]:
    k = Kernel(f"mlkem_{name}", unit, lane_bits=16)
    return k, Fused(k, Q)


def _fields(k: Kernel, packed: Register, width: int, index: int) -> Register:
    return k.vldb(k.pointer(packed, index * width), width)


def _noise(k: Kernel, noise: Register, eta: int, index: int) -> Value:
    return Value(k.vbinom(_fields(k, noise, 2 * eta, index), eta), eta)


def _decompressed(k: Kernel, packed: Register, d: int, index: int) -> Value:
    return Value(k.vrdmulh(k.vsll(_fields(k, packed, d, index), 15 - d), Q), Q)


def _forward(unit: Soc, eta1: int, du: int) -> tuple[list[Kernel], int]:
    """Also returns the bound on a transform."""
    sources: dict[str, Callable[[Kernel, Register, int], Value]] = {
        "noise": lambda k, noise, index: _noise(k, noise, eta1, index),
        "u": lambda k, packed, index: _decompressed(k, packed, du, index),
        "plain": lambda k, f, index: Value(k.vld(f, index * VECTOR_BYTES), Q),
    }

    def columns(name: str) -> tuple[Kernel, int]:
        k, arithmetic = _start(f"ntt_columns_{name}", unit)
        out, source = k.arguments(2)
        return k, passes.forward_columns(arithmetic, out, lambda index: sources[name](k, source, index))

    first, bounds = zip(*map(columns, sources), strict=True)
    k, arithmetic = _start("ntt_rows", unit)
    return [*first, k], passes.forward_rows(arithmetic, k.arguments(1)[0], max(bounds))


def _tile(k: Kernel, transform: Register, bounds: Sequence[int], offset: int = 0) -> Tile:
    even, odd = (Value(k.vld(transform, offset + b0 * HALF_BYTES), bounds[b0]) for b0 in range(2))
    return even, odd


def _store_tile(k: Kernel, transform: Register, tile: Tile) -> None:
    for b0, value in enumerate(tile):
        k.vst(value.register, transform, b0 * HALF_BYTES)


def _entry_tile(k: Kernel, entry: Register, offset: int = 0) -> Tile:
    return halves(k, *(Value(k.vld(entry, offset + n * VECTOR_BYTES), _KEY_BOUND) for n in range(2)))


def _packed_tile(k: Kernel, cursor: Register) -> Tile:
    return halves(k, *(Value(k.vldb(cursor, _KEY_BITS), _KEY_BOUND) for _ in range(2)))


def _roots(arithmetic: Fused) -> Register:
    pairs = (8 * tile + lane // 2 + 4 * (lane % 2) for tile in range(HALF) for lane in range(8))
    return arithmetic.k.table(arithmetic.encode(GAMMAS[pair])[0] for pair in pairs)


def _products(
    arithmetic: Fused, terms: Iterator[tuple[Tile, Tile]], roots: Register, start: Tile | None = None
) -> Tile:
    """The sum of (a0 + a1 x)(b0 + b1 x) / R. The terms in x^2 are summed first, so x^2 is replaced once."""
    even, odd = start or (None, None)
    square = None
    for (a0, a1), (b0, b1) in terms:
        square = arithmetic.multiply(a1, b1, square)
        odd = arithmetic.multiply(a0, b1, odd)
        even = arithmetic.multiply(a0, b0, even)
        odd = arithmetic.multiply(a1, b0, odd)
    assert square and odd
    return arithmetic.multiply(square, Value(arithmetic.k.vldp(roots, VECTOR_BYTES), Q // 2), even), odd


def _dot(unit: Soc, rank: int, bound: int, *, packed: bool) -> tuple[Kernel, list[int]]:
    """Also returns the bounds on the even and the odd sums."""
    k, arithmetic = _start("dot_key" if packed else "dot_row", unit)
    out, left, right = k.arguments(3)
    cursors = [k.pointer(left, term * _PACKED_BYTES) for term in range(rank if packed else 0)]
    roots = _roots(arithmetic)
    steps = {out: VECTOR_BYTES, right: VECTOR_BYTES} | ({} if packed else {left: 2 * VECTOR_BYTES})
    with k.loop(HALF, steps, unroll=(4,)):
        terms = (
            (
                _packed_tile(k, cursors[term]) if packed else _entry_tile(k, left, term * _POLYNOMIAL_BYTES),
                _tile(k, right, (bound, bound), term * _POLYNOMIAL_BYTES),
            )
            for term in range(rank)
        )
        _store_tile(k, out, tile := _products(arithmetic, terms, roots))
    return k, [value.bound for value in tile]


def _multiply_entry(unit: Soc, rank: int) -> tuple[Kernel, list[int]]:
    """Also returns the bounds on a sum after `rank` calls."""
    k, arithmetic = _start("multiply_entry", unit)
    total, entry, secret = k.arguments(3)
    roots = _roots(arithmetic)
    with k.loop(HALF, {total: VECTOR_BYTES, entry: 2 * VECTOR_BYTES}, unroll=(4,)):
        term = _entry_tile(k, entry), _packed_tile(k, secret)
        _store_tile(k, total, tile := _products(arithmetic, iter([term]), roots, _tile(k, total, (0, 0))))
    bounds = [rank * value.bound for value in tile]
    require_within(max(bounds), arithmetic.limit)
    return k, bounds


def _encode(unit: Soc, bound: int, sum_bounds: Sequence[int] | None = None) -> Kernel:
    """Of a transform, or of a sum of products plus a transform."""
    k, arithmetic = _start("encode_sum" if sum_bounds else "encode_transform", unit)
    out, *sources = k.arguments(3 if sum_bounds else 2)
    with k.loop(HALF, dict.fromkeys(sources, VECTOR_BYTES), unroll=(8,)):
        tile = [*_tile(k, sources[0], (bound, bound))]
        if sum_bounds:
            lift = Value(k.constant(*arithmetic.encode(R)), Q // 2)
            products = _tile(k, sources[1], sum_bounds)
            tile = [arithmetic.multiply(x, lift, addend) for x, addend in zip(products, tile, strict=True)]
        for value in halves(k, *map(arithmetic.reduce, tile)):
            require_within(value.bound, Q - 1)
            k.vcmplt(value.register, 0)
            k.vstb(k.vaddp(value.register, Q), out, _KEY_BITS)
    return k


class _Compression:
    """Compress_d in one or two multiplications, of a value that comes times `factor`.

    With r = -2^d x centred modulo q, the rounded quotient is (2^d x + r) / q, which is r / q modulo 2^d.
    Montgomery's product with 1 centres exactly: its result is within (2^15 q + |lane|) / R < (q + 1) / 2.
    """

    def __init__(self, arithmetic: Fused, out: Register, d: int) -> None:
        self._arithmetic, self._out, self._d = arithmetic, out, d
        self.factor = -(R << d)

    def plus(self, value: Value, small: Value, times: int = 1) -> Value:
        """Adds a multiple of a value that is small enough to need no reduction."""
        multiple = centred(times * self.factor, Q)
        total = self._arithmetic.k.vmla(value.register, small.register, multiple)
        return Value(total, value.bound + small.bound * abs(multiple))

    def store(self, index: int, value: Value) -> None:
        k, d = self._arithmetic.k, self._d
        require_within(value.bound, self._arithmetic.limit)
        remainder, inverse = k.vmulm(value.register, 1), pow(Q, -1, 1 << d)
        k.vstb(remainder if inverse == 1 else k.vmul(remainder, inverse), k.pointer(self._out, index * d), d)


def _to_ciphertext(unit: Soc, bound: int, d: int, *, with_message: bool) -> Kernel:
    k, arithmetic = _start(f"intt_columns_{'v' if with_message else 'u'}", unit)
    out, data, noise, message = k.arguments(4)
    compression = _Compression(arithmetic, out, d)

    def store(index: int, value: Value) -> None:
        value = compression.plus(value, _noise(k, noise, _ETA2, index))
        if with_message:
            value = compression.plus(value, Value(_fields(k, message, 1, index), 1), times=(Q + 1) // 2)
        compression.store(index, value)

    passes.inverse_columns(arithmetic, data, bound, R * compression.factor, store)
    return k


def _to_message(unit: Soc, bound: int, dv: int) -> Kernel:
    k, arithmetic = _start("intt_columns_message", unit)
    out, data, v = k.arguments(3)
    compression = _Compression(arithmetic, out, 1)
    factor = Value(k.constant(*arithmetic.encode(compression.factor)), Q // 2)

    def store(index: int, negated: Value) -> None:
        compression.store(index, arithmetic.multiply(_decompressed(k, v, dv, index), factor, negated))

    passes.inverse_columns(arithmetic, data, bound, -R * compression.factor, store)
    return k


def _to_plain(unit: Soc, bound: int) -> Kernel:
    k, arithmetic = _start("intt_columns_plain", unit)
    out, data = k.arguments(2)
    passes.inverse_columns(
        arithmetic, data, bound, R, lambda index, value: k.vst(value.register, out, index * VECTOR_BYTES)
    )
    return k


def _fused(unit: Soc, rank: int, eta1: int, du: int, dv: int, lean: bool) -> Iterator[Kernel]:
    k, arithmetic = _start("set_modulus", unit)
    arithmetic.prepare()
    yield k

    forward, bound = _forward(unit, eta1, du)
    yield from forward
    if lean:
        products = [_multiply_entry(unit, rank)]
    else:
        products = [_dot(unit, rank, bound, packed=packed) for packed in (False, True)]
    yield from (k for k, _ in products)
    sum_bounds = [max(bounds[b0] for _, bounds in products) for b0 in range(2)]
    yield _encode(unit, bound)
    yield _encode(unit, bound, sum_bounds)

    k, arithmetic = _start("intt_rows", unit)
    half_done = passes.inverse_rows(arithmetic, k.arguments(1)[0], sum_bounds)
    yield k
    yield _to_ciphertext(unit, half_done, du, with_message=False)
    yield _to_ciphertext(unit, half_done, dv, with_message=True)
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
