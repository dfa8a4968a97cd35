"""The simulator, which leaves out what is not needed, against one of the Verilog as SpinalHDL writes it."""

import filecmp
import json
import re
import subprocess
from dataclasses import replace

import pytest
from support import FULL, MASKED, SCHEMES

from vexsaber.build import scala, shortcuts
from vexsaber.build.rtl import elaborate
from vexsaber.build.shortcuts import statements
from vexsaber.build.simulator import verilate
from vexsaber.support.cache import digest
from vexsaber.targets import Simulator, Trace, trace
from vexsaber.targets.trace import Kind
from vexsaber.verification import directed, programs
from vexsaber.verification.stimulus import random_program

# The state that has another layout after arrays.py.
LAID_OUT = re.compile(r"\.part_\d+\w*$")


def as_written(soc=FULL):
    return Simulator(soc, verilog=elaborate(soc.elaboration(trace=True)))


def require_same_events(run, folder, soc=FULL):
    """Every output of the trace port, in every cycle in which it is valid."""
    ours, theirs = folder / "shortcuts", folder / "written"
    for simulator, path in (Simulator(soc), ours), (as_written(soc), theirs):
        run(replace(simulator, traces=(Trace(path, frozenset(Kind)),)))
    assert theirs.stat().st_size > 1000 * trace.RECORD.size
    if not filecmp.cmp(ours, theirs, shallow=False):
        for event, wanted in zip(trace.read(ours), trace.read(theirs), strict=True):
            assert event == wanted


def test_they_are_for_these_sources_only(monkeypatch):
    assert shortcuts.are_valid(), f'set tested_on = "{digest(scala.inputs())}", and run this file again'
    monkeypatch.setattr(scala, "inputs", lambda: "edited")
    assert not shortcuts.are_valid()


@pytest.mark.parametrize("name", ["lightsaber", "ml-kem-512", "ml-dsa-44"])
def test_a_scheme_has_the_same_events_in_the_same_cycles(name, tmp_path):
    def run(simulator):
        with simulator.start(SCHEMES[name].image(FULL)) as session:
            SCHEMES[name].exercise(session, 1)

    require_same_events(run, tmp_path)


@pytest.mark.parametrize("name", ["random", *directed.programs_for(FULL)])
def test_so_has_a_program_with_traps_and_every_instruction(name, tmp_path):
    image = random_program(FULL, 0, 15_000) if name == "random" else directed.programs_for(FULL)[name]
    limit = programs.cycle_limit(image)
    require_same_events(lambda simulator: replace(simulator, max_cycles=limit).run(image, print), tmp_path)


@pytest.mark.slow
def test_so_has_one_with_shares(tmp_path):
    image = random_program(MASKED, 1, 15_000)
    limit = programs.cycle_limit(image)
    require_same_events(lambda each: replace(each, max_cycles=limit).run(image, print), tmp_path, MASKED)


def test_a_dump_of_the_state_shows_what_the_real_flip_flops_hold(tmp_path):
    def states(simulator):
        dump = tmp_path / "states.json"
        with replace(simulator, plusargs=(f"+states={dump}",)).start(scheme.image(FULL)) as session:
            scheme.exercise(session, 1)
        return [json.loads(line) for line in dump.read_text().splitlines()]

    def same_layout(state):
        return {name: value for name, value in state.items() if not LAID_OUT.search(name)}

    def values(state, pattern):
        """Of the names that match, in the order of the numbers in them."""
        found = {
            (*map(int, each.groups()),): state[name] for name in state if (each := re.search(pattern, name))
        }
        return "".join(found[numbers] for numbers in sorted(found))

    scheme = SCHEMES["lightsaber"]
    pairs = [*zip(states(Simulator(FULL)), states(as_written()), strict=True)]
    assert pairs
    for ours, theirs in pairs:
        assert same_layout(ours) == same_layout(theirs)
        for port in "port0", "port1":
            lanes = values(theirs, rf"part_(\d)_lane_(\d+)_spinal_{port}$")
            assert values(ours, rf"part_(\d)_bank_(\d)_{port}$") == lanes != ""


def test_every_rule_names_a_signal():
    """After a renaming in the SpinalHDL it would not, and the simulator would only be slower."""
    modules = {}
    for soc in MASKED, FULL:
        modules |= shortcuts.instances(elaborate(soc.elaboration(trace=True)).read_text())
    for path, table in shortcuts.tables().items():
        names = statements.names_in(modules[path])
        for pattern in *table.registers, *table.wires, *table.flags:
            assert any(re.fullmatch(pattern, name) for name in names), f"{path}: {pattern}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("logic", "is_enough"),
    [
        ("always @(posedge clk) q <= d ^ q;", True),
        ("always @(negedge clk) q <= d ^ q;", False),
        ("always @(posedge clk or posedge d) q <= d ? 0 : !q;", False),
        ("reg r; always @(posedge clk) r <= !r; always @(*) q = r ^ d;", False),
    ],
)
def test_one_evaluation_a_cycle_is_only_for_a_design_that_needs_no_more(logic, is_enough, tmp_path):
    design, harness = tmp_path / "Small.v", tmp_path / "main.cpp"
    design.write_text(f"module Small(input clk, input d, output reg q); {logic} endmodule\n")
    harness.write_text("int main() { return VX_ONLY_RISING_EDGE; }\n")
    assert subprocess.run([verilate(design, "Small", [harness])]).returncode == is_enough
