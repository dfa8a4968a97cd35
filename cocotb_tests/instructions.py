"""The whole SoC in lockstep with the instruction model. The stimulus follows isa.toml, an extension's too."""

from itertools import cycle, islice

import cocotb

from vexsaber import extensions
from vexsaber.verification import directed
from vexsaber.verification.bench import Bench, soc_under_test
from vexsaber.verification.coverage import unit_goals
from vexsaber.verification.sequences import sequence_program
from vexsaber.verification.stimulus import Stimulus, random_program

# Ours are many, and the unit benches and the C++ harness give each of them thousands of trials more.
OUR_TRIALS, EXTENSION_TRIALS = 12, 600
PROGRAM_WORDS, MOST_PROGRAMS = 8000, 40
# A Verilog unit's instructions may take long, and get more trials in sequences, for up to so many cycles.
UNIT_TRIALS, STRETCHES, SEQUENCE_PROGRAMS, SEQUENCE_CYCLES = 100, 40, 8, 1_000_000


@cocotb.test()
async def random_programs(dut):
    """Until every instruction, trap and hazard of the SoC has been met."""
    bench = Bench(dut)
    for seed in range(bench.seed, bench.seed + MOST_PROGRAMS):
        await bench.check(random_program(bench.soc, seed, PROGRAM_WORDS))
        if not bench.coverage.missed():
            break
    assert bench.coverage.missed() == []


@cocotb.test()
@cocotb.parametrize(of=[cocotb.Param(row, row.name) for row in soc_under_test().instructions])
async def operands(dut, of):
    """One instruction on edge and random operands: back to back, in a branch's shadow, and beside traps.

    Its neighbours are RV32IM and plain vector loads, so a failure is its own.
    """
    bench = Bench(dut)
    stimulus, body = Stimulus(bench.soc, bench.seed, only=[of]), []
    trials = OUR_TRIALS if bench.soc.isa.origin(of) == extensions.PROJECT else EXTENSION_TRIALS
    trials = UNIT_TRIALS if of.unit else trials
    neighbours = [list, stimulus.access, stimulus.shadowed, stimulus.bad_word]
    for neighbour in islice(cycle(neighbours), trials):
        stimulus.refocus()
        body += [*stimulus.on_fresh_operands(of), *neighbour(), *stimulus.use(of)]
    await bench.run(body)
    assert bench.coverage.hits[of.name] >= trials // 2, f"{of.name} seldom completes"


@cocotb.test()
@cocotb.parametrize(of=[cocotb.Param(unit, unit) for unit in soc_under_test().units])
async def sequences(dut, of):
    """All of a Verilog unit's instructions together, between flushes, traps, interrupts and resets."""
    bench = Bench(dut)
    for number in range(MOST_PROGRAMS):
        await bench.check(sequence_program(bench.soc, of, bench.seed + number, STRETCHES))
        missed = [goal for goal in unit_goals(of) if not bench.coverage.hits[goal]]
        if not missed and (number + 1 >= SEQUENCE_PROGRAMS or bench.cycles > SEQUENCE_CYCLES):
            break
    assert missed == []


@cocotb.test()
async def edges_of_ram_and_reserved_encodings(dut):
    bench = Bench(dut)
    for image in directed.programs_for(bench.soc).values():
        await bench.check(image)
