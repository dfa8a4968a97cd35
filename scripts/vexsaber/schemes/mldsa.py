"""ML-DSA."""

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from vexsaber.reference import mldsa
from vexsaber.reference.mldsa import MAX_CONTEXT_BYTES, RING, Q, format_message
from vexsaber.reference.ring import N
from vexsaber.schemes import forging, kernels
from vexsaber.schemes import mldsa_forgeries as near
from vexsaber.schemes.cases import Case
from vexsaber.schemes.edges import mldsa as edges
from vexsaber.schemes.implementation import Implementation
from vexsaber.schemes.signature import Claim, Signature
from vexsaber.targets import Call, Out, Session

SEED_BYTES, MU_BYTES = 32, 64


@dataclass(frozen=True, kw_only=True)
class MlDsa(Signature):
    reference: mldsa.MlDsa

    @property
    def constants(self) -> Mapping[str, object]:
        return {"parameters": self.reference}

    @property
    def max_cycles(self) -> int:
        """An edge case signs in 70 attempts."""
        return 5 * super().max_cycles

    def keygen(self, coins: bytes) -> tuple[bytes, bytes]:
        return self.reference.keygen(coins)

    def sign(self, sk: bytes, message: bytes, coins: bytes, context: bytes = b"") -> bytes:
        return self.reference.sign(sk, format_message(message, context), coins)

    def verify(self, pk: bytes, message: bytes, signature: bytes, context: bytes = b"") -> bool:
        if len(context) > MAX_CONTEXT_BYTES:
            return False
        return self.reference.verify(pk, format_message(message, context), signature)

    @property
    def signature_parts(self) -> Sequence[range]:
        """The challenge, each polynomial of z, the hints' positions, and their number in each row."""
        sizes = self.reference
        z = [N * sizes.z_bits // 8] * sizes.ell
        return forging.parts_of([sizes.challenge_bytes, *z, sizes.omega, sizes.k])

    @property
    def pk_parts(self) -> Sequence[range]:
        """The seed of the matrix, and each polynomial of t1."""
        rows = self.reference.k
        return forging.parts_of([SEED_BYTES] + [(self.pk_bytes - SEED_BYTES) // rows] * rows)

    def near_signatures(self, count: int, *, thorough: bool) -> Mapping[str, Callable[[], Claim]]:
        reference, answer = self.reference, self.answer(count)
        forgers = {
            "two hints swapped": partial(near.with_swapped_hints, reference, answer),
            "a hint repeated": partial(near.with_repeated_hint, reference, answer),
            "a hint in the padding": partial(near.with_hint_in_padding, reference, answer),
        }
        if thorough:
            forgers["a context of 256 bytes"] = partial(near.with_long_context, reference, answer)
        challenge = range(reference.challenge_bytes)
        for place in challenge if thorough else forging.places([challenge], count):
            forge = partial(near.with_wrong_challenge, reference, answer, place)
            forgers[f"only byte {place} of its challenge wrong"] = forge
        for index in range(reference.ell) if thorough else [(count - 1) % reference.ell]:
            forge = partial(near.with_large_response, reference, answer, index)
            forgers[f"polynomial {index} of z past its bound"] = forge
        return forgers

    def edge_cases(self) -> Sequence[Case]:
        return edges.cases(self, self.reference)

    def exercise_kernels(self, session: Session, implementation: Implementation) -> dict[str, Call]:
        source, rows, columns = random.Random(0), self.reference.k, self.reference.ell
        matrix = [[source.choices(range(Q), k=N) for _ in range(columns)] for _ in range(rows)]
        vector = [source.choices(range(1 - Q, Q), k=N) for _ in range(columns)]
        transforms = [*map(RING.ntt, vector)]
        calls = {}
        for kernel, left, right, wanted in (
            ("polymul", vector[:1], vector[1:2], [mldsa.dot(transforms[:1], transforms[1:2])]),
            (
                "matvec",
                [f for row in matrix for f in row],
                vector,
                [mldsa.dot(row, transforms) for row in matrix],
            ),
        ):
            operands = kernels.to_bytes(left, 4), kernels.to_bytes(right, 4)
            calls[kernel] = session.call(kernel, Out(4 * N * len(wanted)), *operands)
            products = map(RING.inverse_ntt, wanted)
            kernels.expect_residues(f"the result of {kernel}", calls[kernel].outputs[0], products, 4, Q)
        return calls | kernels.keccak(session) | kernels.transforms(session, RING, 4, "mldsa_", 1 << 32)


SCHEMES = [
    MlDsa(
        name=name,
        family="mldsa",
        reference=reference,
        defines=(f"MLDSA_K={reference.k}",),
        generators=("vexsaber.kernels.mldsa.rejection:kernels",),
        seeds=100,
        pk_bytes=reference.pk_bytes,
        sk_bytes=reference.sk_bytes,
        signature_bytes=reference.signature_bytes,
        keygen_draws=(SEED_BYTES,),
        sign_draws=(SEED_BYTES,),
    )
    for name, reference in mldsa.PARAMETER_SETS.items()
]
