"""The kernels of sw/mldsa/passes.h: short steps, beside which the Keccak unit gathers the matrix."""

from collections.abc import Iterator

from vexsaber.kernels.bounds import require_within
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, Register, assembly
from vexsaber.kernels.mldsa.lanes import LANE_RING, TRANSFORMED, BelowTop, NearlyCentredNtt, modular_kernel
from vexsaber.kernels.mldsa.vector_fused import dot_rows
from vexsaber.kernels.vector.ntt import Ntt
from vexsaber.kernels.vector.ports import Vectors
from vexsaber.reference.mldsa import MlDsa, Q
from vexsaber.reference.ring import N
from vexsaber.soc import Soc


def _pass(name: str, unit: Soc, kind: type[Ntt]) -> tuple[Ntt, Register]:
    k, arithmetic = modular_kernel(name, unit)
    return kind(arithmetic, LANE_RING), k.arguments(1)[0]


def _forward(unit: Soc, parameters: MlDsa) -> Iterator[Kernel]:
    bound = 0
    for name, width, top in (
        ("small", parameters.eta_bits, parameters.eta),
        ("z", parameters.z_bits, parameters.gamma1),
    ):
        ntt, out = _pass(f"ntt_outer_{name}", unit, Ntt)
        source = BelowTop(ntt.k, ntt.k.arguments(2)[1], width, top)
        bound = max(bound, ntt.first_pass(Vectors(ntt.k, out), source, 1 << width))
        yield ntt.k
    ntt, data = _pass("ntt_middle", unit, Ntt)
    bound = ntt.middle_passes(data, bound)
    yield ntt.k
    ntt, data = _pass("ntt_inner", unit, Ntt)
    require_within(ntt.last_pass(data, bound), TRANSFORMED)
    yield ntt.k


def _inverse(unit: Soc) -> Iterator[Kernel]:
    ntt, data = _pass("intt_inner", unit, Ntt)
    bound = ntt.last_pass(data, 5 * Q, inverse=True, count=2)
    yield ntt.k
    ntt, data = _pass("intt_middle", unit, Ntt)
    bound = ntt.middle_passes(data, bound, inverse=True, count=2)
    yield ntt.k
    ntt, data = _pass("intt_outer", unit, NearlyCentredNtt)
    port = Vectors(ntt.k, data)
    ntt.first_pass(port, port, bound, inverse_factor=ntt.arithmetic.radix)
    yield ntt.k


def kernels(unit: Soc, parameters: MlDsa) -> Assembly:
    if not unit.has("bitfield"):
        return assembly()
    # Longer rows have more entries to gather, and so their products take more calls.
    coefficients = N // {4: 1, 5: 2, 7: 4}[parameters.ell]
    dot = dot_rows("dot_pair", unit, 2, parameters.ell, coefficients)
    plain = "ntt", "ntt_small", "ntt_z", "unpack_small", "unpack_z", "dot", "intt"
    text = assembly(*_forward(unit, parameters), dot, *_inverse(unit))
    return text.stating(
        sizes={"MLDSA_DOT_COEFFICIENTS": coefficients}, fuses=[f"mldsa_{name}" for name in plain]
    )
