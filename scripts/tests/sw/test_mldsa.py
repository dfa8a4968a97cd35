"""ML-DSA's fused steps at the bounds that known answers hardly ever reach, and its malformed keys."""

import hashlib
import random
from dataclasses import replace

import pytest
from support import BASE, FIRMWARE, FULL, SCHEMES, WIDE, case

from vexsaber.build.firmware import Sources, build_server
from vexsaber.reference.mldsa import D, Q
from vexsaber.reference.ring import N, pack
from vexsaber.schemes.kernels import expect_residues, to_bytes
from vexsaber.targets import In, InOut, Out, Simulator

SETS = ("ml-dsa-44", "ml-dsa-65", "ml-dsa-87")
ROW_BITS = 24
LARGEST_W = 7 * Q // 8


@pytest.fixture(
    scope="module",
    params=[
        pytest.param(
            (name, soc, impl),
            id=f"{name}-{soc.name}-{impl}",
            marks=[] if name == SETS[0] and soc == FULL else [pytest.mark.slow],
        )
        for name in SETS
        for soc, impl in ((FULL, "ntt"), (WIDE, "ntt"), (FULL, "ref"))
    ],
)
def kernels(request):
    """The parameters, and a session with the vector or with the portable kernels."""
    name, soc, impl = request.param
    with Simulator(soc).start(SCHEMES[name].image(soc, impl)) as session:
        session.call("mldsa_set_modulus")
        yield SCHEMES[name].reference, session


def packed(values, bits):
    fields = [value % (1 << bits) for value in values]
    return b"".join(pack(fields[at : at + N], bits) for at in range(0, len(fields), N))


def decomposed(sizes, w):
    """Algorithm 36."""
    w, step = w % Q, 2 * sizes.gamma2
    low = (w + sizes.gamma2 - 1) % step - sizes.gamma2 + 1
    return (0, low - 1) if w - low == Q - 1 else ((w - low) // step, low)


def as_lows(sizes, pairs):
    """As scaled_low in sw/mldsa/rounding.h."""
    return packed([low * sizes.w1_values - high for high, low in pairs], ROW_BITS)


def around_each_step(sizes, largest=LARGEST_W):
    """Polynomials with every w at which the high part changes or the low part is 0, and its neighbours."""
    marks = range(0, Q, sizes.gamma2)
    near = [mark + distance - wrap for mark in marks for distance in (-1, 0, 1) for wrap in (0, Q)]
    values = [w for w in near if abs(w) <= largest] + [largest, -largest]
    return [(values[at:] + [0] * N)[:N] for at in range(0, len(values), N)]


def only(place, value, others=0):
    return [value if n == place else others for n in range(N)]


def test_high_bits(kernels):
    sizes, session = kernels
    for w in around_each_step(sizes, 15 * Q // 16):
        wanted = packed([decomposed(sizes, x)[0] for x in w], sizes.w1_bits)
        assert session.call("mldsa_high_bits", Out(len(wanted)), to_bytes([w], 4)).outputs == [wanted]


@pytest.mark.parametrize("sign", [1, -1])
def test_subtract_c_t1(kernels, sign):
    sizes, session = kernels
    product, offset = sign * 511 * sizes.tau, sign * sizes.tau
    w = around_each_step(sizes)[-1]
    operands = packed([product] * N, 16), packed([offset] * N, 8)
    (difference,) = session.call("mldsa_subtract_c_t1", InOut(to_bytes([w], 4)), *operands).outputs
    expect_residues("the difference", difference, [[x - ((product + 512 * offset) << D) for x in w]], 4, Q)
    assert max(map(abs, memoryview(difference).cast("i"))) <= LARGEST_W


def edges(bound):
    """A place, a value, and whether that reaches the bound. The places cover the lanes and both ends."""
    values = bound - 1, 1 - bound, bound, -bound, bound + 1, -bound - 1
    return [(place, x, abs(x) >= bound) for place, x in zip((7, 9, 0, N - 1, 5, 130), values, strict=True)]


def test_the_bound_on_the_low_part(kernels):
    """Beside the bound, the low parts include both ends, where a modular product may not be centred."""
    sizes, session = kernels
    lows = [*edges(sizes.gamma2 - sizes.beta), (3, sizes.gamma2, True), (4, 1 - sizes.gamma2, True)]
    for place, low, is_rejected in lows:
        for high, wrap in ((0, 0), (sizes.w1_values - 1, Q), (3, Q), (sizes.w1_values - 3, 0)):
            w = [x - 3 for x in only(place, 2 * sizes.gamma2 * high + low - wrap)]
            c_s2, wanted = packed([-3] * N, 16), as_lows(sizes, only(place, (high, low), (0, 0)))
            for call in (
                session.call("mldsa_lower_row", Out(len(wanted)), to_bytes([w], 4), c_s2),
                session.call("mldsa_lower_packed_row", InOut(packed(w, ROW_BITS)), c_s2),
            ):
                assert call.value == is_rejected
                assert is_rejected or call.outputs == [wanted]


def test_the_bound_on_z(kernels):
    sizes, session = kernels
    for place, z, is_rejected in edges(sizes.gamma1 - sizes.beta):
        fields = [sizes.gamma1 - x for x in only(place, z)]
        wanted, y = packed(fields, sizes.z_bits), packed([field + 3 for field in fields], sizes.z_bits)
        call = session.call("mldsa_shift_mask", Out(len(y)), y, packed([3] * N, 16))
        assert (call.value, call.outputs) == (is_rejected, [wanted])
        assert session.call("mldsa_z_exceeds", wanted, Out(4 * N)).value == is_rejected


def find_hints(sizes, session, pairs, c_t0):
    halves = packed([-x % 128 for x in c_t0] + [-x >> 7 for x in c_t0], 16)
    return session.call("mldsa_hint_row", Out(N // 8), as_lows(sizes, pairs), InOut(halves))


def test_hints(kernels):
    sizes, session = kernels
    lows = [sign * sizes.gamma2 + distance for sign in (1, -1) for distance in (-1, 0, 1)]
    pairs = ([(high, low) for high in (0, 1, 15) for low in lows] * N)[:N]
    wanted = [decomposed(sizes, 2 * sizes.gamma2 * high + low)[0] != high for high, low in pairs]
    c_t0 = [1000 if low > 0 else -1000 for _, low in pairs]
    call = find_hints(
        sizes, session, [(high, low - x) for (high, low), x in zip(pairs, c_t0, strict=True)], c_t0
    )
    assert (call.value, call.outputs[0]) == (sum(wanted), packed(wanted, 1))
    if sizes.tau << (D - 1) >= sizes.gamma2:
        for place, value, is_rejected in edges(sizes.gamma2):
            count = find_hints(sizes, session, [(0, 0)] * N, only(place, value)).value
            assert (count > sizes.omega) == is_rejected


def test_round_key(kernels):
    sizes, session = kernels
    half, source = 1 << (D - 1), random.Random(0)
    sums = ([mark + distance for mark in (0, half, -half - 1) for distance in (-1, 0, 1)] * N)[:N]
    s2 = [source.randint(-sizes.eta, sizes.eta) for _ in range(N)]
    t1 = [(x % Q + half - 1) >> D for x in sums]
    wanted = [packed(t1, 10), packed([half - x % Q for x in sums], D)]
    t = InOut(to_bytes([[x - s for x, s in zip(sums, s2, strict=True)]], 4))
    fields = packed([sizes.eta - s for s in s2], sizes.eta_bits)
    call = session.call("mldsa_round_key", *map(Out, map(len, wanted)), t, fields, Out(4 * N))
    assert call.outputs[:2] == wanted


def test_what_is_gathered_too_short_is_sampled_anew():
    """No seed is known for which five blocks are too few. With one less, all entries and some secrets are."""
    scheme, cycles = SCHEMES[SETS[0]], []
    for defines in ([], ["MLDSA_BLOCKS_WITHHELD=1"]):
        image = build_server([scheme.library(FULL) + Sources(defines=defines, flags=())], FULL)
        with Simulator(FULL).start(image) as session:
            cycles.append([call.cycles for call in scheme.exercise(session, 0).values()])
    assert all(usual + 3000 < anew for usual, anew in zip(*cycles, strict=True))


def test_a_challenge_may_take_a_second_block():
    """No seed is known to. Here the first block ends at an early step, or around the last."""
    scheme, source = SCHEMES[SETS[0]], random.Random(0)
    library, tau = scheme.library(BASE, "ref"), scheme.reference.tau
    files = [file for file in library.files if file.name != "keccak_f1600.c"]
    image = build_server([replace(library, files=[*files, FIRMWARE / "taped_challenge.c"])], BASE)
    with Simulator(FULL).start(image) as session:
        for steps_in_first_block in (0, 5, tau - 2, tau - 1, tau):
            signs, places = source.getrandbits(64), [source.randrange(N - tau) for _ in range(tau)]
            discarded = [255] * (128 - steps_in_first_block)
            tape = signs.to_bytes(8, "little") + bytes(discarded + places).ljust(264, b"\0")
            wanted = [0] * N
            for step, j in enumerate(places):
                wanted[N - tau + step], wanted[j] = wanted[j], -1 if signs >> step & 1 else 1
            assert session.call("taped_challenge", Out(N), tape).outputs == [packed(wanted, 8)]


@pytest.mark.parametrize("misalign", range(4))
def test_a_long_message_and_keys_at_any_alignment(misalign):
    """The message ends just before, at and after the end of a block, which its header has begun."""
    scheme = SCHEMES[SETS[0]]
    answer, context = scheme.answer(0), b"context"
    message = random.Random(0).randbytes(3 * 136 - 64 - 2 - len(context) - 1 + misalign)
    signature = scheme.sign(answer.sk, message, bytes(32), context)
    texts = In(message, misalign), len(message), context, len(context)
    with Simulator(FULL).start(scheme.image(FULL)) as session:
        keys = Out(scheme.pk_bytes, misalign), Out(scheme.sk_bytes, misalign)
        assert session.call("crypto_sign_keypair_derand", *keys, answer.seed).outputs == [
            answer.pk,
            answer.sk,
        ]
        claim = In(signature, misalign), len(signature), *texts, In(answer.pk, misalign)
        assert session.call("crypto_sign_verify_ctx", *claim).value == 0


def other_builds():
    """Between them, these have each kind of product and each memory strategy."""
    for name in SETS:
        yield case(name, FULL, "lean", slow=name != SETS[0])
        yield case(name, FULL, "ref", slow=True)
    yield case(SETS[0], BASE, "lean", slow=True)


def with_fields(scheme, s, t0):
    """The first known key, with other bytes for s1 and s2 and for t0."""
    seeds_bytes, t0_bytes = 128, scheme.reference.k * 256 * 13 // 8
    return scheme.answer(0).sk[:seeds_bytes] + s(scheme.sk_bytes - seeds_bytes - t0_bytes) + t0(t0_bytes)


@pytest.mark.parametrize(("name", "soc", "impl"), [*other_builds()])
def test_every_build_signs_alike_with_a_malformed_key(name, soc, impl):
    scheme, results = SCHEMES[name], []
    sk = with_fields(scheme, random.Random(1).randbytes, random.Random(0).randbytes)
    for hardware, implementation in ((FULL, None), (soc, impl)):
        with Simulator(hardware).start(scheme.image(hardware, implementation)) as session:
            call = scheme.interface.call(session, "sign", {"sk": sk, "message": b"message"}, bytes(32))
            results.append((call.value, call.outputs))
    assert results[0] == results[1]
    assert results[0][0] == 0


@pytest.mark.parametrize(("name", "soc", "impl"), [*other_builds(), case(SETS[0], FULL, "ntt")])
@pytest.mark.parametrize("t1", [0, 1023])
def test_a_public_key_may_have_the_extreme_t1(name, soc, impl, t1):
    """2^d t1 is then 0 or -1. So s1 = 0, s2 = that and t0 = 0 are its secret key, whatever the matrix."""
    scheme = SCHEMES[name]
    sizes, rho = scheme.reference, scheme.answer(0).pk[:32]
    pk = rho + packed([t1] * N * sizes.k, 10)
    small = [sizes.eta] * N * sizes.ell + [sizes.eta + (t1 != 0)] * N * sizes.k
    header = rho + bytes(32) + hashlib.shake_256(pk).digest(64)
    sk = header + packed(small, sizes.eta_bits) + packed([1 << (D - 1)] * N * sizes.k, D)
    signature = scheme.sign(sk, b"message", bytes(32))
    with Simulator(soc).start(scheme.image(soc, impl)) as session:
        claim = {"pk": pk, "message": b"message", "signature": signature}
        assert scheme.interface.call(session, "verify", claim).value == 0


@pytest.mark.slow
def test_signing_gives_up_and_zeroes_the_signature():
    """With every coefficient of t0 at one end of its range or the other, there are too many hints."""
    scheme, source = SCHEMES[SETS[0]], random.Random(0)
    sk = with_fields(
        scheme, bytes, lambda size: packed(source.choices([0, (1 << D) - 1], k=8 * size // D), D)
    )
    with Simulator(FULL).start(scheme.image(FULL)) as session:
        call = scheme.interface.call(session, "sign", {"sk": sk, "message": b"message"}, bytes(32))
    assert call.value == -1
    assert not any(b"".join(call.outputs))
