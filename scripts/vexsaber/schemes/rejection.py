"""Test the implicit rejection of a KEM of which nothing is known.

Its secret of rejection comes from coins of key generation that leave the public key as it is. A twin of
the secret key, made with others in their place, must give an unrelated ss for each forged ciphertext, and
the same for an honest one. That fails without a comparison, and with a secret that is not used in full.
"""

import hashlib
import math
import threading
from contextlib import suppress

from vexsaber.schemes import forging
from vexsaber.schemes.cases import Untested, expect
from vexsaber.schemes.interface import Values
from vexsaber.schemes.oracle import Oracle, Reply, drawing
from vexsaber.support.errors import ResultError
from vexsaber.targets import Session

_WINDOW_BYTES = 8  # a secret of 16 bytes or more holds a whole window, wherever it starts
_WINDOWS_AT_AN_END = 32  # the coins of a large key are not searched in their middle
_DEVIATIONS = 6.5  # two random strings are further from half their bits once in 10^10


def require_unrelated(ss: bytes, other: bytes, how: str) -> None:
    bits, differing = 8 * len(ss), (int.from_bytes(ss) ^ int.from_bytes(other)).bit_count()
    if differing == 0 or abs(differing - bits / 2) > _DEVIATIONS * math.sqrt(bits) / 2:
        raise ResultError(f"its ss differs in {differing} of {bits} bits {how}, where about half should")


class Rejection:
    """Of run 0. The oracle computes, unless it is a file: then the session does."""

    def __init__(self, oracle: Oracle) -> None:
        self._oracle = oracle
        self._lock = threading.Lock()
        self._twins: list[bytes | None] = []  # the one, once it has been looked for

    def check_key(self, session: Session) -> None:
        known = self._oracle.known(0)
        forged = {**known, "ct": forging.overwritten(known["ct"], range(len(known["ct"])), 0)}
        rejected = self._reply(session, "decaps", forged)
        if rejected.status != 0:
            raise Untested("It rejects with an error, so no secret of rejection was tested.")
        if twin := self._twin(session):
            honest = self._reply(session, "decaps", {**known, "sk": twin})
            expect(
                "the ss of an honest ciphertext under another secret of rejection",
                honest.values["ss"],
                known["ss"],
            )
            return
        if not any(self._changes_the_ss(session, forged, place, rejected) for place in self._secret_places()):
            raise ResultError("no secret byte of the key changes the ss of a random ciphertext")
        raise Untested(
            "No coins of keygen make only a secret of rejection, so a missing comparison may pass."
        )

    def require_used(self, session: Session, forged: Values, ss: bytes) -> None:
        if twin := self._twin(session):
            other = self._reply(session, "decaps", {**forged, "sk": twin}).values["ss"]
            require_unrelated(ss, other, "under another secret of rejection")

    def _twin(self, session: Session) -> bytes | None:
        with self._lock:
            if not self._twins:
                self._twins.append(self._find_twin(session))
            return self._twins[0]

    def _find_twin(self, session: Session) -> bytes | None:
        keys = self._oracle.step(0, "keygen").reply
        coins, twin = keys.coins, keys.values["sk"]
        starts = range(0, len(coins), _WINDOW_BYTES)
        for start in sorted({*starts[:_WINDOWS_AT_AN_END], *starts[-_WINDOWS_AT_AN_END:]}):
            changed = forging.overwritten(coins, range(len(coins))[start : start + _WINDOW_BYTES], start)
            with suppress(ResultError):  # as when these coins make it draw more
                other = self._reply(session, "keygen", {}, changed)
                if other.status == 0 and other.values["pk"] == keys.values["pk"]:
                    coins, twin = changed, other.values["sk"]
        return twin if twin != keys.values["sk"] else None

    def _secret_places(self) -> list[int]:
        """One in each window of the secret key, but for the public key and its hash. The last come first."""
        pk, sk = self._oracle.known(0)["pk"], self._oracle.known(0)["sk"]
        held = [part for part in (pk, hashlib.sha3_256(pk).digest()) if part in sk]
        public = [range(sk.index(part), sk.index(part) + len(part)) for part in held]
        return [
            place for place in range(len(sk))[::-_WINDOW_BYTES] if not any(place in part for part in public)
        ]

    def _changes_the_ss(self, session: Session, forged: Values, place: int, rejected: Reply) -> bool:
        try:
            reply = self._reply(session, "decaps", {**forged, "sk": forging.flipped(forged["sk"], [place])})
        except ResultError:  # no promise holds for a damaged key
            return True
        return reply.status != 0 or reply.values["ss"] != rejected.values["ss"]

    def _reply(self, session: Session, op: str, inputs: Values, coins: bytes = b"") -> Reply:
        if self._oracle.takes_any_input:
            return self._oracle.reply(op, inputs, drawing(coins))
        return self._oracle.firmware_reply(session, op, inputs, coins)
