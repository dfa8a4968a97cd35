"""What runs inside the simulator. test_soc.py chooses the hardware and the scenario."""

import cocotb
from bench import SETTINGS, Bench, StreamLink
from cocotb.task import bridge
from cocotb.triggers import with_timeout
from compliance import DONE, SIGNATURE, compliance_programs

from vexsaber import schemes
from vexsaber.targets import Session
from vexsaber.verification import programs
from vexsaber.verification.coverage import Coverage
from vexsaber.verification.lockstep import Lockstep
from vexsaber.verification.stimulus import Stimulus, custom_rows, random_program


async def run_in_lockstep(bench, image, coverage=None):
    await bench.boot(image.segments)
    events = await bench.trace(most_cycles=5 * len(image.segments[0][1]))
    Lockstep(bench.soc, image, SETTINGS["replay"], coverage).follow(events)
    assert bench.halted, "the program hangs"


@cocotb.test()
async def each_instruction(dut):
    """On edge and random operands: back to back, in a branch's shadow, and beside stalls and traps."""
    bench = Bench(dut)
    stimulus, body = Stimulus(bench.soc, SETTINGS["seed"]), []
    rows = [row for row in custom_rows(bench.soc) if "target" not in row.operands]
    for row in rows:
        stimulus.refocus()
        for neighbour in (stimulus.fresh_values, stimulus.access, stimulus.shadowed, stimulus.bad_word):
            body += [*stimulus.fresh_values(), *stimulus.use(row), *neighbour(), *stimulus.use(row)]
    coverage = Coverage(bench.soc)
    await run_in_lockstep(bench, programs.program(bench.soc, body, SETTINGS["seed"]), coverage)
    assert min(coverage.hits[row.name] for row in rows) >= 8


@cocotb.test()
async def random_programs(dut):
    bench = Bench(dut)
    coverage = Coverage(bench.soc)
    for seed in range(SETTINGS["seed"], SETTINGS["seed"] + SETTINGS["most_programs"]):
        await run_in_lockstep(bench, random_program(bench.soc, seed, SETTINGS["words"]), coverage)
        if not coverage.missed():
            break
    assert coverage.missed() == []


@cocotb.test(timeout_time=100, timeout_unit="ms")
async def whole_kem(dut):
    bench, scheme = Bench(dut), schemes.catalogue()["lightsaber"]
    image = scheme.image(bench.soc)
    await bench.boot(image.segments)
    calls = await bridge(scheme.exercise)(Session(StreamLink(dut), image, bench.soc), 1)
    assert {op: call.cycles for op, call in calls.items()} == SETTINGS["cycles"]


@cocotb.test()
async def compliance(dut):
    bench = Bench(dut)
    dut.bus_error.value = 0
    for name, segments, wanted in compliance_programs():
        await bench.boot(segments)
        signature = []
        while (write := await with_timeout(bench.bus_write(), 1, "ms"))[0] != DONE:
            signature += [write[1]] * (write[0] == SIGNATURE)
        assert signature[: len(wanted)] == wanted, name
