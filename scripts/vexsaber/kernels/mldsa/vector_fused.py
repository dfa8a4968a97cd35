"""The fused steps of sw/mldsa/poly.h. One whose instruction group is absent is left to portable C."""

from itertools import product

from vexsaber.kernels.bounds import require_within
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, Register, assembly
from vexsaber.kernels.mldsa.lanes import (
    LANE_RING,
    TRANSFORMED,
    BelowTop,
    NearlyCentredNtt,
    Range,
    fused,
    in_every_lane,
    in_place,
    kernel,
    modular_kernel,
    plus_multiple,
    raised_if_below,
    vectors,
)
from vexsaber.kernels.vector.modular import Value
from vexsaber.kernels.vector.ntt import Ntt
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import Fields, Vectors, lanewise, step
from vexsaber.reference.mldsa import D, MlDsa, Q
from vexsaber.reference.ring import N
from vexsaber.soc import Soc

_SUM_BITS = 24
_BLOCK_FIELDS = 56


def _after_a_pass(k: Kernel) -> int:
    """From where the outermost pass leaves a port, to the next polynomial."""
    return vectors(k) - vectors(k) // 8


def _packed_transform(name: str, unit: Soc, width: int, top: int) -> Kernel:
    k, arithmetic = modular_kernel(name, unit)
    out, packed = k.arguments(2)
    ntt = Ntt(arithmetic, LANE_RING)
    require_within(ntt.forward(out, 1 << width, BelowTop(k, packed, width, top)), TRANSFORMED)
    return k


def _ntt_mask(unit: Soc, parameters: MlDsa) -> Kernel:
    """After the first pass the polynomials go together, and so share each load of a twiddle."""
    k, arithmetic = modular_kernel("ntt_mask", unit)
    out, packed = k.arguments(2)
    ntt, count = Ntt(arithmetic, LANE_RING), parameters.ell
    target, source = Vectors(k, out), BelowTop(k, packed, parameters.z_bits, parameters.gamma1)
    with k.loop(count):
        bound = ntt.first_pass(target, source, parameters.gamma1)
        target.advance(_after_a_pass(k))
        source.skip(_after_a_pass(k))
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
        port.advance(_after_a_pass(k))
    return k


def _polynomials(k: Kernel, base: Register, count: int, first: int = 0) -> tuple[Vectors, range]:
    """A port, and each polynomial's index in it.

    It points at the middle one, since an offset reaches only four polynomials in each direction.
    """
    middle = count // 2 * vectors(k)
    port = Vectors(k, base, k.vector_bytes * (first * vectors(k) + middle))
    return port, range(-middle, count * vectors(k) - middle, vectors(k))


def dot_rows(name: str, unit: Soc, height: int, width: int, coefficients: int = N) -> Kernel:
    """Each vector of b is loaded once for all the rows."""
    k, arithmetic = modular_kernel(name, unit)
    out, a, b = k.arguments(3)
    target, rows = _polynomials(k, out, height)
    right, columns = _polynomials(k, b, width)
    matrix = [_polynomials(k, a, width, first=row * width)[0] for row in range(height)]
    # Four sums at once hide the latency of a product.
    places = range(2 if height < 4 else 1)
    with k.loop(coefficients // k.lanes // len(places), unroll=(1,)):
        totals: dict[tuple[int, int], Value] = {}
        for column, place in product(columns, places):
            factor = Value(right.load(column + place), TRANSFORMED)
            for row, left in zip(rows, matrix, strict=True):
                entry = Value(left.load(column + place), Q)
                totals[row, place] = arithmetic.multiply(entry, factor, totals.get((row, place)))
        for (row, place), total in totals.items():
            require_within(total.bound, 4 * Q)
            target.store(row + place, total.register)
        for port in (target, right, *matrix):
            port.advance(len(places))
    return k


def _z_exceeds(unit: Soc, parameters: MlDsa) -> Kernel:
    k = kernel("z_exceeds", unit)
    allowed = Range(k, parameters.beta + 1, 2 * parameters.gamma1 - parameters.beta - 1)

    one = in_every_lane(k, 1)

    def check(field: Vector) -> tuple[()]:
        allowed.check_biased(plus_multiple(field, one, allowed.bias))  # the multiplier relieves the add pipe
        return ()

    lanewise(k, check, [], Fields(k, k.arguments(1)[0], parameters.z_bits))
    k.returns(allowed.any_outside())
    return k


def _round_key(unit: Soc, parameters: MlDsa) -> Kernel:
    """With x = t + 2^(d-1) - 1, t1 is the top of x, and the field of t0 is the rest of x inverted.

    Even and odd coefficients take a vector each, and so all fields move as 16-bit lanes.
    """
    k, half = kernel("round_key", unit), (1 << (D - 1)) - 1
    t1, t0, t, s2 = k.arguments(4)
    top = in_every_lane(k, (parameters.eta + half) * 0x10001)
    with k.loop(vectors(k) // 2, {t: 2 * k.vector_bytes}):
        addends = k.vsub(top.register, k.vldb(s2, parameters.eta_bits, bits=16), bits=16)
        even, odd = k.load_group(2, t)
        even = k.vmla(even, k.vand(addends, 0xFFFF), 1)
        odd = k.vrdmlah(odd, addends, 1 << 15)  # the low half is too small to round up
        xs = [raised_if_below(Vector(k, x), half) for x in (even, odd)]
        k.vstb(k.vxor(k.vpacklo(*(x.register for x in xs)), -1), t0, D, bits=16)
        k.vstb(k.vpackhi(*((x * (1 << (16 - D))).register for x in xs)), t1, 10, bits=16)
    return k


def _pack_nibbles(unit: Soc, parameters: MlDsa) -> Kernel:
    def field(nibble: Vector) -> Vector:
        if parameters.eta == 4:
            return nibble
        return plus_multiple(nibble, nibble.apply("vdmulh", (1 << 15) // 5 + 1), -5)

    return step(kernel("pack_nibbles", unit, lane_bits=16), field, parameters.eta_bits, 16)


def _accumulate(name: str, unit: Soc, coefficients: int | None) -> Kernel:
    """With no number of coefficients, an argument gives the groups of 8, and their trips do not overlap."""
    k, arithmetic = modular_kernel(name, unit)
    sums, a, b, groups = k.arguments(4)
    old, new = Fields(k, sums, _SUM_BITS, signed=True), Fields(k, in_place(k, sums), _SUM_BITS)
    left, right, largest = Vectors(k, a), Vectors(k, b), 1 << (_SUM_BITS - 1)
    a_trip = (coefficients or 8) // k.lanes
    with k.loop(1 if coefficients else groups):
        for index in range(a_trip):
            factors = Value(left.load(index), Q), Value(right.load(index), TRANSFORMED)
            total = arithmetic.reduce(arithmetic.multiply(*factors, Value(old.load(index), largest)))
            require_within(total.bound, largest - 1)
            new.store(index, total.register)
        left.advance(a_trip)
        right.advance(a_trip)
    return k


def _unpack_sums(unit: Soc) -> Kernel:
    k = kernel("unpack_sums", unit)
    out, sums = k.arguments(2)
    lanewise(k, lambda x: [x], [Vectors(k, out)], Fields(k, sums, _SUM_BITS, signed=True))
    return k


def _any_address(unit: Soc, steps: Assembly) -> Assembly:
    """The mark that sw/mldsa/alignment.h looks for. It gives way wherever one of these steps does."""
    names = [*steps.fuses, *(name for plain in steps.fuses.values() for name in plain)]
    return assembly(kernel("steps_take_any_address", unit)).stating(fuses=names)


def kernels(unit: Soc, parameters: MlDsa) -> Assembly:
    dot = dot_rows("dot_rows", unit, parameters.k, parameters.ell)
    text = fused(dot, "dot") + fused(_intt_rows(unit, parameters), "intt")
    if not unit.has("bitfield"):
        return text
    small = _packed_transform("ntt_small", unit, parameters.eta_bits, parameters.eta)
    z = _packed_transform("ntt_z", unit, parameters.z_bits, parameters.gamma1)
    on_callers_strings = (
        fused(small, "unpack_small", "ntt")
        + fused(z, "unpack_z", "ntt")
        + fused(_z_exceeds(unit, parameters), "unpack_z", "exceeds")
        + fused(_round_key(unit, parameters), "unpack_small", "add", "power2round", "pack_t0")
        + fused(_pack_nibbles(unit, parameters), "pack_small")
    )
    return (
        text
        + on_callers_strings
        + _any_address(unit, on_callers_strings)
        + fused(_ntt_mask(unit, parameters), "ntt_z", "unpack_z", "ntt")
        + fused(_accumulate("accumulate_block", unit, _BLOCK_FIELDS), "accumulate")
        + assembly(_accumulate("accumulate", unit, None), _unpack_sums(unit))
    )
