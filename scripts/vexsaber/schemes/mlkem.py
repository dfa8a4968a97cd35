"""ML-KEM."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from vexsaber.reference import mlkem
from vexsaber.reference.mlkem import RING, Q
from vexsaber.reference.ring import N
from vexsaber.schemes import forging, kernels
from vexsaber.schemes.cases import Case
from vexsaber.schemes.edges import mlkem as edges
from vexsaber.schemes.implementation import Implementation
from vexsaber.schemes.kem import Kem
from vexsaber.schemes.masking import Masking
from vexsaber.targets import Call, InOut, Out, Session

SEED_BYTES = 32


@dataclass(frozen=True, kw_only=True)
class MlKem(Kem):
    reference: mlkem.MlKem

    @property
    def constants(self) -> Mapping[str, object]:
        reference = self.reference
        return {"rank": reference.k, "eta1": reference.eta1, "du": reference.du, "dv": reference.dv}

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        return self.reference.keygen(coins[:SEED_BYTES], coins[SEED_BYTES:])

    def encaps(self, pk: bytes, coins: bytes) -> tuple[bytes, bytes]:
        return self.reference.encaps(pk, coins)

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        return self.reference.decaps(sk, ct)

    def decrypt(self, sk: bytes, ct: bytes) -> bytes:
        return self.reference.decrypt(sk[: self.reference.ek_bytes - SEED_BYTES], ct)

    @property
    def ciphertext_parts(self) -> Sequence[range]:
        widths = [self.reference.du] * self.reference.k + [self.reference.dv]
        return forging.parts_of(N * bits // 8 for bits in widths)

    @property
    def masking(self) -> Masking:
        return Masking(Q, 12, self.pk_bytes - SEED_BYTES, self.pk_bytes)

    def edge_cases(self) -> Sequence[Case]:
        return edges.cases(self, self.reference)

    def missing_checks(self, session: Session) -> Sequence[str]:
        return edges.missing_checks(self, session)

    def exercise_kernels(self, session: Session, implementation: Implementation) -> dict[str, Call]:
        source, rank = random.Random(0), self.reference.k
        matrix = [[source.choices(range(Q), k=N) for _ in range(rank)] for _ in range(rank)]
        vector = [source.choices(range(1 - Q, Q), k=N) for _ in range(rank)]
        entries = kernels.to_bytes((entry for row in matrix for entry in row), 2)
        call = session.call("matvec", Out(2 * N * rank), entries, kernels.to_bytes(vector, 2))
        wanted = [RING.inverse_ntt(mlkem.dot(row, [*map(RING.ntt, vector)])) for row in matrix]
        kernels.expect_residues("the result of matvec", call.outputs[0], wanted, 2, Q)
        if "mlkem_fused_ntt" in session.image.symbols:
            transforms = _fused_transforms(session, vector[0])
        else:
            transforms = kernels.transforms(session, RING, 2, "mlkem_")
        return {"matvec": call, **kernels.keccak(session), **transforms}


def _fused_transforms(session: Session, f: list[int]) -> dict[str, Call]:
    """The passes that a fused build runs, with a plain polynomial at their outer end."""
    standard = RING.ntt(f)
    places = product(range(2), range(16), range(4), range(2))  # as kernels/mlkem/passes.py lays it out
    transform = [standard[16 * vector + 8 * half + 2 * word + odd] for odd, vector, word, half in places]
    ntt = session.call("mlkem_fused_ntt", Out(2 * N), kernels.to_bytes([f], 2))
    kernels.expect_residues("the result of ntt", ntt.outputs[0], [transform], 2, Q)
    as_a_sum = [x * pow(2, -16, Q) % Q for x in transform]  # of Montgomery's products
    intt = session.call("mlkem_fused_intt", Out(2 * N), InOut(kernels.to_bytes([as_a_sum], 2)))
    kernels.expect_residues("the result of intt", intt.outputs[0], [f], 2, Q)
    return {"ntt": ntt, "intt": intt}


SCHEMES = [
    MlKem(
        name=name,
        family="mlkem",
        reference=reference,
        defines=(f"MLKEM_K={reference.k}",),
        generators=("vexsaber.kernels.mlkem.rejection:kernels",),
        seeds=100,
        pk_bytes=reference.ek_bytes,
        sk_bytes=reference.dk_bytes,
        ct_bytes=reference.ciphertext_bytes,
        keygen_draws=(2 * SEED_BYTES,),
        encaps_draws=(SEED_BYTES,),
    )
    for name, reference in mlkem.PARAMETER_SETS.items()
]
