"""ML-DSA as FIPS 204 states it. Slow, and not constant-time."""

import hashlib
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from Crypto.Hash import SHAKE128, SHAKE256

from vexsaber.reference.ring import (
    Coefficients,
    N,
    Poly,
    Ring,
    as_array,
    as_poly,
    centred,
    pack,
    unpack,
    unpack_vector,
)

Q = 8380417
D = 13
RING = Ring(Q, zeta=1753, layers=8)
MAX_CONTEXT_BYTES = 255


@dataclass(frozen=True)
class PreHash:
    """A hash function for HashML-DSA. `arc` is the last byte of its object identifier."""

    arc: int
    hashlib_name: str
    digest_bytes: int

    def digest(self, message: bytes) -> bytes:
        if self.hashlib_name.startswith("shake"):
            shake = hashlib.shake_128 if self.hashlib_name == "shake_128" else hashlib.shake_256
            return shake(message).digest(self.digest_bytes)
        return hashlib.new(self.hashlib_name, message).digest()


PRE_HASHES = {
    "SHA2-256": PreHash(1, "sha256", 32),
    "SHA2-384": PreHash(2, "sha384", 48),
    "SHA2-512": PreHash(3, "sha512", 64),
    "SHA2-224": PreHash(4, "sha224", 28),
    "SHA2-512/224": PreHash(5, "sha512_224", 28),
    "SHA2-512/256": PreHash(6, "sha512_256", 32),
    "SHA3-224": PreHash(7, "sha3_224", 28),
    "SHA3-256": PreHash(8, "sha3_256", 32),
    "SHA3-384": PreHash(9, "sha3_384", 48),
    "SHA3-512": PreHash(10, "sha3_512", 64),
    "SHAKE-128": PreHash(11, "shake_128", 32),
    "SHAKE-256": PreHash(12, "shake_256", 64),
}


def format_message(message: bytes, context: bytes = b"", pre_hash: PreHash | None = None) -> bytes:
    """M' of algorithms 2 to 5."""
    if len(context) > MAX_CONTEXT_BYTES:
        raise ValueError(f"a context has at most {MAX_CONTEXT_BYTES} bytes")
    if pre_hash is None:
        return bytes([0, len(context)]) + context + message
    identifier = bytes.fromhex("06096086480165030402") + bytes([pre_hash.arc])
    return bytes([1, len(context)]) + context + identifier + pre_hash.digest(message)


def h(data: bytes, length: int) -> bytes:
    return hashlib.shake_256(data).digest(length)


def norm(vector: Iterable[Poly]) -> int:
    return max(int(abs(centred(as_array(f), Q)).max()) for f in vector)


def dot(u: list[Poly], v: list[Poly]) -> Poly:
    products = [as_array(f) * as_array(g) for f, g in zip(u, v, strict=True)]
    return as_poly(np.sum(products, axis=0) % Q)


def power2round(r: Coefficients) -> tuple[Coefficients, Coefficients]:
    """Algorithm 35."""
    r0 = centred(r % Q, 1 << D)
    return (r % Q - r0) >> D, r0


def bit_pack(vector: Iterable[Poly], top: int, bits: int) -> bytes:
    """Algorithm 17: each coefficient is stored as its distance below `top`."""
    return b"".join(pack(as_poly((top - as_array(f)) % Q), bits) for f in vector)


def bit_unpack(data: bytes, top: int, bits: int) -> list[Poly]:
    """Algorithm 19."""
    return [as_poly(top - as_array(f)) for f in unpack_vector(data, bits)]


def _scale(c: Poly, vector: list[Poly]) -> list[Poly]:
    """The products of `c` with each polynomial; both are given as transforms."""
    return [RING.inverse_ntt(dot([c], [f])) for f in vector]


@lru_cache(maxsize=128)  # the three operations of a run have one matrix
def _sample_uniform(seed: bytes) -> Poly:
    """Algorithm 30."""
    stream = SHAKE128.new(seed)
    accepted: Poly = []
    while len(accepted) < N:
        accepted += [a for field in unpack(stream.read(168), 24) if (a := field & 0x7FFFFF) < Q]
    return accepted[:N]


@dataclass(frozen=True)
class MlDsa:
    """A parameter set. Messages are M', as `format_message` makes it."""

    name: str
    k: int
    ell: int
    eta: int
    tau: int
    gamma1: int
    gamma2: int
    omega: int
    challenge_bytes: int

    @property
    def beta(self) -> int:
        return self.tau * self.eta

    @property
    def eta_bits(self) -> int:
        return (2 * self.eta).bit_length()

    @property
    def z_bits(self) -> int:
        return self.gamma1.bit_length()

    @property
    def w1_values(self) -> int:
        return (Q - 1) // (2 * self.gamma2)

    @property
    def w1_bits(self) -> int:
        return (self.w1_values - 1).bit_length()

    @property
    def pk_bytes(self) -> int:
        return 32 + 320 * self.k

    @property
    def sk_bytes(self) -> int:
        return 128 + 32 * ((self.k + self.ell) * self.eta_bits + self.k * D)

    @property
    def signature_bytes(self) -> int:
        return self.challenge_bytes + 32 * self.ell * self.z_bits + self.omega + self.k

    def keygen(self, xi: bytes) -> tuple[bytes, bytes]:
        """Algorithm 6. Returns (pk, sk)."""
        seeds = h(xi + bytes([self.k, self.ell]), 128)
        rho, rho_prime, key = seeds[:32], seeds[32:96], seeds[96:]
        s = [self._sample_small(rho_prime + i.to_bytes(2, "little")) for i in range(self.ell + self.k)]
        s1, s2 = [RING.ntt(f) for f in s[: self.ell]], s[self.ell :]
        t = [RING.add(RING.inverse_ntt(dot(row, s1)), s2[i]) for i, row in enumerate(self._expand_a(rho))]
        t1, t0 = zip(*(map(as_poly, power2round(as_array(f))) for f in t), strict=True)
        pk = rho + b"".join(pack(f, 10) for f in t1)
        return pk, rho + key + h(pk, 64) + bit_pack(s, self.eta, self.eta_bits) + bit_pack(t0, 1 << D - 1, D)

    def sign(self, sk: bytes, message: bytes, rnd: bytes) -> bytes:
        return self.sign_mu(sk, h(sk[64:128] + message, 64), rnd)

    def verify(self, pk: bytes, message: bytes, signature: bytes) -> bool:
        return self.verify_mu(pk, h(h(pk, 64) + message, 64), signature)

    def sign_mu(self, sk: bytes, mu: bytes, rnd: bytes) -> bytes:
        """Algorithm 7, from its line 7 on."""
        rho, key, t0_start = sk[:32], sk[32:64], len(sk) - 32 * D * self.k
        s = [RING.ntt(f) for f in bit_unpack(sk[128:t0_start], self.eta, self.eta_bits)]
        s1, s2 = s[: self.ell], s[self.ell :]
        t0 = [RING.ntt(f) for f in bit_unpack(sk[t0_start:], 1 << D - 1, D)]
        a = self._expand_a(rho)
        mask_seed = h(key + rnd + mu, 64)
        counter = itertools.count()
        while True:
            y = [self._sample_mask(mask_seed + next(counter).to_bytes(2, "little")) for _ in range(self.ell)]
            y_hat = [RING.ntt(f) for f in y]
            w = [RING.inverse_ntt(dot(row, y_hat)) for row in a]
            challenge = self._commit(mu, [self.high_bits(f) for f in w])
            c = RING.ntt(self._sample_in_ball(challenge))
            z = list(map(RING.add, y, _scale(c, s1)))
            r = list(map(RING.subtract, w, _scale(c, s2)))
            if norm(z) >= self.gamma1 - self.beta or norm(map(self.low_bits, r)) >= self.gamma2 - self.beta:
                continue
            ct0 = _scale(c, t0)
            hints = list(map(self._make_hints, ct0, r))
            if norm(ct0) < self.gamma2 and sum(map(len, hints)) <= self.omega:
                return challenge + bit_pack(z, self.gamma1, self.z_bits) + self._pack_hints(hints)

    def verify_mu(self, pk: bytes, mu: bytes, signature: bytes) -> bool:
        """Algorithm 8, given mu."""
        if len(pk) != self.pk_bytes or len(signature) != self.signature_bytes:
            return False
        challenge, hints_start = signature[: self.challenge_bytes], len(signature) - self.omega - self.k
        z = bit_unpack(signature[self.challenge_bytes : hints_start], self.gamma1, self.z_bits)
        hints = self._unpack_hints(signature[hints_start:])
        if hints is None or norm(z) >= self.gamma1 - self.beta:
            return False
        z_hat = [RING.ntt(f) for f in z]
        t1 = [RING.ntt([a << D for a in f]) for f in unpack_vector(pk[32:], 10)]
        az = [RING.inverse_ntt(dot(row, z_hat)) for row in self._expand_a(pk[:32])]
        w = map(RING.subtract, az, _scale(RING.ntt(self._sample_in_ball(challenge)), t1))
        return challenge == self._commit(mu, map(self._use_hints, hints, w))

    def decompose(self, r: Coefficients) -> tuple[Coefficients, Coefficients]:
        """Algorithm 36. Where r - r0 is q - 1, the high part wraps round to 0 and the low part loses 1."""
        r = r % Q
        r0 = centred(r, 2 * self.gamma2)
        r1 = (r - r0) // (2 * self.gamma2)
        return r1 % self.w1_values, r0 - r1 // self.w1_values

    def high_bits(self, f: Poly) -> Poly:
        return as_poly(self.decompose(as_array(f))[0])

    def low_bits(self, f: Poly) -> Poly:
        return as_poly(self.decompose(as_array(f))[1])

    def _make_hints(self, z: Poly, r: Poly) -> list[int]:
        """The positions where algorithm 39 gives 1."""
        plain, moved = self.high_bits(r), self.high_bits(RING.add(r, z))
        return [i for i in range(N) if plain[i] != moved[i]]

    def _use_hints(self, positions: list[int], r: Poly) -> Poly:
        """Algorithm 40."""
        r1 = self.high_bits(r)
        for i in positions:
            r1[i] = (r1[i] + (1 if self.decompose(r[i])[1] > 0 else -1)) % self.w1_values
        return r1

    def _pack_hints(self, hints: list[list[int]]) -> bytes:
        """Algorithm 20."""
        positions = bytes(itertools.chain(*hints))
        return positions.ljust(self.omega, b"\0") + bytes(itertools.accumulate(map(len, hints)))

    def _unpack_hints(self, data: bytes) -> list[list[int]] | None:
        """Algorithm 21, whose checks admit exactly the bytes that algorithm 20 can give."""
        positions, ends = data[: self.omega], data[self.omega :]
        hints = [sorted(set(positions[start:end])) for start, end in itertools.pairwise([0, *ends])]
        return hints if sum(map(len, hints)) <= self.omega and self._pack_hints(hints) == data else None

    def _commit(self, mu: bytes, w1: Iterable[Poly]) -> bytes:
        return h(mu + b"".join(pack(f, self.w1_bits) for f in w1), self.challenge_bytes)

    def _expand_a(self, rho: bytes) -> list[list[Poly]]:
        """Algorithm 32."""
        return [[_sample_uniform(rho + bytes([j, i])) for j in range(self.ell)] for i in range(self.k)]

    def _sample_small(self, seed: bytes) -> Poly:
        """Algorithms 31 and 15."""
        stream = SHAKE256.new(seed)
        values, limit = 2 * self.eta + 1, 15 if self.eta == 2 else 9
        accepted: Poly = []
        while len(accepted) < N:
            accepted += [self.eta - b % values for b in unpack(stream.read(136), 4) if b < limit]
        return accepted[:N]

    def _sample_mask(self, seed: bytes) -> Poly:
        """One polynomial of algorithm 34."""
        return bit_unpack(h(seed, 32 * self.z_bits), self.gamma1, self.z_bits)[0]

    def _sample_in_ball(self, seed: bytes) -> Poly:
        """Algorithm 29."""
        stream = SHAKE256.new(seed)
        signs = unpack(stream.read(8), 1)
        c = [0] * N
        for i, sign in zip(range(N - self.tau, N), signs, strict=False):
            while (j := stream.read(1)[0]) > i:
                pass
            c[i], c[j] = c[j], (-1) ** sign
        return c


PARAMETER_SETS = {
    parameters.name: parameters
    for parameters in (
        MlDsa("ml-dsa-44", 4, 4, eta=2, tau=39, gamma1=2**17, gamma2=Q // 88, omega=80, challenge_bytes=32),
        MlDsa("ml-dsa-65", 6, 5, eta=4, tau=49, gamma1=2**19, gamma2=Q // 32, omega=55, challenge_bytes=48),
        MlDsa("ml-dsa-87", 8, 7, eta=2, tau=60, gamma1=2**19, gamma2=Q // 32, omega=75, challenge_bytes=64),
    )
}
