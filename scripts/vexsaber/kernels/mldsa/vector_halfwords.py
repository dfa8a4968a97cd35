"""The kernels of sw/mldsa/halfwords.h. They all need `bitfield`, and without it are left to portable C."""

from collections.abc import Callable, Iterator

from vexsaber.kernels.bounds import require_within
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, Register, assembly
from vexsaber.kernels.mldsa.lanes import (
    NEARLY_CENTRED,
    Range,
    fused,
    in_every_lane,
    in_place,
    kernel,
    modular_kernel,
    plus_multiple,
    vectors,
)
from vexsaber.kernels.vector.modular import Arithmetic, Value, centred
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import Fields, Halfwords, Source, Vectors, lanewise, narrowed, step
from vexsaber.reference.mldsa import D, MlDsa, Q
from vexsaber.reference.ring import N
from vexsaber.soc import Soc

_ROW_BITS = 24
_T0_LOW_BITS = 7
_T1_CENTRE = 512


def _operands(unit: Soc, parameters: MlDsa) -> Iterator[Kernel]:
    def narrow(name: str, formula: Callable[[Vector], Vector], *widths: int) -> Kernel:
        return step(kernel(name, unit, lane_bits=16), formula, *widths)

    yield narrow("pack_challenge", lambda c: c, 4, 8)
    yield narrow("operand_small", lambda field: field * -1 + parameters.eta, 16, parameters.eta_bits)
    yield narrow("operand_t0_low", lambda field: field & ((1 << _T0_LOW_BITS) - 1), 16, D)
    yield narrow("operand_t0_high", lambda field: (field - (1 << (D - 1))) >> _T0_LOW_BITS, 16, D)
    yield narrow("operand_t1", lambda field: field - _T1_CENTRE, 16, 10)


def _high_bits(unit: Soc, parameters: MlDsa) -> Kernel:
    """As nearest_step in sw/mldsa/rounding.h. Even and odd coefficients meet again as 16-bit lanes."""
    k, steps = kernel("high_bits", unit), _steps(parameters)
    w1, w = k.arguments(2)
    with k.loop(vectors(k) // 4, {w: 4 * k.vector_bytes}):
        for offset in (0, 2 * k.vector_bytes):
            quotients = (k.vdmulh(x, ((steps << 48) + Q // 2) // Q) for x in k.load_group(2, w, offset))
            doubled = k.vpackhi(*quotients)
            with narrowed(k):
                high = k.vrdmulh(doubled, 1 << 14)
                if steps != 1 << parameters.w1_bits:  # or else packing wraps it round
                    k.vcmplt(high, 0)
                    high = k.vaddp(high, steps)
                k.vstb(high, w1, parameters.w1_bits)
    return k


def _steps(parameters: MlDsa) -> int:
    """How many values a high part can have."""
    return (Q - 1) // (2 * parameters.gamma2)


def _lower(arithmetic: Arithmetic, parameters: MlDsa, lows: Register, row: Source, product: Register) -> None:
    """A modular product is scaled_low of sw/mldsa/rounding.h, except near q/2, where both fail the check."""
    k, steps = arithmetic.k, _steps(parameters)
    bound, largest = (parameters.gamma2 - parameters.beta) * steps, NEARLY_CENTRED + (1 << 15)
    beyond_half = largest * abs(centred(steps << 31, Q)) // (1 << 31) + 1
    require_within(beyond_half, Q // 2 - bound)
    allowed = Range(k, 1 - bound, bound - steps)

    def lower(w: Vector, c_s2: Vector) -> list[Vector]:
        low = arithmetic.scale(Value((w - c_s2).register, largest), arithmetic.encode(steps))
        return [allowed.check(Vector(k, low.register))]

    lanewise(k, lower, [Fields(k, lows, _ROW_BITS)], row, Halfwords(k, product))
    k.returns(allowed.any_outside())


def _lower_row(unit: Soc, parameters: MlDsa) -> Kernel:
    k, arithmetic = modular_kernel("lower_row", unit)
    lows, w, product = k.arguments(3)
    _lower(arithmetic, parameters, lows, Vectors(k, w), product)
    return k


def _lower_packed_row(unit: Soc, parameters: MlDsa) -> Kernel:
    k, arithmetic = modular_kernel("lower_packed_row", unit)
    row, product = k.arguments(2)
    _lower(arithmetic, parameters, in_place(k, row), Fields(k, row, _ROW_BITS, signed=True), product)
    return k


def _shift_mask(unit: Soc, parameters: MlDsa) -> Kernel:
    k = kernel("shift_mask", unit)
    z, y, product = k.arguments(3)
    allowed = Range(k, parameters.beta + 1, 2 * parameters.gamma1 - parameters.beta - 1)
    lanewise(
        k,
        lambda field, c_s1: [allowed.check(plus_multiple(field, c_s1, -1))],
        [Fields(k, z, parameters.z_bits)],
        Fields(k, y, parameters.z_bits),
        Halfwords(k, product),
    )
    k.returns(allowed.any_outside())
    return k


def _hint_row(unit: Soc, parameters: MlDsa) -> Kernel:
    """As `hint` in sw/mldsa/halfwords.c. The hints pass through the first product."""
    k, gamma2 = kernel("hint_row", unit), parameters.gamma2
    bits, lows, products = k.arguments(3)
    unhinted = Range(k, -(Q // 2), Q // 2)
    can_exceed = (parameters.tau << (D - 1)) >= gamma2
    allowed = Range(k, 1 - gamma2, gamma2 - 1) if can_exceed else None
    fields, halves = Fields(k, lows, _ROW_BITS, signed=True), Halfwords(k, products)
    zero = in_every_lane(k, 0)
    with k.loop(vectors(k) // 2):
        for index in range(2):
            low, high = (Vector(k, halves.load(at)) for at in (index, index + vectors(k)))
            minus_c_t0 = plus_multiple(low, high, 1 << _T0_LOW_BITS)
            if allowed:
                allowed.check(minus_c_t0)
            moved = plus_multiple(Vector(k, fields.load(index)), minus_c_t0, -_steps(parameters))
            unhinted.select_outside(moved + unhinted.bias)
            halves.store(index, k.vaddp(zero.register, 1))
        halves.advance(2)

    with narrowed(k):
        counts = in_every_lane(k, 0).register

        def counted(hints: Vector) -> list[Vector]:
            k.vadd(counts, hints.register, into=counts)
            return [hints]

        lanewise(k, counted, [Fields(k, bits, 1)], Vectors(k, products))
    pair = k.fold("add", counts)
    count = k.srli(k.add(pair, k.slli(pair, 16)), 16)
    k.returns(k.add(count, k.mul(allowed.any_outside(), N)) if allowed else count)
    return k


def _subtract_c_t1(unit: Soc, parameters: MlDsa) -> Kernel:
    k, arithmetic = modular_kernel("subtract_c_t1", unit)
    w, product, offsets = k.arguments(3)
    largest = NEARLY_CENTRED + (2 * _T1_CENTRE * parameters.tau << D)

    def subtract(x: Vector, c_t1: Vector, offset: Vector) -> list[Vector]:
        x = plus_multiple(plus_multiple(x, c_t1, -(1 << D)), offset, -(_T1_CENTRE << D))
        reduced = arithmetic.reduce(Value(x.register, largest))
        require_within(reduced.bound, NEARLY_CENTRED)
        return [Vector(k, reduced.register)]

    row = Vectors(k, w)
    lanewise(k, subtract, [row], row, Halfwords(k, product), Fields(k, offsets, 8, signed=True))
    return k


def kernels(unit: Soc, parameters: MlDsa) -> Assembly:
    if not unit.has("bitfield"):
        return assembly()
    steps = _high_bits, _lower_packed_row, _shift_mask, _hint_row, _subtract_c_t1
    pack_row = step(kernel("pack_row", unit), lambda w: w, _ROW_BITS, 32)
    others = assembly(*_operands(unit, parameters), pack_row, *(make(unit, parameters) for make in steps))
    # This one makes the scheme choose all these kernels, so it stands for those that the NTT's way takes.
    arithmetic = (
        "ntt",
        "ntt_small",
        "intt",
        "multiply",
        "add",
        "subtract",
        "exceeds",
        "decompose",
        "make_hints",
    )
    packing = "pack_z", "unpack_z", "unpack_small", "unpack_t0", "unpack_t1"
    return others + fused(_lower_row(unit, parameters), *arithmetic, *packing)
