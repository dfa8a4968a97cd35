"""mldsa_intt_sampling of sw/mldsa/sample.h: an inverse transform, interleaved with sampling a matrix row.

Sampling a block holds the memory port, and the permutation after it does not. So the vector unit does a
tile's butterflies during the one, and stores that tile and loads the next during the other.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest

from vexsaber.kernels.generated import Assembly
from vexsaber.kernels.kernel import ZERO, Kernel, Register
from vexsaber.kernels.mldsa.lanes import LANE_RING, VECTORS, NearlyCentredNtt, fused, modular_kernel
from vexsaber.kernels.vector.modular import Value
from vexsaber.kernels.vector.ntt import WORDS, Ntt
from vexsaber.kernels.vector.ports import Vectors
from vexsaber.reference.mldsa import MlDsa, Q
from vexsaber.reference.ring import N
from vexsaber.soc import Soc

_BLOCKS_AN_ENTRY = 5
_BLOCK_FIELDS, _RATE_LANES = 56, 21  # of SHAKE128
_SEED_LANES, _COLUMN_BYTE = 5, 32  # of a padded seed
_TILE = 8  # vectors

# Two generators that write into one kernel take turns. Each pauses twice for a tile or a block: before the
# work that goes beside sampling, and before the work that goes beside a permutation.
Turns = Iterator[None]


def _inverse(ntt: Ntt, data: Register) -> Turns:
    """As Ntt.inverse, without loops."""
    k, arithmetic, (outer, middle) = ntt.k, ntt.arithmetic, ntt.passes
    port, table = Vectors(k, data), ntt.twiddle_table(inverse=True)

    for start in range(0, VECTORS, _TILE):
        firsts = range(start, start + _TILE, WORDS)
        loaded = [(ntt.load_tile(port, first, 5 * Q, True), ntt.vector_twiddles(table)) for first in firsts]
        yield
        tiles = [ntt.make_room(ntt.butterflies(*each, inverse=True), middle) for each in loaded]
        yield
        for first, transposed in zip(firsts, tiles, strict=True):
            ntt.store_tile(port, first, transposed, transpose=True)
    bound = max(value.bound for value in tiles[0])

    for start in range(0, VECTORS, _TILE):
        tile = [Value(port.load(index), bound) for index in range(start, start + _TILE)]
        yield
        twiddles = [*map(arithmetic.encode, ntt.factors(middle, start // _TILE, inverse=True))]
        tile = ntt.make_room(ntt.butterflies(tile, twiddles, inverse=True), outer)
        yield
        for index, value in enumerate(tile, start):
            port.store(index, value.register)
    bound = max(value.bound for value in tile)

    scale = arithmetic.radix * pow(N, -1, Q)
    last, *others = ntt.factors(outer, 0, inverse=True)
    twiddles = [*map(arithmetic.encode, [last * scale, *others])]
    for column in range(VECTORS // _TILE):
        indices = range(column, VECTORS, VECTORS // _TILE)
        tile = [Value(port.load(index), bound) for index in indices]
        yield
        tile = ntt.butterflies(tile, twiddles, inverse=True)
        tile[: _TILE // 2] = [arithmetic.scale(x, arithmetic.encode(scale)) for x in tile[: _TILE // 2]]
        yield
        for index, value in zip(indices, tile, strict=True):
            ntt.store(port, index, value)


def _row(k: Kernel, out: Register, seed: Register, bound: Register, columns: int) -> Turns:
    """Makes the kernel return whether any entry fell short."""
    last_bit, shortfalls = k.table([0, 1 << 31]), ZERO
    for column in range(columns):
        k.sb(column, seed, _COLUMN_BYTE)
        k.kclear()
        k.kabsorb(seed, 0, _SEED_LANES)
        k.kabsorb(last_bit, _RATE_LANES - 1, 1)
        end = out
        for _ in range(_BLOCKS_AN_ENTRY):
            k.kpermute()
            yield
            k.emit("ksample.w", end, bound, 24, _BLOCK_FIELDS // 2)
            yield
            end = k.add(end, k.csrrs("sampled", ZERO))
        out = k.pointer(out, 4 * N)
        shortfalls = k.or_(shortfalls, k.sltu(end, out))
    k.returns(shortfalls)


def kernels(unit: Soc, parameters: MlDsa) -> Assembly:
    k, arithmetic = modular_kernel("intt_sampling", replace(unit, groups=unit.groups | {"keccak", "sample"}))
    data, out, seed, bound = k.arguments(4)
    row = _row(k, out, seed, bound, parameters.ell)
    inverse = _inverse(NearlyCentredNtt(arithmetic, LANE_RING), data)
    for _ in zip_longest(row, inverse):
        pass
    return fused(k, "intt", "reject")
