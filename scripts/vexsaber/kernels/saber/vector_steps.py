"""The steps of sw/saber/steps.h on 16-bit lanes, for every multiplier on a SoC with bit fields."""

from collections.abc import Callable
from functools import reduce
from operator import or_

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, assembly
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import POLYNOMIAL, Fields, Vectors
from vexsaber.soc import Soc

EQ, EP = 13, 10
H1 = 1 << (EQ - EP - 1)
WHOLE = 16


def _step(
    name: str, unit: Soc, formula: Callable[..., Vector], *widths: int, in_place: bool = False
) -> Kernel:
    """As `ports.step`, but without a loop, which would cost these short formulas a quarter more."""
    k = Kernel(f"saber_{name}", unit, lane_bits=WHOLE)
    pointers = list(zip(k.arguments(len(widths)), widths, strict=True))
    if in_place:
        pointers.insert(0, pointers[0])
    target, *sources = [
        Vectors(k, pointer) if width == WHOLE else Fields(k, pointer, width) for pointer, width in pointers
    ]
    for index in range(POLYNOMIAL // k.lanes):
        target.store(index, formula(*(Vector(k, source.load(index)) for source in sources)).register)
    return k


def _rounded_shift(v: Vector, bits: int) -> Vector:
    """(v + 2^(bits - 1)) >> bits, in one instruction."""
    return v.apply("vrdmulh", 1 << (WHOLE - 1 - bits))


def _minus_shifted(v: Vector, x: Vector, bits: int) -> Vector:
    """v - (x << bits), in one instruction. Destroys v."""
    return Vector(v.k, v.k.vmla(v.register, x.register, -(1 << bits)))


def _round_difference(unit: Soc) -> Kernel:
    """Fields load from any address, so this needs no scratch."""
    k = Kernel("saber_round_difference", unit, lane_bits=WHOLE)
    sums, expected = k.arguments(2)
    ours, theirs = Vectors(k, sums), Fields(k, expected, EP)
    differences = (
        _rounded_shift(Vector(k, ours.load(index)), EQ - EP) ^ Vector(k, theirs.load(index))
        for index in range(POLYNOMIAL // k.lanes)
    )
    lanes = reduce(or_, differences) & ((1 << EP) - 1)
    k.returns(reduce(k.or_, [k.vext(lanes.register, word) for word in range(4)]))
    return k


def kernels(unit: Soc, mu: int, et: int) -> Assembly:
    if not unit.has("bitfield"):
        return Assembly()
    h2 = (1 << (EP - 2)) - (1 << (EP - et - 1)) + H1

    def add_message(v: Vector, message: Vector) -> Vector:
        return (_minus_shifted(v, message, EP - 1) + H1) >> (EP - et)

    def recover_message(v: Vector, c: Vector) -> Vector:
        return (_minus_shifted(v, c, EP - et) + h2) >> (EP - 1)

    steps = [
        _step("encode_secret", unit, lambda s: s.sign_extended(4), EQ, 4),
        _step("decode_secret", unit, lambda s: s, 4, EQ),
        _step("pack_secret", unit, lambda s: s, 4, WHOLE),
        _step("unpack_secret", unit, lambda s: s.sign_extended(4), WHOLE, 4),
        _step("unpack_13", unit, lambda a: a.sign_extended(EQ), WHOLE, EQ),
        _step("unpack_10", unit, lambda b: b, WHOLE, EP),
        _step("round", unit, lambda v: _rounded_shift(v, EQ - EP), EP, WHOLE),
        _step("add_message", unit, add_message, et, WHOLE, 1),
        _step("recover_message", unit, recover_message, 1, WHOLE, et),
        _step("add_packed", unit, lambda total, v: total + v, EQ, WHOLE, in_place=True),
    ]
    if unit.has("binomial"):
        steps.append(_step("sample", unit, lambda bits: bits.apply("vbinom", mu // 2), 4, mu))
    residues = assembly(_step("unpack_residues", unit, lambda a: a, WHOLE, EQ))
    return (
        assembly(*steps)
        + residues.stating(fuses=["saber_unpack_13"])
        + assembly(_round_difference(unit)).stating(fuses=["saber_round"])
    )
