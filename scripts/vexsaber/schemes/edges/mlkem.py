"""ML-KEM's edges, and whether code makes the two checks of a key that FIPS 203 asks for."""

from collections.abc import Iterator
from functools import partial
from hashlib import sha3_256, sha3_512

from vexsaber.reference.mlkem import GAMMAS, RING, MlKem, Q, decompress, dot, multiply_ntts
from vexsaber.reference.ring import N, Poly, pack, unpack, unpack_vector
from vexsaber.schemes.cases import Case, expect
from vexsaber.schemes.edges import kem
from vexsaber.schemes.edges.agreement import agree
from vexsaber.schemes.edges.kept import SEED_BYTES, seed_of
from vexsaber.schemes.forging import flipped
from vexsaber.schemes.kem import Kem
from vexsaber.targets import Session

MODULUS_CHECK, HASH_CHECK = "the modulus check of the public key", "the hash check of the secret key"
_COINS = seed_of(1)
# For each bit of a message, the values at the two ends of its range, and in the middle.
_DECODED_AS = (Q // 4, Q - Q // 4, 0, Q - 1), (Q // 4 + 1, Q - Q // 4 - 1, Q // 2, Q // 2 + 1)


def key_coins(seed: bytes) -> bytes:
    return seed + seed


def cases(scheme: Kem, mlkem: MlKem) -> list[Case]:
    def with_public_key(value: int, session: Session) -> None:
        agree(scheme, session, "encaps", {"pk": _encoded([[value] * N] * mlkem.k) + _COINS}, _COINS)

    return [
        *kem.kept_cases(scheme, key_coins),
        Case("a public key with q encoded for 0", partial(_refuses_or_reduces, scheme, mlkem)),
        Case("a decryption at each end of each bit's range", partial(_decrypts_at_the_ends, scheme, mlkem)),
        Case("a public key that is 0 throughout", partial(with_public_key, 0)),
        Case("a public key that is q - 1 throughout", partial(with_public_key, Q - 1)),
        *kem.constant_cases(scheme),
    ]


def takes_key(scheme: Kem, session: Session, key: bytes, *, is_secret: bool) -> bool:
    """Whether decapsulation or encapsulation accepts the key. The ciphertext is one for that key."""
    if not is_secret:
        return scheme.interface.call(session, "encaps", {"pk": key}, _COINS).value == 0
    public = key[scheme.pk_bytes - SEED_BYTES : -2 * SEED_BYTES]
    ct, _ = scheme.encaps(_reduced(public), _COINS)
    return scheme.interface.call(session, "decaps", {"sk": key, "ct": ct}).value == 0


def missing_checks(scheme: Kem, session: Session) -> list[str]:
    """A check that lets one bad key through counts as missing."""
    pk, sk = (scheme.oracle.known(0)[name] for name in ("pk", "sk"))
    hash_start = len(sk) - 2 * SEED_BYTES
    hashed = hash_start - len(pk), hash_start - 1
    unhashed = [flipped(sk, [place]) for place in (*hashed, *range(hash_start, hash_start + SEED_BYTES))]
    missing = []
    if any(takes_key(scheme, session, key, is_secret=False) for key in _unreduced_keys(pk)):
        missing.append(MODULUS_CHECK)
    if any(takes_key(scheme, session, key, is_secret=True) for key in unhashed):
        missing.append(HASH_CHECK)
    return missing


def _encoded(vector: list[Poly]) -> bytes:
    return b"".join(pack(f, 12) for f in vector)


def _reduced(pk: bytes) -> bytes:
    return _encoded([RING.add(f) for f in unpack_vector(pk[:-SEED_BYTES], 12)]) + pk[-SEED_BYTES:]


def _unreduced_keys(pk: bytes) -> Iterator[bytes]:
    """Each has one field that is too large: at either end of any polynomial, by the least or the most."""
    for index in range(len(pk) // (N * 12 // 8)):
        for place, field in ((0, Q), (N - 1, Q), (N // 2 + index, 4095)):
            t = unpack_vector(pk[:-SEED_BYTES], 12)
            t[index][place] = field
            yield _encoded(t) + pk[-SEED_BYTES:]


def _refuses_or_reduces(scheme: Kem, mlkem: MlKem, session: Session) -> None:
    """Without the check, algorithm 17 hashes the key as it is, and decodes each field modulo q."""
    honest = scheme.oracle.known(0)["pk"]
    t = [[Q, *f[1:-1], Q] for f in unpack_vector(honest[:-SEED_BYTES], 12)]
    pk = _encoded(t) + honest[-SEED_BYTES:]
    call = scheme.interface.call(session, "encaps", {"pk": pk}, _COINS)
    if call.value == 0:
        key_and_seed = sha3_512(_COINS + sha3_256(pk).digest()).digest()
        ct, ss = call.outputs
        expect("ct from encaps", ct, mlkem._encrypt(_reduced(pk), _COINS, key_and_seed[SEED_BYTES:]))
        expect("ss from encaps", ss, key_and_seed[:SEED_BYTES])


def _decrypts_at_the_ends(scheme: Kem, mlkem: MlKem, session: Session) -> None:
    """Only a valid ciphertext shows how it was decrypted. So the secret is solved for, to suit an honest one.

    Its other polynomials are as large as they can be.
    """
    known, message, split = scheme.oracle.known(0), bytes(range(1, 256, 8)), 32 * mlkem.du * mlkem.k
    ct, _ = scheme.encaps(known["pk"], message)
    u = [RING.ntt(decompress(f, mlkem.du)) for f in unpack_vector(ct[:split], mlkem.du)]
    v = decompress(unpack(ct[split:], mlkem.dv), mlkem.dv)
    w = [_DECODED_AS[bit][(place + place // 8) % 4] for place, bit in enumerate(unpack(message, 1))]
    others = [[Q - 1] * N] * (mlkem.k - 1)
    wanted = RING.subtract(RING.ntt(RING.subtract(v, w)), dot(others, u[1:]))
    s = _encoded([multiply_ntts(wanted, _inverse(u[0])), *others])
    assert mlkem.decrypt(s, ct) == message
    agree(scheme, session, "decaps", {"sk": s + known["sk"][len(s) :], "ct": ct})


def _inverse(f: Poly) -> Poly:
    """Of a transform: (a + b X) (a - b X) = a^2 - gamma b^2."""
    inverse = []
    for a, b, gamma in zip(f[::2], f[1::2], GAMMAS, strict=True):
        scale = pow(a * a - gamma * b * b, -1, Q)
        inverse += [a * scale % Q, -b * scale % Q]
    return inverse
