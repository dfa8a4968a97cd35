"""Every implementation on the RTL: right answers at any alignment, and worst-case products."""

import random

import pytest
from support import BASE, FULL, SCALAR, SCHEMES, VECTOR, case, distinct_builds

from vexsaber.reference.ring import N
from vexsaber.schemes.kernels import expect_residues, to_bytes
from vexsaber.soc import NAMED_SOCS, RUNGS
from vexsaber.support.errors import InputError
from vexsaber.targets import Out

DEFAULT = "ntt"
SLOWEST = ("ref", "schoolbook")
SMALLEST = ("lightsaber", "ml-kem-512", "ml-dsa-44")


def other_methods(scheme):
    """The builds of a set that can show a fault which no other set's build, and no other test, would."""
    if scheme.note:  # Saber+ changes no multiplier, so only its largest sum is new to them
        return [(BASE, "tmvp"), (VECTOR, "helium-toom")] if scheme.name == "firesaber-plus" else []
    builds = [(soc, name) for soc, name in distinct_builds(scheme) if name not in (DEFAULT, "toeplitz")]
    if scheme.name == "saber":
        return [(soc, name) for soc, name in builds if name == "lean"]
    if scheme.name in ("ml-dsa-65", "ml-dsa-87"):  # test_mldsa runs `lean` and `ref` on `full`
        return [(BASE, "lean")]
    if scheme.name == "firesaber":  # test_native checks its portable multiplier
        return [(soc, name) for soc, name in builds if name != "ref"]
    return builds


def builds():
    """`make test` takes each family's default on every rung, and most other methods once, for one set.

    test_figures checks the other methods' answers for Saber itself, whose largest sum is FireSaber's.
    """
    for scheme in SCHEMES.values():
        quick = scheme.name in SMALLEST
        for soc in RUNGS.values():
            is_quick_on_full = soc == FULL and scheme.name != "ml-dsa-87"
            yield case(scheme.name, soc, DEFAULT, slow=not (quick or is_quick_on_full))
        for soc, name in other_methods(scheme):
            is_once = soc == BASE or name in ("helium-ntt", "helium-toom")
            is_long = name == "ref" or scheme.family == "mldsa"
            yield case(scheme.name, soc, name, slow=is_long or not (quick and is_once))


def toeplitz_builds():
    """Saber's default where it can run, whose every parameter set has its own places in the streams."""
    for scheme in SCHEMES.values():
        if scheme.family == "saber":
            yield case(scheme.name, FULL, "toeplitz")
    yield case("saber", FULL, "lean")
    yield case("saber", NAMED_SOCS["wide"], "toeplitz", slow=True)


def extreme_operands(rank, largest):
    """Each makes one coefficient of the sum as large as it can be, of either sign."""
    for a, s in ((-4096, largest), (-4096, -largest), (4095, largest)):
        yield [[a] * N] * rank, [[s] * N] * rank
    yield [[(-4096, 4095)[n % 2] for n in range(N)]] * rank, [[largest * (-1) ** n for n in range(N)]] * rank


def check_extremes(scheme, session, name):
    rank = scheme.reference.rank
    for row, secret in [*extreme_operands(rank, scheme.reference.mu // 2)][: 2 if name in SLOWEST else None]:
        scheme.run_product(session, "matvec", [row] * rank, secret)
    # Any bytes are a secret key, whose coefficients then reach -8; any bytes are a ciphertext.
    minus_eights = sum(0x1FF8 << 13 * n for n in range(N * rank)).to_bytes(416 * rank, "little")
    sk, ct = minus_eights + scheme.answer(0)["sk"][416 * rank :], b"\xff" * scheme.ct_bytes
    assert scheme.interface.call(session, "decaps", {"sk": sk, "ct": ct}).outputs == [scheme.decaps(sk, ct)]


@pytest.mark.parametrize(("scheme", "soc", "name"), [*builds(), *toeplitz_builds()])
def test_answers_kernels_and_alignment(simulator, scheme, soc, name):
    scheme = SCHEMES[scheme]
    with simulator(soc, random_state=1).start(scheme.image(soc, name)) as session:
        assert len(scheme.exercise(session, 0, misalign=1 + len(scheme.name + name) % 3)) == 3
        assert "matvec" in scheme.exercise_kernels(session, scheme.implementation(soc, name))
        if scheme.family == "saber":
            check_extremes(scheme, session, name)


@pytest.mark.parametrize(
    ("scheme", "setting"),
    [
        case(scheme, setting, slow=True)
        for scheme in ("ml-kem-512", "ml-dsa-44")
        for setting in ("butterfly=off", "bitfield=off", "beats=4")
    ],
)
def test_kernels_follow_the_features(simulator, scheme, setting):
    soc = FULL.with_settings([setting])
    with simulator(soc).start(SCHEMES[scheme].image(soc)) as session:
        assert len(SCHEMES[scheme].exercise(session, 0)) == 3


def test_a_higher_rung_runs_lower_firmware_in_the_same_cycles(simulator):
    scheme, cycles = SCHEMES["lightsaber"], []
    for hardware in (SCALAR, FULL):
        with simulator(hardware).start(scheme.image(SCALAR)) as session:
            cycles.append([call.cycles for call in scheme.exercise(session, 1).values()])
    assert cycles[0] == cycles[1]


def test_tmvp3_on_a_size_that_three_divides(simulator):
    size, source = 48, random.Random(0)
    diagonals, vector = ([source.randrange(-4096, 4096) for _ in range(n)] for n in (2 * size, size))
    with simulator(BASE).start(SCHEMES["saber"].image(BASE, "tmvp")) as session:
        call = session.call("tmvp3", Out(2 * size), to_bytes([diagonals], 2), to_bytes([vector], 2))
    wanted = [sum(diagonals[size + i - j] * vector[j] for j in range(size)) for i in range(size)]
    expect_residues("the product", call.outputs[0], [wanted], 2, 1 << 13)


def test_an_implementation_that_cannot_run_lists_those_that_can():
    with pytest.raises(InputError, match=r"SoCs that can run it: vector, full\..*`base` can run: ntt, "):
        SCHEMES["saber"].implementation(BASE, "helium-ntt")
