"""The kernels of sw/mlkem/key_hash.h: the Keccak unit hashes a key while the vector unit reads it too."""

from collections.abc import Callable
from dataclasses import replace

from vexsaber.kernels.compiler.program import STACK
from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import VECTOR_BYTES, ZERO, Kernel, PairedKernel, Register, assembly
from vexsaber.kernels.mlkem.vector import WHOLE, Excess
from vexsaber.kernels.vector.ports import POLYNOMIAL, Vectors
from vexsaber.soc import Soc

_RATE = 136  # bytes, of SHA3-256
_LANE_BYTES = 8
_WIDEST_FIELD = 13  # bits; eight fields are as many bytes


def _key_bytes(rank: int) -> int:
    return rank * POLYNOMIAL * 12 // 8 + 32


def _absorb_block(k: Kernel, block: Register) -> None:
    k.kabsorb(block, ZERO, _RATE // _LANE_BYTES)
    k.kpermute()
    k.advance(block, _RATE)


def _absorb_unaligned_block(k: Kernel, block: Register) -> None:
    """Fields load from any address, so they copy the block to the stack, beside the permutation before."""
    target = k.pointer(STACK, k.local_bytes)
    copy = k.pointer(target)
    k.local_bytes += _RATE + -_RATE % VECTOR_BYTES
    with k.unpaired():
        for done in range(0, _RATE, _WIDEST_FIELD):
            width = min(_WIDEST_FIELD, _RATE - done)
            k.vstb(k.vldb(block, width), target, width)
    _absorb_block(k, copy)


def _absorb_beside(
    k: Kernel, key: Register, rank: int, vectors: int, work: Callable[[int], None], *, aligned: bool = True
) -> None:
    """Absorbs the key's whole blocks. Beside each permutation, `work` takes its share of the vectors."""
    blocks, block = _key_bytes(rank) // _RATE, k.pointer(key)
    k.kclear()
    with k.loop(blocks, unroll=()):
        (_absorb_block if aligned else _absorb_unaligned_block)(k, block)
        work(vectors // blocks)
    work(vectors % blocks)


def _unaligned(unit: Soc) -> Kernel:
    k = Kernel("mlkem_absorb_unaligned", unit, lane_bits=WHOLE)
    block, count = k.arguments(2)
    with k.loop(count):
        _absorb_unaligned_block(k, block)
    return k


def _checking(unit: Soc, rank: int, *, aligned: bool) -> Kernel:
    k = PairedKernel(f"mlkem_absorb_checking{'' if aligned else '_unaligned'}", unit, lane_bits=WHOLE)
    (key,) = k.arguments(1)
    excess = Excess(k, k.pointer(key))
    _absorb_beside(k, key, rank, rank * POLYNOMIAL // k.lanes, excess.count, aligned=aligned)
    k.returns(excess.is_none())
    return k


def _copying(unit: Soc, rank: int) -> Kernel:
    k = PairedKernel("mlkem_absorb_copying", unit, lane_bits=WHOLE)
    copy, key = k.arguments(2)
    target, source = Vectors(k, copy), Vectors(k, key)

    def move(vectors: int) -> None:
        for n in range(vectors):
            target.store(n, source.load(n))
        target.advance(vectors)
        source.advance(vectors)

    _absorb_beside(k, key, rank, _key_bytes(rank) // k.vector_bytes, move)
    return k


def kernels(unit: Soc, rank: int, keccak: bool) -> Assembly:
    if not keccak or not unit.has("bitfield"):
        return Assembly()
    both = replace(unit, groups=unit.groups | {"keccak"})
    checks = (_checking(both, rank, aligned=aligned) for aligned in (True, False))
    return assembly(*checks, _copying(both, rank), _unaligned(both)).stating(fuses=["mlkem_is_reduced"])
