"""The beat-overlap model against the RTL, and overlap itself."""

import pytest
from support import BASE, BEAT_CONFIGURATIONS, FULL, MASKED, SCHEMES, WIDE, beat_case

from vexsaber.build.firmware import Sources, build_server
from vexsaber.isa.encoding import encode
from vexsaber.kernels.kernel import Kernel, assembly
from vexsaber.model.diagram import beat_diagram
from vexsaber.model.timing import predict, straight_line
from vexsaber.targets import Out
from vexsaber.targets.trace import Kind
from vexsaber.verification import checks
from vexsaber.verification.programs import ANCHOR


@pytest.mark.parametrize("soc", [*map(beat_case, [BASE, *BEAT_CONFIGURATIONS, WIDE, MASKED])])
def test_the_model_gives_the_cycle_of_every_instruction(simulator, soc, seed):
    assert checks.check_timing(simulator(soc), seed) > 2000


@pytest.mark.parametrize("soc", [*map(beat_case, BEAT_CONFIGURATIONS)])
def test_a_skipped_instruction_delays_nothing(simulator, soc):
    checks.check_shadows(simulator(soc))


@pytest.mark.parametrize("soc", [*map(beat_case, BEAT_CONFIGURATIONS)])
@pytest.mark.parametrize(("impl", "fewest_instructions"), [("ntt", 10_000), ("toeplitz", 2_000)])
def test_the_model_is_within_one_percent_on_a_whole_decapsulation(simulator, soc, impl, fewest_instructions):
    scheme = SCHEMES["lightsaber"]
    image = scheme.image(FULL, impl)
    with checks.recording(simulator(soc), Kind.RETIRE) as (traced, events):
        with traced.start(image) as session:
            scheme.exercise(session, 1)
        retired = list(events())
    start = next(n for n, event in enumerate(retired) if event.a == image.address("crypto_kem_dec"))
    end = next(n for n in range(start, len(retired)) if retired[n].a == retired[start - 1].a + 4)
    run = retired[start:end]
    assert len(run) > fewest_instructions
    predicted = predict(soc, [(event.a, event.b) for event in run])[-1].cycle
    assert predicted == pytest.approx(run[-1].cycle - run[0].cycle, rel=0.01)


def test_overlap_doubles_the_rate_of_alternating_loads_and_macs(simulator):
    pairs, body = 100, []
    for n in range(pairs):  # each product takes the load of two pairs before
        body += [encode("vld", n % 4, ANCHOR, 16 * n), encode("vmla.w", 8 + n % 2, (n + 2) % 4, 12)]
    body += [encode("vext.w", 1 + n, 8 + n // 4, n % 4) for n in range(8)]
    on, off = (
        checks.retirements(simulator(soc), body) for soc in (FULL, FULL.with_settings(["overlap=off"]))
    )
    assert on[2 * pairs].cycle - on[1].cycle == 2 * pairs - 1
    assert off[2 * pairs].cycle - off[1].cycle == 2 * (2 * pairs - 1)
    assert [event.c for event in on[-9:-1]] == [event.c for event in off[-9:-1]] != [0] * 8


def test_the_diagram_gives_the_reason_for_a_stall():
    words = [encode("vld", 0, 10, 0), encode("vadd.w", 1, 0, 0), encode("vadd.w", 2, 3, 3)]
    diagram = beat_diagram(FULL, predict(FULL, straight_line(words)))
    assert "...AA" in diagram
    assert "3 vector operand" in diagram
    assert "1 pipe busy" in diagram


@pytest.mark.parametrize(
    ("soc", "most_cycles"), [beat_case(BEAT_CONFIGURATIONS[n], c) for n, c in ((0, 600), (2, 380), (4, 380))]
)
def test_the_scheduler_keeps_the_busiest_pipe_busy(simulator, soc, most_cycles):
    k = Kernel("triple_plus_one", soc)
    out, source = k.arguments(2)
    with k.loop(64, {out: 16, source: 16}, unroll=(1, 2, 4)):
        k.vst(k.vadd(k.vmul(k.vld(source), 3), 1), out)
    words = range(256)
    with simulator(soc).start(build_server(Sources(generated={"k.S": assembly(k)}), soc)) as session:
        call = session.call("triple_plus_one", Out(1024), b"".join(n.to_bytes(4, "little") for n in words))
    assert call.outputs == [b"".join((3 * n + 1).to_bytes(4, "little") for n in words)]
    assert call.cycles <= most_cycles
