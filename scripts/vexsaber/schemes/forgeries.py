"""Damaged ciphertexts and signatures. A budget may cut a list short, so each has its most telling first."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from vexsaber.schemes import forging
from vexsaber.schemes.forging import flipped, scattered
from vexsaber.schemes.interface import Values
from vexsaber.schemes.oracle import Oracle

_RANDOM_VALUES = 64
# Of coefficients of any usual width, one of these bits of each byte is among the least significant.
_LOW_BITS = (0, 4, 2)
_STRIDE = 7  # a prime, so that such steps reach every byte of a word, and every offset in packed coefficients

Parts = Mapping[str, Sequence[range]]  # of a value, by its name. The others are taken by quarters.
Decrypt = Callable[[bytes, bytes], bytes | None]  # from sk and ct to the message, if that is known


@dataclass(frozen=True)
class Forgery:
    name: str
    changes: Callable[[], Values]  # to the inputs of a run. Some take long to make.
    damaged: str | None = None  # the one value that it changes, if that keeps its length


def replacing(name: str, field: str, value: bytes) -> Forgery:
    return Forgery(name, lambda: {field: value})


@dataclass(frozen=True)
class _Value:
    """One input of a run, and the ways to damage it."""

    title: str
    field: str
    right: bytes
    parts: Sequence[range]

    def in_byte(self, place: int, is_subtle: Callable[[bytes], bool] = lambda _: True) -> Forgery:
        return self._forgery(f"forged in byte {place}", forging.subtly_flipped, place, is_subtle)

    def in_bit(self, place: int, bit: int) -> Forgery:
        return self._forgery(f"forged in byte {place}, bit {bit}", flipped, [place], bit)

    def random(self, number: int) -> Forgery:
        return self._forgery(
            f"of random bytes ({number})", forging.overwritten, range(len(self.right)), number
        )

    def heavily(self) -> Iterator[Forgery]:
        """A comparison that is right for one bit may overflow, or lose its sign, on these."""
        yield from map(self.random, range(1, _RANDOM_VALUES))
        for part in (range(len(self.right)), *self.parts, *(part[-4:] for part in self.parts)):
            where = f"bytes {part[0]} to {part[-1]}"
            yield self._forgery(f"with random {where}", forging.overwritten, part, part)
            yield self._forgery(f"with {where} inverted", forging.inverted, part)
            yield self._forgery(f"with the top bit of {where} flipped", forging.inverted, part, 0x80)
        for bit, places in forging.cancelling(len(self.right)):
            where = f"{len(places)} bytes, {places.step} apart"
            yield self._forgery(f"with bit {bit} flipped in {where}", flipped, places, bit)

    def _forgery(self, how: str, damage: Callable[..., bytes], *arguments: object) -> Forgery:
        return Forgery(
            f"a {self.title} {how}", lambda: {self.field: damage(self.right, *arguments)}, self.field
        )


def of_ciphertext(
    oracle: Oracle, count: int, known_parts: Parts, decrypt: Decrypt = lambda *_: None, *, thorough: bool
) -> Iterator[Forgery]:
    """A forged byte should keep the decrypted message, so that the re-encryption differs only there.

    With another message it would differ everywhere, and a comparison of any one part would notice.
    """
    sk, right = oracle.known(count)["sk"], oracle.known(count)["ct"]
    ct = _Value("ciphertext", "ct", right, known_parts.get("ct") or forging.quarters(len(right)))
    message = decrypt(sk, right)

    def in_byte(place: int) -> Forgery:
        if message is None:  # so each byte is tried in several bits
            return ct.in_bit(place, _LOW_BITS[0])
        return ct.in_byte(place, lambda forged: decrypt(sk, forged) == message)

    first = sorted(forging.ends(ct.parts)) if thorough else forging.places(ct.parts, count)
    yield ct.random(-count)
    yield from map(in_byte, first)
    if not thorough:
        return
    every_byte = range(len(right))
    yield from scattered([*ct.heavily(), *(in_byte(place) for place in every_byte if place not in first)])
    if message is None:
        for bit in _LOW_BITS[1:]:
            yield from scattered(ct.in_bit(place, bit) for place in every_byte)
        others = [bit for bit in range(8) if bit not in _LOW_BITS]
        yield from scattered(ct.in_bit(place, bit) for bit in others for place in every_byte[bit::_STRIDE])


def of_signature(oracle: Oracle, count: int, known_parts: Parts, *, thorough: bool) -> Iterator[Forgery]:
    interface, known = oracle.interface, oracle.known(count)
    fields = ["signature"] if interface.is_attached else ["signature", "message"]
    if oracle.takes_any_input:  # or nothing can say whether a byte of a key matters to this signature
        fields.append("pk")
    rest: list[Forgery] = []
    for field in filter(known.__getitem__, fields):
        right = known[field]
        usual = [range(len(right))] if field == "message" else forging.quarters(len(right))
        value = _Value(field, field, right, known_parts.get(field, usual))
        first = sorted(forging.ends(value.parts)) if thorough else forging.places(value.parts, count)
        yield from map(value.in_byte, first)
        if field == "signature":
            yield value.random(-count)
        if not thorough:
            continue
        if field == "message" or (field == "signature" and interface.has_signature_length):
            yield replacing(f"a {field} cut short", field, right[:-1])
            # A sound scheme may take zeros for padding, and only a reference knows whether this one does.
            added = b"\0" if oracle.is_reference else b"\1"
            yield replacing(f"a {field} with a byte added", field, right + added)
        # A key is not the forger's to choose, and may have a megabyte.
        places = range(0, len(right), max(len(right) // 64, 1) if field == "pk" else 1)
        rest += [value.in_byte(place) for place in places if place not in first]
        rest += value.heavily() if field == "signature" else []
    if thorough and (other := oracle.known((count + 1) % oracle.checkable_runs)["pk"]) != known["pk"]:
        yield replacing("another signer's pk", "pk", other)
    yield from scattered(rest)
