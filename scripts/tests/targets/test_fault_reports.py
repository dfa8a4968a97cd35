"""What a trap, a hang and a stray store say of where they happened."""

import re
import subprocess
from dataclasses import replace

import pytest
from debugging import ASSEMBLY, FAULTS, faulty, faulty_sources, line_of
from support import BASE, board_of, vexsaber

from vexsaber.build.firmware import build_callable
from vexsaber.build.image import Image
from vexsaber.support.errors import ResultError
from vexsaber.targets import Simulator
from vexsaber.tools import toolchain

CALLERS = [line_of(FAULTS, "the call in middle"), line_of(FAULTS, "the call in main")]
STORE = [line_of(FAULTS, "the store"), line_of(FAULTS, "the inlined call")]
BELOW_ASSEMBLY = [*STORE, line_of(ASSEMBLY, "the call in assembly"), line_of(FAULTS, "the call of assembly")]


class AsOnABoard(Simulator):
    """The firmware's own handler reports the trap."""

    def _options(self, image):
        return (option for option in super()._options(image) if "fatal_handler" not in option)


def report(image, target=Simulator, max_cycles=300_000):
    with pytest.raises(ResultError) as failure:
        target(BASE, max_cycles).run(image, print)
    return str(failure.value)


def backtrace(text):
    return re.findall(r"([\w.]+:\d+)", text.partition("Backtrace")[2].partition("Registers")[0])


@pytest.mark.parametrize("target", [Simulator, AsOnABoard])
@pytest.mark.parametrize(
    ("fault", "lines"),
    [
        ("wild_store", STORE),
        ("below_assembly", BELOW_ASSEMBLY),
        ("below_alloca", [*STORE, line_of(FAULTS, "the call beside alloca")]),
        ("null_call", [line_of(FAULTS, "the null call")]),
    ],
)
def test_a_backtrace_has_each_callers_line(fault, lines, target):
    text = report(faulty(fault), target)
    assert backtrace(text) == [*lines, *CALLERS]
    assert "It ends here" not in text


def test_a_trap_has_its_line_and_the_same_registers_from_either_side():
    simulated, reported = (report(faulty("wild_store"), target) for target in (Simulator, AsOnABoard))
    assert re.match(rf"the firmware trapped at .*{STORE[0]}, `sw a0, .*store to 0x00001000", simulated)
    assert " a0 00000020" in simulated
    assert simulated.partition("\nLast instructions")[0] == reported


def test_a_smashed_stack_shows_the_return_and_the_load_of_its_address():
    text = report(faulty("smash"))
    assert re.search(rf"It returned there from .*smash.*{line_of(FAULTS, 'the return')}", text)
    assert re.search(r"lw ra, \d+\(sp\) +40404040 +smash at", text)
    assert "the return address is 0x40404040, so the stack was probably overwritten" in text


@pytest.mark.parametrize("target", [Simulator, AsOnABoard])
def test_the_word_that_ran_is_shown(target):
    text = report(faulty("overwrite"), target)
    assert "`lw a0, 0(zero)`: load from 0x00000000" in text
    assert "It was `addi a0, a0, 1`" in text


def test_a_deep_recursion_takes_one_line():
    text = report(faulty("recurse"))
    assert "its stack overflowed" in text
    assert re.search(rf"{line_of(FAULTS, 'the recursion')} .*, \d,\d\d\d times", text)
    assert backtrace(text)[-2:] == CALLERS


@pytest.mark.parametrize("max_cycles", range(2000, 2003))
def test_a_hang(max_cycles):
    text = report(faulty("spin"), max_cycles=max_cycles)
    assert backtrace(text) == [line_of(FAULTS, "the loop"), *CALLERS]
    assert len(text.partition("Last instructions")[2].splitlines()) == 17


def test_a_measured_call_is_traced_back_to_its_function():
    for fault, first in (
        ("below_assembly", BELOW_ASSEMBLY),
        ("overwrite", [line_of(FAULTS, "the overwriting")]),
    ):
        image = build_callable(faulty_sources(fault), BASE)
        with Simulator(BASE).start(image) as session, pytest.raises(ResultError) as failure:
            session.call("middle", 32)
        assert backtrace(str(failure.value)) == [*first, CALLERS[0]]
        assert first[0] in str(failure.value).splitlines()[0]


def test_without_debugging_information_there_are_still_functions(tmp_path):
    elf = tmp_path / "stripped.elf"
    subprocess.run([toolchain.binutil("strip"), "-g", faulty("wild_store").elf, "-o", elf], check=True)
    assert re.search(r"wild_store \(.*\n  middle \(.*\n  main \(", report(Image.load(elf, BASE)))
    assert "store to 0x00001000" in report(replace(faulty("wild_store"), symbols={}, functions=(), elf=None))


def test_a_suffix_that_run_does_not_take_is_named(tmp_path):
    (tmp_path / "app.cpp").write_text("int main() {}")
    assert "app.cpp has the suffix .cpp" in vexsaber("run", "app.cpp", cwd=tmp_path, status=2)


@pytest.mark.slow
def test_a_board_gives_a_backtrace_and_then_runs_on():
    with board_of("base") as port:
        text = vexsaber("run", faulty("below_assembly").elf, "--port", port, status=1)
        assert backtrace(text) == [*BELOW_ASSEMBLY, *CALLERS]
        assert "store to 0x00001000" in vexsaber("run", faulty("wild_store").elf, "--port", port, status=1)


@pytest.mark.slow
def test_clangs_inlined_calls_are_shown(tmp_path):
    """Here the inlined instructions are not in one piece."""
    (tmp_path / "app.c").write_text(
        "static void put(int *place, int value) { *(volatile int *)place = value; }\n"
        "static void fill(int *places) { for (int i = 0; i < 3; i++) put(places + i, i); }\n"
        "int main(void) { fill((int *)0x1000); return 6; }\n"
    )
    text = vexsaber("run", "app.c", "--soc", "base", "--compiler", "clang", cwd=tmp_path, status=1)
    assert backtrace(text) == ["app.c:1", "app.c:2", "app.c:3"]
