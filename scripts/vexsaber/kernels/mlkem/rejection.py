"""Sampling the matrix on the vector unit, for every implementation."""

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import assembly
from vexsaber.kernels.vector.rejection import reject
from vexsaber.reference.mlkem import Q
from vexsaber.soc import Soc


def kernels(unit: Soc) -> Assembly:
    if not unit.has("bitfield", "compact"):
        return Assembly()
    return assembly(reject("mlkem_reject", unit, Q, width=12, stored_bits=16))
