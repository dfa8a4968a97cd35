"""`vexsaber verify`: the regression of cocotb_tests on our SoCs, and the command on a user's extension."""

import re
import shlex
import shutil
from xml.etree import ElementTree

import pytest
from support import BASE, EVERYTHING, FULL, MASKED, SCHEMES, WIDE, case, each_soc, vexsaber

from vexsaber import extensions, scaffold
from vexsaber.soc import RUNGS
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Simulator
from vexsaber.verification import regression, simulation
from vexsaber.verification.simulation import Status

HEAD = "import cocotb\nfrom vexsaber.verification.bench import BUFFER, Bench\n"


@pytest.fixture
def passes(seed, waves):
    def run(soc, *patterns):
        tests = regression.choose(soc, patterns)
        report = regression.run(soc, tests, seed=seed, waves=waves and waves.parent)
        failures = [each for finished in report.finished for each in finished.having(Status.FAILED)]
        assert not failures, "\n".join(f"{each.case}: {each.message}" for each in failures)
        assert report.names(Status.PASSED) and not report.names(Status.SKIPPED)
        return report

    return run


def with_tests(folder, **modules):
    (folder / "cocotb_tests").mkdir(parents=True, exist_ok=True)
    for name, text in modules.items():
        (folder / "cocotb_tests" / f"{name}.py").write_text(text)
    return folder


def junit_cases(file):
    return {
        f"{each.get('classname')}.{each.get('name')}": each[0] if len(each) else None
        for each in ElementTree.parse(file).iter("testcase")
    }


# Our own RTL. Together, the cases on `full` are all that `make cocotb` runs.


MODULES = ["instructions", "vector_unit", "keccak_unit", "toeplitz_unit", "serial_link"]
QUICK_SETS = ["lightsaber", "ml-kem-512"]
OTHER_SETS = ["saber", "firesaber", "ml-kem-768", "ml-kem-1024", "ml-dsa-44", "ml-dsa-65", "ml-dsa-87"]


@pytest.mark.parametrize("module", MODULES)
def test_full(passes, module):
    passes(EVERYTHING, f"{module}.")


@pytest.mark.slow
def test_random_programs_at_other_beats(passes):
    """This tries the bench. The same programs and model try the RTL at all beats in test_programs."""
    passes(EVERYTHING.with_settings(["beats=4", "overlap=off"]), "instructions.random_programs")


@pytest.mark.slow
@each_soc([EVERYTHING.with_settings(["beats=4"]), EVERYTHING.with_settings(["beats=1", "overlap=off"])])
def test_the_vector_unit_at_other_beats(passes, soc):
    passes(soc, "vector_unit.")


@pytest.mark.slow
def test_the_units_without_the_sampler_and_at_other_widths(passes):
    passes(FULL.with_settings(["sample=off"]), "keccak_unit.")
    passes(FULL.with_settings(["gather=off"]), "keccak_unit.")
    passes(WIDE, "toeplitz_unit.")


@pytest.mark.slow
def test_the_keccak_unit_with_shares(passes):
    assert any("masked_hash" in name for name in passes(MASKED, "keccak_unit.").names(Status.PASSED))


@pytest.mark.parametrize("soc", [case(soc, slow=soc != FULL) for soc in RUNGS.values()])
def test_compliance(passes, soc):
    assert len(passes(soc, "compliance.").names(Status.PASSED)) == 62


@pytest.mark.parametrize(
    ("soc", "names"),
    [
        pytest.param(FULL, QUICK_SETS, id="full"),
        pytest.param(FULL, OTHER_SETS, id="full-others", marks=pytest.mark.slow),
        pytest.param(BASE, ["lightsaber"], id="base", marks=pytest.mark.slow),
    ],
)
def test_a_scheme_takes_the_cycles_of_the_cpp_harness(passes, soc, names):
    schemes = [SCHEMES[name] for name in names]
    report = passes(soc, *(f"whole_schemes.{scheme.family}/name={scheme.name}" for scheme in schemes))
    log = "".join(finished.log for finished in report.finished)
    for scheme in schemes:
        with Simulator(soc).start(scheme.image(soc)) as session:
            for operation, call in scheme.exercise(session, 0).items():
                assert f" {scheme.name} {operation} takes {call.cycles} cycles" in log


# For each bench: a piece of the Verilog, a fault in its place, and a test that must notice.
FAULTS = {
    "keccak_unit": ("(choose_first && io_refused)", "1'b0", "random_commands"),
    "toeplitz_unit": ("(! cancelled)", "1'b1", "random_commands"),
    "vector_unit": ("(unwritten || incomplete) || overtakes", "unwritten || incomplete", "random_streams"),
    "serial_link": ("transmit_owesLiteral <= 1'b1", "transmit_owesLiteral <= 1'b0", "data_passes"),
}


@pytest.mark.slow
@pytest.mark.parametrize("module", FAULTS)
def test_a_units_bench_finds_a_planted_fault(module, monkeypatch, tmp_path):
    right, wrong, test = FAULTS[module]
    build = simulation.verilate_for_cocotb

    def build_faulty(verilog, top, **options):
        assert right in verilog.read_text()
        (tmp_path / verilog.name).write_text(verilog.read_text().replace(right, wrong))
        return build(tmp_path / verilog.name, top, **options)

    monkeypatch.setattr(simulation, "verilate_for_cocotb", build_faulty)
    with pytest.raises(ResultError, match=f"failed:\n  {module}.{test}"):
        regression.run(FULL, regression.choose(FULL, [f"{module}.{test}"])).require_success()


# The command.


def test_every_module_is_run_by_a_test_here():
    listed = vexsaber("verify", "--list")
    modules = {*MODULES, "compliance", "whole_schemes"}
    assert set(re.findall(r"^(\w+)\.\w", listed, re.MULTILINE)) == modules
    assert all(f"instructions.operands/of={row.name}\n" in listed for row in FULL.instructions)


def test_a_users_clock_is_the_one_that_cocotbs_own_runner_gives(tmp_path):
    test = "@cocotb.test()\nasync def own(dut):\n    assert Clock(dut.clk, 10, unit='ns').impl == 'gpi'\n"
    folder = with_tests(tmp_path / "mine", clocked=f"{HEAD}from cocotb.clock import Clock\n{test}")
    assert "1 passed" in vexsaber("verify", "--with", folder, "--test", "clocked.")


def test_a_run_of_no_test_fails(tmp_path):
    assert "no test has 'nothing'" in vexsaber("verify", "--test", "nothing", status=2)
    printed = vexsaber("verify", "--soc", "base", "--test", "keccak_unit", status=1)
    assert "keccak is off" in printed
    assert "no test ran on base" in printed


def test_without_cocotb_it_names_the_extra(monkeypatch):
    monkeypatch.setattr(regression.importlib.util, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r"vexsaber\[verify\]"):
        regression.choose(FULL)


@pytest.mark.parametrize(
    ("name", "text", "complaint"),
    [
        ("test_a", "import cocotb\nasync def forgotten(dut): pass\n", "has no test. Mark each"),
        ("test_a", "import cocotb\ndef (\n", "test_a.py:2: invalid syntax"),
        ("test_a", "\nimport absent\n", "test_a.py:2: ModuleNotFoundError"),
        ("random", "", "rename"),
        (
            "a",
            HEAD + "GROUPS = 'kecak'\n@cocotb.test\nasync def t(dut): pass\n",
            "'kecak', which is no",
        ),
        ("a", HEAD + "TOPLEVEL = 'absent'\n@cocotb.test\nasync def t(dut): pass\n", "no Verilog module"),
    ],
)
def test_a_mistake_in_a_users_module_is_explained(tmp_path, name, text, complaint):
    folder = with_tests(tmp_path / "theirs", **{name: text})
    assert complaint in vexsaber("verify", "--with", folder, "--test", "theirs.", status=2)


USERS_TESTS = """
import os
import random
import pytest
from cocotb.triggers import RisingEdge
from helper import LANES
from vexsaber.support.errors import InputError, ResultError
from vexsaber.isa.encoding import encode

@cocotb.test()
async def passes(dut):
    bench = Bench(dut)
    assert await bench.execute("sub", rs1=3, rs2=4) == 2**32 - 1
    assert await bench.execute("vadd.h", va=LANES, vb=[-3] * 8) == [lane - 3 for lane in LANES]
    assert await bench.execute("vld", rs1=BUFFER, offset=4, memory=bytes(4) + b"\\xff" * 16) == [-1] * 4
    assert await bench.execute("vst", va=[1, 2, 3, 4], rs1=BUFFER, offset=0) is None
    assert bench.read(BUFFER + 4, 4) == bytes([2, 0, 0, 0])
    assert (await bench.run([encode("addi", 5, 0, 42)])).x[5] == 42
    with pytest.raises(InputError, match="takes va, vb"):
        await bench.execute("vadd.h", va=LANES)
    with pytest.raises(ResultError, match="load fault"):
        await bench.execute("vld", rs1=0, offset=0)

@cocotb.test()
async def fails(dut):
    assert random.getrandbits(64) == 0, "<\\x1b[2J&"

@cocotb.test()
async def hangs(dut):
    Bench(dut, most_cycles=100)
    await RisingEdge(dut.bus_error)
    await RisingEdge(dut.bus_error)

@cocotb.test()
async def crashes(dut):
    os._exit(0)

@cocotb.test(skip=True)
async def skipped(dut):
    assert False
"""


def test_a_users_own_tests_with_junit_and_a_replay(tmp_path):
    folder = with_tests(tmp_path / "my tests", test_it=HEAD + USERS_TESTS, helper="LANES = [*range(8)]")
    before = sorted(tmp_path.rglob("*"))
    junit = tmp_path / "out" / "junit.xml"
    arguments = "verify", "--with", folder, "--test", "Test_It", "--junit", junit
    printed = vexsaber(*arguments, "--seed", 5, status=1, cwd=tmp_path)
    assert "1 passed, 3 failed, 1 skipped" in printed
    assert "test_it.py:28" in printed
    assert "\x1b" not in printed
    assert sorted(tmp_path.rglob("*")) == sorted([*before, junit.parent, junit])

    cases = {name.removeprefix("my tests.test_it."): result for name, result in junit_cases(junit).items()}
    assert (cases["passes"], cases["skipped"].tag) == (None, "skipped")
    assert "most_cycles=100" in cases["hangs"].get("message")
    assert "ended badly" in cases["crashes"].get("message")

    drawn = re.search(r"assert \d+ == 0", cases["fails"].get("message"))[0]
    _, *replay, _ = shlex.split(cases["fails"].text.rpartition("Replay: ")[2])
    assert drawn in vexsaber(*replay, status=1)
    assert drawn not in vexsaber(*replay, "--seed", 6, status=1)


def test_waves_and_coverage(tmp_path):
    printed = vexsaber("verify", "--test", "serial_link.a_restart", "--waves", "--coverage", cwd=tmp_path)
    (waves,) = (tmp_path / "build" / "waves").iterdir()
    assert "io_socReset" in waves.read_text()
    lines_hit, lines, toggles_hit, toggles = counts(printed, "SerialLink")
    assert 0 < lines_hit < lines
    assert 0 < toggles_hit < toggles
    annotated = (tmp_path / "build" / "coverage" / "annotated" / "BoardTop.v").read_text()
    assert re.search(r"^%000000 .*transmit_pinged", annotated, re.MULTILINE)


def counts(printed, row):
    cells = re.search(rf"^{row} +(.*)", printed, re.MULTILINE)[1].replace(",", "").split()
    return [int(cell) for number, cell in enumerate(cells) if number % 3 != 2]


@pytest.mark.slow
def test_coverage_of_the_soc(tmp_path):
    arguments = "--soc", "base", "--test", "random_programs", "--coverage", "--out", tmp_path
    printed = vexsaber("verify", *arguments)
    assert "Not met" not in printed
    assert counts(printed, "traps") == [5, 5]
    lines_hit, lines, toggles_hit, toggles = counts(printed, "total")
    assert lines / 2 < lines_hit < lines
    assert toggles / 2 < toggles_hit < toggles


def test_the_replay_restores_the_soc(tmp_path):
    scaffold.write(tmp_path / "mine")
    with extensions.using(tmp_path / "mine") as path:
        base, full = BASE.on(path), FULL.on(path)
        for rung, settings in [(full, []), (full, ["mine=off", "beats=4"]), (base, []), (base, ["mine=off"])]:
            soc = regression.soc_to_verify(rung, settings)
            words = shlex.split(regression.Summary(soc, 0).replay("any"))
            replayed = words[words.index("--set") + 1].split(",") if "--set" in words else []
            assert regression.soc_to_verify(rung, replayed) == soc


def test_a_wrong_line_of_verilog_names_its_instruction(tmp_path):
    """With no test of the user's. The extension's other instruction still passes."""
    folder = tmp_path / "mine"
    scaffold.write(folder)
    shutil.rmtree(folder / "cocotb_tests")
    verilog = folder / "rtl" / "mine_mac.v"
    assert "a_hi * t0" in verilog.read_text()
    verilog.write_text(verilog.read_text().replace("a_hi * t0", "a_hi * t1"))
    junit = tmp_path / "junit.xml"
    arguments = "--soc", "base", "--with", folder, "--test", "operands/of=mine", "--junit", junit
    printed = vexsaber("verify", *arguments, status=1)
    assert re.search(r"differ at \w+, in `mine_mac\.h v", printed)
    failed = {name.partition("=")[2]: result is not None for name, result in junit_cases(junit).items()}
    assert failed == {"mine_taps": False, "mine_mac.h": True, "mine_mac.hx": True}
