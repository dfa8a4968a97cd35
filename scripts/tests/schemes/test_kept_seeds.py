"""Each kept seed reaches the edges that seeds.json states. This works them out anew, from the references."""

from dataclasses import asdict, dataclass, field
from hashlib import sha3_256, sha3_512, shake_128, shake_256
from itertools import groupby, islice

import numpy as np
import pytest
from support import SCHEMES

from edge_search import batch
from edge_search.__main__ import FAMILIES
from vexsaber.reference import mldsa, mlkem, saber
from vexsaber.reference.ring import N, centred, unpack, unpack_vector
from vexsaber.schemes.edges import mldsa as mldsa_edges
from vexsaber.schemes.edges import mlkem as mlkem_edges
from vexsaber.schemes.edges import saber as saber_edges
from vexsaber.schemes.edges.kept import findings, seed_of


def taken(candidates, bound):
    """Those that a sampler looks at."""
    last = next(islice((n for n, each in enumerate(candidates) if each < bound), N - 1, None))
    return candidates[: last + 1]


def longest_run(samplers, bound):
    runs = (groupby(each, lambda candidate: candidate >= bound) for each in samplers)
    return max(len([*run]) * is_rejected for each in runs for is_rejected, run in each)


def mlkem_noise(seed, nonces, eta):
    return centred(np.array([mlkem._noise(seed, nonce, eta) for nonce in nonces]), mlkem.Q)


def mlkem_keys(scheme, seed):
    k, q = scheme.reference.k, mlkem.Q
    pk, sk = scheme.keygen(mlkem_edges.key_coins(seed))
    t, s = unpack(pk[:-32], 12), unpack(sk[: 384 * k], 12)
    streams = [shake_128(pk[-32:] + bytes([j, i])).digest(840) for i in range(k) for j in range(k)]
    entries = [taken(unpack(stream, 12), q) for stream in streams]
    lengths, long = [*map(len, entries)], [entry[336:] for entry in entries if len(entry) > 336]
    noise = mlkem_noise(sha3_512(seed + bytes([k])).digest()[32:], range(2 * k), scheme.reference.eta1)
    return {
        "the most candidates for an entry of the matrix": max(lengths),
        "the most candidates equal to q": sum(entry.count(q) for entry in entries),
        "the most candidates equal to q - 1": sum(entry.count(q - 1) for entry in entries),
        "the most zeros in t": t.count(0),
        "the most zeros in s": s.count(0),
        "the most coefficients of q - 1 in t and s": (t + s).count(q - 1),
        "the fewest candidates for an entry of the matrix": min(lengths),
        "the most rejections in a row for the matrix": longest_run(entries, q),
        "the most entries that need a fourth block": len(long),
        "an entry that ends with its third block": 336 in lengths,
        "an entry that takes one candidate of its fourth block": 337 in lengths,
        "q just before an entry's last coefficient, in its fourth block": any(x[-2:-1] == [q] for x in long),
        "q - 1 as an entry's last coefficient, in its fourth block": any(x[-1] == q - 1 for x in long),
        "the largest sum of squares of the noise": (noise**2).sum(),
    }


def mlkem_encapsulations(scheme, seed):
    reference, q, compressed = scheme.reference, mlkem.Q, []
    pk, _ = scheme.keygen(mlkem_edges.key_coins(seed_of(0)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(mlkem, "compress", lambda f, bits: compressed.append(f) or [0] * N)
        scheme.encaps(pk, seed)
    r, k = sha3_512(seed + sha3_256(pk).digest()).digest()[32:], reference.k
    noise = *mlkem_noise(r, range(k), reference.eta1), *mlkem_noise(r, range(k, 2 * k + 1), reference.eta2)
    extents = {"the largest sum of squares of the noise": np.square(noise).sum()}
    for name, f, bits in (("u", compressed[:k], reference.du), ("v", compressed[k], reference.dv)):
        fractions = (np.array(f) << bits) % q
        extents |= {
            f"a coefficient of {name} that is just below a tie": 1664 in fractions,
            f"a coefficient of {name} that is just above a tie": 1665 in fractions,
            f"a coefficient of {name} that is 0": 0 in np.array(f),
            f"a coefficient of {name} that is q - 1": q - 1 in np.array(f),
        }
    return extents


def saber_secret(reference, matrix, s):
    entries = (np.array(matrix) + saber.Q // 2 - 1) % saber.Q - saber.Q // 2 + 1
    wide = np.array([[*sum(map(np.convolve, row, s)), 0] for row in entries])
    sums, coefficients = wide[:, :N] - wide[:, N:], np.array(s)
    return {
        "the largest sum of products": sums.max(),
        "the largest sum of products below 0": -sums.min(),
        "the most secret coefficients at the top of their range": (2 * coefficients == reference.mu).sum(),
        "the most secret coefficients at the bottom of their range": (
            2 * coefficients == -reference.mu
        ).sum(),
    }


def saber_keys(scheme, seed):
    reference, (pk, sk) = scheme.reference, scheme.keygen(saber_edges.key_coins(seed))
    s = centred(np.array(unpack_vector(sk[: 416 * reference.rank], 13)), saber.Q)
    return saber_secret(reference, np.swapaxes(reference.matrix(pk[-32:]), 0, 1), s)


def saber_encapsulations(scheme, seed):
    reference, (pk, _) = scheme.reference, scheme.keygen(saber_edges.key_coins(seed_of(0)))
    s = reference.secret(sha3_512(sha3_256(seed).digest() + sha3_256(pk).digest()).digest()[32:])
    return saber_secret(reference, reference.matrix(pk[-32:]), s)


def mldsa_matrices(scheme, seed):
    sizes, q, rho = scheme.reference, mldsa.Q, scheme.keygen(seed)[0][:32]
    streams = [shake_128(rho + bytes([j, i])).digest(840) for i in range(sizes.k) for j in range(sizes.ell)]
    entries = [taken([field % 2**23 for field in unpack(stream, 24)], q) for stream in streams]
    return {
        "the most candidates for an entry of the matrix": max(map(len, entries)),
        "a candidate equal to q": any(q in entry for entry in entries),
        "a candidate equal to q - 1": any(q - 1 in entry for entry in entries),
        "a candidate equal to 0": any(0 in entry for entry in entries),
        "the most rejections in a row for the matrix": longest_run(entries, q),
        "a rejection just before an entry's last coefficient": any(entry[-2] >= q for entry in entries),
    }


def mldsa_secrets(scheme, seed):
    sizes, q, (_, sk) = scheme.reference, mldsa.Q, scheme.keygen(seed)
    rho_prime, bound = mldsa.h(seed + bytes([sizes.k, sizes.ell]), 96)[32:], {2: 15, 4: 9}[sizes.eta]
    streams = [mldsa.h(rho_prime + bytes([n, 0]), 544) for n in range(sizes.k + sizes.ell)]
    samplers = [taken(unpack(stream, 4), bound) for stream in streams]
    lengths, s = [*map(len, samplers)], mldsa.bit_unpack(sk[128:], sizes.eta, sizes.eta_bits)
    product = mldsa.dot(sizes._expand_a(sk[:32])[0], [*map(mldsa.RING.ntt, s[: sizes.ell])])
    t = np.add(mldsa.RING.inverse_ntt(product), s[sizes.ell])
    return {
        "the most candidates for a secret polynomial": max(lengths),
        "the fewest candidates for a secret polynomial": min(lengths),
        "the most rejections in a row for a secret polynomial": longest_run(samplers, bound),
        "a secret polynomial that ends with a block": bool({272, 544} & {*lengths}),
        "a secret polynomial that takes one candidate of a block": bool({273, 545} & {*lengths}),
        "A s1 + s2 equal to 0": 0 in t,
        "A s1 + s2 equal to -1": -1 in t,
        "A s1 + s2 below -1": t.min() < -1,
        "A s1 + s2 equal to q - 1": q - 1 in t,
        "A s1 + s2 equal to q": q in t,
        "A s1 + s2 above q": t.max() > q,
    }


@dataclass(frozen=True)
class Watched(mldsa.MlDsa):
    masks: list = field(default_factory=list)
    challenges: list = field(default_factory=list)

    def _sample_mask(self, seed):
        self.masks.append(super()._sample_mask(seed))
        return self.masks[-1]

    def _sample_in_ball(self, seed):
        self.challenges.append(seed)
        return super()._sample_in_ball(seed)


def watched_signing(scheme, sk, message):
    watched = Watched(**asdict(scheme.reference))
    watched.sign(sk, mldsa.format_message(message), mldsa_edges.RND)
    return watched


def bytes_for_challenge(sizes, challenge):
    stream, i, used = shake_256(challenge).digest(272), N - sizes.tau, 8
    while i < N:
        i, used = i + (stream[used] <= i), used + 1
    return used


def mldsa_attempts(scheme, message):
    sizes, q, ring = scheme.reference, mldsa.Q, mldsa.RING
    sk, gamma2, ell = mldsa_edges.signer(sizes)["sk"], sizes.gamma2, sizes.ell
    watched = watched_signing(scheme, sk, message)
    y, c = watched.masks[:ell], ring.ntt(sizes._sample_in_ball(watched.challenges[0]))
    secrets = mldsa.bit_unpack(sk[128:], sizes.eta, sizes.eta_bits)[: ell + sizes.k] + mldsa_edges.t0_of(
        sizes, sk
    )
    products = centred(np.array(mldsa._scale(c, [*map(ring.ntt, secrets)])), q)
    c_s1, c_s2, c_t0 = np.split(products, [ell, ell + sizes.k])
    y_hat = [*map(ring.ntt, y)]
    r = [ring.inverse_ntt(mldsa.dot(row, y_hat)) for row in sizes._expand_a(sk[:32])] - c_s2
    z, (r1, r0) = y + c_s1, sizes.decompose(r)
    hints, moved = sizes.decompose(r + c_t0)[0] != r1, r0 + c_t0
    z_bound, r0_bound, rows = sizes.gamma1 - sizes.beta, gamma2 - sizes.beta, hints.sum(axis=1)
    passes = {
        "z": abs(z).max() < z_bound,
        "r0": abs(r0).max() < r0_bound,
        "hints": hints.sum() <= sizes.omega,
        "c t0": abs(c_t0).max() < gamma2,
    }
    failed = [test for test, is_passed in passes.items() if not is_passed]
    assert bool(failed) == (len(watched.challenges) > 1)
    if failed:
        return {
            "omega + 1 hints": failed == ["hints"] and hints.sum() == sizes.omega + 1,
            "z on its upper bound": failed == ["z"] and z.max() == z_bound > -z.min(),
            "z on its lower bound": failed == ["z"] and -z.min() == z_bound > z.max(),
            "r0 on its upper bound": failed == ["r0"] and r0.max() == r0_bound > -r0.min(),
            "r0 on its lower bound": failed == ["r0"] and -r0.min() == r0_bound > r0.max(),
            "r0 on its bound where Decompose wraps round": failed == ["r0"]
            and abs(r0).max() == r0_bound
            and q - r0_bound in r,
        }
    return {
        "omega hints": hints.sum() == sizes.omega,
        "z just within its upper bound": z_bound - 1 in z,
        "z just within its lower bound": 1 - z_bound in z,
        "r0 just within its upper bound": r0_bound - 1 in r0,
        "r0 just within its lower bound": 1 - r0_bound in r0,
        "r0 just within its bound where Decompose wraps round": q - r0_bound + 1 in r,
        "r0 + c t0 equal to gamma2": gamma2 in moved,
        "r0 + c t0 equal to gamma2 + 1": gamma2 + 1 in moved,
        "r0 + c t0 equal to 1 - gamma2": 1 - gamma2 in moved,
        "r0 + c t0 equal to -gamma2, and a high part above 0": -gamma2 in moved[r1 > 0],
        "r0 + c t0 equal to -gamma2, and a high part of 0": -gamma2 in moved[r1 == 0],
        "r0 + c t0 equal to -gamma2 - 1, and a high part of 0": -gamma2 - 1 in moved[r1 == 0],
        "no hint in the first polynomial": rows[0] == 0,
        "no hint in an inner polynomial": 0 in rows[1:-1],
        "no hint in the last polynomial": rows[-1] == 0,
        "a hint at the very first coefficient": hints[0, 0],
        "a hint at the very last coefficient": hints[-1, -1],
        "the most hints in one polynomial": rows.max(),
        "the most bytes for its challenge": bytes_for_challenge(sizes, watched.challenges[0]),
    }


def mldsa_signings(scheme, message):
    watched = watched_signing(scheme, mldsa_edges.slow_key(scheme.reference), message)
    return {
        "the nonce 256 in its last attempt": 256 in range(len(watched.masks))[-watched.ell :],
        "70 attempts": len(watched.challenges) == 70,
    }


# By family and search: what works a seed out, and how many edges the search has.
SEARCHES = {
    "mlkem": {"keys": (mlkem_keys, 14), "encapsulations": (mlkem_encapsulations, 9)},
    "saber": {"keys": (saber_keys, 4), "encapsulations": (saber_encapsulations, 4)},
    "mldsa": {
        "matrices": (mldsa_matrices, 6),
        "secrets": (mldsa_secrets, 11),
        "attempts": (mldsa_attempts, 25),
        "signings": (mldsa_signings, 2),
    },
}
# In ML-DSA-44 no message left an inner or the last polynomial without hints. Constructed keys do.
UNREACHED = {("ml-dsa-44", "attempts"): 2}


@pytest.mark.parametrize("name", SCHEMES)
def test_each_kept_seed_reaches_its_edges(name):
    scheme = SCHEMES[name]
    for search, (work_out, _) in SEARCHES[scheme.family].items():
        for kept in findings()[name][search].kept:
            extents = work_out(scheme, kept.seed)
            assert {edge: extents.get(edge) for edge in kept.edges} == kept.edges, (search, kept.number)


@pytest.mark.parametrize("name", SCHEMES)
def test_every_edge_has_a_seed_out_of_a_million(name):
    for search, (_, edges) in SEARCHES[SCHEMES[name].family].items():
        found = findings()[name][search]
        assert found.searched >= 1_000_000 or search == "signings"
        assert sum(len(kept.edges) for kept in found.kept) == edges - UNREACHED.get((name, search), 0), search


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ml-kem-512", "lightsaber-plus", "ml-dsa-44"])
def test_the_search_still_measures_the_kept_seeds_alike(name):
    scheme = SCHEMES[name]
    for search, measure_of in FAMILIES[scheme.family].items():
        measure = measure_of(scheme.reference)
        for kept in findings()[name][search].kept:
            extents = measure(batch.counters([kept.number] * 8, 32))
            assert {edge: extents[edge][7] for edge in kept.edges} == kept.edges
