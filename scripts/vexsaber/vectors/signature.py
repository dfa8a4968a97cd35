"""The known answers of a signature scheme."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from vexsaber.schemes.rsp_fields import Stated
from vexsaber.schemes.signature import Signature
from vexsaber.targets import Call, Session
from vexsaber.vectors.answers import Answer, Result, compared, outputs


class Message(ABC):
    """What is signed, as one of the scheme's interfaces takes it. No `rnd` means deterministic signing."""

    @abstractmethod
    def run_sign(self, session: Session, sk: bytes, rnd: bytes) -> Call: ...

    @abstractmethod
    def run_verify(self, session: Session, pk: bytes, signature: bytes) -> Call: ...

    @abstractmethod
    def sign(self, sk: bytes, rnd: bytes) -> bytes: ...

    @abstractmethod
    def verify(self, pk: bytes, signature: bytes) -> bool: ...


@dataclass(frozen=True)
class PureMessage(Message):
    """For the interface that code from elsewhere has too. There, coins of zeros sign deterministically."""

    scheme: Signature
    message: bytes
    context: bytes

    def run_sign(self, session: Session, sk: bytes, rnd: bytes) -> Call:
        inputs = {"sk": sk, "message": self.message, "context": self.context}
        return self.scheme.interface.call(session, "sign", inputs, self._coins(rnd))

    def run_verify(self, session: Session, pk: bytes, signature: bytes) -> Call:
        inputs = {"pk": pk, "message": self.message, "context": self.context, "signature": signature}
        return self.scheme.interface.call(session, "verify", inputs)

    def sign(self, sk: bytes, rnd: bytes) -> bytes:
        return self.scheme.sign(sk, self.message, self._coins(rnd), self.context)

    def verify(self, pk: bytes, signature: bytes) -> bool:
        return self.scheme.verify(pk, self.message, signature, self.context)

    def _coins(self, rnd: bytes) -> bytes:
        return rnd or bytes(sum(self.scheme.sign_draws))


@dataclass(frozen=True, kw_only=True)
class SignatureAnswer(Answer):
    """An operation runs if its inputs are known. Without its coins, the keys are inputs of the others."""

    scheme: Signature
    keygen_coins: bytes = b""
    pk: Stated | None = None
    sk: Stated | None = None
    message: Message | None = None
    rnd: bytes = b""
    signature: Stated | None = None
    is_valid: bool | None = None  # for a test of verification alone
    # NIST's layout gives the signature and then the message, and may give the length of either or both.
    signed: Stated | None = None
    appended: bytes = b""
    signature_length: int | None = None
    signed_length: int | None = None

    def results(self, session: Session | None) -> Iterator[Result]:
        pk, sk = self._keys(session)
        if self.keygen_coins:
            yield from compared("keygen", (self.pk, self.sk), (pk, sk))
        if self.message is None:
            return
        signs = sk and self.is_valid is None
        signature = self._sign(session, self.message, sk) if signs else self._stated_signature
        signed = signature + self.appended
        yield from compared("sign", (self.signature, self.signed), (signature, signed))
        for field, value, length in (
            ("siglen", signature, self.signature_length),
            ("smlen", signed, self.signed_length),
        ):
            if length is not None:
                yield Result("sign", field, len(value), length)
        if pk:
            if session:
                passed = self.message.run_verify(session, pk, signature).value == 0
            else:
                passed = self.message.verify(pk, signature)
            if self.is_valid is None:
                yield Result("", "the acceptance of the signature", passed, True)
            else:
                yield Result("", "testPassed", passed, self.is_valid)

    @property
    def has_valid_signature(self) -> bool:
        """According to the file."""
        return self.message is not None and self.is_valid is not False

    def is_signed_so(self) -> bool:
        """Whether the reference gives the stated signature. Verifying is quicker, so it comes first."""
        if self.message is None:
            return False
        pk, sk = self._keys(None)
        if pk and not self.message.verify(pk, self._stated_signature):
            return False
        signs = sk and self.is_valid is None
        return not signs or self.message.sign(sk, self.rnd) == self._stated_signature

    @property
    def _stated_signature(self) -> bytes:
        if self.signature:
            return self.signature.value
        return self.signed.value[: len(self.signed.value) - len(self.appended)] if self.signed else b""

    def _keys(self, session: Session | None) -> list[bytes]:
        if not self.keygen_coins:
            return [field.value if field else b"" for field in (self.pk, self.sk)]
        return outputs(self.scheme, session, "keygen", {}, self.keygen_coins)

    def _sign(self, session: Session | None, message: Message, sk: bytes) -> bytes:
        if session is None:
            return message.sign(sk, self.rnd)
        return self.scheme.interface.successful("sign", message.run_sign(session, sk, self.rnd))["signature"]
