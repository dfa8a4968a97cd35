"""What only ML-KEM has: its checks of keys, unreduced secret keys, and entries that need a fourth block."""

import random
from hashlib import sha3_512, shake_128
from itertools import count, product

import pytest
from support import BASE, FULL, SCHEMES, VECTOR, WIDE, case

from vexsaber.build.firmware import Sources, build_server
from vexsaber.reference.mlkem import Q
from vexsaber.reference.ring import N, unpack
from vexsaber.targets import In, InOut, Out

BLOCK_BYTES = 168
GATHERED_BYTES = 3 * BLOCK_BYTES


def builds():
    for name in ("ml-kem-512", "ml-kem-768", "ml-kem-1024"):
        for soc in (FULL, WIDE) if name == "ml-kem-768" else (BASE, VECTOR, FULL):
            for impl in ("ntt", "lean"):
                yield case(name, soc, impl, slow=name != "ml-kem-512" or soc == VECTOR)


def encoded(fields):
    return sum(field << 12 * n for n, field in enumerate(fields)).to_bytes(12 * len(fields) // 8, "little")


@pytest.mark.parametrize(("name", "soc", "impl"), [*builds()])
def test_malformed_keys(simulator, name, soc, impl):
    scheme = SCHEMES[name]
    answer, length = scheme.answer(0), N * scheme.reference.k
    with simulator(soc).start(scheme.image(soc, impl)) as session:

        def check(fields, misalign):
            key = In(encoded(fields) + bytes(32), misalign)
            return session.call("crypto_kem_check_pk", key, scheme.pk_bytes).value

        assert check([Q - 1] * length, 0) == check([Q - 1] * length, 1) == 0
        for place in (*range(16), N - 1, N, length - 1):  # every lane, and the ends of the polynomials
            fields = [0] * place + [(Q, 4095)[place % 3 == 2]] + [0] * (length - 1 - place)
            assert check(fields, place % 2) == -1, place

        # Encapsulation may have a check of its own, in shares beside the blocks of the key's hash.
        for place in range(0, length, 7):
            pk = encoded([0] * place + [Q] + [0] * (length - 1 - place)) + bytes(32)
            for misalign in (0, 1):
                assert (
                    scheme.interface.call(session, "encaps", {"pk": pk}, bytes(32), misalign).value == -1
                ), place

        for misalign in (0, 1):
            wrong = answer["sk"][:-65] + bytes([answer["sk"][-65] ^ 1]) + answer["sk"][-64:]
            for sk, verdict in ((answer["sk"], 0), (wrong, -1)):
                assert session.call("crypto_kem_check_sk", In(sk, misalign), len(sk)).value == verdict

        refused = scheme.interface.call(
            session, "encaps", {"pk": encoded([Q] * length) + bytes(32)}, bytes(32)
        )
        assert refused.value == -1
        assert not any(b"".join(refused.outputs))

        # Any bytes are a secret vector. An honest one with q added still decrypts.
        number = int.from_bytes(answer["sk"], "little")
        honest = [number >> 12 * n & 4095 for n in range(length)]
        raised = [field + Q if field + Q < 4096 else field for field in honest]
        rest = answer["sk"][12 * length // 8 :]
        call = scheme.interface.call(session, "decaps", {**answer, "sk": encoded(raised) + rest})
        assert call.outputs == [answer["ss"]]
        for ct in (b"\xff" * scheme.ct_bytes, random.Random(0).randbytes(scheme.ct_bytes)):
            sk = encoded([4095] * length) + rest
            call = scheme.interface.call(session, "decaps", {"sk": sk, "ct": ct}, misalign=1)
            assert call.outputs == [scheme.decaps(sk, ct)]


def test_a_refused_key_leaves_nothing_of_randombytes_on_the_stack(simulator):
    """No matrix is sampled then, to overwrite the frame that is not wiped."""
    program = """
        #include <stdint.h>
        enum { WORDS = 256, STAIN = 0x5EC12E75 };
        int crypto_kem_enc_derand(uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins);
        int stains_left(uint8_t *ct, uint8_t *ss, const uint8_t *pk) {
            volatile uint32_t *top;
            __asm__ volatile("mv %0, sp" : "=r"(top));
            for (int i = 1; i <= WORDS; i++) top[-i] = STAIN;
            crypto_kem_enc_derand(ct, ss, pk, pk);
            int left = 0;
            for (int i = 1; i <= WORDS; i++) left += top[-i] == STAIN;
            return left;
        }"""
    scheme = SCHEMES["ml-kem-512"]
    image = build_server([scheme.library(FULL), Sources(generated={"stains.c": program})], FULL)
    with simulator(FULL).start(image) as session:
        left = session.call("stains_left", Out(scheme.ct_bytes), Out(32), b"\xff" * scheme.pk_bytes).value
    assert left < 8  # the padding of a frame


def coefficients(stream):
    fields = int.from_bytes(stream, "little")
    return [field for n in range(8 * len(stream) // 12) if (field := fields >> 12 * n & 4095) < Q]


def coins_with_a_short_entry(rank, indices):
    def is_short(d):
        rho = sha3_512(d + bytes([rank])).digest()[:32]
        return len(coefficients(shake_128(rho + bytes(indices)).digest(GATHERED_BYTES))) < N

    return next(filter(is_short, (number.to_bytes(32, "little") for number in count()))) + bytes(32)


@pytest.mark.parametrize(
    ("name", "soc", "impl"), [each for each in builds() if each.values[1] in (FULL, WIDE)]
)
def test_any_entry_may_need_a_fourth_block(simulator, name, soc, impl):
    """Each entry is stored at its own point, where another hash may be loaded already."""
    scheme = SCHEMES[name]
    with simulator(soc).start(scheme.image(soc, impl)) as session:
        for indices in product(range(scheme.reference.k), repeat=2):
            coins = coins_with_a_short_entry(scheme.reference.k, indices)
            pk, sk = scheme.keygen(coins)
            ct, ss = scheme.encaps(pk, bytes(32))
            assert scheme.interface.call(session, "keygen", {}, coins).outputs == [pk, sk], indices
            assert scheme.interface.call(session, "encaps", {"pk": pk}, bytes(32)).outputs == [ct, ss], (
                indices
            )
            assert scheme.interface.call(session, "decaps", {"sk": sk, "ct": ct}).outputs == [ss], indices

        # No seed is known that needs a fifth block, so this asks for a whole entry after the third.
        rho = bytes(range(32))
        call = session.call("mlkem_complete_entry", Out(2 * N), 0, InOut(rho + bytes(8)), 0x0102)
        later = shake_128(rho + b"\2\1").digest(7 * BLOCK_BYTES)[GATHERED_BYTES:]
        assert unpack(call.outputs[0], 16) == coefficients(later)[:N]
