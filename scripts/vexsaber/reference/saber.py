"""Saber.KEM as submitted to round 3, and Saber+, which differs only in how it expands seeds."""

from dataclasses import dataclass
from hashlib import sha3_256, sha3_512, shake_128

import numpy as np

from vexsaber.reference.ring import N, Poly, as_array, as_poly, pack, unpack, unpack_vector

EQ, EP = 13, 10
Q, P = 1 << EQ, 1 << EP
H1 = 1 << EQ - EP - 1
SEED_BYTES = 32
_BLOCK_BYTES = 168


def multiply(a: Poly, b: Poly) -> Poly:
    """Modulo x^256 + 1 and q. The sums stay below 256 q^2, so floats hold them exactly, and are faster."""
    c = np.convolve((as_array(a) % Q).astype(float), (as_array(b) % Q).astype(float)).astype(np.int64)
    return as_poly((c[:N] - np.append(c[N:], 0)) % Q)


def dot(u: list[Poly], v: list[Poly]) -> Poly:
    return as_poly(np.sum([*map(as_array, map(multiply, u, v))], axis=0) % Q)


def _pack(vector: list[Poly], bits: int) -> bytes:
    return b"".join(pack((x % (1 << bits) for x in poly), bits) for poly in vector)


def _rounded(matrix: list[list[Poly]], s: list[Poly]) -> bytes:
    return _pack([[t + H1 >> EQ - EP for t in dot(row, s)] for row in matrix], EP)


@dataclass(frozen=True)
class Saber:
    rank: int  # l
    mu: int
    et: int

    @property
    def pk_bytes(self) -> int:
        return self.rank * N * EP // 8 + SEED_BYTES

    @property
    def sk_bytes(self) -> int:
        return self.rank * N * EQ // 8 + self.pk_bytes + 2 * SEED_BYTES

    @property
    def ct_bytes(self) -> int:
        return N * (self.rank * EP + self.et) // 8

    def entry_bytes(self, seed: bytes, row: int, column: int) -> bytes:
        return _stream(seed, (self.rank * row + column) * N * EQ // 8, N * EQ // 8)

    def noise_bytes(self, seed: bytes, index: int) -> bytes:
        return _stream(seed, index * N * self.mu // 8, N * self.mu // 8)

    def matrix(self, seed: bytes) -> list[list[Poly]]:
        return [
            [unpack(self.entry_bytes(seed, i, j), EQ) for j in range(self.rank)] for i in range(self.rank)
        ]

    def secret(self, seed: bytes) -> list[Poly]:
        def sample(bits: int) -> int:
            high, low = divmod(bits, 1 << self.mu // 2)
            return low.bit_count() - high.bit_count()

        return [[*map(sample, unpack(self.noise_bytes(seed, i), self.mu))] for i in range(self.rank)]

    def encrypt(self, message: bytes, seed: bytes, pk: bytes) -> bytes:
        b, s = unpack_vector(pk[:-SEED_BYTES], EP), self.secret(seed)
        terms = zip(dot(b, s), unpack(message, 1), strict=True)
        hint = [(v + H1 - (m << EP - 1)) % P >> EP - self.et for v, m in terms]
        return _rounded(self.matrix(pk[-SEED_BYTES:]), s) + _pack([hint], self.et)

    def decrypt(self, packed_secret: bytes, ct: bytes) -> bytes:
        h2 = (1 << EP - 2) - (1 << EP - self.et - 1) + H1
        split = self.rank * N * EP // 8
        b, hint = unpack_vector(ct[:split], EP), unpack(ct[split:], self.et)
        terms = zip(dot(b, unpack_vector(packed_secret, EQ)), hint, strict=True)
        return _pack([[(v + h2 - (c << EP - self.et)) % P >> EP - 1 for v, c in terms]], 1)

    def keygen(self, d: bytes, secret_seed: bytes, z: bytes) -> tuple[bytes, bytes]:
        matrix_seed, s = shake_128(d).digest(SEED_BYTES), self.secret(secret_seed)
        transposed = [list(column) for column in zip(*self.matrix(matrix_seed), strict=True)]
        pk = _rounded(transposed, s) + matrix_seed
        return pk, _pack(s, EQ) + pk + _h(pk) + z

    def encaps(self, pk: bytes, coins: bytes) -> tuple[bytes, bytes]:
        message = _h(coins)
        key, seed = _g(message + _h(pk))
        ct = self.encrypt(message, seed, pk)
        return ct, _h(key + _h(ct))

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        split = self.rank * N * EQ // 8
        pk, pk_hash, z = sk[split : -2 * SEED_BYTES], sk[-2 * SEED_BYTES : -SEED_BYTES], sk[-SEED_BYTES:]
        message = self.decrypt(sk[:split], ct)
        key, seed = _g(message + pk_hash)
        return _h((key if self.encrypt(message, seed, pk) == ct else z) + _h(ct))


class SaberPlus(Saber):
    """The byte layouts are this project's own: it interoperates with neither Saber nor any other Saber+."""

    def entry_bytes(self, seed: bytes, row: int, column: int) -> bytes:
        size = N * EQ // 8
        if self.rank == 3:
            return _stream(seed + bytes([row, column]), 0, size)
        pair, second = divmod(self.rank * row + column, 2)
        return _stream(seed, pair * 5 * _BLOCK_BYTES + second * size, size)

    def noise_bytes(self, seed: bytes, index: int) -> bytes:
        if self.rank == 2:
            return _stream(seed, index * 2 * _BLOCK_BYTES, N * self.mu // 8)
        return super().noise_bytes(seed, index)


def _stream(seed: bytes, offset: int, length: int) -> bytes:
    return shake_128(seed).digest(offset + length)[offset:]


def _h(data: bytes) -> bytes:
    return sha3_256(data).digest()


def _g(data: bytes) -> tuple[bytes, bytes]:
    digest = sha3_512(data).digest()
    return digest[:SEED_BYTES], digest[SEED_BYTES:]


_PARAMETERS = {"lightsaber": (2, 10, 3), "saber": (3, 8, 4), "firesaber": (4, 6, 6)}
PARAMETER_SETS = {name: Saber(*values) for name, values in _PARAMETERS.items()} | {
    f"{name}-plus": SaberPlus(*values) for name, values in _PARAMETERS.items()
}
