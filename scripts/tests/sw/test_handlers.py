"""Interrupt handlers and schedulers beside the library."""

import re
import struct

import pytest
from support import FIRMWARE, FULL, SCALAR, SCHEMES, VECTOR, WIDE, case, vexsaber

from vexsaber.build.firmware import Sources, build_server
from vexsaber.targets import InOut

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


@pytest.mark.slow
def test_a_scheduler_keeps_the_twins_and_their_predicate(simulator):
    """The kernel sets both once, and needs them through many interrupts."""
    kernel = """
        #include <vexsaber/isa.h>
        void negate_negatives(int *lanes) {
            vx_vld_p(15, lanes, 0, 16);
            vx_vcmplt_wxp(15, 0);
            for (volatile int wait = 0; wait < 500; wait++) {}
            vx_vsubp_wp(0, 15, 15);
            vx_vsubp_wp(0, 0, 15);
            vx_vst_p(0, lanes, 0, 16);
        }"""
    lanes = (1, -2, 3, 4, -5, 6, -7, -8)
    image = build_server(Sources(files=[FIRMWARE / "context_switch.c"], generated={"k.c": kernel}), WIDE)
    with simulator(WIDE).start(image) as session:
        session.call("start_interrupts")
        call = session.call("negate_negatives", InOut(struct.pack("<8i", *lanes)))
    assert struct.unpack("<8i", call.outputs[0]) == tuple(map(abs, lanes))
