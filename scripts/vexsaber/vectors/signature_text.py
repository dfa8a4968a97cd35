"""The layouts of a signature scheme's text files, which leave open how a message was signed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from vexsaber.reference.drbg import SEED_BYTES, Drbg
from vexsaber.reference.mldsa import MAX_CONTEXT_BYTES
from vexsaber.schemes.rsp_fields import Fields, Names
from vexsaber.schemes.signature import Signature
from vexsaber.vectors.signature import Message, PureMessage, SignatureAnswer

SIGNATURE_FIELDS: Names = {
    "seed": (),
    "xi": (),
    "rnd": ("rng",),
    "pk": ("pkey", "pub", "public_key"),
    "sk": ("skey", "priv", "private_key"),
    "msg": ("m", "message"),
    "mlen": ("msg_len",),
    "ctx": ("context",),
    "ctx_len": ("ctxlen",),
    "sig": ("signature",),
    "siglen": ("sig_len",),
    "sm": (),
    "smlen": (),
    "testpassed": (),
}
_KEY_FIELDS = {"seed", "xi", "pk", "sk"}
_PROBES = 3  # how many cases may show the reading of a file, as the first may be the one that is wrong


class MessageForm(NamedTuple):
    """One way in which the message of a case may have been signed."""

    description: str
    message: Callable[[Fields], Message]
    takes_context: bool = True
    stated_by: str = ""  # a field that calls for this form. The forms without one are tried in turn.


def pure_form(scheme: Signature) -> MessageForm:
    return MessageForm("pure", lambda fields: PureMessage(scheme, message_of(fields), context_of(fields)))


def message_of(fields: Fields) -> bytes:
    if "msg" not in fields.written:
        raise fields.lacks("msg")
    return fields.sized_input("msg", "mlen")


def context_of(fields: Fields) -> bytes:
    context = fields.sized_input("ctx", "ctx_len")
    if len(context) > MAX_CONTEXT_BYTES:
        raise fields.error(f"has {len(context):,} bytes in ctx, and the limit is {MAX_CONTEXT_BYTES}", "ctx")
    return context


def signature_answers(
    scheme: Signature, unread: Iterable[Fields], forms: Sequence[MessageForm]
) -> tuple[list[SignatureAnswer], str]:
    """The answers under the first reading that the reference confirms, and a sentence that names it.

    A reading is a form of the message, and whether signing draws its coins from NIST's generator.
    """

    def answers(form: MessageForm, *, is_hedged: bool) -> list[SignatureAnswer]:
        return [_answer(scheme, case, _stated_form(case, forms) or form, is_hedged) for case in cases]

    cases, likeliest = [], []
    for case in unread:  # one by one, so that the first bad case is the one that is named
        cases.append(case)
        likeliest.append(_answer(scheme, case, _stated_form(case, forms) or forms[0], is_hedged=True))
    valid = [case for case, answer in zip(cases, likeliest, strict=True) if answer.has_valid_signature]
    has_context = any("ctx" in case for case in cases)
    open_forms = [form for form in forms if not form.stated_by and (form.takes_context or not has_context)]
    for case in [case for case in valid if not _stated_form(case, forms)][:_PROBES]:
        may_draw = _draws_coins(case)
        for form, is_hedged in product(open_forms, (True, False) if may_draw else (True,)):
            if _answer(scheme, case, form, is_hedged).is_signed_so():
                reading = form.description
                if may_draw:
                    reading += ", hedged from `seed`" if is_hedged else ", deterministic"
                return answers(form, is_hedged=is_hedged), f"The signatures matched as {reading}."
    return likeliest, ""


def _stated_form(fields: Fields, forms: Sequence[MessageForm]) -> MessageForm | None:
    return next((form for form in forms if form.stated_by in fields.written), None)


def _answer(scheme: Signature, fields: Fields, form: MessageForm, is_hedged: bool) -> SignatureAnswer:
    pk, sk = fields.get("pk", scheme.pk_bytes), fields.get("sk", scheme.sk_bytes)
    keygen_coins, drawn = _coins(scheme, fields)
    if keygen_coins:
        fields.require("pk", "sk")
    keys = SignatureAnswer(name=fields.case_name, scheme=scheme, keygen_coins=keygen_coins, pk=pk, sk=sk)
    if keygen_coins and not drawn and fields.written <= _KEY_FIELDS:
        return keys

    if not (pk or sk):
        raise fields.lacks("pk, sk")
    if fields.verdict is not None:
        fields.require("pk")
    if "sig" not in fields and "sm" not in fields:
        raise fields.lacks("sm or sig")
    appended = fields.sized_input("msg", "mlen")
    return replace(
        keys,
        message=form.message(fields),
        rnd=fields.data("rnd", sum(scheme.sign_draws)) or (drawn if is_hedged else b""),
        # A wrong length is one way to be invalid.
        signature=fields.get("sig") if fields.verdict is False else fields.get("sig", scheme.signature_bytes),
        is_valid=fields.verdict,
        signed=fields.get("sm", scheme.signature_bytes + len(appended)),
        appended=appended,
        signature_length=fields.length("siglen"),
        signed_length=fields.length("smlen"),
    )


def _coins(scheme: Signature, fields: Fields) -> tuple[bytes, bytes]:
    """The coins of the keys, and any that signing draws after them from NIST's generator.

    `xi` wins over `seed`, which is for that generator, or else is the coins of the keys.
    """
    keygen_bytes = sum(scheme.keygen_draws)
    if "xi" in fields:
        return fields.data("xi", keygen_bytes), b""
    seed = fields.data("seed", SEED_BYTES, keygen_bytes)
    if len(seed) != SEED_BYTES:
        return seed, b""
    generator = Drbg(seed)
    keygen = b"".join(map(generator.random_bytes, scheme.keygen_draws))
    return keygen, b"".join(map(generator.random_bytes, scheme.sign_draws))


def _draws_coins(fields: Fields) -> bool:
    return "xi" not in fields and "rnd" not in fields and len(fields.data("seed")) == SEED_BYTES
