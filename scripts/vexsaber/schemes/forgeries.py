"""Damaged ciphertexts and signatures, and what the firmware must make of them.

It must agree with the oracle. But a host build of the same code would accept what the SoC accepts, so
without a reference the code must also reject each forgery, as far as every sound scheme does.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from vexsaber.schemes import forging
from vexsaber.schemes.cases import Case, expect
from vexsaber.schemes.interface import Values
from vexsaber.schemes.oracle import Oracle, Reply
from vexsaber.support.errors import ResultError, blamed_on
from vexsaber.targets import Session

# What the forgeries of a first run may take on the SoC, if the host has run them all on the same code.
CYCLE_BUDGET = 250_000_000
_SAMPLES = 32  # a bit that has one value in this many right outputs counts as padding

Parts = Mapping[str, Sequence[range]]  # of a value, by its name. The others are taken by quarters.
Decrypt = Callable[[bytes, bytes], bytes | None]  # from sk and ct to the message, if that is known


@dataclass(frozen=True)
class Forgery:
    name: str
    changes: Callable[[], Values]  # to the inputs of a run. Some take long to make.
    flipped: str | None = None  # the value, if it only has bits flipped


def replacing(name: str, field: str, value: bytes, *, is_flipped: bool = False) -> Forgery:
    return Forgery(name, lambda: {field: value}, field if is_flipped else None)


def of_ciphertext(
    oracle: Oracle, count: int, known_parts: Parts, decrypt: Decrypt = lambda *_: None, *, thorough: bool
) -> Iterator[Forgery]:
    """Each keeps the decrypted message, so the re-encryption differs from it only where it was forged.

    With another message it would differ everywhere, and a comparison of any one part would notice.
    """
    sk, ct = oracle.known(count)["sk"], oracle.known(count)["ct"]
    parts, message = known_parts.get("ct") or forging.quarters(len(ct)), decrypt(sk, ct)
    changes = [[place] for place in forging.places(parts, count, thorough=False)]
    if thorough:
        places = forging.ends(parts) | {*range(count % forging.STRIDE, len(ct), forging.STRIDE)}
        # Equal differences cancel in a comparison that gathers them with XOR.
        pair = [part.start for part in parts[:2]]
        changes = [*([place] for place in sorted(places)), pair]
    yield from _flips("ciphertext", "ct", ct, changes, count, lambda forged: decrypt(sk, forged) == message)


def of_signature(oracle: Oracle, count: int, known_parts: Parts, *, thorough: bool) -> Iterator[Forgery]:
    interface, known = oracle.interface, oracle.known(count)
    fields = ["signature"] if interface.is_attached else ["signature", "message"]
    if oracle.takes_any_input:  # or nothing can say whether a byte of a key matters to this signature
        fields.append("pk")
    for field in filter(known.__getitem__, fields):
        value = known[field]
        usual = [range(len(value))] if field == "message" else forging.quarters(len(value))
        places = forging.places(known_parts.get(field, usual), count, thorough=thorough)
        yield from _flips(field, field, value, [[place] for place in places], count, lambda _: True)
        if thorough and (field == "message" or (field == "signature" and interface.has_signature_length)):
            yield replacing(f"a {field} cut short", field, value[:-1])
            # A sound scheme may take zeros for padding, and only a reference knows whether this one does.
            added = b"\0" if oracle.is_reference else b"\1"
            yield replacing(f"a {field} with a byte added", field, value + added)
    if thorough and (other := oracle.known((count + 1) % oracle.runs)["pk"]) != known["pk"]:
        yield replacing("another signer's pk", "pk", other)


def _flips(
    title: str,
    field: str,
    value: bytes,
    changes: Sequence[Sequence[int]],
    count: int,
    is_subtle: Callable[[bytes], bool],
) -> Iterator[Forgery]:
    for change, forged in zip(changes, forging.subtly_flipped(value, changes, is_subtle, count), strict=True):
        name = f"a {title} forged in byte {' and '.join(map(str, change))}"
        yield replacing(name, field, forged, is_flipped=True)


@dataclass(frozen=True)
class Judge:
    """Tries forgeries of the run `count`: on the oracle, and if `on_soc` on the firmware."""

    oracle: Oracle
    count: int
    on_soc: bool = True

    def cases(self, listed: Sequence[Forgery], *, thorough: bool) -> list[Case]:
        if thorough and self.oracle.has_same_code:
            return [Case("forgeries", partial(self._sample, listed))]
        return [Case(forgery.name, partial(self.attempt, forgery)) for forgery in listed]

    def attempt(self, forgery: Forgery, session: Session | None) -> int:
        """Returns its cycles on the SoC."""
        oracle, op = self.oracle, self.oracle.interface.ops[2]
        inputs, right = {**oracle.known(self.count), **forgery.changes()}, None
        if oracle.takes_any_input:
            with oracle.blamed():
                self._require_rejection(forgery, right := oracle.reply(op, inputs))
        if session is None or not self.on_soc:
            return 0
        call = oracle.interface.call(session, op, inputs)
        got = Reply(call.value, oracle.interface.results(op, call.value, call.outputs))
        self._require_rejection(forgery, got)
        if right and not (op == "decaps" and oracle.is_reference):  # which has no status
            expect("the acceptance of a forgery", got.status == 0, right.status == 0)
        if right and op == "decaps" and right.status == 0:  # after an explicit rejection it may hold anything
            expect("the ss of an invalid ciphertext", got.values["ss"], right.values["ss"])
        return call.cycles

    def _sample(self, listed: Sequence[Forgery], session: Session) -> None:
        """The SoC gets as many as `CYCLE_BUDGET` allows, evenly spread, and at least two."""

        def named(forgery: Forgery, session: Session | None) -> int:
            with blamed_on(forgery.name):
                return self.attempt(forgery, session)

        first, *rest = listed
        affordable = min(max(CYCLE_BUDGET // max(named(first, session), 1) - 1, 1), len(rest))
        chosen = {(turn + 1) * len(rest) // affordable - 1 for turn in range(affordable)}
        for index, forgery in enumerate(rest):
            named(forgery, session if index in chosen else None)

    def _require_rejection(self, forgery: Forgery, reply: Reply) -> None:
        if self.oracle.is_reference or reply.status != 0:
            return
        is_kem = self.oracle.interface.is_kem
        is_accepted = not is_kem or reply.values["ss"] == self.oracle.known(self.count)["ss"]
        # One bit of a key need not matter to this signature.
        if is_accepted and forgery.flipped != "pk" and not self._is_padding(forgery):
            raise ResultError(
                "decaps gives the ss of the valid ciphertext" if is_kem else "verify accepts it"
            )

    def _is_padding(self, forgery: Forgery) -> bool:
        """A scheme may ignore bits that are the same in all right outputs, though those differ."""
        if (field := forgery.flipped) is None or field == "message":
            return False
        right, forged = self.oracle.known(self.count)[field], forgery.changes()[field]
        samples = set()
        for count in range(min(_SAMPLES, self.oracle.runs)):
            samples.add(sample := self.oracle.known(count)[field])
            if any((a ^ b) & (a ^ c) for a, b, c in zip(right, forged, sample, strict=False)):
                return False
        return len(samples) == _SAMPLES
