"""Measuring over a serial port, through the virtual board and a faulty line."""

import json
import os
import pty
import random
import select
import threading
import tty
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
import serial
from support import BASE, EXAMPLES, FULL, SCHEMES, board_of, vexsaber

from vexsaber.build import protocol
from vexsaber.build.includes import text_folder
from vexsaber.extensions import NO_EXTENSIONS
from vexsaber.fpga import link, virtual
from vexsaber.fpga.loader import Loader
from vexsaber.fpga.target import connect
from vexsaber.soc import RUNGS
from vexsaber.support.errors import ResultError
from vexsaber.targets import Simulator


@contextmanager
def line(port, tamper):
    """A port in front of `port`. `tamper(count, byte)` gives bytes, or None to unplug."""
    near, far = pty.openpty()
    tty.setraw(far)
    board, stop = os.open(port, os.O_RDWR | os.O_NOCTTY), threading.Event()

    def relay():
        counts = {near: 0, board: 0}
        with suppress(TypeError):  # from joining a None
            while not stop.is_set():
                for source in select.select([near, board], [], [], 0.05)[0]:
                    data = os.read(source, 256)
                    passed = [tamper(n, bytes([byte])) for n, byte in enumerate(data, counts[source])]
                    counts[source] += len(data)
                    os.write(board if source == near else near, b"".join(passed))
        os.close(near)

    (thread := threading.Thread(target=relay)).start()
    try:
        yield os.ttyname(far)
    finally:
        stop.set()
        thread.join()
        os.close(board)
        os.close(far)


def figures(file):
    rows = json.loads(file.read_text())["results"]
    return [[row[key] for key in ("soc", "op", "cycles", "instructions", "ram_bytes")] for row in rows]


def test_figures_equal_those_of_direct_simulation(tmp_path):
    options = "bench", "--scheme", "lightsaber", "--soc", "base", "--seeds", 1, "--json"
    with board_of("base") as port:
        table = vexsaber(*options, tmp_path / "board.json", "--port", port)
    vexsaber(*options, tmp_path / "direct.json")
    assert figures(tmp_path / "board.json") == figures(tmp_path / "direct.json")
    assert "simulated virtual board" in table


def cycles_on(target, scheme, soc):
    with target.start(scheme.image(soc, "ntt")) as session:
        return [
            (call.cycles, call.instructions, call.stack_bytes)
            for call in scheme.exercise(session, 1).values()
        ]


@pytest.mark.slow
def test_a_board_runs_the_lower_rungs_and_the_largest_buffers_in_the_cycles_of_simulation():
    builds = [*((SCHEMES["lightsaber"], soc) for soc in RUNGS.values()), (SCHEMES["ml-dsa-87"], FULL)]
    with board_of("full") as port:
        with connect(port, 10**8, NO_EXTENSIONS) as board:
            for scheme, soc in builds:
                assert cycles_on(board, scheme, soc) == cycles_on(Simulator(soc), scheme, soc)
        options = "--scheme", "lightsaber", "--soc", "vector", "--seeds", 1, "--port", port
        assert "vector on full" in vexsaber("bench", *options)


def test_a_noisy_line_costs_only_time(seed):
    chance = random.Random(seed)

    def noise(_, byte):
        """One byte in 1,000, in both directions, is lost, flipped in a bit, replaced, or gains another."""
        if chance.randrange(1000):
            return byte
        other = bytes([chance.choice([chance.randrange(256), protocol.START, protocol.END, link.ESCAPE])])
        return chance.choice([b"", bytes([byte[0] ^ (1 << chance.randrange(8))]), other, other + byte])

    scheme = SCHEMES["lightsaber"]
    with board_of("base") as port, line(port, noise) as noisy, connect(noisy, 10**8, NO_EXTENSIONS) as board:
        assert cycles_on(board, scheme, BASE) == cycles_on(Simulator(BASE), scheme, BASE)


def test_a_ping_with_a_flipped_bit_restarts_nothing():
    def until_idle(board):
        return b"".join(iter(board.receive, b""))

    with board_of("base") as port, closing(link.SerialLink(port)) as board, Path(port).open("wb", 0) as raw:
        Loader(board).find()
        until_idle(board)
        for bit in range(8):
            raw.write(bytes([link.ESCAPE, link.PING ^ (1 << bit)]))
        assert until_idle(board) == b""
        board.restart()
        assert until_idle(board) == b"VexSaber\r\n"


def test_a_damaged_status_is_not_believed():
    """It could tell of a halt, or of 130 million cycles gone, while the firmware is at work."""
    busy, idle, halted = 0x05, 0x25, 0x65
    statuses = [busy, busy, busy - 1, busy, halted, busy, busy, busy, idle, idle]
    near, far = pty.openpty()

    def answer_pings():
        while statuses and select.select([near], [], [], 10)[0]:
            if os.read(near, 1)[0] == link.PING:
                os.write(near, bytes([link.ESCAPE, statuses.pop(0)]))

    with closing(link.SerialLink(os.ttyname(far))) as board:
        threading.Thread(target=answer_pings, daemon=True).start()
        assert (board.receive(), statuses, board.halted, board.cycles_waited) == (b"", [], False, 0)
    os.close(near)
    os.close(far)


def test_refusals_a_hang_and_recovery(tmp_path):
    (hang := tmp_path / "hang.c").write_text("int main(void) { for (;;) {} }")
    with board_of("base") as port:
        assert "cannot run `full` firmware" in vexsaber("kat", "--soc", "full", "--port", port, status=2)
        with serial.Serial(port, exclusive=True):
            assert "another program is using it" in vexsaber("bench", "--port", port, status=2)
        assert "the firmware hangs" in vexsaber("run", hang, "--port", port, "--max-cycles", 1000, status=1)
        assert "without the Keccak unit" in vexsaber("run", EXAMPLES / "hello.c", "--port", port)


@pytest.mark.slow
def test_a_disconnect_keeps_the_finished_results(tmp_path):
    file = tmp_path / "out.json"
    with board_of("base") as port, line(port, lambda _, byte: None if file.exists() else byte) as cut:
        options = "--scheme", "lightsaber", "--impl", "ntt,lean", "--json", file
        assert "was disconnected" in vexsaber("bench", *options, "--port", cut, status=2)
    assert len(figures(file)) == 3


def test_a_board_that_falls_silent():
    with board_of("base") as port, line(port, lambda count, byte: byte * (count < 3000)) as dying:
        assert "has stopped answering" in vexsaber("kat", "--limit", 1, "--port", dying, status=2)


def test_wrong_ports(tmp_path):
    assert "there is no such port" in vexsaber("bench", "--port", tmp_path / "absent", status=2)
    (tmp_path / "file").touch()
    assert "not a serial port" in vexsaber("bench", "--port", tmp_path / "file", status=2)
    ends = pty.openpty()
    assert "nothing answers" in vexsaber("bench", "--port", os.ttyname(ends[1]), status=2)
    for end in ends:
        os.close(end)


@pytest.mark.parametrize(
    ("soc", "right", "wrong", "complaint"),
    [
        pytest.param(
            BASE,
            "io_data_banks_1_payload_row[11:0]",
            "io_data_banks_1_payload_row[11:0] & 12'hbff",
            "RAM at",
            id="ram",
        ),
        pytest.param(
            BASE,
            "aULow * execute_MulPlugin_bULow)",
            "aULow * execute_MulPlugin_bULow | 1)",
            "from mul",
            id="dsp",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            BASE.with_settings(["toeplitz=on"]),
            "$signed(io_sample_7)",
            "$signed(io_sample_7 | 16'h100)",
            "from tmul, tmac",
            id="toeplitz",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            BASE.with_settings(["gather=on"]),
            "column_7[readRow]",
            "column_7[readRow == 63 ? 31 : readRow]",
            "from kgather.w",
            id="buffer",
            marks=pytest.mark.slow,
        ),
        pytest.param(
            BASE.with_settings(["shares=on"]),
            "assign io_own_guards = guards;",
            "assign io_own_guards = 0;",  # which changes the shares, but not their XOR
            "from ksqueeze.shares",
            id="shares",
            marks=pytest.mark.release,
        ),
    ],
)
def test_the_self_test_finds_a_faulty_bitstream(soc, right, wrong, complaint):
    text = virtual.virtual_design(soc).verilog().read_text()
    assert right in text
    faulty = text_folder({"BoardTop.v": text.replace(right, wrong)}) / "BoardTop.v"
    with (
        virtual.virtual_board(faulty) as board,
        pytest.raises(ResultError, match=complaint),
        connect(board.port, 10**8, NO_EXTENSIONS),
    ):
        pass
