"""How far seeds go on ML-DSA's edges."""

import numpy as np

from edge_search import batch
from edge_search.batch import SHAKE128, SHAKE256, Array, Extents, anywhere, count, modulo
from vexsaber.reference.mldsa import RING, MlDsa, Q, bit_unpack, format_message
from vexsaber.schemes.edges.mldsa import LONGEST_CHALLENGE, RND, signer, slow_key, t0_of

MANY_ATTEMPTS = 70  # an honest key needs as many for fewer than one message in a million


def _key_seeds(mldsa: MlDsa, seeds: Array) -> tuple[Array, Array]:
    """rho and rho', with an axis for the polynomials."""
    both = SHAKE256(96, seeds[:, None], bytes([mldsa.k, mldsa.ell]))
    return both[..., :32], both[..., 32:]


def _sample_matrix(rho: Array, rows: int, columns: int) -> batch.Sampled:
    fields = batch.unpack(SHAKE128(5 * SHAKE128.rate, rho, batch.entry_indices(rows, columns)), 24)
    fields &= 0x7FFFFF
    return batch.Sampled(fields, Q)


def matrices(mldsa: MlDsa) -> batch.Measure:
    def measure(seeds: Array) -> Extents:
        matrix = _sample_matrix(_key_seeds(mldsa, seeds)[0], mldsa.k, mldsa.ell)
        return {
            "the most candidates for an entry of the matrix": matrix.taken.max(axis=1),
            "a candidate equal to q": matrix.count_taken(Q) > 0,
            "a candidate equal to q - 1": anywhere(matrix.kept == Q - 1),
            "a candidate equal to 0": anywhere(matrix.kept == 0),
            "the most rejections in a row for the matrix": matrix.longest_runs.max(axis=1),
            "a rejection just before an entry's last coefficient": anywhere(matrix.last_but_one >= Q),
        }

    return measure


def secrets(mldsa: MlDsa) -> batch.Measure:
    """Of t, it looks at the first polynomial only."""
    ntt, inverse = (batch.Transform(each, Q, np.float64) for each in (RING.ntt, RING.inverse_ntt))
    ell, block = mldsa.ell, 2 * SHAKE256.rate
    bound, blocks = (15, 2) if mldsa.eta == 2 else (9, 3)

    def measure(seeds: Array) -> Extents:
        rho, rho_prime = _key_seeds(mldsa, seeds)
        streams = SHAKE256(blocks * SHAKE256.rate, rho_prime, batch.counters(range(ell + mldsa.k), 2))
        small = batch.Sampled(batch.unpack(streams, 4), bound)
        s = mldsa.eta - modulo(small.kept[:, : ell + 1], 2 * mldsa.eta + 1)
        products = modulo((_sample_matrix(rho, 1, ell).kept * ntt(s[:, :ell])).sum(axis=1), Q)
        t = modulo(inverse(products - (products > Q // 2) * Q), Q) + s[:, ell]
        return {
            "the most candidates for a secret polynomial": small.taken.max(axis=1),
            "the fewest candidates for a secret polynomial": small.taken.min(axis=1),
            "the most rejections in a row for a secret polynomial": small.longest_runs.max(axis=1),
            "a secret polynomial that ends with a block": anywhere(small.taken % block == 0),
            "a secret polynomial that takes one candidate of a block": anywhere(small.taken % block == 1),
            "A s1 + s2 equal to 0": anywhere(t == 0),
            "A s1 + s2 equal to -1": anywhere(t == -1),
            "A s1 + s2 below -1": anywhere(t < -1),
            "A s1 + s2 equal to q - 1": anywhere(t == Q - 1),
            "A s1 + s2 equal to q": anywhere(t == Q),
            "A s1 + s2 above q": anywhere(t > Q),
        }

    return measure


class _Key:
    def __init__(self, mldsa: MlDsa, sk: bytes) -> None:
        self.mldsa, self.sk = mldsa, sk
        a = (map(RING.inverse_ntt, row) for row in mldsa._expand_a(sk[:32]))
        self.times_a = batch.Product(a, Q, np.int64)
        s = bit_unpack(sk[128:], mldsa.eta, mldsa.eta_bits)[: mldsa.ell + mldsa.k]
        self.times_secrets = batch.Product(([f] for f in [*s, *t0_of(mldsa, sk)]), Q)


class _Attempts:
    """The attempt of that number, from 0, for each message.

    As in the submitters' code, r0 is LowBits(w) - c s2, which passes exactly if the standard's does.
    """

    def __init__(self, key: _Key, messages: Array, number: int) -> None:
        mldsa, gamma2, ell = key.mldsa, key.mldsa.gamma2, key.mldsa.ell
        mu = SHAKE256(64, key.sk[64:128] + format_message(b""), messages)
        mask_seeds = SHAKE256(64, key.sk[32:64] + RND, mu)[:, None]
        nonces = batch.counters(range(number * ell, (number + 1) * ell), 2)
        y = mldsa.gamma1 - batch.unpack(SHAKE256(32 * mldsa.z_bits, mask_seeds, nonces), mldsa.z_bits)
        self.w = modulo(key.times_a(y), Q).astype(np.int32)
        raised = modulo(self.w + gamma2, Q)
        self.w1 = np.maximum(raised - 1, 0) // (2 * gamma2)
        challenges = SHAKE256(mldsa.challenge_bytes, mu, batch.pack(self.w1, mldsa.w1_bits))
        c, self.challenge_bytes = batch.sample_in_ball(challenges, mldsa.tau)
        c_s1, c_s2, c_t0 = np.split(key.times_secrets(c), [ell, ell + mldsa.k], axis=1)
        self.r0 = raised - gamma2 - 2 * gamma2 * self.w1 - c_s2
        self.moved = self.r0 + c_t0
        self.hints = (self.moved > gamma2) | (self.moved + (self.w1 == 0) <= -gamma2)
        # By each test, how far the attempt is beyond the last value that passes.
        self.excess = {"the number of hints": count(self.hints) - mldsa.omega}
        bounds = mldsa.gamma1 - mldsa.beta, gamma2 - mldsa.beta, gamma2
        for name, f, bound in zip(("z", "r0", "c t0"), (y + c_s1, self.r0, c_t0), bounds, strict=True):
            self.excess[name] = f.max(axis=(1, 2)) - bound + 1
            self.excess[f"-{name}"] = -f.min(axis=(1, 2)) - bound + 1
        self.total_excess = np.maximum([*self.excess.values()], 0).sum(axis=0)


def attempts(mldsa: MlDsa) -> batch.Measure:
    """The first attempt for a message. It counts only if it is accepted, or rejected for that edge alone."""
    key, gamma2 = _Key(mldsa, signer(mldsa)["sk"]), mldsa.gamma2

    def measure(messages: Array) -> Extents:
        first = _Attempts(key, messages, 0)
        rows, moved, is_low = first.hints.sum(axis=2, dtype=np.int32), first.moved, first.w1 == 0
        wrapped_r0 = (first.r0 * (first.w >= Q - gamma2)).min(axis=(1, 2))
        rejected = {"omega + 1 hints": first.excess["the number of hints"] == 1}
        accepted = {"omega hints": first.excess["the number of hints"] == 0}
        for name in ("z", "r0"):
            for test, side in ((name, "upper"), (f"-{name}", "lower")):
                rejected[f"{name} on its {side} bound"] = first.excess[test] == 1
                accepted[f"{name} just within its {side} bound"] = first.excess[test] == 0
        rejected["r0 on its bound where Decompose wraps round"] = wrapped_r0 == mldsa.beta - gamma2
        accepted |= {
            "r0 just within its bound where Decompose wraps round": wrapped_r0 == mldsa.beta - gamma2 + 1,
            "r0 + c t0 equal to gamma2": anywhere(moved == gamma2),
            "r0 + c t0 equal to gamma2 + 1": anywhere(moved == gamma2 + 1),
            "r0 + c t0 equal to 1 - gamma2": anywhere(moved == 1 - gamma2),
            "r0 + c t0 equal to -gamma2, and a high part above 0": anywhere((moved == -gamma2) & ~is_low),
            "r0 + c t0 equal to -gamma2, and a high part of 0": anywhere((moved == -gamma2) & is_low),
            "r0 + c t0 equal to -gamma2 - 1, and a high part of 0": anywhere((moved == -gamma2 - 1) & is_low),
            "no hint in the first polynomial": rows[:, 0] == 0,
            "no hint in an inner polynomial": anywhere(rows[:, 1:-1] == 0),
            "no hint in the last polynomial": rows[:, -1] == 0,
            "a hint at the very first coefficient": first.hints[:, 0, 0],
            "a hint at the very last coefficient": first.hints[:, -1, -1],
            "the most hints in one polynomial": rows.max(axis=1),
            LONGEST_CHALLENGE: first.challenge_bytes,
        }
        return {
            edge: extent * (first.total_excess == excess)
            for excess, extents in enumerate((accepted, rejected))
            for edge, extent in extents.items()
        }

    return measure


def signings(mldsa: MlDsa) -> batch.Measure:
    """With a key that makes many attempts common."""
    key = _Key(mldsa, slow_key(mldsa))

    def measure(messages: Array) -> Extents:
        last, waiting = np.full(len(messages), MANY_ATTEMPTS), np.arange(len(messages))
        for number in range(MANY_ATTEMPTS):
            if waiting.size:
                tried = np.resize(waiting, waiting.size + -waiting.size % 8)
                last[tried[_Attempts(key, messages[tried], number).total_excess == 0]] = number
                waiting = np.flatnonzero(last == MANY_ATTEMPTS)
        return {
            "the nonce 256 in its last attempt": last == 256 // mldsa.ell,
            f"{MANY_ATTEMPTS} attempts": last == MANY_ATTEMPTS - 1,
        }

    return measure


SEARCHES = {"matrices": matrices, "secrets": secrets, "attempts": attempts, "signings": signings}
