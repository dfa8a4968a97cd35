"""`program`, with a stand-in that prints what openFPGALoader's source does. No board is attached here."""

import os

import pytest
from support import vexsaber

from vexsaber.fpga.boards import BOARDS
from vexsaber.fpga.programmer import program
from vexsaber.support.errors import InputError, ResultError

FOR_35T = bytes.fromhex("ffffffff aa995566 20000000 30018001 0362d093")
FOR_100T = bytes.fromhex("ffffffff aa995566 20000000 30018001 03631093")
FOR_85F = bytes.fromhex("ffffbdb3 ffffffff 3b000000 e2000000 41113043")
DONE = "ir: 1 isc_done 1 isc_ena 0 init 1 done 1"
NOT_DONE = "ir: 1 isc_done 1 isc_ena 0 init 0 done 0"
VERIFYING = f"{DONE}\nVerifying write (May take time)"


def encrypted_for(part):
    """The header's fields for the design and the part, and no command that can be read."""
    return b"a\0\4top\0b\0%c%s\0" % (len(part) + 1, part) + bytes.fromhex("ffffffff aa995566 5ec12e75")


@pytest.fixture
def attach(tmp_path, monkeypatch):
    """Install the stand-in, which logs its arguments, and return a bitstream file."""
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")

    def install(*, content=FOR_35T, idcode="0x362d093", prints=DONE, status=0):
        (tmp_path / "openFPGALoader").write_text(
            f'#!/bin/sh\necho "$@" >> "{tmp_path}/calls"\n'
            f'case "$3" in --detect) echo "\tidcode {idcode}";; *) echo "{prints}";; esac\nexit {status}\n'
        )
        (tmp_path / "openFPGALoader").chmod(0o755)
        (tmp_path / "top.bit").write_bytes(content)
        return tmp_path / "top.bit"

    return install


def test_the_command(attach, tmp_path):
    assert "there is no bitstream" in vexsaber("program", tmp_path / "top.bit", status=2)
    assert vexsaber("program", file := attach()) == f"Loaded {file} into arty-a7-35t.\n"
    attach(content=FOR_100T, idcode="0x3631093", prints=f"{VERIFYING}\nDone")
    assert "to the flash" in vexsaber("program", file, "--board", "arty-a7-100t", "--flash")
    assert "--board arty_a7_100t --write-flash --verify" in (tmp_path / "calls").read_text()


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ({"idcode": "0x3631093"}, "connected board is arty-a7-100t, but --board is arty-a7-35t"),
        ({"idcode": "0x362c093"}, "connected board is an FPGA with IDCODE 0x0362c093"),
        ({"content": FOR_100T}, "is for arty-a7-100t, but --board is arty-a7-35t"),
        ({"content": FOR_85F}, "is for ulx3s-85f"),
        ({"content": encrypted_for(b"7a100tcsg324")}, "is for arty-a7-100t"),
        ({"content": encrypted_for(b"xc7s50csga324-1")}, "is for an xc7s50,"),
        ({"content": b""}, "is not a bitstream"),
        ({"status": 1}, "the group plugdev"),
    ],
)
@pytest.mark.parametrize("flash", [False, True])
def test_nothing_is_sent_unless_file_board_and_fpga_agree(attach, tmp_path, setting, complaint, flash):
    (tmp_path / "calls").touch()
    with pytest.raises(InputError, match=complaint):
        program(BOARDS["arty-a7-35t"], attach(**setting), flash=flash)
    assert "top.bit" not in (tmp_path / "calls").read_text()


@pytest.mark.parametrize(
    ("prints", "flash", "complaint"),
    [
        (NOT_DONE, False, "DONE stayed low"),
        ("Open file FAIL", False, "could not load"),
        (f"{VERIFYING}\nFail\nVerification failed at 0", True, "Verification failed at 0"),
        (f"{DONE}\nRead ID failed", True, "not written and verified"),
    ],
)
def test_a_failure_behind_exit_status_0_is_noticed(attach, prints, flash, complaint):
    with pytest.raises(ResultError, match=complaint):
        program(BOARDS["arty-a7-35t"], attach(prints=prints), flash=flash)


@pytest.mark.parametrize(
    ("board", "content", "idcode"),
    [
        ("arty-a7-35t", FOR_35T, "0x362d093"),
        ("arty-a7-35t", encrypted_for(b"7a35ticsg324"), "0x362d093"),
        ("ulx3s-85f", FOR_85F, "0x1113043"),
    ],
    ids=["arty", "encrypted", "ulx3s"],
)
def test_a_loader_that_does_not_report_done_has_only_sent(attach, board, content, idcode):
    said = program(BOARDS[board], attach(content=content, idcode=idcode, prints="Done"), flash=False)
    assert said.startswith("Sent ")
