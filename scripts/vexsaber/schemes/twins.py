"""The secrets that `leaks` gives each operation, and the answers that it expects.

An operation gets two random secrets. A scheme with a reference then gets two opposite ones, so that every
secret bit takes both values. All that is public stays the same, unless a trial has a partner.
"""

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

from vexsaber.schemes.forging import flipped
from vexsaber.schemes.interface import Values
from vexsaber.schemes.oracle import Draw, Oracle, drawing
from vexsaber.support.errors import InputError
from vexsaber.targets import Call, Session

# Where a key's encoding is unknown, a bit that is the same in this many keys counts as fixed.
_KEYS_SEARCHED = 100
# Random secrets are numbered. Those from here on are in no operation's own runs.
FIRST_ADDED = _KEYS_SEARCHED
_OPPOSITE_COINS: dict[str, Draw] = {"coins of all zeros": bytes, "coins of all ones": lambda n: b"\xff" * n}


@dataclass(frozen=True)
class SecretField:
    """Secret bytes of a key, which hold values of `bits` bits."""

    start: int
    end: int
    bits: int = 8
    # Two values that are valid in every place and differ in every bit. None if they are not known.
    opposites: tuple[int, int] | None = (0x00, 0xFF)


@dataclass(frozen=True)
class Trial:
    """One run of an operation."""

    name: str
    run: Callable[[Session], Call]
    check: Callable[[Call], object]  # raises ResultError for a wrong output
    is_random: bool = False
    # For a trial with a public input of its own: one with that input and another secret.
    partner: "Trial | None" = None


@dataclass(frozen=True)
class Twins:
    """Runs of one operation that must look alike from outside."""

    op: str
    varied: str
    runs: Sequence[Trial]
    random_run: Callable[[int], Trial] | None = None  # one more, for any number
    needs_marks: bool = False  # it branches on public values that derive from secrets
    unmarked: "Callable[[], Twins] | None" = None  # makes runs that vary less, and so need no marks
    beyond: str = ""  # what these runs leave unjudged
    may_be_public: bool = False  # runs may differ in public values, so a difference proves no leak


def trial(
    oracle: Oracle, name: str, op: str, inputs: Values, coins: bytes = b"", *, is_random: bool = False
) -> Trial:
    """The oracle answers only when asked, as an extreme key may take it very long to sign with."""

    def check(call: Call) -> None:
        with oracle.blamed():
            reply = oracle.reply(op, inputs, drawing(coins))
        oracle.require_alike(op, call, reply)

    return Trial(name, lambda session: oracle.interface.call(session, op, inputs, coins), check, is_random)


def of_scheme(oracle: Oracle, secret_fields: Sequence[SecretField]) -> Iterator[Twins]:
    if not oracle.takes_any_input:
        raise InputError("`leaks` needs a host build for the outputs of its secrets. Add --reference DIR.")
    keys = _Keys(oracle, secret_fields)
    yield _of_coins(oracle, "keygen")
    if oracle.interface.is_kem:
        yield _of_coins(oracle, "encaps")
        yield _of_decapsulation(oracle, keys)
    else:
        yield _of_signing(oracle, keys)


def _of_coins(oracle: Oracle, op: str) -> Twins:
    inputs = oracle.step(0, op).inputs

    def with_coins(name: str, draw: Draw, *, is_random: bool = False) -> Trial:
        return trial(oracle, name, op, inputs, oracle.coins(op, inputs, draw), is_random=is_random)

    def random_coins(number: int) -> Trial:
        return with_coins(f"random coins {number}", _random_draw(oracle, op, number), is_random=True)

    # An unknown scheme might reject such coins for ever.
    opposite = [with_coins(*each) for each in _OPPOSITE_COINS.items()] if oracle.is_reference else []
    return Twins(op, "coins", [random_coins(0), random_coins(1), *opposite], random_coins)


def _of_decapsulation(oracle: Oracle, keys: "_Keys") -> Twins:
    valid = oracle.known(0)["ct"]
    first_forged, last_forged = flipped(valid, [0]), flipped(valid, [-1], 7)
    # A status that tells of a rejection makes that public, so then every key must reject.
    is_explicit = oracle.reply("decaps", {"sk": keys.first, "ct": first_forged}).status != 0
    usual = first_forged if is_explicit else valid

    def decaps(name: str, sk: bytes, ct: bytes = usual) -> Trial:
        return trial(oracle, name, "decaps", {"sk": sk, "ct": ct})

    def random_key(number: int) -> Trial:
        name = f"random key {number}" if number or is_explicit else "the key that accepts the ciphertext"
        return replace(decaps(name, keys.random(number)), is_random=True)

    def forged(place: str, ct: bytes) -> Trial:
        name = f"a ciphertext forged in its {place} byte"
        partner = decaps(f"{name} and another key", keys.random(1), ct)
        return replace(decaps(name, keys.first, ct), partner=partner)

    trials = [random_key(0), random_key(1)]
    if oracle.is_reference:
        trials += [decaps(name, sk) for name, sk in keys.opposite().items()]
        trials += [forged("first", first_forged), forged("last", last_forged)]
    varied = "secret key" if is_explicit else "secret key, and accepted or rejected ciphertext"
    return Twins("decaps", varied, trials, random_key)


def _of_signing(oracle: Oracle, keys: "_Keys") -> Twins:
    def sign(name: str, sk: bytes, draw: Draw) -> Trial:
        inputs = {"sk": sk, "message": oracle.known(0)["message"]}
        return trial(oracle, name, "sign", inputs, oracle.coins("sign", inputs, draw))

    def random_key(number: int) -> Trial:
        draw = _random_draw(oracle, "sign", number)
        return replace(sign(f"random key {number}", keys.random(number), draw), is_random=True)

    trials, draws = [random_key(0), random_key(1)], cycle(_OPPOSITE_COINS.values())
    if oracle.is_reference:
        trials += [sign(name, sk, next(draws)) for name, sk in keys.opposite().items()]
    return Twins("sign", "secret key and coins", trials, random_key)


def _random_draw(oracle: Oracle, op: str, number: int) -> Draw:
    """The same in every check, so that a failure can be repeated."""
    return random.Random(f"{op} {number}").randbytes if number else drawing(oracle.step(0, op).reply.coins)


class _Keys:
    """Secret keys that have the public fields of the first."""

    def __init__(self, oracle: Oracle, fields: Sequence[SecretField]) -> None:
        self.first = oracle.known(0)["sk"]
        self._oracle = oracle
        self._fields = fields

    def random(self, number: int) -> bytes:
        if number == 0:
            return self.first
        with self._oracle.blamed():
            other = self._oracle.reply("keygen", {}, random.Random(f"key {number}").randbytes).values["sk"]
        return self._with_fields([other[field.start : field.end] for field in self._fields])

    def opposite(self) -> dict[str, bytes]:
        """Two or more keys, by name, such that with the first every secret bit takes both values."""
        filled = [_filled(field, field.opposites) for field in self._fields if field.opposites]
        if len(filled) < len(self._fields):
            return self._search()
        low, high = map(self._with_fields, zip(*filled, strict=True))
        return {"a key of equal coefficients": low, "the opposite key of equal coefficients": high}

    def _search(self) -> dict[str, bytes]:
        keys: dict[str, bytes] = {}
        varied_bits = 0
        for number in range(2, _KEYS_SEARCHED):
            key = self.random(number)
            changed_bits = int.from_bytes(key) ^ int.from_bytes(self.first)
            if changed_bits & ~varied_bits:
                keys[f"random key {number}"] = key
                varied_bits |= changed_bits
        return keys

    def _with_fields(self, contents: Sequence[bytes]) -> bytes:
        key = bytearray(self.first)
        for field, content in zip(self._fields, contents, strict=True):
            key[field.start : field.end] = content
        return bytes(key)


def _filled(field: SecretField, values: Sequence[int]) -> list[bytes]:
    """For each value, the field with that value in every place."""
    length = field.end - field.start
    ones = sum(1 << shift for shift in range(0, 8 * length, field.bits))
    return [(value * ones).to_bytes(length, "little") for value in values]
