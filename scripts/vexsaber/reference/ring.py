"""What FIPS 203 and FIPS 204 share: Z_q[X]/(X^256 + 1), its transform, and bit packing."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

N = 256

Poly = list[int]


def centred(value: int, modulus: int) -> int:
    """The representative in (-modulus / 2, modulus / 2]."""
    value %= modulus
    return value - modulus if 2 * value > modulus else value


def pack(values: Iterable[int], bits: int) -> bytes:
    number = sum(value << bits * i for i, value in enumerate(values))
    return number.to_bytes(N * bits // 8, "little")


def unpack(data: bytes, bits: int) -> list[int]:
    number = int.from_bytes(data, "little")
    return [number >> shift & (1 << bits) - 1 for shift in range(0, 8 * len(data), bits)]


def unpack_vector(data: bytes, bits: int) -> list[Poly]:
    size = N * bits // 8
    return [unpack(data[start : start + size], bits) for start in range(0, len(data), size)]


@dataclass(frozen=True)
class Ring:
    """`zeta` has order 2^(layers + 1). Every result has its coefficients in [0, q)."""

    q: int
    zeta: int
    layers: int

    @cached_property
    def zetas(self) -> list[int]:
        """The powers of zeta, in bit-reversed order."""
        return [pow(self.zeta, int(f"{i:0{self.layers}b}"[::-1], 2), self.q) for i in range(1 << self.layers)]

    def add(self, *terms: Poly) -> Poly:
        return [sum(column) % self.q for column in zip(*terms, strict=True)]

    def subtract(self, f: Poly, g: Poly) -> Poly:
        return [(a - b) % self.q for a, b in zip(f, g, strict=True)]

    def ntt(self, f: Poly) -> Poly:
        f = list(f)
        for layer in range(self.layers):
            length = N >> layer + 1
            for block, start in enumerate(range(0, N, 2 * length)):
                zeta = self.zetas[(1 << layer) + block]
                for j in range(start, start + length):
                    t = zeta * f[j + length]
                    f[j], f[j + length] = (f[j] + t) % self.q, (f[j] - t) % self.q
        return f

    def inverse_ntt(self, f: Poly) -> Poly:
        f = list(f)
        for layer in reversed(range(self.layers)):
            length = N >> layer + 1
            for block, start in enumerate(range(0, N, 2 * length)):
                zeta = self.zetas[(2 << layer) - 1 - block]
                for j in range(start, start + length):
                    f[j], f[j + length] = f[j] + f[j + length], zeta * (f[j + length] - f[j]) % self.q
        scale = pow(2, -self.layers, self.q)
        return [a * scale % self.q for a in f]
