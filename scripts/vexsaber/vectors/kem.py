"""The known answers of a KEM, and their layouts in text files."""

from collections.abc import Iterator
from dataclasses import dataclass

from vexsaber.reference.drbg import SEED_BYTES
from vexsaber.schemes.kem import SS_BYTES, Kem
from vexsaber.schemes.rsp_fields import Fields, Names, Stated
from vexsaber.targets import Session
from vexsaber.vectors.answers import Answer, Result, compared, outputs

KEM_FIELDS: Names = {
    "seed": (),
    "d": (),
    "z": (),
    "m": ("msg", "entropy"),
    "pk": ("ek", "pkey", "pub", "public_key"),
    "sk": ("dk", "skey", "priv", "private_key"),
    "ct": ("c", "ciphertext"),
    "ss": ("k", "shared_secret"),
    "ct_n": (),
    "ss_n": (),
}


@dataclass(frozen=True, kw_only=True)
class KemAnswer(Answer):
    """An operation runs if its inputs are known. Without its coins, its outputs are inputs of the next."""

    kem: Kem
    keygen_coins: bytes = b""
    pk: Stated | None = None
    sk: Stated | None = None
    encaps_coins: bytes = b""
    ct: Stated | None = None
    ss: Stated | None = None
    invalid_ct: bytes = b""
    rejection_ss: Stated | None = None  # what `invalid_ct` decapsulates to

    def results(self, session: Session | None) -> Iterator[Result]:
        pk, sk, ct = (field.value if field else b"" for field in (self.pk, self.sk, self.ct))
        if self.keygen_coins:
            pk, sk = outputs(self.kem, session, "keygen", {}, self.keygen_coins)
            yield from compared("keygen", (self.pk, self.sk), (pk, sk))
        if self.encaps_coins:
            ct, ss = outputs(self.kem, session, "encaps", {"pk": pk}, self.encaps_coins)
            yield from compared("encaps", (self.ct, self.ss), (ct, ss))
        for ciphertext, secret in ((ct, self.ss), (self.invalid_ct, self.rejection_ss)):
            if sk and ciphertext:
                got = outputs(self.kem, session, "decaps", {"sk": sk, "ct": ciphertext})
                yield from compared("decaps", [secret], got)


def kem_answer(kem: Kem, fields: Fields) -> KemAnswer:
    pk, sk = fields.get("pk", kem.pk_bytes), fields.get("sk", kem.sk_bytes)
    keygen_coins, encaps_coins = _coins(kem, fields)
    _require_complete(fields, has_keygen=bool(keygen_coins), has_encaps=bool(encaps_coins))
    return KemAnswer(
        name=fields.case_name,
        kem=kem,
        keygen_coins=keygen_coins,
        pk=pk,
        sk=sk,
        encaps_coins=encaps_coins,
        ct=fields.get("ct", kem.ct_bytes),
        ss=fields.get("ss", SS_BYTES),
        invalid_ct=fields.data("ct_n", kem.ct_bytes),
        rejection_ss=fields.get("ss_n", SS_BYTES),
    )


def _coins(kem: Kem, fields: Fields) -> tuple[bytes, bytes]:
    """Stated coins win over `seed`, which is for NIST's generator, or else is the coins of the keys."""
    keygen_bytes = sum(kem.keygen_draws)
    encaps = fields.data("m", sum(kem.encaps_draws))
    keygen = b""
    if "d" in fields or "z" in fields:
        fields.require("d", "z")
        keygen = fields.data("d", keygen_bytes // 2) + fields.data("z", keygen_bytes // 2)
        if encaps or "ct" not in fields:  # nothing is left for `seed` to give
            return keygen, encaps
    seed = fields.data("seed", SEED_BYTES, keygen_bytes)
    drawn_keygen, drawn_encaps = kem.coins(seed) if len(seed) == SEED_BYTES else (seed, b"")
    return keygen or drawn_keygen, encaps or drawn_encaps


def _require_complete(fields: Fields, *, has_keygen: bool, has_encaps: bool) -> None:
    """Each operation must have its answers, and each answer an operation that gives it."""
    needed = set()
    if has_keygen:
        needed |= {"pk", "sk"}
    if has_encaps:
        needed |= {"pk", "ct", "ss"}
    elif not has_keygen or "ct" in fields or "ss" in fields:
        needed |= {"sk", "ct", "ss"}
    if "pk" in fields and not (has_keygen or has_encaps):
        needed.add("seed")
    if "ct_n" in fields or "ss_n" in fields:
        needed |= {"sk", "ct_n", "ss_n"}
    fields.require(*needed)
