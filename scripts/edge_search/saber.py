"""How far seeds go on Saber's edges."""

from hashlib import sha3_256, shake_128

import numpy as np

from edge_search import batch
from edge_search.batch import SHA3_256, SHA3_512, SHAKE128, Array, Extents, count
from vexsaber.reference.ring import N, Poly
from vexsaber.reference.saber import SEED_BYTES, Q, Saber
from vexsaber.schemes.edges.kept import seed_of

_MOST_NOISE_BYTES = 1024


def _public_key(saber: Saber) -> bytes:
    return saber.keygen(bytes(SEED_BYTES), seed_of(0), seed_of(0))[0]


def _of_secret(saber: Saber, matrix: list[list[Poly]]) -> batch.Measure:
    product, size, largest = batch.Product(matrix, Q), N * saber.mu // 8, saber.mu // 2
    # Saber+ leaves gaps between the polynomials.
    stream = shake_128(seed_of(0)).digest(_MOST_NOISE_BYTES)
    starts = [stream.index(saber.noise_bytes(seed_of(0), i)) for i in range(saber.rank)]

    def measure(seeds: Array) -> Extents:
        streams = SHAKE128(starts[-1] + size, seeds)
        s = batch.binomial(np.hstack([streams[:, start : start + size] for start in starts]), largest)
        sums = product(s)
        return {
            "the largest sum of products": sums.max(axis=(1, 2)),
            "the largest sum of products below 0": -sums.min(axis=(1, 2)),
            "the most secret coefficients at the top of their range": count(s == largest),
            "the most secret coefficients at the bottom of their range": count(s == -largest),
        }

    return measure


def keys(saber: Saber) -> batch.Measure:
    columns = zip(*saber.matrix(_public_key(saber)[-SEED_BYTES:]), strict=True)
    return _of_secret(saber, [[*column] for column in columns])


def encapsulations(saber: Saber) -> batch.Measure:
    pk = _public_key(saber)
    of_secret, pk_hash = _of_secret(saber, saber.matrix(pk[-SEED_BYTES:])), sha3_256(pk).digest()
    return lambda coins: of_secret(SHA3_512(64, SHA3_256(32, coins), pk_hash)[:, SEED_BYTES:])


SEARCHES = {"keys": keys, "encapsulations": encapsulations}
