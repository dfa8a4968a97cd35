"""What FIPS 203 and FIPS 204 share: Z_q[X]/(X^256 + 1), its transform, and bit packing."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

N = 256

Poly = list[int]
Array = NDArray[np.int64]  # for a step that is the same for every coefficient
Coefficients = TypeVar("Coefficients", int, Array)


def as_array(values: Iterable[int]) -> Array:
    return np.fromiter(values, np.int64)


def as_poly(values: Array) -> Poly:
    return cast(Poly, values.tolist())


def centred(value: Coefficients, modulus: int) -> Coefficients:
    """The representative in (-modulus / 2, modulus / 2]."""
    below_zero = (modulus - 1) // 2
    return (value + below_zero) % modulus - below_zero


def pack(values: Iterable[int], bits: int) -> bytes:
    """N values below 2^bits, each from its lowest bit on."""
    numbers = np.fromiter(values, "<u8")
    assert not (numbers >> np.uint64(bits)).any(), f"a value has more than {bits} bits"
    octets = numbers.view(np.uint8).reshape(-1, 8)
    digits = np.unpackbits(octets, axis=1, count=bits, bitorder="little")
    return np.packbits(digits, bitorder="little").tobytes().ljust(N * bits // 8, b"\0")


def unpack(data: bytes, bits: int) -> list[int]:
    count = -(-8 * len(data) // bits)
    digits = np.unpackbits(np.frombuffer(data, np.uint8), count=count * bits, bitorder="little")
    return as_poly(digits.reshape(count, bits) @ (1 << np.arange(bits)))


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
        return as_poly(np.sum([*map(as_array, terms)], axis=0) % self.q)

    def subtract(self, f: Poly, g: Poly) -> Poly:
        return as_poly((as_array(f) - as_array(g)) % self.q)

    def ntt(self, f: Poly) -> Poly:
        w = self._residues(f)
        for layer in range(self.layers):
            low, high = _halves(w, layer)
            t = self._zetas_of_blocks[layer] * high
            low[:], high[:] = (low + t) % self.q, (low - t) % self.q
        return as_poly(w)

    def inverse_ntt(self, f: Poly) -> Poly:
        w = self._residues(f)
        for layer in reversed(range(self.layers)):
            low, high = _halves(w, layer)
            low[:], high[:] = low + high, self._zetas_of_blocks[layer][::-1] * (high - low) % self.q
        return as_poly(w * pow(2, -self.layers, self.q) % self.q)

    def _residues(self, f: Poly) -> Array:
        """As Python's integers if the inverse's products, of up to 2^layers q^2, would not fit in 64 bits."""
        w = as_array(f) % self.q
        return w if self.q**2 << self.layers < 1 << 63 else w.astype(object)

    @cached_property
    def _zetas_of_blocks(self) -> list[Array]:
        """For each layer a column, with the zeta of each of its blocks."""
        return [as_array(self.zetas[1 << layer : 2 << layer])[:, None] for layer in range(self.layers)]


def _halves(w: Array, layer: int) -> tuple[Array, Array]:
    """Views of the first and the second half of each block of that layer, with a row for each block."""
    blocks = w.reshape(1 << layer, 2, -1)
    return blocks[:, 0], blocks[:, 1]
