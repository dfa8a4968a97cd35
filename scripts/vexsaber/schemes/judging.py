"""What the firmware must make of a forgery.

It must agree with the oracle. But a host build of the same code would accept what the SoC accepts, so
without a reference the code must also reject each forgery, as far as every sound scheme does.
"""

from collections.abc import Iterable
from functools import partial

from vexsaber.schemes.cases import Case, expect
from vexsaber.schemes.forgeries import Forgery
from vexsaber.schemes.interface import Values
from vexsaber.schemes.oracle import Oracle, Reply
from vexsaber.schemes.rejection import Rejection, require_unrelated
from vexsaber.support.errors import ResultError
from vexsaber.targets import Session

_SAMPLES = 32  # a bit that has one value in this many right outputs counts as padding


class Judge:
    """Tries forgeries of the run `count`: on the oracle, and if `on_soc` on the firmware."""

    def __init__(self, oracle: Oracle, count: int, *, on_soc: bool = True) -> None:
        self._oracle, self._count, self._on_soc = oracle, count, on_soc
        self._op = oracle.interface.ops[2]
        is_unknown_kem = oracle.interface.is_kem and not oracle.is_reference
        self._rejection = Rejection(oracle) if is_unknown_kem and count == 0 else None

    def cases(self, forgeries: Iterable[Forgery]) -> list[Case]:
        cases = [Case(forgery.name, partial(self.attempt, forgery)) for forgery in forgeries]
        if self._rejection:
            cases.insert(1, Case("the secret of rejection", self._rejection.check_key))
        return cases

    def attempt(self, forgery: Forgery, session: Session) -> None:
        oracle, op = self._oracle, self._op
        inputs = {**oracle.known(self._count), **forgery.changes()}
        got = oracle.firmware_reply(session, op, inputs) if self._on_soc else None
        if got and not oracle.takes_any_input:
            return self._require_rejection(forgery, inputs, got, session)
        if got and got.status != 0 and oracle.is_reference and forgery.damaged == "signature":
            return None  # to spare the slow reference, which would reject it too
        with oracle.blamed():
            right = oracle.reply(op, inputs)
        if got and not (op == "decaps" and oracle.is_reference):  # which has no status
            expect("the acceptance of a forgery", got.status == 0, right.status == 0)
        if got and op == "decaps" and right.status == 0:  # after an explicit rejection it may hold anything
            expect("the ss of an invalid ciphertext", got.values["ss"], right.values["ss"])
        with oracle.blamed():
            return self._require_rejection(forgery, inputs, right, session)

    def _require_rejection(self, forgery: Forgery, inputs: Values, reply: Reply, session: Session) -> None:
        # One bit of a key need not matter to this signature.
        if self._oracle.is_reference or reply.status != 0 or forgery.damaged == "pk":
            return
        try:
            if not self._oracle.interface.is_kem:
                raise ResultError("verify accepts it")
            if (ss := reply.values["ss"]) == inputs["ss"]:
                raise ResultError("decaps gives the ss of the valid ciphertext")
            require_unrelated(ss, inputs["ss"], "from that of the valid ciphertext")
            if self._rejection:
                self._rejection.require_used(session, inputs, ss)
        except ResultError:
            if not self._is_padding(forgery):
                raise

    def _is_padding(self, forgery: Forgery) -> bool:
        """A scheme may ignore bits that are the same in all right outputs, though those differ."""
        if (field := forgery.damaged) is None or field == "message":
            return False
        right, forged = self._oracle.known(self._count)[field], forgery.changes()[field]
        samples = set()
        for count in range(min(_SAMPLES, self._oracle.checkable_runs)):
            samples.add(sample := self._oracle.known(count)[field])
            if any((a ^ b) & (a ^ c) for a, b, c in zip(right, forged, sample, strict=False)):
                return False
        return len(samples) == _SAMPLES
