"""Secrets for ML-DSA's signing under which all that is public stays the same, so that `leaks` needs no marks.

The seeds stay, and so do the mask y and the challenge c. The coins are chosen so that the first attempt
succeeds with room for any s1 and s2. The hints depend on c (t0 - s2) alone, so t0 moves with s2.
"""

import itertools
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial

from vexsaber.reference.mldsa import D, MlDsa, bit_pack, bit_unpack, format_message
from vexsaber.reference.ring import N, Poly
from vexsaber.schemes.signature import Signature
from vexsaber.schemes.twins import Trial, Twins, trial

_SEEDS_BYTES = 128  # rho, K and the hash of the public key
_T0_BOUND = 1 << (D - 1)


class _Rejected(Exception):
    pass


@dataclass(frozen=True)
class _OneAttemptWithRoom(MlDsa):
    """No coefficient of c s1 or c s2 is past beta, so what passes with twice that passes for every key."""

    @property
    def beta(self) -> int:
        return 2 * super().beta

    def _sample_mask(self, seed: bytes) -> Poly:
        if int.from_bytes(seed[-2:], "little") >= self.ell:
            raise _Rejected
        return super()._sample_mask(seed)


def of_signing(scheme: Signature, reference: MlDsa) -> Twins:
    first, eta = scheme.answer(0), reference.eta
    largest = _T0_BOUND - 1 - eta
    t0 = bit_unpack(first.sk[-reference.k * N * D // 8 :], _T0_BOUND, D)
    difference = [[max(-largest, min(a, largest)) for a in f] for f in t0]

    def key(coefficient: Callable[[], int]) -> bytes:
        s = [[coefficient() for _ in range(N)] for _ in range(reference.ell + reference.k)]
        pairs = zip(difference, s[reference.ell :], strict=True)
        moved = [[a + b for a, b in zip(f, g, strict=True)] for f, g in pairs]
        return first.sk[:_SEEDS_BYTES] + bit_pack(s, eta, reference.eta_bits) + bit_pack(moved, _T0_BOUND, D)

    rnd = _coins_with_room(reference, key(lambda: 0), first.message)

    def sign(name: str, sk: bytes, *, is_random: bool = False) -> Trial:
        return trial(
            scheme.oracle, name, "sign", {"sk": sk, "message": first.message}, rnd, is_random=is_random
        )

    def random_key(number: int) -> Trial:
        return sign(
            f"random key {number}", key(partial(random.Random(number).randint, -eta, eta)), is_random=True
        )

    trials = [
        random_key(0),
        random_key(1),
        sign("a key of equal coefficients", key(lambda: 1 - eta)),
        sign("the opposite key of equal coefficients", key(lambda: -eta)),
    ]
    beyond = "the seed K, the coins and the mask, most of t0, and a rejected attempt"
    return Twins("sign", "secret vectors s1 and s2", trials, random_key, beyond=beyond)


def _coins_with_room(reference: MlDsa, sk: bytes, message: bytes) -> bytes:
    """About one in twenty will do."""
    signer = _OneAttemptWithRoom(**asdict(reference))
    for number in itertools.count():
        with suppress(_Rejected):
            signer.sign(sk, format_message(message), rnd := number.to_bytes(32, "little"))
            return rnd
    raise AssertionError
