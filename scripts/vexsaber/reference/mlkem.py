"""ML-KEM as FIPS 203 states it. Slow, and not constant-time."""

from dataclasses import dataclass
from functools import lru_cache
from hashlib import sha3_256, sha3_512, shake_256

import numpy as np
from Crypto.Hash import SHAKE128

from vexsaber.reference.ring import N, Poly, Ring, as_array, as_poly, pack, unpack, unpack_vector

Q = 3329
RING = Ring(Q, zeta=17, layers=7)

# Coefficients 2 i and 2 i + 1 of a transform are a residue modulo X^2 - GAMMAS[i].
GAMMAS = [zeta * zeta * RING.zeta % Q for zeta in RING.zetas]
_GAMMAS = as_array(GAMMAS)


def compress(f: Poly, bits: int) -> Poly:
    return as_poly(((as_array(f) << bits) + Q // 2) // Q % (1 << bits))


def decompress(f: Poly, bits: int) -> Poly:
    return as_poly(as_array(f) * Q + (1 << bits - 1) >> bits)


@lru_cache(maxsize=64)  # the three operations of a run have one matrix
def sample_ntt(seed: bytes) -> Poly:
    """Algorithm 7."""
    stream = SHAKE128.new(seed)
    accepted: Poly = []
    while len(accepted) < N:
        accepted += [candidate for candidate in unpack(stream.read(168), 12) if candidate < Q]
    return accepted[:N]


def sample_cbd(data: bytes, eta: int) -> Poly:
    """Algorithm 8."""
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")
    x, y = (bits.reshape(N, 2, eta) @ np.ones(eta, np.int64)).T
    return as_poly((x - y) % Q)


def multiply_ntts(f: Poly, g: Poly) -> Poly:
    """Algorithms 11 and 12."""
    (a0, a1), (b0, b1) = as_array(f).reshape(-1, 2).T, as_array(g).reshape(-1, 2).T
    return as_poly(np.column_stack([a0 * b0 + a1 * b1 * _GAMMAS, a0 * b1 + a1 * b0]).ravel() % Q)


def dot(u: list[Poly], v: list[Poly]) -> Poly:
    return RING.add(*(multiply_ntts(f, g) for f, g in zip(u, v, strict=True)))


def _noise(seed: bytes, counter: int, eta: int) -> Poly:
    return sample_cbd(shake_256(seed + bytes([counter])).digest(64 * eta), eta)


def _g(data: bytes) -> tuple[bytes, bytes]:
    digest = sha3_512(data).digest()
    return digest[:32], digest[32:]


@dataclass(frozen=True)
class MlKem:
    """A parameter set. `encaps` and `decaps` raise ValueError for an input that fails its check."""

    name: str
    k: int
    eta1: int
    du: int
    dv: int
    eta2: int = 2

    @property
    def ek_bytes(self) -> int:
        return 384 * self.k + 32

    @property
    def dk_bytes(self) -> int:
        return 768 * self.k + 96

    @property
    def ciphertext_bytes(self) -> int:
        return 32 * (self.du * self.k + self.dv)

    def keygen(self, d: bytes, z: bytes) -> tuple[bytes, bytes]:
        """Algorithms 13 and 16. Returns (ek, dk)."""
        k = self.k
        rho, sigma = _g(d + bytes([k]))
        s = [RING.ntt(_noise(sigma, i, self.eta1)) for i in range(k)]
        e = [RING.ntt(_noise(sigma, k + i, self.eta1)) for i in range(k)]
        a = [[sample_ntt(rho + bytes([j, i])) for j in range(k)] for i in range(k)]
        ek = b"".join(pack(RING.add(dot(a[i], s), e[i]), 12) for i in range(k)) + rho
        return ek, b"".join(pack(f, 12) for f in s) + ek + sha3_256(ek).digest() + z

    def encaps(self, ek: bytes, m: bytes) -> tuple[bytes, bytes]:
        """Algorithm 17. Returns (ciphertext, shared key)."""
        if not self.check_ek(ek):
            raise ValueError("invalid encapsulation key")
        key, r = _g(m + sha3_256(ek).digest())
        return self._encrypt(ek, m, r), key

    def decaps(self, dk: bytes, c: bytes) -> bytes:
        """Algorithm 18."""
        if not self.check_dk(dk) or len(c) != self.ciphertext_bytes:
            raise ValueError("invalid decapsulation key or ciphertext length")
        dk_pke, ek, h, z = dk[: 384 * self.k], dk[384 * self.k : -64], dk[-64:-32], dk[-32:]
        m = self.decrypt(dk_pke, c)
        key, r = _g(m + h)
        return key if self._encrypt(ek, m, r) == c else shake_256(z + c).digest(32)

    def check_ek(self, ek: bytes) -> bool:
        """Section 7.2."""
        return len(ek) == self.ek_bytes and max(unpack(ek[:-32], 12)) < Q

    def check_dk(self, dk: bytes) -> bool:
        """Section 7.3."""
        return len(dk) == self.dk_bytes and sha3_256(dk[384 * self.k : -64]).digest() == dk[-64:-32]

    def _encrypt(self, ek: bytes, m: bytes, r: bytes) -> bytes:
        """Algorithm 14."""
        k = self.k
        t, rho = unpack_vector(ek[:-32], 12), ek[-32:]
        transposed = [[sample_ntt(rho + bytes([i, j])) for j in range(k)] for i in range(k)]
        y = [RING.ntt(_noise(r, i, self.eta1)) for i in range(k)]
        u = [RING.add(RING.inverse_ntt(dot(transposed[i], y)), _noise(r, k + i, self.eta2)) for i in range(k)]
        v = RING.add(RING.inverse_ntt(dot(t, y)), _noise(r, 2 * k, self.eta2), decompress(unpack(m, 1), 1))
        return b"".join(pack(compress(f, self.du), self.du) for f in u) + pack(compress(v, self.dv), self.dv)

    def decrypt(self, dk_pke: bytes, c: bytes) -> bytes:
        """Algorithm 15."""
        split = 32 * self.du * self.k
        u = [RING.ntt(decompress(f, self.du)) for f in unpack_vector(c[:split], self.du)]
        v = decompress(unpack(c[split:], self.dv), self.dv)
        w = RING.subtract(v, RING.inverse_ntt(dot(unpack_vector(dk_pke, 12), u)))
        return pack(compress(w, 1), 1)


PARAMETER_SETS = {
    parameters.name: parameters
    for parameters in (
        MlKem("ml-kem-512", k=2, eta1=3, du=10, dv=4),
        MlKem("ml-kem-768", k=3, eta1=2, du=10, dv=4),
        MlKem("ml-kem-1024", k=4, eta1=2, du=11, dv=5),
    )
}
