"""The edges of ML-DSA's key generation and signing.

Signing gets an empty context and a hedge of zeros, so deterministic code gives the same signatures.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache, partial

from vexsaber.reference.mldsa import D, MlDsa, bit_pack, bit_unpack, h
from vexsaber.reference.ring import N, Poly, pack
from vexsaber.schemes.cases import Case, Untested
from vexsaber.schemes.edges import mldsa_verifying
from vexsaber.schemes.edges.agreement import agree
from vexsaber.schemes.edges.kept import SEED_BYTES, kept, seed_of
from vexsaber.schemes.interface import Values
from vexsaber.schemes.signature import Signature
from vexsaber.support.errors import ResultError
from vexsaber.targets import Session

RND = bytes(SEED_BYTES)
T0_TOP = 1 << D - 1
LONGEST_CHALLENGE = "the most bytes for its challenge"  # an edge of a first attempt that is accepted
_SHAKE256_RATE = 136
_HASHED_BEFORE_MESSAGE = 64 + 2  # tr, and the header of an empty context


@cache
def signer(mldsa: MlDsa) -> Values:
    """The keys for which messages are searched."""
    pk, sk = mldsa.keygen(seed_of(0))
    return {"pk": pk, "sk": sk}


def t0_of(mldsa: MlDsa, sk: bytes) -> list[Poly]:
    return bit_unpack(sk[-32 * D * mldsa.k :], T0_TOP, D)


def with_t0(mldsa: MlDsa, t0: list[Poly]) -> bytes:
    """The signer's secret key with another t0, which changes no mask and no challenge."""
    return signer(mldsa)["sk"][: -32 * D * mldsa.k] + bit_pack(t0, T0_TOP, D)


def slow_key(mldsa: MlDsa) -> bytes:
    """Its t0 is so large that most attempts have too many hints: 1.1 omega on average, if that can be."""
    hints_for_each_unit = mldsa.k * N * math.sqrt(2 * mldsa.tau / math.pi) / (2 * mldsa.gamma2)
    size = min(round(1.1 * mldsa.omega / hints_for_each_unit), T0_TOP - 1)
    return with_t0(mldsa, [[size if a > 0 else -size for a in f] for f in t0_of(mldsa, signer(mldsa)["sk"])])


def cases(scheme: Signature, mldsa: MlDsa) -> list[Case]:
    return [
        *mldsa_verifying.cases(scheme, mldsa),
        *_of_honest_keys(scheme, mldsa),
        Case("signing without any hint, for the largest t1", partial(_without_hints, scheme, mldsa)),
        *_of_another_t0(scheme, mldsa),
    ]


def _sign_and_verify(scheme: Signature, session: Session, keys: Values, message: bytes) -> None:
    agree(scheme, session, "verify", agree(scheme, session, "sign", {**keys, "message": message}, RND))


def _of_honest_keys(scheme: Signature, mldsa: MlDsa) -> Iterator[Case]:
    def with_matrix(seed: bytes, session: Session) -> None:
        _sign_and_verify(scheme, session, agree(scheme, session, "keygen", {}, seed), seed)

    def with_secret(seed: bytes, session: Session) -> None:
        agree(scheme, session, "keygen", {}, seed)

    def with_message(message: bytes, session: Session) -> None:
        _sign_and_verify(scheme, session, signer(mldsa), message)

    for search, title, run in (
        ("matrices", "a key with", with_matrix),
        ("secrets", "a key with", with_secret),
        ("attempts", "a signing attempt with", with_message),
    ):
        for each in kept(scheme.name, search):
            yield Case(f"{title} {each}", partial(run, each.seed))
    block = _SHAKE256_RATE - _HASHED_BEFORE_MESSAGE
    yield Case("an empty message", partial(with_message, b""))
    yield Case("a message that leaves one byte for the padding", partial(with_message, bytes(block - 1)))
    yield Case("a message that ends with a block of its hash", partial(with_message, bytes(block)))


def _without_hints(scheme: Signature, mldsa: MlDsa, session: Session) -> None:
    """With s1 = 0 and s2 = -1, t is q - 1 whatever the matrix. So t1 is 1023, and t0 is 0."""
    rho, k = seed_of(0), mldsa.k
    pk = rho + pack([1023] * N, 10) * k
    s = bit_pack([[0] * N] * mldsa.ell + [[-1] * N] * k, mldsa.eta, mldsa.eta_bits)
    sk = rho + seed_of(1) + h(pk, 64) + s + bit_pack([[0] * N] * k, T0_TOP, D)
    _sign_and_verify(scheme, session, {"pk": pk, "sk": sk}, b"edge")


def _of_another_t0(scheme: Signature, mldsa: MlDsa) -> Iterator[Case]:
    """Edges that an honest key reaches once in ten million signatures, or never."""
    accepted = [each.seed for each in kept(scheme.name, "attempts") if LONGEST_CHALLENGE in each.edges]
    if not accepted:
        return
    (quick,), zero = accepted, [0] * N

    def run(make_key: Callable[[], bytes], message: bytes, session: Session) -> None:
        inputs = {"sk": make_key(), "message": message}
        call = scheme.interface.call(session, "sign", inputs, RND)
        try:
            scheme.oracle.require_alike("sign", call, scheme.compute("sign", inputs, RND))
        except ResultError:
            if not _checks_t0(scheme, mldsa, session, quick):
                raise
            raise Untested(
                "It takes no key with an altered t0, so some edges of signing went untried."
            ) from None

    def without_rows(*rows: int) -> bytes:
        honest = t0_of(mldsa, signer(mldsa)["sk"])
        return with_t0(mldsa, [zero if row in rows else f for row, f in enumerate(honest)])

    def with_product(value: int) -> bytes:
        """The last coefficient of c t0 is then `value`, in the first attempt."""
        challenge = scheme.sign(signer(mldsa)["sk"], quick, RND)[: mldsa.challenge_bytes]
        shares = ((value + n) // mldsa.tau for n in range(mldsa.tau))
        row = [sign and sign * next(shares) for sign in reversed(mldsa._sample_in_ball(challenge))]
        return with_t0(mldsa, [zero] * (mldsa.k - 1) + [row])

    for each in kept(scheme.name, "signings"):
        yield Case(f"signing with {each}", partial(run, partial(slow_key, mldsa), each.seed))
    for place, rows in (("the first and the last", (0, mldsa.k - 1)), ("two inner", (1, 2))):
        name = f"signing without hints in {place} polynomials"
        yield Case(name, partial(run, partial(without_rows, *rows), quick))
    if mldsa.tau * T0_TOP >= mldsa.gamma2:
        for sign, bound in ((1, "upper"), (-1, "lower")):
            for value, place in ((mldsa.gamma2, "on"), (mldsa.gamma2 - 1, "just within")):
                name = f"a signing attempt with c t0 {place} its {bound} bound"
                yield Case(name, partial(run, partial(with_product, sign * value), quick))


def _checks_t0(scheme: Signature, mldsa: MlDsa, session: Session, message: bytes) -> bool:
    """Sound code may refuse a key whose t0 does not fit the rest, or work t0 out again."""
    honest = signer(mldsa)["sk"]
    inputs = {"sk": with_t0(mldsa, [[a // 2 for a in f] for f in t0_of(mldsa, honest)]), "message": message}
    call = scheme.interface.call(session, "sign", inputs, RND)
    return call.value != 0 or call.outputs[0] == scheme.sign(honest, message, RND)
