"""Bounded proofs of the issue and hazard logic. docs/verification.md says what they mean."""

import pytest
from support import BEAT_CONFIGURATIONS, FULL, MASKED, WIDE, case

from vexsaber.build.rtl import elaborate
from vexsaber.support.errors import ResultError
from vexsaber.verification import formal

pytestmark = pytest.mark.release

# Enough for a lane to be absorbed and squeezed, and for three squeezes in a row. Each more doubles the time.
SHARES_DEPTH = 10


def depth(soc):
    """Enough for an instruction to finish, and with overlap for two neighbours."""
    return 13 if soc.beats == 1 else 12


@pytest.mark.parametrize(
    ("harness", "soc"),
    [
        case("CommitHarness", FULL),
        *(case("HazardHarness", soc) for soc in (*BEAT_CONFIGURATIONS, WIDE)),
    ],
)
def test_properties_hold_and_covers_are_reached(harness, soc, tmp_path):
    verilog = elaborate(soc.elaboration(trace=True), harness)
    formal.cover(verilog, depth(soc), tmp_path)
    formal.prove(verilog, depth(soc), tmp_path)


@pytest.mark.parametrize(
    ("harness", "soc", "cycles"),
    [
        case("SamplerHarness", FULL, 16),
        case("GatherHarness", FULL, 60),
        case("SharesHarness", MASKED, SHARES_DEPTH),
        case("ToeplitzHarness", FULL, 526),
        case("ToeplitzHarness", WIDE, 158),
    ],
)
def test_a_background_unit_keeps_to_its_cycles_and_bytes(harness, soc, cycles, tmp_path):
    verilog = elaborate(soc.elaboration(trace=True), harness)
    formal.check_deeply(verilog, cycles, tmp_path)


@pytest.mark.parametrize(
    ("harness", "right", "wrong"),
    [
        ("HazardHarness", "(unwritten || incomplete)", "incomplete"),
        ("CommitHarness", "(execute_arbitration_isFiring)", "(execute_arbitration_isValid)"),
        ("SamplerHarness", "(reading_startsInRam && io_refused)", "(1'b0)"),
        ("GatherHarness", "(choose_first && io_refused)", "(1'b0)"),
        ("ToeplitzHarness", "(! cancelled)", "(1'b1)"),
        # An interrupt that does not wait for older instructions. Only a proof that takes one can see it.
        (
            "CommitHarness",
            "(CsrPlugin_interrupt_valid && CsrPlugin_pipelineLiberator_done)",
            "(CsrPlugin_interrupt_valid)",
        ),
    ],
)
def test_a_planted_fault_is_found(harness, right, wrong, tmp_path):
    text = elaborate(FULL.elaboration(trace=True), harness).read_text()
    faulty = text.replace(right, wrong).replace(right[:-1] + " ", wrong[:-1] + " ")
    assert faulty != text
    (tmp_path / f"{harness}.v").write_text(faulty)
    check = formal.prove if harness in ("CommitHarness", "HazardHarness") else formal.check_deeply
    with pytest.raises(ResultError, match="Assert failed"):
        check(tmp_path / f"{harness}.v", depth(FULL), tmp_path)


def test_a_share_that_reaches_the_sampler_is_found(tmp_path):
    """No instruction shows that fault, but a power trace would."""
    text = elaborate(MASKED.elaboration(trace=True), "SharesHarness").read_text()
    (verilog := tmp_path / "SharesHarness.v").write_text(text.replace("(sharing_sampling ?", "(1'b1 ?"))
    with pytest.raises(ResultError, match="Assert failed"):
        formal.check_deeply(verilog, SHARES_DEPTH, tmp_path)
