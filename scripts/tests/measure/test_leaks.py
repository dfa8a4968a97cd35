"""No secret decides a branch or an address, and none is left behind."""

import struct

import pytest
from public_words import public_words, without
from support import BASE, FIRMWARE, FULL, MASKED, SCHEMES, case, distinct_builds, each_soc

from vexsaber.build.firmware import Sources, build_server
from vexsaber.isa.encoding import disassemble
from vexsaber.measure import leaks
from vexsaber.measure.point import Point
from vexsaber.measure.trials import secret_ops, trials
from vexsaber.schemes.impls import NamedImpl
from vexsaber.soc import RAM_BASE, RUNGS
from vexsaber.targets import Out, Simulator

SMALLEST = ("lightsaber", "ml-kem-512", "ml-dsa-44")


def builds():
    for scheme in SCHEMES.values():
        yield case(scheme.name, FULL, "ntt", slow=scheme.name not in SMALLEST)
        if scheme.family == "saber" and scheme.name not in SMALLEST:
            yield case(scheme.name, FULL, "toeplitz", slow=scheme.name != "saber")
        if scheme.family == "mldsa":
            yield case(scheme.name, FULL, "lean", slow=scheme.name not in SMALLEST)
    yield case("saber", FULL, "lean")
    yield case("ml-kem-768", FULL, "lean")
    # Between them, the smallest and the largest set have every width and every distribution of noise.
    yield case("ml-kem-512", FULL, "lean", slow=True)
    for soc in RUNGS.values():
        yield case("ml-kem-1024", soc, "lean", slow=True)
    for name in ("saber", "ml-kem-768"):
        yield case(name, MASKED, "masked", slow=True)
    for name in SMALLEST:
        others = {*distinct_builds(SCHEMES[name]), *((soc, "ntt") for soc in RUNGS.values())} - {
            (FULL, "ntt")
        }
        for soc, impl in sorted(others, key=lambda build: (build[0].name, build[1])):
            yield case(name, soc, impl, slow=(soc, impl) != (BASE, "ntt") or name == "ml-dsa-44")


@pytest.mark.parametrize(("scheme", "soc", "impl"), [*builds()])
def test_no_leak(scheme, soc, impl):
    report = leaks.check(Point(SCHEMES[scheme], soc, NamedImpl(impl)))
    assert len(report.verdicts) >= 2 and all(verdict.cycles > 3_000 for verdict in report.verdicts)
    assert report.compared_cycles > 3_000


def divisions(image):
    words = (
        word for _, data in image.segments for (word,) in struct.iter_unpack("<I", data[: len(data) & ~3])
    )
    return [word for word in words if disassemble(BASE.isa, word).startswith(("div", "rem"))]


@each_soc(RUNGS.values())
@pytest.mark.parametrize("scheme", SMALLEST)
def test_nothing_divides(scheme, soc):
    """`leaks` sees only the divisions on the paths that its runs take."""
    assert divisions(SCHEMES[scheme].image(soc)) == []


def test_a_division_is_noticed():
    source = "unsigned quotient(unsigned x, unsigned y) { return x / y; }\n"
    assert divisions(build_server(Sources(generated={"quotient.c": source}), BASE))


def leftovers(scheme, soc, sources):
    """For each operation, the distinct contents of stack and units after runs with other secrets."""
    image = build_server([sources, Sources(files=[FIRMWARE / "dump_units.c"])], soc)
    for op in secret_ops(scheme):
        seen, first = set(), next(trials(scheme, op))
        for trial in (first, first.with_other_secrets()):
            with Simulator(soc).start(image) as session:
                call = trial.run(session)
                stack = session.read(RAM_BASE, call.stack_pointer - RAM_BASE)
                if op == "keygen":  # the other operations have the same public key in both runs
                    stack = without(public_words(scheme, call.outputs[0]), stack)
                seen.add((stack, *session.call("dump_units", Out(3072)).outputs))
        yield op, seen


def is_in_test_wiping(scheme, soc, impl):
    """Among the long builds. That test compares all state, and so the stack and the units."""
    return scheme == "ml-dsa-44" and soc != FULL and impl in ("ntt", "lean")


@pytest.mark.parametrize(
    ("scheme", "soc", "impl"),
    [*(build for build in builds() if not is_in_test_wiping(*build.values)), case("saber", BASE, "lean")],
)
def test_nothing_left_behind_depends_on_a_secret(scheme, soc, impl):
    scheme = SCHEMES[scheme]
    assert [op for op, seen in leftovers(scheme, soc, scheme.library(soc, impl)) if len(seen) > 1] == []


def test_a_missing_wipe_is_noticed():
    scheme, no_wipe = SCHEMES["lightsaber"], Sources(generated={"no_wipe.c": "void wipe_traces(void) {}\n"})
    assert all(len(seen) > 1 for _, seen in leftovers(scheme, BASE, scheme.library(BASE) + no_wipe))
