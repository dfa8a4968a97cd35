"""Saber's memory strategies and fused steps, where they differ from what test_implementations runs."""

import random

import pytest
from support import BASE, FULL, SCHEMES, VECTOR, case, each_soc

from vexsaber.reference.ring import N, pack
from vexsaber.schemes.kernels import to_bytes
from vexsaber.targets import In, Out

SABER = SCHEMES["saber"]


@pytest.mark.parametrize("impl", ["toeplitz", "lean"])
@pytest.mark.parametrize("misalign", range(4))
def test_the_units_at_every_alignment(simulator, impl, misalign):
    """The sums of `lean` borrow the secret key, and `toeplitz` has kernels for aligned outputs alone."""
    with simulator(FULL, random_state=1).start(SABER.image(FULL, impl)) as session:
        assert len(SABER.exercise(session, 0, misalign)) == 3


@pytest.mark.parametrize(
    ("impl", "setting"),
    [
        case("toeplitz", "helium=off"),
        case("toeplitz", "keccak=off", slow=True),
        case("toeplitz", "binomial=off", slow=True),
        case("lean", "toeplitz=off", slow=True),
        case("lean", "toeplitz=off,butterfly=off", slow=True),
        case("lean", "toeplitz=off,bitfield=off", slow=True),
    ],
)
def test_firmware_without_a_group(simulator, impl, setting):
    scheme = SCHEMES["lightsaber"]
    with simulator(FULL).start(scheme.image(FULL.with_settings(setting.split(",")), impl)) as session:
        assert len(scheme.exercise(session, 0, misalign=1)) == 3


@each_soc([BASE, FULL])
def test_the_comparison_sees_every_coefficient_and_no_spare_bit(simulator, soc):
    v = random.Random(0).choices(range(-(1 << 15), 1 << 15), k=N)
    rounded = [((x + 4) >> 3) % 1024 for x in v]
    with simulator(FULL).start(SABER.image(soc)) as session:

        def difference(fields):
            return session.call("saber_round_difference", to_bytes([v], 2), pack(fields, 10), Out(416)).value

        assert difference(rounded) == 0
        for n in range(N):
            assert difference([*rounded[:n], rounded[n] ^ (1 << (n % 10)), *rounded[n + 1 :]]) != 0


@each_soc([BASE, FULL])
def test_the_comparison_of_the_hidden_message_sees_every_coefficient(simulator, soc):
    source = random.Random(0)
    v, message = source.choices(range(-(1 << 15), 1 << 15), k=N), source.choices(range(2), k=N)
    hidden = [((x + 4 - 512 * bit) >> 6) % 16 for x, bit in zip(v, message, strict=True)]
    with simulator(FULL).start(SABER.image(soc)) as session:

        def difference(fields):
            arguments = to_bytes([v], 2), pack(message, 1), pack(fields, 4), Out(416)
            return session.call("saber_message_difference", *arguments).value

        assert difference(hidden) == 0
        for n in range(N):
            assert difference([*hidden[:n], hidden[n] ^ (1 << (n % 4)), *hidden[n + 1 :]]) != 0


@each_soc([BASE, FULL])
@pytest.mark.parametrize("misalign", [0, 3])
def test_the_comparison_of_bytes_sees_every_bit(simulator, soc, misalign):
    ours = random.Random(0).randbytes(35)  # a block, and a rest
    with simulator(FULL).start(SABER.image(soc)) as session:

        def difference(flipped):
            theirs = (int.from_bytes(ours, "little") ^ flipped).to_bytes(len(ours), "little")
            return session.call("secret_difference", ours, In(theirs, misalign), len(ours)).value

        assert difference(0) == 0
        assert all(difference(1 << bit) for bit in range(8 * len(ours)))


@pytest.mark.parametrize(
    ("soc", "impl", "products"),
    [
        case(BASE, "ntt", "multiply,multiply_add,multiply_add_finish"),
        case(BASE, "lean", "multiply_finish"),
        case(VECTOR, "ntt", "multiply_row"),
        case(FULL, "toeplitz", ""),
    ],
)
def test_only_stages_that_the_scheme_runs_have_figures(simulator, soc, impl, products):
    with simulator(FULL).start(SABER.image(soc, impl)) as session:
        measured = SABER.exercise_kernels(session, SABER.implementation(soc, impl))
    assert ",".join(op for op in measured if op.startswith(("multiply", "finish"))) == products
