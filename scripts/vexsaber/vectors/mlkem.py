"""ML-KEM's key checks, and the tests of its ACVP files."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from vexsaber.schemes.edges.mlkem import takes_key
from vexsaber.schemes.kem import SS_BYTES
from vexsaber.schemes.mlkem import SEED_BYTES, MlKem
from vexsaber.schemes.rsp_fields import Fields, Names
from vexsaber.targets import Session
from vexsaber.vectors.acvp import Vector
from vexsaber.vectors.answers import Answer, Result
from vexsaber.vectors.kem import KEM_FIELDS, KemAnswer, kem_answer

FIELDS: Names = {**KEM_FIELDS, "testpassed": ()}


@dataclass(frozen=True, kw_only=True)
class _KeyCheck(Answer):
    kem: MlKem
    is_secret: bool
    key: bytes
    is_valid: bool

    def results(self, session: Session | None) -> Iterator[Result]:
        function = "crypto_kem_check_sk" if self.is_secret else "crypto_kem_check_pk"
        # An operation cannot be given a key of another length.
        fits = len(self.key) == (self.kem.sk_bytes if self.is_secret else self.kem.pk_bytes)
        op = ""
        if session is None:
            check = self.kem.reference.check_dk if self.is_secret else self.kem.reference.check_ek
            passed = check(self.key)
        elif function in session.image.symbols or not fits:
            passed = session.call(function, self.key, len(self.key)).value == 0
        else:
            op = "decaps" if self.is_secret else "encaps"
            passed = takes_key(self.kem, session, self.key, is_secret=self.is_secret)
        yield Result(op, "testPassed", passed, self.is_valid)


def text_answer(kem: MlKem, fields: Fields) -> Answer:
    """A verdict is about the secret key, or without one about the public key."""
    if fields.verdict is None:
        return kem_answer(kem, fields)
    if others := [name for name in KEM_FIELDS if name in fields and name not in ("pk", "sk")]:
        raise fields.error(f"has {others[0]} beside testPassed, which is for a check of a key alone")
    is_secret = "sk" in fields
    key = "sk" if is_secret else "pk"
    fields.require(key)
    return _KeyCheck(
        name=fields.case_name, kem=kem, is_secret=is_secret, key=fields.data(key), is_valid=fields.verdict
    )


def acvp_answer(kem: MlKem, test: Vector) -> Answer:
    match test.word("function", test.mode):
        case "keygen":
            return _keys(kem, test, from_seed=True, needed=("ek", "dk"))
        case "encapsulation":
            answer = _keys(kem, test, from_seed=False, needed=("ek",))
            return _with_ciphertext(replace(answer, encaps_coins=test.data("m", SEED_BYTES)), test)
        case "decapsulation":
            from_seed = test.has_key_as_seed
            return _with_ciphertext(_keys(kem, test, from_seed, needed=() if from_seed else ("dk",)), test)
        case "encapsulationkeycheck":
            return _key_check(kem, test, is_secret=False)
        case "decapsulationkeycheck":
            return _key_check(kem, test, is_secret=True)
        case other:
            raise test.error(f"{other!r} is not a test of ML-KEM")


def _keys(kem: MlKem, test: Vector, from_seed: bool, needed: tuple[str, ...]) -> KemAnswer:
    """Keys that the test does not need are checked too, if it has them."""
    return KemAnswer(
        name=test.name,
        kem=kem,
        keygen_coins=_seed(test) if from_seed else b"",
        pk=test.stated("ek", kem.pk_bytes, is_needed="ek" in needed),
        sk=test.stated("dk", kem.sk_bytes, is_needed="dk" in needed),
    )


def _seed(test: Vector) -> bytes:
    """The specification has one `seed`, where NIST's files have its halves."""
    if "seed" in test.fields and "d" not in test.fields:
        return test.data("seed", 2 * SEED_BYTES)
    return test.data("d", SEED_BYTES) + test.data("z", SEED_BYTES)


def _with_ciphertext(answer: KemAnswer, test: Vector) -> KemAnswer:
    return replace(answer, ct=test.stated("c", answer.kem.ct_bytes), ss=test.stated("k", SS_BYTES))


def _key_check(kem: MlKem, test: Vector, *, is_secret: bool) -> Answer:
    key = test.data("dk" if is_secret else "ek")
    return _KeyCheck(name=test.name, kem=kem, is_secret=is_secret, key=key, is_valid=test.flag("testPassed"))
