"""A signature scheme, given its sizes and its reference."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from vexsaber.schemes import forgeries, forging
from vexsaber.schemes.cases import Case
from vexsaber.schemes.forgeries import Forgery
from vexsaber.schemes.interface import Interface, Values
from vexsaber.schemes.judging import Judge
from vexsaber.schemes.oracle import Reply
from vexsaber.schemes.referenced import Referenced
from vexsaber.targets import Call, Session

_FUNCTIONS = {
    "keygen": "crypto_sign_keypair",
    "sign": "crypto_sign_signature_ctx",
    "verify": "crypto_sign_verify_ctx",
}
_LONG_MESSAGE = bytes(range(256)) * 2  # several blocks of any hash
_CONTEXT = b"a context"


class Answer(NamedTuple):
    seed: bytes  # the coins of key generation
    message: bytes
    rnd: bytes  # the coins of signing
    pk: bytes
    sk: bytes
    signature: bytes

    @property
    def claim(self) -> "Claim":
        return Claim(self.pk, self.message, self.signature)


class Claim(NamedTuple):
    """What a verifier is given."""

    pk: bytes
    message: bytes
    signature: bytes
    context: bytes = b""


@dataclass(frozen=True, kw_only=True)
class Signature(Referenced):
    signature_bytes: int
    sign_draws: tuple[int, ...]

    @abstractmethod
    def sign(self, sk: bytes, message: bytes, coins: bytes, context: bytes = b"") -> bytes:
        """The reference's signature."""

    @abstractmethod
    def verify(self, pk: bytes, message: bytes, signature: bytes, context: bytes = b"") -> bool:
        """Whether the reference accepts the signature."""

    @property
    def signature_parts(self) -> Sequence[range]:
        """Each gets its own forgeries."""
        return forging.quarters(self.signature_bytes)

    @property
    def pk_parts(self) -> Sequence[range]:
        return forging.quarters(self.pk_bytes)

    def near_signatures(self, count: int, *, thorough: bool) -> Mapping[str, Callable[[], Claim]]:
        """By their fault, makers of signatures that fail just one of the verifier's checks."""
        return {}

    @property
    def interface(self) -> Interface:
        sizes = {"pk": self.pk_bytes, "sk": self.sk_bytes, "signature": self.signature_bytes}
        return Interface.usual(_FUNCTIONS, sizes)

    @property
    def draws(self) -> Mapping[str, Sequence[int]]:
        return {"keygen": self.keygen_draws, "sign": self.sign_draws}

    def compute(self, op: str, inputs: Values, coins: bytes = b"") -> Reply:
        context = inputs.get("context", b"")
        if op == "sign":
            return Reply(0, {"signature": self.sign(inputs["sk"], inputs["message"], coins, context)})
        if op == "verify":
            is_valid = self.verify(inputs["pk"], inputs["message"], inputs["signature"], context)
            return Reply(0 if is_valid else -1, {})
        return super().compute(op, inputs, coins)

    def answer(self, count: int) -> Answer:
        seed, rnd = (self.oracle.step(count, op).reply.coins for op in self.draws)
        return Answer(seed=seed, rnd=rnd, **self.oracle.known(count))

    def exercise(self, session: Session, seed: int, misalign: int = 0) -> dict[str, Call]:
        calls = super().exercise(session, seed, misalign)
        if seed == 0:  # or a verifier that accepts everything would pass
            forged = self.oracle.known(0)["message"][1:]
            Judge(self.oracle, 0).attempt(forgeries.replacing("a forged message", "message", forged), session)
        return calls

    def api_checks(self, count: int) -> Sequence[Case]:
        """Signing is tried with a long message and a context, as the measured call has neither."""
        return [
            *super().api_checks(count),
            Case("signing with a context", partial(self._with_context, count=count, op="sign")),
            Case("verifying with a context", partial(self._with_context, count=count, op="verify")),
        ]

    def _check_drawing(self, session: Session, count: int, op: str) -> None:
        if op == "sign":
            self._with_context(session, count, op, derand=False)
        else:
            super()._check_drawing(session, count, op)

    def _with_context(self, session: Session, count: int, op: str, *, derand: bool = True) -> None:
        values = _signed_with_context(self, count)
        coins = self.answer(count).rnd if op == "sign" else b""
        call = self.interface.call(session, op, values, coins, derand=derand)
        self.oracle.require_alike(op, call, Reply(0, values))

    def _forged(self, count: int, *, thorough: bool) -> Iterator[Forgery]:
        yield forgeries.replacing("another context", "context", _CONTEXT)
        for fault, forge in self.near_signatures(count, thorough=thorough).items():
            yield Forgery(f"a signature with {fault}", partial(_values_of, forge))
        parts = {"signature": self.signature_parts, "pk": self.pk_parts}
        yield from forgeries.of_signature(self.oracle, count, parts, thorough=thorough)


def _values_of(forge: Callable[[], Claim]) -> Values:
    return forge()._asdict()


@cache
def _signed_with_context(scheme: Signature, count: int) -> Values:
    inputs = {**scheme.oracle.known(count), "message": _LONG_MESSAGE, "context": _CONTEXT}
    return {**inputs, **scheme.compute("sign", inputs, scheme.answer(count).rnd).values}
