"""Sampling the matrix and the secrets on the vector unit, for every implementation."""

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, assembly
from vexsaber.kernels.vector.rejection import reject
from vexsaber.reference.mldsa import MlDsa, Q
from vexsaber.soc import Soc

_BLOCK_NIBBLES = 272


def _reject_nibbles(unit: Soc, parameters: MlDsa) -> Kernel:
    k = Kernel("mldsa_reject_nibbles", unit)
    out, block = k.arguments(2)
    with k.loop(_BLOCK_NIBBLES // k.lanes // 2):
        for _ in range(2):
            nibbles = k.vldb(block, 4)
            k.vcmplt(nibbles, 15 if parameters.eta == 2 else 9)
            k.vstc(nibbles, out, bits=16)
    k.returns(out)
    return k


def kernels(unit: Soc, parameters: MlDsa) -> Assembly:
    if not unit.has("bitfield", "compact"):
        return Assembly()
    uniform = reject("mldsa_reject", unit, Q, width=24, stored_bits=32)
    return assembly(uniform, _reject_nibbles(unit, parameters))
