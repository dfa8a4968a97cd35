"""Write a gadget as a formula on shares. docs/masking.md has an example.

Words that together would show a secret form a *family*: the two shares of one value, or a pad and all that
it hides. A pad hides only words of older families. So one member of each family, whichever they are, are
jointly independent of every secret. steps.py relies on that and on nothing else.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Literal, NamedTuple

from vexsaber.kernels.compiler.program import KernelError

Operator = Literal["input", "public", "xor", "and", "add", "add multiple", "mul", "high", "bit"]
HIGH_SHIFT = 15
_SIDES = 0  # the oldest family
_numbers = count(2)  # of families and of members; 0 and 1 are the two sides


class Member(NamedTuple):
    family: int
    number: int


class Place(NamedTuple):
    """An array at `offset` bytes from an argument. With a `width`, it holds packed fields."""

    argument: int
    offset: int = 0
    width: int | None = None

    def __add__(self, offset: object) -> "Place":
        assert isinstance(offset, int)
        return self._replace(offset=self.offset + offset)


@dataclass(frozen=True, eq=False)
class Word:
    """One column of an array. Only `hide` makes a word that may pass from one step to another."""

    operator: Operator
    operands: tuple["Word | int", ...] = ()
    member: Member | None = None

    def __xor__(self, other: "Word | int") -> "Word":
        return Word("xor", (self, other))

    def __and__(self, other: "Word | int") -> "Word":
        return Word("and", (self, other))

    def __add__(self, other: "Word | int") -> "Word":
        """A term times a number is added in one operation."""
        if isinstance(other, Word) and other.operator == "mul" and isinstance(other.operands[1], int):
            return Word("add multiple", (self, *other.operands))
        return Word("add", (self, other))

    def __mul__(self, other: "Word | int") -> "Word":
        return Word("mul", (self, other))

    def __invert__(self) -> "Word":
        return self ^ -1

    def bit(self, number: int) -> "Word":
        """All ones if that bit is set, and else zero."""
        return Word("bit", (self, number))

    def reduced(self, modulus: int, bias: int = 0) -> "Word":
        """Barrett's reduction of a 16-bit lane, to about [-bias, modulus - bias)."""
        reciprocal = -(-(1 << HIGH_SHIFT) // modulus)
        return self + Word("high", (self + bias if bias else self, reciprocal)) * -modulus

    def hide(self, term: "Word", modulus: int | None = None) -> "Word":
        """This uniform word plus the term: by XOR, or else modulo `modulus`.

        An odd modulus needs a term from 0 to half of it, rounded up. Each residue then has one
        representative, so the sum is uniform too.
        """
        if not self.member or self.member.family == _SIDES:
            raise KernelError("only a pad, a uniform share or what one of them hides can hide a word")
        if any(each.family >= self.member.family for each in term.members):
            raise KernelError("a word hides only those that come from older shares and pads")
        total = self + term if modulus else self ^ term
        total = total.reduced(modulus) if modulus and modulus % 2 else total
        return replace(total, member=Member(self.member.family, next(_numbers)))

    @cached_property
    def sources(self) -> tuple["Word", ...]:
        """The members of families that it is computed from, in order."""
        words = (each for each in self.operands if isinstance(each, Word))
        return tuple(dict.fromkeys(it for each in words for it in ((each,) if each.member else each.sources)))

    @property
    def members(self) -> set[Member]:
        return {self.member} if self.member else {each.member for each in self.sources if each.member}


class Gadget:
    """One function, which does the same to each column of arrays of `size` bytes.

    After the arguments that it names come its pads, if it has any, and then the two of sw/masking/gadgets.h
    that end every gadget.
    """

    def __init__(self, name: str, size: int, lane_bits: Literal[16, 32] = 32) -> None:
        self.name, self.size, self.lane_bits = name, size, lane_bits
        self.named_arguments = 0
        self.inputs: dict[Word, Place] = {}
        self.outputs: dict[Word, Place] = {}
        self.pads: list[Word] = []

    def arguments(self, count: int) -> list[Place]:
        self.named_arguments = count
        return [Place(number) for number in range(count)]

    def public(self, argument: Place) -> Word:
        """The argument itself, in every lane."""
        return Word("public", (argument.argument,))

    def side(self, number: int, place: Place) -> Word:
        """A word of side 0 or 1. All of one side together must be independent of the secrets."""
        return self._input(place, Member(_SIDES, number))

    def shares(self, first: Place, second: Place) -> tuple[Word, Word]:
        """Two shares, of which either is uniform and independent of all the words named before."""
        family = next(_numbers)
        return self._input(first, Member(family, 0)), self._input(second, Member(family, 1))

    def pad(self) -> Word:
        """A fresh uniform word."""
        place = Place(self.named_arguments, len(self.pads) * self.size)
        self.pads.append(self._input(place, Member(next(_numbers), 0)))
        return self.pads[-1]

    def store(self, place: Place, word: Word) -> Word:
        # A word has one place, so another place gets a copy.
        self.outputs[word ^ 0 if word in self.inputs | self.outputs else word] = place
        return word

    def _input(self, place: Place, member: Member) -> Word:
        self.inputs[word := Word("input", member=member)] = place
        return word
