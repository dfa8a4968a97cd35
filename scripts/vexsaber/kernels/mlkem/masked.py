"""What sw/mlkem/impl/masked needs beyond the unmasked scheme's kernels."""

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, PairedKernel, assembly
from vexsaber.kernels.masking import gadgets
from vexsaber.kernels.masking.circuit import Gadget
from vexsaber.kernels.masking.share_wise import scaled
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import POLYNOMIAL, Fields, Vectors
from vexsaber.reference.mlkem import Q
from vexsaber.soc import Soc

# As in sw/mlkem/impl/masked/edges.h.
FRACTION_WHOLE, FRACTION_PART = divmod(round(2**31 / Q), 2**15)
EDGE_MARGIN = 2


def own_gadgets(eta1: int) -> list[Gadget]:
    return [
        gadgets.binomial("mask_noise_1", eta1, Q),
        gadgets.binomial("mask_noise_2", 2, Q),
        gadgets.bit_sum("mask_decompress_message", [(Q + 1) // 2], Q),
    ]


def _edges(unit: Soc, part: str, d: int) -> Kernel:
    k = PairedKernel(f"mlkem_edges_{part}", unit, lane_bits=16)
    edges, packed = k.arguments(2)
    source, out, vectors = Fields(k, packed, d), Vectors(k, edges), POLYNOMIAL // k.lanes
    with k.loop(vectors // 4):
        for index in range(4):
            middle = Vector(k, source.load(index)) << (15 - d)
            for number, (side, turn) in enumerate([(-1, gadgets.HALF_TURN), (1, 0)]):
                # The last upper edge wraps, which takes 2 q off it.
                edge = (middle + (side << (14 - d))).apply("vdmulh", Q).register
                fraction = scaled(k, edge, FRACTION_WHOLE, FRACTION_PART, k.vdup(EDGE_MARGIN - 1 + turn))
                out.store(number * vectors + index, k.vxor(fraction, -1))
        out.advance(4)
    return k


def scalar_kernels(unit: Soc, rank: int, eta1: int) -> Assembly:
    return gadgets.kernels(unit, rank, Q, own_gadgets(eta1), on_vectors=False)


def vector_kernels(unit: Soc, rank: int, eta1: int, du: int, dv: int) -> Assembly:
    public = assembly(_edges(unit, "u", du), _edges(unit, "v", dv))
    return public + gadgets.kernels(unit, rank, Q, own_gadgets(eta1), on_vectors=True)
