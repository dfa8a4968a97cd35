"""Test the implicit rejection of a KEM of which nothing is known.

Its secret of rejection comes from coins of key generation that leave the public key as it is. A twin of
the secret key, made with others in their place, must give an unrelated ss for each forged ciphertext, and
the same for an honest one. That fails without a comparison, and with a secret that is not used in full.
"""

import math
import threading
from contextlib import suppress
from itertools import islice

from vexsaber.schemes import forging, secret_fields
from vexsaber.schemes.cases import Untested, expect
from vexsaber.schemes.interface import Values
from vexsaber.schemes.oracle import Oracle, Reply, drawing
from vexsaber.support.errors import ResultError
from vexsaber.targets import Session

_WINDOW_BYTES = 8  # a secret of 16 bytes or more holds a whole window, wherever it starts
_WINDOWS_AT_AN_END = 32  # the coins of a large key are not searched in their middle
_FEWEST_SECRET_BYTES = 16  # that a rejection must use, if the key has so many
_KEYS = 4  # a byte that is the same in so many is a constant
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
        if (rejected := self._reply(session, "decaps", forged)).status != 0:
            raise Untested("It rejects with an error, so no secret of rejection was tested.")
        sk, ss = known["sk"], rejected.values["ss"]
        neighbour = self._reply(session, "decaps", {**forged, "ct": forging.flipped(forged["ct"], [0])})
        if neighbour.status == 0:
            require_unrelated(ss, neighbour.values["ss"], "between two forgeries")
        if twin := self._twin(session):
            honest = self._reply(session, "decaps", {**known, "sk": twin}).values["ss"]
            expect("the ss of an honest ciphertext under another secret of rejection", honest, known["ss"])
        places = [n for n, byte in enumerate(twin) if byte != sk[n]] if twin else self._secret_places()
        wanted = min(_FEWEST_SECRET_BYTES, len(places)) if twin else 1
        telling = (place for place in reversed(places) if self._changes_the_ss(session, forged, place, ss))
        if (found := len([*islice(telling, wanted)])) < wanted:
            raise ResultError(f"{found} secret bytes of the key change the ss of a random ciphertext")
        if not twin:
            raise Untested(
                "No coins of keygen make only a secret of rejection, so a missing comparison may pass."
            )

    def require_used(self, session: Session, forged: Values, ss: bytes) -> None:
        if not (twin := self._twin(session)):
            return
        other = self._reply(session, "decaps", {**forged, "sk": twin}).values["ss"]
        try:
            require_unrelated(ss, other, "under another secret of rejection")
        except ResultError as error:
            if self._oracle.is_independent:
                raise Untested("Like its reference, it rejects some forgeries without its secret.") from None
            raise ResultError(
                f"{error}. If it is a hybrid, name other code of it with --reference DIR."
            ) from None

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
        """One in each window of the key, but for what is public or is the same in other keys."""
        keys = [self._oracle.known(count)["sk"] for count in range(min(_KEYS, self._oracle.checkable_runs))]
        secret = (place for part in secret_fields.of_keys(self._oracle) for place in part[::_WINDOW_BYTES])
        return [place for place in secret if len(keys) == 1 or len({key[place] for key in keys}) > 1]

    def _changes_the_ss(self, session: Session, forged: Values, place: int, ss: bytes) -> bool:
        try:
            reply = self._reply(session, "decaps", {**forged, "sk": forging.flipped(forged["sk"], [place])})
        except ResultError:  # no promise holds for a damaged key
            return True
        return reply.status != 0 or reply.values["ss"] != ss

    def _reply(self, session: Session, op: str, inputs: Values, coins: bytes = b"") -> Reply:
        if self._oracle.takes_any_input:
            return self._oracle.reply(op, inputs, drawing(coins))
        return self._oracle.firmware_reply(session, op, inputs, coins)
