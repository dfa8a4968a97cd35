"""ML-DSA's other interfaces for a message, and the tests of its ACVP files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from vexsaber.reference.mldsa import PRE_HASHES, PreHash, format_message, h
from vexsaber.schemes.mldsa import MU_BYTES, SEED_BYTES, MlDsa
from vexsaber.schemes.rsp_fields import Fields, Names, Stated
from vexsaber.targets import Argument, Call, Out, Session
from vexsaber.vectors.acvp import Vector
from vexsaber.vectors.signature import Message, PureMessage, SignatureAnswer
from vexsaber.vectors.signature_text import SIGNATURE_FIELDS, MessageForm, context_of, message_of, pure_form

FIELDS: Names = {**SIGNATURE_FIELDS, "hashalg": (), "mu": (), "signatureinterface": ()}
_PUBLIC_HASH = slice(64, 128)  # of a secret key


@dataclass(frozen=True)
class _OtherMessage(Message):
    scheme: MlDsa
    suffix: str  # of the C functions
    arguments: Sequence[Argument]  # those that stand for the message
    mu: Callable[[bytes], bytes]  # given the hash of the public key

    def run_sign(self, session: Session, sk: bytes, rnd: bytes) -> Call:
        outputs = Out(self.scheme.signature_bytes), Out(4)
        return session.call(f"crypto_sign_signature_{self.suffix}", *outputs, *self.arguments, sk, rnd or 0)

    def run_verify(self, session: Session, pk: bytes, signature: bytes) -> Call:
        signed = signature, len(signature), *self.arguments
        return session.call(f"crypto_sign_verify_{self.suffix}", *signed, pk)

    def sign(self, sk: bytes, rnd: bytes) -> bytes:
        return self.scheme.reference.sign_mu(sk, self.mu(sk[_PUBLIC_HASH]), rnd or bytes(SEED_BYTES))

    def verify(self, pk: bytes, signature: bytes) -> bool:
        return self.scheme.reference.verify_mu(pk, self.mu(h(pk, MU_BYTES)), signature)


def _internal(scheme: MlDsa, message: bytes) -> Message:
    return _OtherMessage(scheme, "internal", (message, len(message)), lambda tr: h(tr + message, MU_BYTES))


def _external_mu(scheme: MlDsa, mu: bytes) -> Message:
    return _OtherMessage(scheme, "extmu", [mu], lambda _: mu)


def _pre_hashed(scheme: MlDsa, pre_hash: PreHash, message: bytes, context: bytes) -> Message:
    arguments = pre_hash.digest(message), pre_hash.digest_bytes, pre_hash.arc, context, len(context)
    return _OtherMessage(
        scheme, "prehash", arguments, lambda tr: h(tr + format_message(message, context, pre_hash), MU_BYTES)
    )


def message_forms(scheme: MlDsa) -> list[MessageForm]:
    """Each way in which a text file's messages may have been signed, the likeliest first."""

    def internal(fields: Fields) -> Message:
        return _internal(scheme, message_of(fields))

    def hashed_with(name: str, fields: Fields) -> Message:
        return _pre_hashed(scheme, PRE_HASHES[name], message_of(fields), context_of(fields))

    def hashed_as_stated(fields: Fields) -> Message:
        return hashed_with(fields.choice("hashalg", PRE_HASHES), fields)

    def as_stated(fields: Fields) -> Message:
        is_internal = fields.choice("signatureinterface", ("external", "internal")) == "internal"
        return internal(fields) if is_internal else pure_form(scheme).message(fields)

    def external_mu(fields: Fields) -> Message:
        fields.require("mu")
        return _external_mu(scheme, fields.data("mu", MU_BYTES))

    return [
        pure_form(scheme),
        MessageForm("internal, with no context", internal, takes_context=False),
        *(MessageForm(f"pre-hashed with {name}", partial(hashed_with, name)) for name in PRE_HASHES),
        MessageForm("with an external mu", external_mu, stated_by="mu"),
        MessageForm("pre-hashed with their hashAlg", hashed_as_stated, stated_by="hashalg"),
        MessageForm("by their signatureInterface", as_stated, stated_by="signatureinterface"),
    ]


def acvp_answer(scheme: MlDsa, test: Vector) -> SignatureAnswer:
    match test.mode:
        case "keygen":
            return _keys(scheme, test, from_seed=True, needed=("pk", "sk"))
        case "siggen":
            from_seed = test.has_key_as_seed
            return replace(
                _keys(scheme, test, from_seed, needed=() if from_seed else ("sk",)),
                message=_message(scheme, test),
                rnd=b"" if test.flag("deterministic") else test.data("rnd", SEED_BYTES),
                signature=test.stated("signature", scheme.signature_bytes),
            )
        case "sigver":
            return SignatureAnswer(
                name=test.name,
                scheme=scheme,
                message=_message(scheme, test),
                signature=Stated("signature", test.data("signature")),
                is_valid=test.flag("testPassed"),
                pk=test.stated("pk", scheme.pk_bytes),
            )
    raise test.error(f"the mode {test.mode!r} is not one of ML-DSA's")


def _keys(scheme: MlDsa, test: Vector, from_seed: bool, needed: tuple[str, ...]) -> SignatureAnswer:
    """Keys that the test does not need are checked too, if it has them."""
    return SignatureAnswer(
        name=test.name,
        scheme=scheme,
        keygen_coins=test.data("seed", SEED_BYTES) if from_seed else b"",
        pk=test.stated("pk", scheme.pk_bytes, is_needed="pk" in needed),
        sk=test.stated("sk", scheme.sk_bytes, is_needed="sk" in needed),
    )


def _message(scheme: MlDsa, test: Vector) -> Message:
    if test.flag("externalMu", False):
        return _external_mu(scheme, test.data("mu", MU_BYTES))
    message = test.data("message")
    if test.choice("signatureInterface", "internal", "external") == "internal":
        return _internal(scheme, message)
    context = test.data("context", default="")
    if test.choice("preHash", "pure", "preHash", "none") != "preHash":
        return PureMessage(scheme, message, context)
    if not (pre_hash := PRE_HASHES.get(test.word("hashAlg").upper())):
        raise test.error(f"hashAlg must be one of {', '.join(PRE_HASHES)}")
    return _pre_hashed(scheme, pre_hash, message, context)
