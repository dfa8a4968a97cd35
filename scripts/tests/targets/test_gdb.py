"""`run --gdb`, with the real GDB."""

import functools
import re
import shlex
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from debugging import faulty, line_of
from support import EXAMPLES, FIRMWARE, FULL, PROGRAM, vexsaber

from vexsaber.support.paths import ROOT
from vexsaber.targets import Simulator
from vexsaber.targets.debug.registers import registers_of

SOURCE = FIRMWARE / "debugged.c"
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL, "text": True}


@contextmanager
def started(command):
    with subprocess.Popen([*map(str, command)], **PIPES) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def waiting(program, soc, *options):
    """The run, and the command for GDB that it prints."""
    with started([PROGRAM, "run", program, "--soc", soc, "--gdb", 0, *options]) as run:
        assert any("Waiting for GDB" in line for line in run.stdout)
        yield run, shlex.split(run.stdout.readline())


def batch(commands):
    return ["-nx", "-batch", *(word for command in commands.split(";") for word in ("-ex", command.strip()))]


def debug(commands, program=SOURCE, soc="base", options=()):
    """What GDB printed, what the run printed, and its exit status."""
    with waiting(program, soc, *options) as (run, gdb):
        session = subprocess.run([*gdb, *batch(commands)], **PIPES, timeout=300)
        return session.stdout, run.stdout.read(), run.wait()


def values(session):
    return re.findall(r"^\$\d+ = (.*)", session, re.MULTILINE)


@functools.cache
def undisturbed(soc):
    return re.search(r"total .*\n", vexsaber("run", SOURCE, "--soc", soc, status=10))[0]


def test_breakpoints_steps_and_watchpoints_change_no_cycle():
    session, output, status = debug(
        "break add; continue; continue; print term; print total; backtrace; delete; finish; step;"
        "watch total; continue; delete; print $minstret; stepi 9; print $minstret;"
        "rwatch lanes[7]; continue; print lanes; x/wx 0; continue"
    )
    term, total, before, after, lanes = values(session)
    assert (term, total, int(after) - int(before), lanes) == ("6", "1", 9, "{1, 2, 3, 4, 5, 6, 7, 8}")
    assert re.search(rf"#0 +add \(term=.*6\).*\n#1 .* main .*{line_of(SOURCE, 'the call')}", session)
    assert "Value returned is $3 = 3" in session
    assert "Old value = 3\nNew value = 6" in session
    assert "Value = 8" in session
    assert "Cannot access memory at address 0x0" in session
    assert "exited with code 012" in session
    assert (output, status) == (undisturbed("base"), 10)


def test_registers_and_memory_can_be_changed_and_functions_called():
    session, output, status = debug(
        "break *add; continue; delete; set $a0 = 30; stepi; print $pc == add + 4; set var lanes[7] = -5;"
        "finish; print add(300); continue"
    )
    assert values(session) == ["1", "110"]
    assert ("total 119, lane -5" in output, status) == (True, 119)


def test_all_registers_in_one_packet_and_a_breakpoint_of_an_unknown_kind():
    session, _, status = debug(
        "set remote set-register-packet off; break *add; continue; delete; set $a0 += 60;"
        "maintenance packet G00; maintenance packet Z9,0,4; continue"
    )
    assert re.findall(r'received: "(.*)"', session) == ["E01", ""]
    assert status == 30


def test_vector_registers_and_custom_instructions():
    steps = "stepi;" * 10
    session, output, _ = debug(
        f"break *double_lanes; continue; display/i $pc; {steps} print $v1.i16; print $v2.u32[0];"
        "print $carry; continue",
        soc="full",
    )
    assert values(session) == ["{1, 2, 3, 4, 5, 6, 7, 8}", str(0x0004_0002), "0"]
    assert "vadd.h\tv2, v1, v1" in session
    assert len(re.findall(r"^=> .*\tloop\t", session, re.MULTILINE)) == 2
    assert output == undisturbed("full")


@pytest.mark.slow
def test_a_vector_register_can_be_changed_and_its_store_watched():
    to_the_addition = (
        "python while 'vadd' not in gdb.execute('x/i $pc', to_string=True): gdb.execute('stepi')"
    )
    session, output, _ = debug(
        f"break *double_lanes; continue; {to_the_addition}; set $v1.i16[7] = 21; watch lanes[7]; continue;"
        "delete; continue",
        soc="full",
    )
    assert "Old value = 8\nNew value = 42" in session
    assert "lane 42" in output


@pytest.mark.slow
def test_the_twins_are_the_registers_16_to_31():
    session, _, _ = debug(
        "break *load_pair; continue; stepi 4; print $v3.i32; print $v19.i32; print $twinpredicate; continue",
        soc="wide",
    )
    assert values(session) == ["{1, 2, 3, 4}", "{-5, 6, 7, 8}", "3"]


def test_ctrl_c_and_a_gdb_that_is_told_only_the_port():
    commands = "break main; continue; set var spins = 1; continue; frame; set var spins = 0; detach"
    with waiting(SOURCE, "base") as (run, gdb):
        port = int(gdb[-1].rpartition(":")[2])
        sockets = Path("/proc/net/tcp").read_text()
        assert re.findall(rf"(\w+):{port:04X} \S+ 0A", sockets) == ["0100007F"]  # 127.0.0.1
        with started([gdb[0], *batch(f"{gdb[-1]}; {commands}")]) as session:
            assert run.stdout.readline() == "spinning\n"
            session.send_signal(signal.SIGINT)
            assert "received signal SIGINT" in session.stdout.read()
        assert (run.wait(), "total 10" in run.stdout.read()) == (10, True)


def test_a_trap_stops_in_gdb_and_then_ends_the_run():
    session, output, status = debug("continue; backtrace; continue", faulty("wild_store").elf)
    assert re.search(
        r"(?s)received signal SIGSEGV.*#0 .*put.* middle .*terminated with signal SIGSEGV", session
    )
    assert ("store to 0x00001000" in output, status) == (True, 1)


@pytest.mark.slow
def test_a_hang_stops_in_gdb_and_quitting_ends_the_run():
    session, output, status = debug("continue", faulty("spin").elf, options=["--max-cycles", 5000])
    assert re.search(r"(?s)received signal SIGXCPU.*spin", session)
    assert (output, status) == ("error: GDB killed the program\n", 1)


@pytest.mark.slow
def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in vexsaber("run", SOURCE, "--gdb", port, status=2)


def test_every_register_is_found_in_the_rtl():
    with Simulator(FULL).boot(faulty("spin")) as simulation:
        for register in [*registers_of(FULL).values()][1:]:
            register.write(simulation.harness, 0x88)
            assert register.read(simulation.harness) & 0x88, register.name


def test_the_manuals_worked_example():
    """Addresses and cycles move with the platform's code, so they are not compared."""

    def without_places(text):
        return re.sub(r"(?m)^ +\d+ |(0x)?800\w{5}|\(\.\.\.\) |\((values|count)=.*\) ", "", text)

    report, dialogue = re.findall(r"(?s)```console\n(.*?)```", (ROOT / "docs" / "debugging.md").read_text())
    command, *shown = report.splitlines()
    printed = without_places(vexsaber(*command.split()[2:], cwd=EXAMPLES, status=1))
    session, *_ = debug(";".join(re.findall(r"\(gdb\) (.*)", dialogue)), EXAMPLES / "overrun.c")
    answers = [line for line in dialogue.splitlines() if not line.startswith("(gdb)")]
    assert [line for line in shown if line != "..." and without_places(line) not in printed] == []
    assert [line for line in answers if without_places(line) not in without_places(session)] == []
