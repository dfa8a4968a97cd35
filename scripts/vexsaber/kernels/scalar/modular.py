"""Multiplication by a known factor modulo q on 32-bit words, with the bound of every result."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from vexsaber.kernels.scalar.emitter import Function, Loop, Value

WORD = 2**32
LARGEST = 2**31 - 1


def centred(number: int, modulus: int) -> int:
    return (number + modulus // 2) % modulus - modulus // 2


@dataclass(frozen=True)
class Term:
    """A value with |value| <= bound. Making one that could overflow stops the generator."""

    value: Value
    bound: int

    def __post_init__(self) -> None:
        if self.bound > LARGEST:
            raise OverflowError(f"a coefficient could reach {self.bound}, which does not fit a word")

    def __add__(self, other: "Term") -> "Term":
        return Term(self.value + other.value, self.bound + other.bound)

    def __sub__(self, other: "Term") -> "Term":
        return Term(self.value - other.value, self.bound + other.bound)


@dataclass(frozen=True)
class Multiplication(ABC):
    modulus: int

    def set_up(self, code: Function) -> None:  # noqa: B027
        """Runs once at the start of a function."""

    @abstractmethod
    def words(self, factor: int) -> tuple[int, ...]:
        """The precomputed form of a factor."""

    @abstractmethod
    def bound(self, operand_bound: int) -> int:
        """The bound of a product."""

    @abstractmethod
    def multiply(self, loop: Loop, x: Value, words: Sequence[Value]) -> Value:
        """Congruent to x times the factor."""


class Barrett(Multiplication):
    """x w - floor(x w' / 2^32) q, where w' = round(w 2^32 / q)."""

    def words(self, factor: int) -> tuple[int, ...]:
        factor = centred(factor, self.modulus)
        return factor, (factor * WORD + self.modulus // 2) // self.modulus

    def bound(self, operand_bound: int) -> int:
        # The floor takes less than 1 from the quotient, and rounding w' moves it by |x| / 2^33.
        return self.modulus + self.modulus * operand_bound // (2 * WORD)

    def multiply(self, loop: Loop, x: Value, words: Sequence[Value]) -> Value:
        quotient = x.mulh(words[1])
        return x * words[0] - quotient * loop.constant(self.modulus)


class FusedBarrett(Barrett):
    """The same in two instructions, with the `modmul` group."""

    def set_up(self, code: Function) -> None:
        code.write_csr("modulus", code.constant(self.modulus))

    def multiply(self, loop: Loop, x: Value, words: Sequence[Value]) -> Value:
        return loop.code.emit("mulmod", x, words[0], x.mulh(words[1]))


def barrett(modulus: int, *, fused: bool) -> Barrett:
    return FusedBarrett(modulus) if fused else Barrett(modulus)


class Fractional(Multiplication):
    """For a small q: the low word of x w' is the fraction of x w / q, and that times q is the residue."""

    def words(self, factor: int) -> tuple[int, ...]:
        return Barrett(self.modulus).words(factor)[1:]

    def bound(self, operand_bound: int) -> int:
        # Rounding w' moves the result by |x| q / 2^33, which rounding to nearest must absorb.
        if (operand_bound + 2) * self.modulus >= WORD:
            raise OverflowError(f"an operand within {operand_bound} is too large for a fractional product")
        return self.modulus // 2 + 1

    def multiply(self, loop: Loop, x: Value, words: Sequence[Value]) -> Value:
        half = loop.constant(WORD // 2 // self.modulus)
        return (x * words[0] + half).mulh(loop.constant(self.modulus))


class Montgomery(Multiplication):
    """(x w - m q) / 2^32, where w is the factor times 2^32 and m = x w / q mod 2^32. Nearly centred."""

    def words(self, factor: int) -> tuple[int, ...]:
        scaled = centred(factor * WORD, self.modulus)
        return scaled, scaled * pow(self.modulus, -1, WORD) % WORD

    def bound(self, operand_bound: int) -> int:
        return self._reduced_bound(operand_bound * (self.modulus // 2))

    def _reduced_bound(self, dividend_bound: int) -> int:
        return (dividend_bound + WORD // 2 * self.modulus) // WORD  # |m| <= 2^31

    def multiply(self, loop: Loop, x: Value, words: Sequence[Value]) -> Value:
        multiple = x * words[1]
        return x.mulh(words[0]) - multiple.mulh(loop.constant(self.modulus))

    def dot(self, loop: Loop, pairs: Sequence[tuple[Term, Term]]) -> Term:
        """The sum of the products over 2^32, accumulated in 64 bits and reduced once."""
        (x, y), *rest = pairs
        low, high = x.value * y.value, x.value.mulh(y.value)
        for x, y in rest:
            part = x.value * y.value
            high += x.value.mulh(y.value)
            low += part
            high += loop.code.emit("sltu", low, part)
        multiple = low * loop.constant(pow(self.modulus, -1, WORD))
        bound = self._reduced_bound(sum(x.bound * y.bound for x, y in pairs))
        return Term(high - multiple.mulh(loop.constant(self.modulus)), bound)
