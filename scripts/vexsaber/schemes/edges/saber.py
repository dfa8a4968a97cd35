"""Saber's edges. It rejects no sample and its roundings often tie, so they are its largest operands."""

from functools import partial
from hashlib import sha3_256

from vexsaber.reference.ring import N, pack
from vexsaber.reference.saber import EP, EQ, H1, SEED_BYTES, P, Q, Saber, dot
from vexsaber.schemes.cases import Case
from vexsaber.schemes.edges import kem
from vexsaber.schemes.edges.agreement import agree
from vexsaber.schemes.kem import Kem
from vexsaber.targets import Session


def key_coins(seed: bytes) -> bytes:
    """The seed gives the secret. All keys have one matrix, which makes the search fast."""
    return bytes(SEED_BYTES) + seed + seed


def cases(scheme: Kem, saber: Saber) -> list[Case]:
    def with_secret(value: int, session: Session) -> None:
        s, matrix_seed = [[value % Q] * N] * saber.rank, bytes(SEED_BYTES)
        columns = zip(*saber.matrix(matrix_seed), strict=True)
        b = [[(t + H1 >> EQ - EP) % P for t in dot([*column], s)] for column in columns]
        pk = b"".join(pack(f, EP) for f in b) + matrix_seed
        sk = b"".join(pack(f, EQ) for f in s) + pk + sha3_256(pk).digest() + bytes(SEED_BYTES)
        ct, _ = scheme.encaps(pk, bytes(SEED_BYTES))
        agree(scheme, session, "decaps", {"sk": sk, "ct": ct})

    def with_public_key(value: int, session: Session) -> None:
        pk = pack([value] * N, EP) * saber.rank + bytes(SEED_BYTES)
        agree(scheme, session, "encaps", {"pk": pk}, bytes(SEED_BYTES))

    secrets, publics = (saber.mu // 2, -saber.mu // 2), (0, P // 2 - 1, P // 2, P - 1)
    return [
        *kem.kept_cases(scheme, key_coins),
        *(Case(f"a secret that is {value} throughout", partial(with_secret, value)) for value in secrets),
        *(
            Case(f"a public key that is {value} throughout", partial(with_public_key, value))
            for value in publics
        ),
        *kem.constant_cases(scheme),
    ]
