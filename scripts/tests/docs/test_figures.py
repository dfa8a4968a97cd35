"""The files in docs/figures are the budgets: today's firmware must give exactly those, within the floors."""

import pytest
from support import SCHEMES, case

import figures
from vexsaber import results
from vexsaber.measure.bench import measure
from vexsaber.measure.point import Point
from vexsaber.report.runs import runs
from vexsaber.schemes.impls import NamedImpl
from vexsaber.soc import NAMED_SOCS
from vexsaber.targets import Simulator

PUBLISHED = {
    (build.first.scheme, build.first.soc, build.first.impl): build
    for name in figures.BENCHES
    for group in runs(results.load(figures.FOLDER / f"{name}.json").results).values()
    for build in group
}

# Each budget is at most 5% above its figure. These are in thousands of cycles for the three operations, and
# in cycles for kernels.
FLOORS = {
    ("saber", "base", "ntt"): ((630.4, 803.3, 770.5), {"keccak": 12_300}),
    ("saber", "scalar", "ntt"): ((435, 550, 545), {}),
    ("saber", "vector", "ntt"): ((308, 398, 337), {"matvec": 16_000}),
    ("saber", "full", "ntt"): (
        (22.2, 26.4, 34.9),
        {"matvec": 16_000, "polymul": 3200, "ntt": 1100, "intt": 1100},
    ),
    ("saber", "full", "toeplitz"): ((6.5, 7.93, 9.49), {}),
    ("saber", "wide", "toeplitz"): ((3.8, 3.95, 4.55), {}),
    ("ml-kem-768", "base", "ntt"): ((655, 690, 855), {}),
    ("ml-kem-768", "full", "ntt"): ((7.6, 8.3, 11.7), {}),
    ("ml-kem-768", "wide", "ntt"): ((4.85, 5.1, 7.15), {}),
    ("ml-dsa-65", "base", "ntt"): ((2700, 6500, 2570), {}),
    ("ml-dsa-65", "full", "ntt"): ((31, 162, 36.4), {}),
    ("ml-dsa-65", "wide", "ntt"): ((20, 98, 24.5), {}),
    ("ml-dsa-65", "base", "lean"): ((3100, 18_500, 3140), {}),
    ("ml-dsa-65", "full", "lean"): ((87, 392, 100), {}),
    ("saber", "base", "masked"): ((630.4, 803.3, 2480), {}),
    ("saber", "masked", "masked"): ((3.8, 3.95, 68), {}),
    ("ml-kem-768", "masked", "masked"): ((4.85, 5.1, 68), {}),
}
RAM_BYTES = {
    ("saber", "full", "toeplitz"): (3950, 2200, 2200),
    ("saber", "base", "lean"): (2950, 3480, 3500),
    ("saber", "full", "lean"): (2080, 2200, 2200),
    ("ml-kem-768", "base", "lean"): (2900, 2900, 2900),
    ("ml-kem-768", "full", "lean"): (2668, 2716, 2700),
    ("ml-dsa-65", "base", "lean"): (3500, 7500, 3420),
    ("ml-dsa-65", "full", "lean"): (2820, 7350, 3250),
}
CODE_BYTES = {
    ("saber", "base", "lean"): 32_000,
    ("saber", "full", "lean"): 20_200,
    ("ml-kem-768", "full", "ntt"): 33_000,
    ("ml-dsa-65", "full", "ntt"): 35_000,
}
# How many times the default's cycles `lean` may take.
LEAN_SLOWDOWNS = {
    ("saber", "base"): 1.33,
    ("saber", "full"): 1.15,
    ("ml-kem-768", "base"): 1.13,
    ("ml-kem-768", "full"): 1.33,
}
# On `full`, at its routed clock.
MICROSECONDS = {"saber": (105, 122, 146), "ml-kem-768": (120, 130, 185), "ml-dsa-65": (500, 2500, 560)}
ROUTED = {
    row.soc: row
    for name in ("clock", "clock-wide", "clock-masked")
    for row in results.load(figures.FOLDER / f"{name}.json").results
}
CORTEX_M55 = {
    ("saber", "helium-ntt"): {"ntt": 2027, "intt": 2559, "polymul": 7194},
    ("saber", "helium-ntt6"): {"polymul": 6411, "matvec": 35_900},
    ("saber", "helium-toom"): {"polymul": 7790, "matvec": 61_600},
    ("lightsaber", "helium-ntt6"): {"matvec": 18_400},
    ("lightsaber", "helium-toom"): {"matvec": 28_100},
    ("firesaber", "helium-ntt6"): {"matvec": 58_900},
    ("firesaber", "helium-toom"): {"matvec": 107_700},
}


def default_build(scheme, soc):
    return PUBLISHED.get((scheme, soc, SCHEMES[scheme].implementation(NAMED_SOCS[soc]).name))


def is_quick(scheme, soc, impl):
    """Among them is every unmasked build that has a floor on one of the four rungs."""
    if soc == "wide" or impl == "masked":
        return False
    if impl == "lean":
        return (scheme, soc, impl) in RAM_BYTES
    return (scheme, soc, impl) in FLOORS or (scheme, impl) == ("ml-kem-768", "ntt")


@pytest.mark.parametrize(
    ("scheme", "soc", "impl"), [case(*key, slow=not is_quick(*key)) for key in PUBLISHED]
)
def test_todays_cycles_are_the_published_ones(scheme, soc, impl):
    """Of a mean over many seeds, this repeats the first. `make figures` measures all again."""
    point, published = (
        Point(SCHEMES[scheme], NAMED_SOCS[soc], NamedImpl(impl)),
        PUBLISHED[scheme, soc, impl].rows,
    )
    for row in measure(point, Simulator(point.soc), kernels=True, seeds=1, checked=False).rows:
        known = published[row.op]
        assert (row.op, row.cycles, row.code_bytes) == (row.op, known.first_cycles, known.code_bytes)
        assert row.ram_bytes <= known.ram_bytes


@pytest.mark.parametrize("key", FLOORS, ids="-".join)
def test_floors(key):
    build, (operations, kernels) = PUBLISHED[key], FLOORS[key]
    assert all(row.cycles <= 1000 * floor for row, floor in zip(build.operations, operations, strict=True))
    assert all(build.cycles(op) <= floor for op, floor in kernels.items())


@pytest.mark.parametrize("scheme", MICROSECONDS)
def test_times(scheme):
    times = [row.cycles / ROUTED["full"].fmax_mhz for row in default_build(scheme, "full").operations]
    assert all(time <= most for time, most in zip(times, MICROSECONDS[scheme], strict=True))


def test_the_routed_netlists_leave_room():
    assert ROUTED["full"].lut <= 17_000
    assert ROUTED["wide"].lut <= 42_000
    assert ROUTED["masked"].lut <= 44_000
    assert ROUTED["masked"].fmax_mhz >= 50


def test_each_rung_is_faster_and_the_default_is_the_fastest():
    """But for masking, which costs cycles."""
    socs = [soc for soc in NAMED_SOCS if soc != "masked"]
    for scheme in SCHEMES:
        ladder = [build.total_cycles for soc in socs if (build := default_build(scheme, soc))]
        assert ladder == sorted(set(ladder), reverse=True)
    for (scheme, soc, impl), build in PUBLISHED.items():
        if impl != "masked":
            assert all(row.cycles >= default_build(scheme, soc).cycles(row.op) for row in build.operations)


def test_the_long_power_tests_are_of_todays_firmware_and_find_leakage_only_where_they_must():
    whole, bare, gadgets = (
        [row for name in names for row in results.load(figures.FOLDER / f"{name}.json").results]
        for names in (figures.POWER_TESTS, ["zero-masks"], ["gadgets"])
    )
    assert all(row.image == PUBLISHED[row.scheme, "masked", "masked"].first.image for row in (*whole, *bare))
    assert {(row.traces, row.leaks) for row in whole} == {(10_000, False)}
    assert {(row.traces, row.leaks) for row in bare} == {(400, True)}
    assert {(row.order, row.leaks) for row in gadgets} == {(1, False), (2, True)}


@pytest.mark.parametrize("key", RAM_BYTES, ids="-".join)
def test_ram(key):
    rows = PUBLISHED[key].operations
    assert all(row.ram_bytes <= most for row, most in zip(rows, RAM_BYTES[key], strict=True))


@pytest.mark.parametrize(("scheme", "soc"), LEAN_SLOWDOWNS)
def test_lean_keeps_near_the_fastest(scheme, soc):
    for row in PUBLISHED[scheme, soc, "lean"].operations:
        assert row.cycles <= LEAN_SLOWDOWNS[scheme, soc] * default_build(scheme, soc).cycles(row.op)


@pytest.mark.parametrize("key", CODE_BYTES, ids="-".join)
def test_code_size(key):
    assert all(row.code_bytes <= CODE_BYTES[key] for row in PUBLISHED[key].operations)


def test_helium_kernels_are_within_a_quarter_of_cortex_m55():
    for (scheme, impl), theirs in CORTEX_M55.items():
        assert all(
            PUBLISHED[scheme, "vector", impl].cycles(op) <= 1.25 * cycles for op, cycles in theirs.items()
        )


def test_the_docs_show_the_published_figures():
    stale = [page.name for page, text in figures.pages().items() if page.read_text() != text]
    assert stale == [], "run: make figures ARGS=docs"
