"""What sw/saber/impl/masked needs beyond the unmasked scheme's kernels."""

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, PairedKernel, assembly
from vexsaber.kernels.masking import gadgets
from vexsaber.kernels.masking.circuit import Gadget
from vexsaber.kernels.saber import scalar_ntt
from vexsaber.kernels.saber.vector_steps import EP, EQ, H1, WHOLE
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import POLYNOMIAL, Fields, Vectors
from vexsaber.soc import Soc

_DIGIT_BITS = 4
_EACH_DIGITS_SIGN = 0x8888


def own_gadgets(mu: int) -> list[Gadget]:
    return [gadgets.binomial("mask_noise_1", mu // 2, 1 << EQ)]


def _load_term(unit: Soc, width: int) -> Kernel:
    """Adding 8 to each digit carries as signed digits would borrow, and flipping its sign takes the 8 off."""
    k = PairedKernel(f"load_term_{width}", unit, lane_bits=WHOLE)
    out, packed = k.arguments(2)
    source, digit_bytes = Fields(k, packed, width), POLYNOMIAL * _DIGIT_BITS // 8
    targets = [Fields(k, out, _DIGIT_BITS, offset=n * digit_bytes) for n in range(-(-width // _DIGIT_BITS))]
    for index in range(POLYNOMIAL // k.lanes):
        digits = (Vector(k, source.load(index)) + _EACH_DIGITS_SIGN) ^ _EACH_DIGITS_SIGN
        for n, target in enumerate(targets):
            target.store(index, (digits >> n * _DIGIT_BITS if n else digits).register)
    return k


def _edges(unit: Soc, part: str, width: int, modulus_bits: int) -> Kernel:
    """As in sw/saber/impl/masked/edges.h."""
    k = PairedKernel(f"saber_edges_{part}", unit, lane_bits=WHOLE)
    edges, packed = k.arguments(2)
    source, out = Fields(k, packed, width), Vectors(k, edges)
    h1, step, vectors = H1 << (WHOLE - modulus_bits), 1 << (WHOLE - width), POLYNOMIAL // k.lanes
    for index in range(vectors):
        offset = Vector(k, source.load(index)) * -step
        out.store(index, (offset + (h1 + gadgets.HALF_TURN)).register)
        out.store(vectors + index, (offset + (h1 - step)).register)
    return k


def scalar_kernels(unit: Soc, modmul: bool, rank: int, mu: int) -> Assembly:
    products = scalar_ntt.kernels(8, modmul, "fastest", digit_terms=rank)
    return products + gadgets.kernels(unit, rank, 1 << EQ, own_gadgets(mu), on_vectors=False)


def vector_kernels(unit: Soc, rank: int, mu: int, et: int) -> Assembly:
    public = [
        _load_term(unit, EQ),
        _load_term(unit, EP),
        _edges(unit, "u", EP, EQ),
        _edges(unit, "v", et, EP),
    ]
    return assembly(*public) + gadgets.kernels(unit, rank, 1 << EQ, own_gadgets(mu), on_vectors=True)
