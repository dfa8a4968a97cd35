"""How far seeds go on ML-KEM's edges."""

from hashlib import sha3_256

import numpy as np

from edge_search import batch
from edge_search.batch import SHA3_512, SHAKE128, SHAKE256, Array, Extents, anywhere, count, modulo
from vexsaber.reference.mlkem import GAMMAS, RING, MlKem, Q, sample_ntt
from vexsaber.reference.ring import N, unpack_vector
from vexsaber.schemes.edges.kept import seed_of

_THREE_BLOCKS = 3 * SHAKE128.rate * 8 // 12  # candidates, which is what most code squeezes at first


def _noise(seeds: Array, nonces: range, eta: int) -> Array:
    return batch.binomial(SHAKE256(64 * eta, seeds[:, None], batch.counters(nonces, 1)), eta)


def keys(mlkem: MlKem) -> batch.Measure:
    k, ntt, gammas = mlkem.k, batch.Transform(RING.ntt, Q, np.float32), np.array(GAMMAS, np.int32)

    def measure(seeds: Array) -> Extents:
        rho, sigma = np.split(SHA3_512(64, seeds, bytes([k])), 2, axis=1)
        streams = SHAKE128(4 * SHAKE128.rate, rho[:, None], batch.entry_indices(k, k))
        matrix = batch.Sampled(batch.unpack(streams, 12), Q)
        noise = _noise(sigma, range(2 * k), mlkem.eta1)
        s, e = np.split(modulo(ntt(noise), Q), 2, axis=1)
        # Algorithm 12, with the products of like and of unlike coefficients each in one array.
        a, swapped = matrix.kept.reshape(-1, k, k, N), s[..., np.arange(N) ^ 1]
        like, unlike = modulo((a * s[:, None]).sum(2, np.int32), Q), (a * swapped[:, None]).sum(2, np.int32)
        t = e.copy()
        t[..., ::2] += like[..., ::2] + like[..., 1::2] * gammas
        t[..., 1::2] += unlike[..., ::2] + unlike[..., 1::2]
        t = modulo(t, Q)
        return {
            "the most candidates for an entry of the matrix": matrix.taken.max(axis=1),
            "the most candidates equal to q": matrix.count_taken(Q),
            "the most candidates equal to q - 1": count(matrix.kept == Q - 1),
            "the most zeros in t": count(t == 0),
            "the most zeros in s": count(s == 0),
            "the most coefficients of q - 1 in t and s": count(t == Q - 1) + count(s == Q - 1),
            "the fewest candidates for an entry of the matrix": matrix.taken.min(axis=1),
            "the most rejections in a row for the matrix": matrix.longest_runs.max(axis=1),
            "the most entries that need a fourth block": count(matrix.taken > _THREE_BLOCKS),
            "an entry that ends with its third block": anywhere(matrix.taken == _THREE_BLOCKS),
            "an entry that takes one candidate of its fourth block": anywhere(
                matrix.taken == _THREE_BLOCKS + 1
            ),
            "q just before an entry's last coefficient, in its fourth block": anywhere(
                (matrix.last_but_one[..., 0] == Q) & (matrix.taken > _THREE_BLOCKS + 1)
            ),
            "q - 1 as an entry's last coefficient, in its fourth block": anywhere(
                (matrix.kept[..., -1] == Q - 1) & (matrix.taken > _THREE_BLOCKS)
            ),
            "the largest sum of squares of the noise": count(noise * noise),
        }

    return measure


def encapsulations(mlkem: MlKem) -> batch.Measure:
    k, (ek, _) = mlkem.k, mlkem.keygen(seed_of(0), seed_of(0))
    transposed = [[sample_ntt(ek[-32:] + bytes([i, j])) for j in range(k)] for i in range(k)]
    rows = [*transposed, unpack_vector(ek[:-32], 12)]
    times_y = batch.Product((map(RING.inverse_ntt, row) for row in rows), Q)

    def measure(messages: Array) -> Extents:
        r = SHA3_512(64, messages, sha3_256(ek).digest())[:, 32:]
        y, errors = _noise(r, range(k), mlkem.eta1), _noise(r, range(k, 2 * k + 1), mlkem.eta2)
        sums = times_y(y) + errors
        sums[:, k] += batch.unpack(messages, 1) * (Q // 2 + 1)
        u, v = np.split(modulo(sums, Q), [k], axis=1)
        extents = {}
        for name, f, bits in (("u", u, mlkem.du), ("v", v, mlkem.dv)):
            # q is odd, so the nearest to a tie are the x for which 2^bits x is (q - 1) / 2 or (q + 1) / 2.
            below = Q // 2 * pow(2, -bits, Q) % Q
            for edge, x in (
                ("just below a tie", below),
                ("just above a tie", Q - below),
                ("0", 0),
                ("q - 1", Q - 1),
            ):
                extents[f"a coefficient of {name} that is {edge}"] = anywhere(f == x)
        return extents | {"the largest sum of squares of the noise": count(y * y) + count(errors * errors)}

    return measure


SEARCHES = {"keys": keys, "encapsulations": encapsulations}
