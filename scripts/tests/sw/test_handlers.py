"""Interrupt handlers and schedulers beside the library."""

import re

import pytest
from support import FIRMWARE, FULL, SCALAR, SCHEMES, VECTOR, case, vexsaber

from vexsaber.build.firmware import Sources, build_server

ON_FULL = "WITH_SIGNATURES", "EACH_CYCLE", "INTERRUPTS_EACH=6"


@pytest.mark.parametrize(
    ("soc", "impl", "defines"),
    [
        case(FULL, "ntt", ON_FULL, slow=True),
        case(FULL, "", ON_FULL),
        case(FULL, "lean", ON_FULL, slow=True),
        case(VECTOR, "", ["INTERRUPTS_EACH=3"], slow=True),
        case(SCALAR, "", ["INTERRUPTS_EACH=3"], slow=True),
    ],
    ids=["full-ntt", "full", "full-lean", "vector", "scalar"],
)
def test_a_handler_may_call_the_library_during_any_call_of_it(soc, impl, defines):
    options = [*(("--impl", impl) if impl else ()), *(f"--define={define}" for define in defines)]
    schemes = "lightsaber,ml-kem-512,ml-dsa-44"
    printed = vexsaber("run", FIRMWARE / "handlers.c", "--soc", soc.name, "--scheme", schemes, *options)
    assert re.search(r"^0 of [1-9]\d+ failed$", printed, re.MULTILINE), printed


@pytest.mark.parametrize(
    ("name", "settings"), [("ml-kem-512", []), ("lightsaber", []), ("lightsaber", ["bitfield=off"])]
)
def test_a_scheduler_can_save_and_restore_the_units(simulator, name, settings):
    """ML-KEM is interrupted while it samples, and Saber in the middle of its products."""
    scheme, soc = SCHEMES[name], FULL.with_settings(settings)
    image = build_server([scheme.library(soc), Sources(files=[FIRMWARE / "context_switch.c"])], soc)
    with simulator(FULL).start(image) as session:
        session.call("start_interrupts")
        scheme.exercise(session, 0)
        assert session.read_word(image.address("interrupts")) > 200
