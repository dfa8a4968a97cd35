"""The emulator gives the RTL's outputs, and refuses what the RTL's monitor refuses."""

import functools

import pytest
from support import BASE, FIRMWARE, FULL, SCHEMES

from vexsaber.build.firmware import Sources, build_server
from vexsaber.support.errors import ResultError
from vexsaber.targets import Emulator, Out, Simulator, emulator
from vexsaber.targets.arguments import ARRANGEMENTS
from vexsaber.targets.emulator import Declined
from vexsaber.targets.target import Hung

KEM = SCHEMES["lightsaber"]


@functools.cache
def strays():
    return build_server(Sources(files=[FIRMWARE / "strays.S"]), FULL)


def call_stray(function, offset=0, target=Emulator, arrangement=ARRANGEMENTS[0]):
    with target(FULL).start(strays()) as session, session.isolated():
        session.arrangement = arrangement
        return session.call(function, Out(32), bytes(32), offset, Out(1000))


def test_it_gives_the_right_outputs_and_no_cycles():
    with Emulator(BASE).start(KEM.image(BASE)) as session, session.isolated():
        runs = []
        for session.arrangement in ARRANGEMENTS:
            runs.append([(call.cycles, call.instructions) for call in KEM.exercise(session, 1).values()])
    assert runs == [runs[0]] * 4
    assert all(cycles == 0 and 200_000 < work < 700_000 for cycles, work in runs[0])


@pytest.mark.parametrize("name", ["lightsaber", "ml-kem-512"])
def test_the_model_runs_the_other_instructions_unless_they_are_too_many(name, monkeypatch):
    scheme = SCHEMES[name]
    with Emulator(FULL).start(scheme.image(FULL)) as session, pytest.raises(Declined):
        scheme.exercise(session, 1)
    monkeypatch.setattr(emulator, "_MOST_HANDED_IN_A_SLICE", 1 << 20)
    with Emulator(FULL).start(scheme.image(FULL)) as session, session.isolated():
        assert len(scheme.exercise(session, 1)) == 3


def test_a_hang():
    with Emulator(BASE, 100_000).start(KEM.image(BASE)) as session, pytest.raises(Hung):
        KEM.exercise(session, 1)


@pytest.mark.parametrize(
    ("function", "offset"),
    [
        *(("scalar_store", offset) for offset in (-1, 32)),
        ("vector_store", 20),
        ("packed_store", 30),
        ("keccak_store", 4),
        *(
            (name, 0)
            for name in ("restoring_store", "into_measurement", "into_coins", "into_code", "into_pins")
        ),
    ],
)
def test_a_stray_store(function, offset):
    with pytest.raises(ResultError, match="wrote where it must not"):
        call_stray(function, offset)


@pytest.mark.parametrize(("function", "offset"), [("scalar_store", 31), ("vector_store", 16)])
def test_a_store_to_the_last_byte_is_allowed(function, offset):
    assert call_stray(function, offset).outputs[0][-1] == 0


@pytest.mark.parametrize("target", [Emulator, Simulator])
@pytest.mark.parametrize("offset", [-50_000, -700, 1_400])
def test_one_arrangement_shows_a_store_that_lands_in_the_stack_or_another_output(target, offset):
    call_stray("scalar_store", offset, target)
    with pytest.raises(ResultError):
        for arrangement in ARRANGEMENTS:
            call_stray("scalar_store", offset, target, arrangement)
