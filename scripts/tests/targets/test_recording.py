"""Traces, waveforms and profiles: what they hold, and that they stay within bounds."""

import json
import os
import re
import select
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from debugging import FAULTS, faulty, line_of, program_of
from support import BASE, EXAMPLES, FULL, PROGRAM, SCHEMES, vexsaber

from vexsaber.measure import profiling
from vexsaber.measure.bench import measure
from vexsaber.measure.point import Point
from vexsaber.schemes.impls import NamedImpl
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Simulator
from vexsaber.targets.debug.instruction_trace import trace_for_text

INSTRUCTION = re.compile(r"^ *(\d+)  [0-9a-f]{8}  [0-9a-f]{8}  (.*)", re.MULTILINE)
ENDLESS = "--soc", "base", "--max-cycles"


def test_a_trace_has_every_instruction_with_its_result_and_accounts_for_every_cycle(tmp_path):
    vexsaber("run", faulty("wild_store").elf, "--soc", "base", "--trace", "t.txt", cwd=tmp_path, status=1)
    text = (tmp_path / "t.txt").read_text()
    lines = INSTRUCTION.findall(text)
    for (before, _), (cycle, rest) in pairwise(lines):
        stalls = re.findall(r"(\d+) (?:fetch|scalar operand|drain)", rest)
        assert int(cycle) - int(before) == 1 + sum(map(int, stalls)), rest
    assert re.search(r"# main\n(.*\n)*.*addi a0, zero, 32 +a0 = 00000020", text)
    assert re.search(r"sw ra, 12\(sp\) +\[800\w{5}\] = 800\w{5}", text)
    assert text.endswith("trap with mcause = 00000007 and mtval = 00001000\n")


def test_a_trace_of_one_function_has_its_vectors(tmp_path):
    options = "--trace", "t.txt", "--function", "scale_and_add", "--lockstep"  # which needs the whole run
    assert "match the model" in vexsaber("run", EXAMPLES / "vector_sum.c", *options, cwd=tmp_path)
    text = (tmp_path / "t.txt").read_text()
    assert re.findall(r"^# (\w+)$", text, re.MULTILINE) == ["scale_and_add"]
    assert text.count("vmla.hx v1, v0, a2") == 8
    assert "v1 = 00040001 000a0007 0010000d 00160013" in text
    assert "vector operand" in text


@pytest.mark.slow
def test_a_trace_takes_a_range_of_cycles_and_stops_at_its_size(tmp_path):
    options = "--trace", "t.txt", "--from-cycle", 1000, "--max-mb", 1
    printed = vexsaber("run", faulty("spin").elf, *ENDLESS, 100_000, *options, cwd=tmp_path, status=1)
    text = (tmp_path / "t.txt").read_text()
    assert 999_000 < len(text) <= 1_000_000
    assert int(INSTRUCTION.search(text)[1]) in range(1000, 1005)
    assert "t.txt ends before cycle" in printed


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--function main", "need --trace, --waves or --fst"),
        ("--trace t.txt --function absent", "has no function absent"),
        ("--trace t.txt --from-cycle 5 --to-cycle 4", "comes before"),
        ("--trace a.elf", "has another use for it"),
    ],
)
@pytest.mark.slow
def test_bad_options(tmp_path, options, complaint):
    (tmp_path / "a.elf").write_bytes(content := faulty("spin").elf.read_bytes())
    assert complaint in vexsaber("run", "a.elf", *options.split(), cwd=tmp_path, status=2)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == {"a.elf": content}


def times_in(file):
    text = (
        subprocess.check_output(["fst2vcd", file], text=True) if file.suffix == ".fst" else file.read_text()
    )
    assert "trace_retire_pc" in text
    return [int(time) for time in re.findall(r"^#(\d+)$", text, re.MULTILINE)]


@pytest.mark.slow
@pytest.mark.parametrize(("option", "name"), [("--waves", "firmware.vcd"), ("--fst", "firmware.fst")])
def test_waveforms_take_a_window_and_stop_at_their_size(tmp_path, option, name):
    def record(fault, *options):
        printed = vexsaber(
            "run", faulty(fault).elf, *ENDLESS, 50_000, option, *options, cwd=tmp_path, status=1
        )
        return printed, times_in(tmp_path / name)

    assert record("spin", "--from-cycle", 100, "--to-cycle", 199)[1] == [*range(200, 400)]
    _, times = record("smash", "--function", "fill")
    assert times[0] > 60
    assert 20 < len(times) < 400
    printed, times = record("recurse", "--max-mb", 1)
    assert f"{name} ends before cycle {(times[-1] + 1) // 2:,}" in printed
    assert 300_000 < (tmp_path / name).stat().st_size <= 1_000_000


@pytest.mark.parametrize(
    "output",
    [
        "traces",
        "profile",
        pytest.param("waves.vcd", marks=pytest.mark.slow),
        pytest.param("waves.fst", marks=pytest.mark.slow),
    ],
)
def test_a_full_disk_is_named(tmp_path, output):
    (file := tmp_path / output).symlink_to("/dev/full")
    value = (trace_for_text(file),) if output == "traces" else file
    with pytest.raises(InputError, match=f"cannot write {file}: No space left on device"):
        Simulator(BASE, 20_000, **{file.stem: value}).run(faulty("spin"), print)


def test_the_simulator_ends_with_a_command_that_is_killed(tmp_path):
    image = program_of('#include <stdio.h>\nint main(void) { puts("running"); for (;;) {} }')
    command = [PROGRAM, "run", image.elf, *ENDLESS, str(10**12)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        (child,) = Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()
        simulator = os.pidfd_open(int(child))
        run.kill()
    assert select.select([simulator], [], [], 120)[0]
    os.close(simulator)


RECURSION = """
__attribute__((noipa)) int odd(int n);
__attribute__((noipa)) int even(int n) {{ return n < 2 ? n : odd(n - 1) + odd(n - 2) + 1; }}
__attribute__((noipa)) int odd(int n) {{ return n < 2 ? n : even(n - 1) + even(n - 2) + 2; }}
__attribute__((noipa)) int deep(int n) {{ volatile int kept = n; return n ? deep(n - 1) + kept : 0; }}
int main(void) {{ return !(even({n}) + deep(100 * {n})); }}
"""


def test_a_profile_does_not_grow_with_a_recursion(tmp_path):
    def profile(n):
        image = program_of(RECURSION.format(n=n))
        Simulator(BASE, profile=tmp_path / "counts").run(image, print)
        (sample,) = profiling.read(tmp_path / "counts", image)
        return sample, len(json.loads((tmp_path / "counts").read_text())["frames"])

    (_, few), (sample, many) = profile(6), profile(18)
    assert many == few
    assert {stack[2:] for stack in sample.stacks if stack[-1] == "odd"} == {("even", "odd")}
    assert sample.profile.functions["deep"] > 1800 * 10
    assert sum(sample.stacks.values()) == pytest.approx(sum(sample.profile.stalls.values()), abs=5)


def test_a_profile_after_a_hang_has_its_lines():
    printed = vexsaber("run", faulty("spin").elf, *ENDLESS, 100_000, "--lines", status=1)
    assert re.search(rf"{line_of(FAULTS, 'the loop')} +spin +99,\d\d\d", printed)
    assert "the firmware hangs" in printed


def test_progress_is_reported_in_a_long_run():
    seen = []
    with pytest.raises(ResultError, match="hangs"):
        Simulator(BASE, 2_000_001, progress=lambda _, cycles: seen.append(cycles)).run(faulty("spin"), print)
    assert seen == [1_000_000, 2_000_000]


DETOURS = """
#include <setjmp.h>
#include "platform/platform.h"
jmp_buf back;
__attribute__((interrupt("machine"))) void tick(void) { VX_REGISTER(VX_TIMER) = 61; }
__attribute__((noipa)) void dive(volatile int n) { if (n) dive(n - 1); else longjmp(back, 1); n = 0; }
__attribute__((noipa)) void afterwards(void) { for (volatile int i = 0; i < 50; i++) {} }
int main(void) {
    __asm__ volatile("csrw mtvec, %0; csrw mie, %1; csrsi mstatus, 8" : : "r"(tick), "r"(128));
    VX_REGISTER(VX_TIMER) = 61;
    for (volatile int i = 0; i < 20; i++) if (!setjmp(back)) dive(5);
    afterwards();
}
"""


def test_a_profile_follows_longjmp_and_interrupts(tmp_path):
    Simulator(BASE, profile=tmp_path / "counts").run(image := program_of(DETOURS), print)
    (sample,) = profiling.read(tmp_path / "counts", image)
    assert {stack[1:] for stack in sample.stacks if "afterwards" in stack} == {
        ("main", "afterwards"),
        ("main", "afterwards", "tick"),
    }


def test_bench_gives_the_profile_of_a_call_that_hangs():
    point = Point(SCHEMES["saber"], FULL, NamedImpl("toeplitz"))
    with pytest.raises(
        ResultError, match=r"(?s)hangs.*\n  crypto_kem_keypair\w* at .*function of that call:\n +[\d,]+  \w+"
    ):
        measure(point, Simulator(FULL, max_cycles=6000), profile=True)
