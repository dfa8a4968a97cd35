"""The steps of sw/saber/steps.h on 16-bit lanes, for every multiplier on a SoC with bit fields."""

from collections.abc import Callable
from functools import reduce
from operator import or_

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, PairedKernel, Register, assembly
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import POLYNOMIAL, Fields, Vectors
from vexsaber.soc import Soc

EQ, EP = 13, 10
H1 = 1 << (EQ - EP - 1)
WHOLE = 16


def port(k: Kernel, pointer: Register, width: int) -> Vectors | Fields:
    """Fields of this width, on 16-bit lanes."""
    return Vectors(k, pointer) if width == WHOLE else Fields(k, pointer, width)


def _step(
    name: str,
    unit: Soc,
    formula: Callable[..., Vector],
    *widths: int,
    in_place: bool = False,
    fields: int = POLYNOMIAL,
) -> Kernel:
    """As `ports.step`, but without a loop, which would cost these short formulas a quarter more."""
    k = PairedKernel(f"saber_{name}", unit, lane_bits=WHOLE)
    pointers = list(zip(k.arguments(len(widths)), widths, strict=True))
    if in_place:
        pointers.insert(0, pointers[0])
    target, *sources = [port(k, pointer, width) for pointer, width in pointers]
    for index in range(fields // k.lanes):
        target.store(index, formula(*(Vector(k, source.load(index)) for source in sources)).register)
    return k


def _difference(name: str, unit: Soc, formula: Callable[..., Vector], mask: int, *widths: int) -> Kernel:
    """Returns zero exactly when no coefficient's `formula` has a bit of the mask.

    Fields load from any address, so this needs no scratch.
    """
    k = PairedKernel(f"saber_{name}_difference", unit, lane_bits=WHOLE)
    sources = [port(k, *each) for each in zip(k.arguments(len(widths)), widths, strict=True)]
    differences = (
        formula(*(Vector(k, source.load(index)) for source in sources))
        for index in range(POLYNOMIAL // k.lanes)
    )
    k.returns(k.fold("or", (reduce(or_, differences) & mask).register))
    return k


def rounded(v: Vector) -> Vector:
    """(v + h1) >> 3, in one instruction."""
    return v.apply("vrdmulh", 1 << (WHOLE - 1 - (EQ - EP)))


def _minus_shifted(v: Vector, x: Vector, bits: int) -> Vector:
    """v - (x << bits), in one instruction. Destroys v."""
    return Vector(v.k, v.k.vmla(v.register, x.register, -(1 << bits)))


def sampler(mu: int) -> tuple[Callable[[Vector], Vector], int]:
    """A formula from noise to nibbles, and how many it makes in a lane. Two halve the loads and stores."""

    def one_sample(bits: Vector) -> Vector:
        return bits.apply("vbinom", mu // 2)

    def two_samples(bits: Vector) -> Vector:
        upper_bits = bits.apply("vdmulh", 1 << (WHOLE - 1 - mu))  # a shift that spares the add pipe
        first, second = one_sample(bits) & 0xF, one_sample(upper_bits)
        return Vector(bits.k, bits.k.vmla(first.register, second.register, 1 << 4))

    return (two_samples, 2) if 2 * mu <= WHOLE else (one_sample, 1)


def kernels(unit: Soc, mu: int, et: int) -> Assembly:
    if not unit.has("bitfield"):
        return Assembly()
    h2 = (1 << (EP - 2)) - (1 << (EP - et - 1)) + H1

    def add_message(v: Vector, message: Vector) -> Vector:
        return (_minus_shifted(v, message, EP - 1) + H1) >> (EP - et)

    def recover_message(v: Vector, c: Vector) -> Vector:
        return (_minus_shifted(v, c, EP - et) + h2) >> (EP - 1)

    def round_difference(v: Vector, c: Vector) -> Vector:
        return rounded(v) ^ c

    def message_difference(v: Vector, message: Vector, c: Vector) -> Vector:
        return _minus_shifted(_minus_shifted(v, message, EP - 1), c, EP - et) + H1

    steps = [
        _step("encode_secret", unit, lambda s: s.sign_extended(4), EQ, 4),
        _step("decode_secret", unit, lambda s: s, 4, EQ),
        _step("pack_secret", unit, lambda s: s, 4, WHOLE),
        _step("unpack_secret", unit, lambda s: s.sign_extended(4), WHOLE, 4),
        _step("unpack_13", unit, lambda a: a.sign_extended(EQ), WHOLE, EQ),
        _step("unpack_10", unit, lambda b: b, WHOLE, EP),
        _step("round", unit, rounded, EP, WHOLE),
        _step("add_message", unit, add_message, et, WHOLE, 1),
        _step("recover_message", unit, recover_message, 1, WHOLE, et),
        _step("add_packed", unit, lambda total, v: total + v, EQ, WHOLE, in_place=True),
    ]
    if unit.has("binomial"):
        formula, samples = sampler(mu)
        steps.append(_step("sample", unit, formula, samples * 4, samples * mu, fields=POLYNOMIAL // samples))
    residues = assembly(_step("unpack_residues", unit, lambda a: a, WHOLE, EQ))
    row = assembly(_difference("round", unit, round_difference, (1 << EP) - 1, WHOLE, EP))
    top_bits = (1 << EP) - (1 << (EP - et))
    hidden = assembly(_difference("message", unit, message_difference, top_bits, WHOLE, 1, et))
    return (
        assembly(*steps)
        + residues.stating(fuses=["saber_unpack_13"])
        + row.stating(fuses=["saber_round"], sizes={"SABER_COMPARES_IN_REGISTERS": 1})
        + hidden.stating(fuses=["saber_add_message"])
    )
