"""The fused steps of sw/mldsa/poly.h. One whose instruction group is absent is left to portable C."""

from collections.abc import Sequence

from vexsaber.kernels.bounds import require_within
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import VECTOR_BYTES, Kernel, Register, assembly
from vexsaber.kernels.mldsa.lanes import (
    LANE_RING,
    TRANSFORMED,
    VECTORS,
    NearlyCentredNtt,
    Range,
    fused,
    in_every_lane,
    modular_kernel,
    plus_multiple,
    raised_if_below,
)
from vexsaber.kernels.vector.modular import Value
from vexsaber.kernels.vector.ntt import Ntt
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import Fields, Halfwords, Vectors, lanewise, narrowed, step
from vexsaber.reference.mldsa import D, MlDsa, Q
from vexsaber.soc import Soc

_AFTER_A_PASS = VECTORS - VECTORS // 8  # from where the outermost pass leaves a port, to the next polynomial
_SUM_BITS = 24


class _BelowTop(Fields):
    """Coefficients that are packed as their distance below `top`."""

    def __init__(self, k: Kernel, base: Register, width: int, top: int) -> None:
        super().__init__(k, base, width)
        self._top = in_every_lane(k, top)

    def load(self, index: int) -> Register:
        return self._k.vsub(self._top.register, super().load(index))


def _packed_transform(name: str, unit: Soc, width: int, top: int) -> Kernel:
    k, arithmetic = modular_kernel(name, unit)
    out, packed = k.arguments(2)
    ntt = Ntt(arithmetic, LANE_RING)
    require_within(ntt.forward(out, 1 << width, _BelowTop(k, packed, width, top)), TRANSFORMED)
    return k


def _ntt_mask(unit: Soc, parameters: MlDsa) -> Kernel:
    """After the first pass the polynomials go together, and so share each load of a twiddle."""
    k, arithmetic = modular_kernel("ntt_mask", unit)
    out, packed = k.arguments(2)
    ntt, count = Ntt(arithmetic, LANE_RING), parameters.ell
    target, source = Vectors(k, out), _BelowTop(k, packed, parameters.z_bits, parameters.gamma1)
    with k.loop(count):
        bound = ntt.first_pass(target, source, parameters.gamma1)
        target.advance(_AFTER_A_PASS)
        source.skip(_AFTER_A_PASS)
    bound = ntt.middle_passes(out, bound, count=count)
    require_within(ntt.last_pass(out, bound, count=count), TRANSFORMED)
    return k


def _intt_rows(unit: Soc, parameters: MlDsa) -> Kernel:
    """The polynomials go together through all passes but the outermost, and share each load of a twiddle."""
    k, arithmetic = modular_kernel("intt_rows", unit)
    (data,), ntt = k.arguments(1), NearlyCentredNtt(arithmetic, LANE_RING)
    bound = ntt.last_pass(data, 5 * Q, inverse=True, count=parameters.k)
    bound = ntt.middle_passes(data, bound, inverse=True, count=parameters.k)
    port = Vectors(k, data)
    with k.loop(parameters.k):
        ntt.first_pass(port, port, bound, inverse_factor=arithmetic.radix)
        port.advance(_AFTER_A_PASS)
    return k


def _polynomials(k: Kernel, base: Register, count: int, first: int = 0) -> tuple[Vectors, range]:
    """A port, and each polynomial's index in it.

    It points at the middle one, since an offset reaches only four polynomials in each direction.
    """
    middle = count // 2 * VECTORS
    port = Vectors(k, base, VECTOR_BYTES * (first * VECTORS + middle))
    return port, range(-middle, count * VECTORS - middle, VECTORS)


def _dot_rows(unit: Soc, parameters: MlDsa) -> Kernel:
    """Each vector of b is loaded once for all the rows."""
    k, arithmetic = modular_kernel("dot_rows", unit)
    out, a, b = k.arguments(3)

    target, rows = _polynomials(k, out, parameters.k)
    right, columns = _polynomials(k, b, parameters.ell)
    matrix = [
        _polynomials(k, a, parameters.ell, first=row * parameters.ell)[0] for row in range(parameters.k)
    ]
    with k.loop(VECTORS, unroll=(1,)):
        totals: Sequence[Value | None] = [None] * parameters.k
        for column in columns:
            factor = Value(right.load(column), TRANSFORMED)
            entries = [Value(left.load(column), Q) for left in matrix]
            totals = sums = [
                arithmetic.multiply(entry, factor, total)
                for entry, total in zip(entries, totals, strict=True)
            ]
        for row, total in zip(rows, sums, strict=True):
            require_within(total.bound, 4 * Q)
            target.store(row, total.register)
        for port in (target, right, *matrix):
            port.advance(1)
    return k


def _z_exceeds(unit: Soc, parameters: MlDsa) -> Kernel:
    k = Kernel("mldsa_z_exceeds", unit)
    allowed = Range(k, parameters.beta + 1, 2 * parameters.gamma1 - parameters.beta - 1)

    one = in_every_lane(k, 1)

    def check(field: Vector) -> tuple[()]:
        allowed.check_biased(plus_multiple(field, one, allowed.bias))  # the multiplier relieves the add pipe
        return ()

    lanewise(k, check, [], Fields(k, k.arguments(1)[0], parameters.z_bits))
    k.returns(allowed.any_outside())
    return k


def _round_key(unit: Soc, parameters: MlDsa) -> Kernel:
    """With x = t + 2^(d-1) - 1, t1 is the top of x, and the field of t0 is the rest of x inverted."""
    k, half = Kernel("mldsa_round_key", unit), (1 << (D - 1)) - 1
    t1, t0, t, s2, spare = k.arguments(5)

    def split(product: Vector, s2_field: Vector) -> tuple[Vector, Vector]:
        x = raised_if_below(plus_multiple(product, s2_field, -1) + (parameters.eta + half), half)
        return x.apply("vdmulh", 1 << (31 - D)), x

    sources = Vectors(k, t), Fields(k, s2, parameters.eta_bits)
    lanewise(k, split, [Fields(k, t1, 10), Halfwords(k, spare)], *sources)
    with narrowed(k):  # 32-bit lanes pack at even widths only
        lanewise(k, lambda x: [x ^ -1], [Fields(k, t0, D)], Vectors(k, spare))
    return k


def _pack_nibbles(unit: Soc, parameters: MlDsa) -> Kernel:
    def field(nibble: Vector) -> Vector:
        if parameters.eta == 4:
            return nibble
        return plus_multiple(nibble, nibble.apply("vdmulh", (1 << 15) // 5 + 1), -5)

    return step(Kernel("mldsa_pack_nibbles", unit, lane_bits=16), field, parameters.eta_bits, 16)


def _accumulate(unit: Soc) -> Kernel:
    k, arithmetic = modular_kernel("accumulate", unit)
    sums, a, b, groups = k.arguments(4)
    old, new = Fields(k, sums, _SUM_BITS, signed=True), Fields(k, sums, _SUM_BITS)
    left, right, largest = Vectors(k, a), Vectors(k, b), 1 << (_SUM_BITS - 1)
    with k.loop(groups):
        totals = [
            arithmetic.multiply(
                Value(left.load(index), Q),
                Value(right.load(index), TRANSFORMED),
                Value(old.load(index), largest),
            )
            for index in range(2)
        ]
        for index, total in enumerate(map(arithmetic.reduce, totals)):
            require_within(total.bound, largest - 1)
            new.store(index, total.register)
        left.advance(2)
        right.advance(2)
    return k


def _unpack_sums(unit: Soc) -> Kernel:
    k = Kernel("mldsa_unpack_sums", unit)
    out, sums = k.arguments(2)
    lanewise(k, lambda x: [x], [Vectors(k, out)], Fields(k, sums, _SUM_BITS, signed=True))
    return k


def kernels(unit: Soc, parameters: MlDsa) -> Assembly:
    text = fused(_dot_rows(unit, parameters), "dot") + fused(_intt_rows(unit, parameters), "intt")
    if not unit.has("bitfield"):
        return text
    small = _packed_transform("ntt_small", unit, parameters.eta_bits, parameters.eta)
    z = _packed_transform("ntt_z", unit, parameters.z_bits, parameters.gamma1)
    return (
        text
        + fused(small, "unpack_small", "ntt")
        + fused(z, "unpack_z", "ntt")
        + fused(_ntt_mask(unit, parameters), "ntt_z", "unpack_z", "ntt")
        + fused(_z_exceeds(unit, parameters), "unpack_z", "exceeds")
        + fused(_round_key(unit, parameters), "unpack_small", "add", "power2round", "pack_t0")
        + fused(_pack_nibbles(unit, parameters), "pack_small")
        + assembly(_accumulate(unit), _unpack_sums(unit))
    )
