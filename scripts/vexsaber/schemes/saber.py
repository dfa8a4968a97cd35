"""Saber and Saber+."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from vexsaber.build.firmware import reached
from vexsaber.kernels.saber import ring
from vexsaber.reference import saber
from vexsaber.reference.ring import N, Poly, Ring, pack
from vexsaber.reference.saber import SEED_BYTES, Q
from vexsaber.schemes import forging, kernels
from vexsaber.schemes.cases import Case
from vexsaber.schemes.edges import saber as edges
from vexsaber.schemes.implementation import Implementation
from vexsaber.schemes.kem import Kem
from vexsaber.schemes.kernels import expect_residues, to_bytes
from vexsaber.schemes.masking import Masking
from vexsaber.targets import Call, InOut, Out, Session

_PLUS_NOTE = "Saber+ here interoperates with neither Saber nor its authors' code."


@dataclass(frozen=True, kw_only=True)
class Saber(Kem):
    reference: saber.Saber

    @property
    def constants(self) -> Mapping[str, int]:
        return {"rank": self.reference.rank, "mu": self.reference.mu, "et": self.reference.et}

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        return self.reference.keygen(coins[:SEED_BYTES], coins[SEED_BYTES:-SEED_BYTES], coins[-SEED_BYTES:])

    def encaps(self, pk: bytes, coins: bytes) -> tuple[bytes, bytes]:
        return self.reference.encaps(pk, coins)

    def decaps(self, sk: bytes, ct: bytes) -> bytes:
        return self.reference.decaps(sk, ct)

    def decrypt(self, sk: bytes, ct: bytes) -> bytes:
        return self.reference.decrypt(sk[: self.reference.rank * N * saber.EQ // 8], ct)

    @property
    def ciphertext_parts(self) -> Sequence[range]:
        widths = [saber.EP] * self.reference.rank + [self.reference.et]
        return forging.parts_of(N * bits // 8 for bits in widths)

    @property
    def masking(self) -> Masking:
        return Masking(Q, saber.EQ, self.reference.rank * N * saber.EQ // 8, self.pk_bytes)

    def edge_cases(self) -> Sequence[Case]:
        return edges.cases(self, self.reference)

    def exercise_kernels(self, session: Session, implementation: Implementation) -> dict[str, Call]:
        source, rank, largest = random.Random(0), self.reference.rank, self.reference.mu // 2
        matrix = [[source.choices(range(-Q // 2, Q // 2), k=N) for _ in range(rank)] for _ in range(rank)]
        secret = [source.choices(range(-largest, largest + 1), k=N) for _ in range(rank)]
        calls = {
            "polymul": self.run_product(session, "polymul", [matrix[0][:1]], secret[:1]),
            "matvec": self.run_product(session, "matvec", matrix, secret),
            **kernels.keccak(session),
        }
        layers = int(implementation.manifest.options.get("layers", 0))
        if layers and "ntt" in session.image.symbols:  # a variant may do without
            calls |= kernels.transforms(session, Ring(ring.MODULUS, ring.root(layers), layers), 4)
        return calls | self._stages(session, implementation, matrix[0][0], secret[0])

    def run_product(
        self, session: Session, kernel: str, matrix: list[list[Poly]], secret: list[Poly]
    ) -> Call:
        entries = to_bytes((entry for row in matrix for entry in row), 2)
        call = session.call(kernel, Out(2 * N * len(matrix)), entries, to_bytes(secret, 2))
        wanted = [saber.dot(row, secret) for row in matrix]
        expect_residues(f"the result of {kernel}", call.outputs[0], wanted, 2, Q)
        return call

    def _stages(self, session: Session, implementation: Implementation, a: Poly, s: Poly) -> dict[str, Call]:
        """Checks every stage, and gives those that the scheme or its `matvec` runs.

        The forms in between are the method's own, so the stages are checked by their end results.
        """
        calls: dict[str, Call] = {}
        macros, rank = self.recipe(session.image.soc, implementation.name).macros, self.reference.rank
        used = reached(session.image, [*self.api, "matvec"])

        def stage(name: str, *arguments: bytes | InOut | Out) -> bytes:
            calls[name] = session.call(f"saber_{name}", *arguments)
            return calls[name].outputs[0]

        def form(name: str) -> Out:
            return Out(int(macros[f"SABER_{name}_BYTES"]))

        def last_stage(name: str, terms: int, *arguments: bytes | InOut) -> None:
            wanted = saber.dot([a] * terms, [s] * terms)
            expect_residues(f"the result of {name}", stage(name, Out(2 * N), *arguments), [wanted], 2, Q)

        secret = stage("load_secret", form("SECRET"), pack((x % 16 for x in s), 4))
        public = stage("load_13", form("PUBLIC"), pack((x % Q for x in a), saber.EQ))
        other_secret = stage("prepare_secret", form("SECRET"), to_bytes([s], 2))
        other_public = stage("prepare_public", form("PUBLIC"), to_bytes([a], 2))
        one_term = stage("multiply", form("PRODUCT"), InOut(public), secret)
        last_stage(
            "finish", 2, InOut(stage("multiply_add", InOut(one_term), InOut(other_public), other_secret))
        )
        if "saber_multiply_finish" in used:
            last_stage("multiply_finish", 1, InOut(public), secret)
        if "saber_multiply_add_finish" in used:
            last_stage("multiply_add_finish", 2, InOut(one_term), InOut(public), secret)
        if "saber_multiply_row" in used:
            last_stage("multiply_row", rank, InOut(public * rank), secret * rank)
        return {name: call for name, call in calls.items() if f"saber_{name}" in used}


SCHEMES = [
    Saber(
        name=name,
        family="saber",
        reference=reference,
        defines=(f"SABER_L={reference.rank}", *(["SABER_PLUS"] if name.endswith("-plus") else [])),
        generators=("vexsaber.kernels.saber.vector_steps:kernels",),
        note=_PLUS_NOTE if name.endswith("-plus") else "",
        pk_bytes=reference.pk_bytes,
        sk_bytes=reference.sk_bytes,
        ct_bytes=reference.ct_bytes,
        keygen_draws=(SEED_BYTES,) * 3,
        encaps_draws=(SEED_BYTES,),
    )
    for name, reference in saber.PARAMETER_SETS.items()
]
