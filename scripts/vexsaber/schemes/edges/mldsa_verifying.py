"""The edges of ML-DSA's verification.

For a public key with t1 = 0 the verifier finds w = A z, whatever the challenge. So any short z and any
hints make a valid signature, and z can steer a coefficient of w to any value.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from vexsaber.reference.mldsa import RING, MlDsa, Q, bit_pack, dot, format_message, h
from vexsaber.reference.ring import N, Poly, centred
from vexsaber.schemes.cases import Case
from vexsaber.schemes.edges.agreement import agree
from vexsaber.schemes.edges.kept import seed_of
from vexsaber.schemes.interface import Values
from vexsaber.schemes.signature import Signature
from vexsaber.targets import Session

Hints = Mapping[int, list[int]]  # the positions in each polynomial that has any
_RHO, _MESSAGE = seed_of(0), b"edge"


def cases(scheme: Signature, mldsa: MlDsa) -> Iterator[Case]:
    def run(make: Callable[[], Values], is_valid: bool, session: Session) -> None:
        claim = make()
        assert scheme.verify(**claim) == is_valid
        agree(scheme, session, "verify", claim)

    for is_valid, makers in ((True, _valid(mldsa)), (False, _invalid(mldsa))):
        for name, make in makers:
            yield Case(
                f"{'a' if is_valid else 'an invalid'} signature with {name}", partial(run, make, is_valid)
            )


def _valid(mldsa: MlDsa) -> Iterator[tuple[str, Callable[[], Values]]]:
    gamma2, last, largest = mldsa.gamma2, mldsa.k - 1, mldsa.gamma1 - mldsa.beta - 1
    top = Q - 1 - 2 * gamma2  # where the high part is largest, and the low part 0
    for place, w in {
        "a low part of 0": 2 * gamma2,
        "a low part of 1": 2 * gamma2 + 1,
        "a low part of -1": 2 * gamma2 - 1,
        "w = 0": 0,
        "w = q - 1": Q - 1,
        "the last w with a high part of 0": gamma2,
        "the first w with a high part of 1": gamma2 + 1,
        "the last w below the largest high part": top - gamma2,
        "the first w with the largest high part": top - gamma2 + 1,
        "the last w before Decompose wraps round": top + gamma2,
        "the first w for which Decompose wraps round": top + gamma2 + 1,
    }.items():
        yield f"a hint at {place}", partial(_with_hint_at, mldsa, w)
    spread = [n * (N - 1) // (mldsa.omega - 1) for n in range(mldsa.omega)]
    layouts: dict[str, Hints] = {
        "no hint": {},
        "omega hints, all in the first polynomial": {0: spread},
        "omega hints, all in the last polynomial": {last: spread},
        "no hint in its inner polynomials": {0: [7, 200], last: [3, 9]},
        "one hint in each polynomial, at position 0": {row: [0] for row in range(mldsa.k)},
        "one hint in each polynomial, at position 255": {row: [N - 1] for row in range(mldsa.k)},
    }
    for name, hints in layouts.items():
        yield name, partial(_claim, mldsa, _usual_z(mldsa), hints)
    for name, value in (
        ("0", 0),
        ("just within its upper bound", largest),
        ("just within its lower bound", -largest),
    ):
        yield f"all of z {name}", partial(_claim, mldsa, [[value] * N] * mldsa.ell, {1: [1]})


def _invalid(mldsa: MlDsa) -> Iterator[tuple[str, Callable[[], Values]]]:
    """Each would be valid for a verifier that lacks one check."""
    bound, k, omega = mldsa.gamma1 - mldsa.beta, mldsa.k, mldsa.omega
    for place, value in {
        "on its upper bound": bound,
        "on its lower bound": -bound,
        "at its largest": mldsa.gamma1,
        "at its smallest": 1 - mldsa.gamma1,
    }.items():
        z = _usual_z(mldsa)
        z[-1][-1] = value
        yield f"one coefficient of z {place}", partial(_claim, mldsa, z, {})
    # The hints, the positions and the counts that encode them. The first count follows the last position.
    encodings: dict[str, tuple[Hints, list[int], list[int]]] = {
        "a count of hints that falls": ({0: [0]}, [0], [1] * (k - 1) + [0]),
        "a count of omega + 1 hints": (
            {0: [*range(omega)], k - 1: [omega]},
            [*range(omega)],
            [omega] * (k - 1) + [omega + 1],
        ),
        "a hint at position 0 twice": ({k - 1: [0]}, [0, 0], [0] * (k - 1) + [2]),
        "its last two hints swapped": ({k - 1: [1, 2, 3]}, [1, 3, 2], [0] * (k - 1) + [3]),
        "a hint in the first byte of the padding": ({}, [1], [0] * k),
    }
    for name, (hints, positions, counts) in encodings.items():
        encoded = bytes(positions).ljust(omega, b"\0") + bytes(counts)
        yield name, partial(_claim, mldsa, _usual_z(mldsa), hints, encoded)


def _usual_z(mldsa: MlDsa) -> list[Poly]:
    return [[*range(column, column + N)] for column in range(mldsa.ell)]


def _with_hint_at(mldsa: MlDsa, w: int) -> Values:
    """z is one constant, solved for a coefficient of A z. It is short at least once in 32 tries."""
    column = [RING.inverse_ntt(row[0]) for row in mldsa._expand_a(_RHO)]
    for row, entry in enumerate(column):
        for position, a in enumerate(entry):
            if abs(constant := centred(w * pow(a, -1, Q), Q)) < mldsa.gamma1 - mldsa.beta:
                z = [[constant] + [0] * (N - 1)] + [[0] * N] * (mldsa.ell - 1)
                return _claim(mldsa, z, {row: [position]})
    raise AssertionError(f"no short z gives {w}")


def _claim(mldsa: MlDsa, z: list[Poly], hints: Hints, encoded_hints: bytes = b"") -> Values:
    pk, rows = _RHO.ljust(mldsa.pk_bytes, b"\0"), [hints.get(row, []) for row in range(mldsa.k)]
    z_hat = [RING.ntt(f) for f in z]
    w = [RING.inverse_ntt(dot(row, z_hat)) for row in mldsa._expand_a(_RHO)]
    challenge = mldsa._commit(h(h(pk, 64) + format_message(_MESSAGE), 64), map(mldsa._use_hints, rows, w))
    signature = (
        challenge + bit_pack(z, mldsa.gamma1, mldsa.z_bits) + (encoded_hints or mldsa._pack_hints(rows))
    )
    return {"pk": pk, "message": _MESSAGE, "signature": signature}
