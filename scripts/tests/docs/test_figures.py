"""The files in docs/figures are the budgets: today's firmware must give exactly those, within the floors."""

import pytest
from support import SCHEMES, case

import figures
from vexsaber import results
from vexsaber.measure.bench import Point, measure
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

# In thousands of cycles for the three operations, and in cycles for kernels.
FLOORS = {
    ("saber", "base", "ntt"): ((630.4, 803.3, 770.5), {"keccak": 12_800}),
    ("saber", "scalar", "ntt"): ((520, 670, 640), {}),
    ("saber", "vector", "ntt"): ((410, 530, 450), {"matvec": 21_000}),
    ("saber", "full", "ntt"): ((30, 38, 46), {"matvec": 21_000, "polymul": 3200, "ntt": 1500, "intt": 1700}),
    ("saber", "full", "toeplitz"): ((15, 18.5, 23), {}),
    ("saber", "wide", "toeplitz"): ((8, 9.5, 12), {}),
    ("ml-kem-768", "base", "ntt"): ((750, 830, 900), {}),
    ("ml-kem-768", "full", "ntt"): ((14, 17.5, 21), {}),
    ("ml-dsa-65", "base", "ntt"): ((3300, 8500, 3200), {}),
    ("ml-dsa-65", "full", "ntt"): ((65, 280, 62), {}),
    ("ml-dsa-65", "base", "lean"): ((3400, 20_000, 3600), {}),
    ("ml-dsa-65", "full", "lean"): ((130, 700, 130), {}),
}
LEAN_RAM_BYTES = {"saber": (3500,) * 3, "ml-kem-768": (2900,) * 3, "ml-dsa-65": (5000, 7500, 3500)}
# How many times the default's cycles `lean` may take.
LEAN_SLOWDOWNS = {
    ("saber", "base"): 1.35,
    ("saber", "full"): 1.4,
    ("ml-kem-768", "base"): 1.25,
    ("ml-kem-768", "full"): 1.6,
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
    """Among them is every build that has a floor on one of the four rungs."""
    if soc == "wide":
        return False
    if impl == "lean":
        return scheme in LEAN_RAM_BYTES and soc in ("base", "full")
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
    for row in measure(point, Simulator(point.soc), kernels=True, seeds=1, challenged=False).rows:
        known = published[row.op]
        assert (row.op, row.cycles, row.code_bytes) == (row.op, known.first_cycles, known.code_bytes)
        assert row.ram_bytes <= known.ram_bytes


@pytest.mark.parametrize("key", FLOORS, ids="-".join)
def test_floors(key):
    build, (operations, kernels) = PUBLISHED[key], FLOORS[key]
    assert all(row.cycles <= 1000 * floor for row, floor in zip(build.operations, operations, strict=True))
    assert all(build.cycles(op) <= floor for op, floor in kernels.items())


def test_each_rung_is_faster_and_the_default_is_the_fastest():
    for scheme in SCHEMES:
        ladder = [build.total_cycles for soc in NAMED_SOCS if (build := default_build(scheme, soc))]
        assert ladder == sorted(set(ladder), reverse=True)
    for (scheme, soc, _), build in PUBLISHED.items():
        assert all(row.cycles >= default_build(scheme, soc).cycles(row.op) for row in build.operations)


def test_the_default_saber_on_full_keeps_to_its_ram():
    assert default_build("saber", "full").ram_bytes <= 6500


@pytest.mark.parametrize("soc", ["base", "full"])
@pytest.mark.parametrize("scheme", LEAN_RAM_BYTES)
def test_lean_keeps_to_its_ram(scheme, soc):
    rows = PUBLISHED[scheme, soc, "lean"].operations
    assert all(row.ram_bytes <= most for row, most in zip(rows, LEAN_RAM_BYTES[scheme], strict=True))


@pytest.mark.parametrize(("scheme", "soc"), LEAN_SLOWDOWNS)
def test_lean_keeps_near_the_fastest(scheme, soc):
    for row in PUBLISHED[scheme, soc, "lean"].operations:
        assert row.cycles <= LEAN_SLOWDOWNS[scheme, soc] * default_build(scheme, soc).cycles(row.op)


@pytest.mark.parametrize("soc", ["base", "full"])
def test_lean_saber_keeps_its_code_small(soc):
    assert all(row.code_bytes <= 32_000 for row in PUBLISHED["saber", soc, "lean"].operations)


def test_helium_kernels_are_within_a_quarter_of_cortex_m55():
    for (scheme, impl), theirs in CORTEX_M55.items():
        assert all(
            PUBLISHED[scheme, "vector", impl].cycles(op) <= 1.25 * cycles for op, cycles in theirs.items()
        )


def test_the_docs_show_the_published_figures():
    stale = [page.name for page, text in figures.pages().items() if page.read_text() != text]
    assert stale == [], "run: make figures ARGS=docs"
