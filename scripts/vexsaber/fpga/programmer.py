"""Load a bitstream with openFPGALoader, and claim no more than the FPGA has confirmed.

That tool exits with 0 when a Xilinx FPGA rejects a bitstream, and Debian 12's version does so when the
flash fails too. So the file, the board and the FPGA are compared first, and the tool's output is read.
"""

import re
import shutil
from pathlib import Path

from vexsaber.fpga.boards import BOARDS, Board
from vexsaber.support.errors import InputError, ResultError
from vexsaber.support.steps import StepError, run_step

_LOADER = "openFPGALoader"
_WITHOUT_REVISION = 0x0FFFFFFF  # an IDCODE's top four bits, which the loader may or may not print
_HEADER_BYTES = 4096
# A bitstream's synchronisation word, and soon after it the command that checks the IDCODE.
_IDCODE_IN_FILE = (
    re.compile(rb"\xAA\x99\x55\x66.*?\x30\x01\x80\x01(.{4})", re.DOTALL),  # 7 series
    re.compile(rb"\xFF\xFF\xBD\xB3.*?\xE2\x00\x00\x00(.{4})", re.DOTALL),  # ECP5
)
# The header of a 7-series .bit file names the part too, as in 7a35ticsg324.
_PART_IN_FILE = re.compile(rb"b\x00.(?:xc)?(7[a-z]+\d+t?)", re.DOTALL)
_IDCODE_IN_OUTPUT = re.compile(r"idcode +0x([0-9a-f]+)")
_DONE_IN_OUTPUT = re.compile(r"\binit \d done (\d)")  # from version 0.13, for Xilinx FPGAs
_FAILURE_IN_OUTPUT = re.compile(r"\b(FAIL|Fail)$", re.MULTILINE)  # how the loader ends a step's line


def program(board: Board, bitstream: Path, *, flash: bool) -> str:
    """Returns a sentence that says what is known to have happened."""
    if not bitstream.is_file():
        raise InputError(f"there is no bitstream at {bitstream}; `vexsaber bitstream` makes one")
    if not shutil.which(_LOADER):
        raise InputError(f"{_LOADER} is missing. Run\n  sudo apt-get install openfpgaloader")
    _check_file(board, bitstream)
    _check_connected_fpga(board)

    options = ["--write-flash", "--verify"] if flash else []
    command = [_LOADER, "--board", board.loader_name, *options, str(bitstream.absolute())]
    output = run_step(f"Programming {board.name}", command)
    last_lines = "".join(f"\n  {line}" for line in output.strip().splitlines()[-10:])
    if flash:  # here DONE tells only of the bridge through which the loader reaches the flash
        _, verifying, outcome = output.partition("Verifying write")
        if not verifying or "fail" in outcome.lower():
            raise ResultError(f"the flash of {board.name} was not written and verified:{last_lines}")
        return f"Wrote {bitstream} to the flash of {board.name}, and verified it."
    if _FAILURE_IN_OUTPUT.search(output):
        raise ResultError(f"{_LOADER} could not load {bitstream}:{last_lines}")
    if not (done := _DONE_IN_OUTPUT.search(output)):
        return (
            f"Sent {bitstream} to {board.name}. {_LOADER} did not report whether the FPGA configured: "
            "if it did, the heartbeat LED blinks."
        )
    if done[1] == "0":
        raise ResultError(f"the FPGA did not configure from {bitstream}: DONE stayed low.{last_lines}")
    return f"Loaded {bitstream} into {board.name}."


def _check_file(board: Board, bitstream: Path) -> None:
    """The loader's other formats, such as .svf and .gz, are left to it."""
    try:
        with bitstream.open("rb") as stream:
            header = stream.read(_HEADER_BYTES)
    except OSError as error:
        raise InputError(f"cannot read {bitstream}: {error.strerror}") from error
    intended = _intended_board(header)
    if not intended and bitstream.suffix.lower() == ".bit":
        raise InputError(f"{bitstream} is not a bitstream for a 7-series or ECP5 FPGA")
    if intended and intended != board.name:
        raise InputError(f"{bitstream} is for {intended}, but --board is {board.name}")


def _intended_board(header: bytes) -> str | None:
    """The IDCODE decides, as it does for the FPGA. An encrypted bitstream shows only its part."""
    for pattern in _IDCODE_IN_FILE:
        if idcode := pattern.search(header):
            return _name_of(int.from_bytes(idcode[1]))
    if not (named := _PART_IN_FILE.search(header)):
        return None
    part = f"xc{named[1].decode()}"
    return next((board.name for board in BOARDS.values() if board.part.startswith(part)), f"an {part}")


def _check_connected_fpga(board: Board) -> None:
    try:
        output = run_step(f"Looking for {board.name}", [_LOADER, "--board", board.loader_name, "--detect"])
    except StepError as error:
        raise InputError(
            f"{error}\nCheck the USB cable, and that you are in the group plugdev, to which "
            f"{_LOADER}'s udev rules give the device."
        ) from error
    found = [int(digits, 16) for digits in _IDCODE_IN_OUTPUT.findall(output)]
    if found and not any(_has_idcode(board, idcode) for idcode in found):
        raise InputError(
            f"the connected board is {_name_of(found[0])}, but --board is {board.name}. "
            "A bitstream configures only the FPGA that it was built for."
        )


def _has_idcode(board: Board, idcode: int) -> bool:
    return (board.idcode & _WITHOUT_REVISION) == (idcode & _WITHOUT_REVISION)


def _name_of(idcode: int) -> str:
    names = (board.name for board in BOARDS.values() if _has_idcode(board, idcode))
    return next(names, f"an FPGA with IDCODE {idcode:#010x}")
