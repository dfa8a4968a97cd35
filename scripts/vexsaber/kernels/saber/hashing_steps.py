"""Steps of sw/saber/steps.h that drive the Keccak unit, and do their vector work while it permutes.

That pays wherever no product hides the wait: at the start and the end of an operation, or with many taps.
"""

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import Kernel, PairedKernel, assembly
from vexsaber.kernels.saber.vector_steps import EP, WHOLE, port, rounded, sampler
from vexsaber.kernels.vector.operators import Vector
from vexsaber.kernels.vector.ports import POLYNOMIAL
from vexsaber.soc import Soc

_LANE_BYTES = 8
_SHAKE128_RATE, _SHA3_256_RATE = 168, 136


def _bytes(width: int) -> int:
    return POLYNOMIAL * width // 8


def _squeeze_secret(unit: Soc, mu: int, j: int) -> Kernel:
    k = PairedKernel(f"saber_squeeze_secret_{j}", unit, lane_bits=WHOLE)
    nibbles, scratch = k.arguments(2)
    formula, samples = sampler(mu)
    source, target = port(k, scratch, samples * mu), port(k, nibbles, samples * 4)
    vectors, squeezed = POLYNOMIAL // (samples * k.lanes), 0
    for index in range(vectors):
        while squeezed < (index + 1) * _bytes(mu) // vectors:
            position = (j * _bytes(mu) + squeezed) % _SHAKE128_RATE
            piece = min(_SHAKE128_RATE - position, _bytes(mu) - squeezed)
            k.ksqueeze(k.pointer(scratch, squeezed), position // _LANE_BYTES, piece // _LANE_BYTES)
            squeezed += piece
            if position + piece == _SHAKE128_RATE:
                k.kpermute()
        target.store(index, formula(Vector(k, source.load(index))).register)
    return k


def _round_last(unit: Soc, rank: int) -> Kernel:
    k = PairedKernel("saber_round_last", unit, lane_bits=WHOLE)
    output, sums = k.arguments(2)
    written = (rank - 1) * _bytes(EP)
    absorbed = written - written % _SHA3_256_RATE
    source, target = port(k, sums, WHOLE), port(k, k.pointer(output, written), EP)
    for index in range(POLYNOMIAL // k.lanes):
        target.store(index, rounded(Vector(k, source.load(index))).register)
        written += k.lanes * EP // 8
        if written >= absorbed + _SHA3_256_RATE:
            k.kabsorb(k.pointer(output, absorbed), 0, _SHA3_256_RATE // _LANE_BYTES)
            k.kpermute()
            absorbed += _SHA3_256_RATE
    return k


def kernels(unit: Soc, rank: int, mu: int) -> Assembly:
    unit = unit.with_settings(["keccak=on"])  # it comes as the vector unit alone
    samplers = assembly(*(_squeeze_secret(unit, mu, j) for j in range(rank)))
    last = assembly(_round_last(unit, rank))
    return samplers.stating(fuses=["saber_sample"]) + last.stating(fuses=["saber_round"])
