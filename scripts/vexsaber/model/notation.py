"""The vocabulary of the operations. The manual prints every function here."""

from collections.abc import Iterable
from typing import TypeVar

from vexsaber.model.lanes import Lanes

Number = TypeVar("Number", int, Lanes)


def unsigned(x: Number, bits: int) -> Number:
    return x & ((1 << bits) - 1)


def signed(x: Number, bits: int) -> Number:
    sign = 1 << (bits - 1)
    return (unsigned(x, bits) ^ sign) - sign


def lo(x: Number) -> Number:
    return signed(x, 16)


def hi(x: Number) -> Number:
    return signed(x >> 16, 16)


def halves(low: Number, high: Number) -> Number:
    return unsigned(low, 16) | (unsigned(high, 16) << 16)


def split(x: int, width: int, count: int) -> Lanes:
    return Lanes([unsigned(x >> (width * i), width) for i in range(count)])


def join(fields: Iterable[int], width: int) -> int:
    return sum([unsigned(field, width) << (width * i) for i, field in enumerate(fields)])


def carryless(x: int, y: int) -> int:
    """The product of two polynomials over GF(2)."""
    product = 0
    for bit in range(y.bit_length()):
        product ^= x * (y & (1 << bit))
    return product


def ones(x: Lanes) -> Lanes:
    return Lanes(lane.bit_count() for lane in x)


def selected(predicate: int, n: int) -> Lanes:
    """1 in each n-bit lane that the predicate selects, else 0."""
    return split(predicate, n // 16, 128 // n) & 1


def selecting(truths: Lanes, n: int) -> int:
    """The predicate for these lanes. A true 32-bit lane sets both of its bits."""
    return join(truths * -1, n // 16)


def mont(x: Lanes, n: int, modulus: int, modinv: int) -> Lanes:
    m = signed(x * modinv, n)
    return (x >> n) - ((m * signed(modulus, n)) >> n)
