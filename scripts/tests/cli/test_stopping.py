"""A command that is told to stop leaves no process running and no temporary file."""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from debugging import program_of
from result_rows import build_rows, save
from support import PROGRAM

EACH_SIGNAL = pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=lambda each: each.name)
ENDLESS = "--scheme", "lightsaber", "--soc", "base", "--impl-dir", "kem", "--max-cycles", 10**12


def processes_of(scratch):
    """They are known by the temporary folder that they inherit, as orphans have lost their parent."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR", "").startswith(str(scratch)):
                found.append((process, process.name()))
    return found


def stop(folder, number, arguments, is_ready, *, send=os.kill):
    """Signal the command once `is_ready(names of its processes)`. Returns what it printed."""
    (scratch := folder / "tmp").mkdir()
    env = os.environ | {"TMPDIR": str(scratch), "PATH": f"{folder}:{os.environ['PATH']}"}
    with (log := folder / "printed").open("w") as printed:
        command = subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            cwd=folder,
            env=env,
            stdout=printed,
            stderr=printed,
            start_new_session=True,
        )
    try:
        while not is_ready([name for _, name in processes_of(scratch)]):
            assert command.poll() is None, log.read_text()
            time.sleep(0.05)
        send(command.pid, number)
        assert command.wait() == 130, log.read_text()
        assert processes_of(scratch) == []
    finally:
        for process, _ in processes_of(scratch):
            process.kill()
        command.wait()
    assert [*scratch.iterdir()] == []
    assert "Traceback" not in log.read_text()
    return log.read_text()


@pytest.fixture
def endless_folder(tmp_path):
    """It reads a custom CSR, so the emulator soon leaves it to a simulator."""
    (tmp_path / "kem").mkdir()
    loop = 'for (;;) { __asm__ volatile("csrr zero, %0" : : "i"(VX_CSR_FEATURES)); }'
    (tmp_path / "kem" / "kem.c").write_text(
        "#include <vexsaber/isa.h>\n"
        + "".join(f"int crypto_kem_{op}() {{ {loop} }}\n" for op in ("keypair", "enc", "dec"))
    )
    return tmp_path


@EACH_SIGNAL
def test_a_sweep_stops_its_workers(endless_folder, number):
    stop(endless_folder, number, ["sweep", *ENDLESS, "--json", "a.json"], lambda names: "simulator" in names)


def test_an_interrupted_bench_keeps_the_earlier_file_and_what_it_measured(endless_folder):
    earlier = save(endless_folder / "a.json", build_rows("base", "ntt", 1000)).read_text()
    part = endless_folder / "a.json.incomplete"
    arguments = "bench", *ENDLESS, "--seeds", 1, "--profile", "--json", "a.json"
    printed = stop(endless_folder, signal.SIGTERM, arguments, lambda _: part.exists())
    assert (endless_folder / "a.json").read_text() == earlier
    assert "The earlier a.json is left as it was" in printed
    content = json.loads(part.read_text())
    assert "incomplete" in content["provenance"]
    assert len(content["results"]) == 3


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["the command", "its group"])
def test_a_hang_up_completes_the_trace(tmp_path, send):
    image = program_of('#include <stdio.h>\nint main(void) { puts("running"); for (;;) {} }')
    arguments = "run", image.elf, "--soc", "base", "--max-cycles", 10**12, "--trace", "t.txt", "--max-mb", 1
    stop(tmp_path, signal.SIGHUP, arguments, lambda _: (tmp_path / "printed").read_text(), send=send)
    assert "# main" in (tmp_path / "t.txt").read_text()


@EACH_SIGNAL
def test_a_tool_is_stopped_with_its_children_and_loses_its_files(tmp_path, number):
    (tool := tmp_path / "vivado").write_text(
        f'#!/bin/sh\n[ "$1" = -version ] && exec echo {tmp_path}\n'
        f"mktemp\npwd > {tmp_path}/work\nsleep 9999\nexit\n"
    )
    tool.chmod(0o755)
    arguments = "bitstream", "--soc", "base", "--flow", "vivado", "--out", "project"
    stop(tmp_path, number, arguments, lambda names: "sleep" in names)
    assert not Path((tmp_path / "work").read_text().strip()).exists()
