"""The kernels of sw/mldsa/halfwords.h. They all need `bitfield`, and without it are left to portable C."""

from collections.abc import Callable, Iterator

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import VECTOR_BYTES, Kernel, assembly
from vexsaber.kernels.mldsa.lanes import VECTORS, Range, fused, high_part, in_every_lane, plus_multiple
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import Fields, Halfwords, Vectors, lanewise, narrowed, step
from vexsaber.reference.mldsa import D, MlDsa, Q
from vexsaber.reference.ring import N
from vexsaber.soc import Soc

_PARTS_BITS = 24
_T0_LOW_BITS = 7
_T1_CENTRE = 512


def _operands(unit: Soc, parameters: MlDsa) -> Iterator[Kernel]:
    def narrow(name: str, formula: Callable[[Vector], Vector], *widths: int) -> Kernel:
        return step(Kernel(f"mldsa_{name}", unit, lane_bits=16), formula, *widths)

    yield narrow("pack_challenge", lambda c: c, 4, 8)
    yield narrow("operand_small", lambda field: field * -1 + parameters.eta, 16, parameters.eta_bits)
    yield narrow("operand_t0_low", lambda field: field & ((1 << _T0_LOW_BITS) - 1), 16, D)
    yield narrow("operand_t0_high", lambda field: (field - (1 << (D - 1))) >> _T0_LOW_BITS, 16, D)
    yield narrow("operand_t1", lambda field: field - _T1_CENTRE, 16, 10)


def _split(unit: Soc, parameters: MlDsa) -> Kernel:
    k, gamma2, bits = Kernel("mldsa_split", unit), parameters.gamma2, parameters.w1_bits
    w1, parts, w = k.arguments(3)

    def split(x: Vector) -> tuple[Vector, Vector]:
        high, raised = high_part(x, gamma2)
        return high, plus_multiple(raised << bits, high, 1 - ((2 * gamma2) << bits))

    lanewise(k, split, [Fields(k, w1, bits), Fields(k, parts, _PARTS_BITS)], Vectors(k, w))
    return k


def _lower_parts(unit: Soc, parameters: MlDsa) -> Kernel:
    k, one = Kernel("mldsa_lower_parts", unit), 1 << parameters.w1_bits
    parts, product = k.arguments(2)
    bound = parameters.gamma2 - parameters.beta
    allowed = Range(k, (1 - bound) * one, bound * one - 1)
    # Each store depends on the load of the bytes that it overwrites, so the two need no further order.
    target = k.pointer(parts)
    target.buffers = {target}
    lanewise(
        k,
        lambda field, c_s2: [allowed.check(plus_multiple(field, c_s2, -one))],
        [Fields(k, target, _PARTS_BITS)],
        Fields(k, parts, _PARTS_BITS, signed=True),
        Halfwords(k, product),
    )
    k.returns(allowed.any_outside())
    return k


def _shift_mask(unit: Soc, parameters: MlDsa) -> Kernel:
    k = Kernel("mldsa_shift_mask", unit)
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


def _hint_parts(unit: Soc, parameters: MlDsa) -> Kernel:
    """As `hint` in sw/mldsa/halfwords.c. The hints pass through the first product."""
    k, gamma2, one = Kernel("mldsa_hint_parts", unit), parameters.gamma2, 1 << parameters.w1_bits
    bits, parts, products = k.arguments(3)
    unhinted = Range(k, (1 - gamma2) * one - 1, (1 + gamma2) * one - 1)
    can_exceed = (parameters.tau << (D - 1)) >= gamma2
    allowed = Range(k, 1 - gamma2, gamma2 - 1) if can_exceed else None
    fields, halves = Fields(k, parts, _PARTS_BITS, signed=True), Halfwords(k, products)
    zero = in_every_lane(k, 0)
    with k.loop(VECTORS // 2):
        for index in range(2):
            low, high = (Vector(k, halves.load(at)) for at in (index, index + VECTORS))
            minus_c_t0 = plus_multiple(low, high, 1 << _T0_LOW_BITS)
            if allowed:
                allowed.check(minus_c_t0)
            field = plus_multiple(Vector(k, fields.load(index)), minus_c_t0, -one) ^ (one - 1)
            unhinted.select_outside(field + unhinted.bias)
            halves.store(index, k.vaddp(zero.register, 1))
        halves.advance(2)

    with narrowed(k):
        counts = in_every_lane(k, 0).register

        def counted(hints: Vector) -> list[Vector]:
            k.vadd(counts, hints.register, into=counts)
            return [hints]

        lanewise(k, counted, [Fields(k, bits, 1)], Vectors(k, products))
    pairs = [k.vext(counts, word) for word in range(VECTOR_BYTES // 4)]
    pair = k.add(k.add(*pairs[:2]), k.add(*pairs[2:]))
    count = k.srli(k.add(pair, k.slli(pair, 16)), 16)
    k.returns(k.add(count, k.mul(allowed.any_outside(), N)) if allowed else count)
    return k


def _decompose_difference(unit: Soc, parameters: MlDsa) -> Kernel:
    k, gamma2 = Kernel("mldsa_decompose_difference", unit), parameters.gamma2
    w1, pointer, product, offsets = k.arguments(4)

    def split(x: Vector, centred: Vector, offset: Vector) -> tuple[Vector, Vector]:
        x = plus_multiple(plus_multiple(x, centred, -(1 << D)), offset, -(_T1_CENTRE << D))
        x = plus_multiple(x, x.apply("vrdmulh", 1 << (31 - 23)), -Q)  # as nearly_centred in C
        high, raised = high_part(x, gamma2)
        return high, plus_multiple(raised, high, -2 * gamma2)

    w = Vectors(k, pointer)
    sources = w, Halfwords(k, product), Fields(k, offsets, 8, signed=True)
    lanewise(k, split, [Fields(k, w1, parameters.w1_bits), w], *sources)
    return k


def kernels(unit: Soc, parameters: MlDsa) -> Assembly:
    if not unit.has("bitfield"):
        return assembly()
    steps = _lower_parts, _shift_mask, _hint_parts, _decompose_difference
    others = assembly(*_operands(unit, parameters), *(make(unit, parameters) for make in steps))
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
    return others + fused(_split(unit, parameters), *arithmetic, *packing)
