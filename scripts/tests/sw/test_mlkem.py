"""What only ML-KEM has: its check of public keys, and unreduced secret keys."""

import random

import pytest
from support import BASE, FULL, SCHEMES, VECTOR, case

from vexsaber.reference.mlkem import Q
from vexsaber.reference.ring import N
from vexsaber.targets import In


def builds():
    for name in ("ml-kem-512", "ml-kem-768", "ml-kem-1024"):
        for soc in (FULL,) if name == "ml-kem-768" else (BASE, VECTOR, FULL):
            for impl in ("ntt", "lean"):
                yield case(name, soc, impl, slow=name != "ml-kem-512" or soc == VECTOR)


def encoded(fields):
    return sum(field << 12 * n for n, field in enumerate(fields)).to_bytes(12 * len(fields) // 8, "little")


@pytest.mark.parametrize(("name", "soc", "impl"), [*builds()])
def test_malformed_keys(simulator, name, soc, impl):
    scheme = SCHEMES[name]
    answer, count = scheme.answer(0), N * scheme.reference.k
    with simulator(soc).start(scheme.image(soc, impl)) as session:

        def check(fields, misalign):
            key = In(encoded(fields) + bytes(32), misalign)
            return session.call("crypto_kem_check_pk", key, scheme.pk_bytes).value

        assert check([Q - 1] * count, 0) == check([Q - 1] * count, 1) == 0
        for place in (*range(16), N - 1, N, count - 1):  # every lane, and the ends of the polynomials
            fields = [0] * place + [(Q, 4095)[place % 3 == 2]] + [0] * (count - 1 - place)
            assert check(fields, place % 2) == -1, place

        refused = scheme.interface.call(
            session, "encaps", {"pk": encoded([Q] * count) + bytes(32)}, bytes(32)
        )
        assert refused.value == -1
        assert not any(b"".join(refused.outputs))

        # Any bytes are a secret vector. An honest one with q added still decrypts.
        number = int.from_bytes(answer["sk"], "little")
        honest = [number >> 12 * n & 4095 for n in range(count)]
        raised = [field + Q if field + Q < 4096 else field for field in honest]
        rest = answer["sk"][12 * count // 8 :]
        call = scheme.interface.call(session, "decaps", {**answer, "sk": encoded(raised) + rest})
        assert call.outputs == [answer["ss"]]
        for ct in (b"\xff" * scheme.ct_bytes, random.Random(0).randbytes(scheme.ct_bytes)):
            sk = encoded([4095] * count) + rest
            call = scheme.interface.call(session, "decaps", {"sk": sk, "ct": ct}, misalign=1)
            assert call.outputs == [scheme.decaps(sk, ct)]
