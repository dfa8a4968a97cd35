"""Random and directed programs on the RTL, in lockstep with the instruction model."""

import pytest
from support import (
    BASE,
    BEAT_CONFIGURATIONS,
    EVERYTHING,
    FULL,
    MASKED,
    PARTIAL,
    SCALAR,
    SCHEMES,
    VECTOR,
    WIDE,
    case,
)

from vexsaber.isa.encoding import encode
from vexsaber.isa.table import VECTOR_PIPES
from vexsaber.model.state import Cause
from vexsaber.support.errors import ResultError
from vexsaber.targets.trace import Kind
from vexsaber.verification import checks, directed, programs
from vexsaber.verification.coverage import Coverage
from vexsaber.verification.lockstep import Lockstep
from vexsaber.verification.stimulus import Stimulus, random_program


@pytest.mark.parametrize(
    ("soc", "instructions"),
    [
        *(
            case(soc, 30_000)
            for soc in (BASE, SCALAR, VECTOR, *BEAT_CONFIGURATIONS)
            if soc.beats == FULL.beats
        ),
        *(case(soc, 200_000, slow=True) for soc in (*BEAT_CONFIGURATIONS, *PARTIAL, WIDE)),
        case(MASKED, 60_000, slow=True),
    ],
)
def test_random_programs_match_the_model_and_hit_every_goal(simulator, soc, instructions, seed, replay):
    coverage, retired, seed = Coverage(soc), 0, seed + instructions
    while retired < instructions or (coverage.missed() and retired < instructions + 200_000):
        image = random_program(soc, seed := seed + 1, 15_000)
        retired += checks.check_program(simulator(soc, random_state=seed), image, replay, coverage).retired
    assert coverage.missed() == []


def test_coverage_notices_what_a_tame_program_misses(simulator):
    coverage = Coverage(FULL)
    checks.check_program(
        simulator(FULL), programs.program(FULL, [encode("vadd.w", 1, 2, 3)] * 2), "", coverage
    )
    assert coverage.hits["add, then add: write after write"] == 1
    assert {"vct.w", "add, then add: read after write", "keccak in a branch shadow"} <= {*coverage.missed()}


@pytest.mark.parametrize(
    "soc", [case(BASE), case(EVERYTHING), case(WIDE, slow=True), case(MASKED, slow=True)]
)
def test_edges_of_ram_and_reserved_encodings_trap_as_the_model_does(simulator, soc, replay):
    coverage = Coverage(soc)
    for image in directed.programs_for(soc).values():
        checks.check_program(simulator(soc, random_state=1), image, replay, coverage)
    assert min(coverage.hits["scalar trap 5"], coverage.hits["scalar trap 7"]) > 30


def test_timer_pins_and_bus(simulator):
    directed.check_devices(simulator(BASE, random_state=1))


def test_an_interrupt_in_any_cycle_changes_nothing(simulator, replay):
    quick = [
        row for row in FULL.instructions if not row.definition.multiplies and row.definition.group != "gather"
    ]
    gathering = [
        encode("kgather.h", 1, 12, 2, 1),
        encode("kappend", 1),
        encode("kdeliver", 2, programs.ANCHOR, 4),
    ]
    background = [encode("kpermute"), encode("tsmall", programs.ANCHOR), *gathering]
    body = [*Stimulus(FULL, 5, quick).straight(14), *background, *Stimulus(FULL, 6, quick).straight(14)]
    places, coverage = set(), Coverage(FULL)

    def observe(machine, event):
        coverage(machine, event)
        if event.kind == Kind.TRAP and event.b == Cause.TIMER_INTERRUPT:
            places.add(event.a)

    retired = checks.retirements(simulator(FULL), body)
    for cycle in range(1, retired[-1].cycle - retired[0].cycle + 8):
        image = programs.program(FULL, [*programs.start_timer(cycle), *body])
        checks.check_program(simulator(FULL), image, replay, observe)
    assert len(places) > len(body) // 2
    assert all(coverage.hits[f"{pipe} before an interrupt"] for pipe in (*VECTOR_PIPES, "keccak", "toeplitz"))


@pytest.mark.parametrize(
    ("soc", "scheme"),
    [
        case(FULL, "saber"),
        *(case(soc, "lightsaber", slow=True) for soc in (SCALAR, VECTOR)),
        *(case(FULL, name, slow=True) for name in ("ml-kem-768", "ml-dsa-44")),
    ],
)
def test_a_whole_scheme_matches_the_model(simulator, soc, scheme, replay):
    assert checks.check_scheme(simulator(soc), SCHEMES[scheme], replay).retired > 15_000


@pytest.mark.parametrize(
    ("kind", "field", "complaint"),
    [(Kind.RETIRE, "c", "is 0x"), (Kind.VECTOR, "b", "beat 0 of v1"), (Kind.BANK, "b", "the store to")],
)
def test_a_mismatch_names_the_instruction_and_the_replay(simulator, kind, field, complaint):
    body = [encode("add", 1, 2, 3), encode("vadd.w", 1, 2, 3), encode("vst", 1, programs.ANCHOR, 0)]
    image = programs.program(FULL, body)
    with checks.recording(simulator(FULL), *Kind) as (traced, read):
        traced.run(image, print)
        events = list(read())
    start = next(
        n for n, event in enumerate(events) if (event.kind, event.a) == (Kind.RETIRE, image.address("body"))
    )
    at = next(
        n
        for n in range(start, len(events))
        if events[n].kind == kind and events[n].flags == {0: 1, 3: 1, 2: 15}[kind]
    )
    events[at] = events[at]._replace(**{field: getattr(events[at], field) ^ 1})
    with pytest.raises(
        ResultError, match=rf"(?s){complaint}.* in the RTL, and .* in the model.*> cycle.*again"
    ):
        Lockstep(FULL, image, "again").follow(events)
