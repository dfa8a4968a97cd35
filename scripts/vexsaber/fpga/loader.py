"""Talk to the boot ROM, sw/boot/boot_rom.S, which describes the protocol."""

import itertools
import random
import struct
import time
import zlib
from enum import IntEnum

from vexsaber.fpga.link import BAUD_RATES, SerialLink
from vexsaber.targets.link import LinkError

# What TEST_RAM gives in place of an address if RAM reads well but does not execute.
BAD_FETCH = 1
ATTEMPTS = 5

_BLOCK_BYTES = 2048
_PROBE_SECONDS = 0.3
_SEARCH_SECONDS = 4.0
_CYCLE_LIMIT = 20_000_000  # ten times the RAM test
_STALE_BYTES = 65_536  # what the port may hold from earlier firmware


class Command(IntEnum):
    IDENTIFY = 0
    WRITE = 1
    READ = 2
    TEST_RAM = 3
    RUN = 4


class Loader:
    """Each request is repeated, after a restart, until its reply is whole and right."""

    def __init__(self, link: SerialLink) -> None:
        self._link = link
        # Not from zero, or a reply that an earlier run left in the port could pass for ours.
        self._serials = itertools.count(random.SystemRandom().getrandbits(24))

    def find(self) -> tuple[int, int]:
        """Find the board's baud rate, and return its features and platform registers."""
        request = self._request(Command.IDENTIFY, 0, 0)
        received = b""
        give_up = time.monotonic() + _SEARCH_SECONDS
        for rate in itertools.cycle(BAUD_RATES):
            if time.monotonic() > give_up:
                break
            self._link.set_baud_rate(rate)
            self._link.restart()
            self._link.send(request)
            next_rate = time.monotonic() + _PROBE_SECONDS
            while time.monotonic() < next_rate:
                received = received[-_STALE_BYTES:] + self._link.poll()
                if (results := _results(received, request, b"", 8)) is not None:
                    return struct.unpack("<2I", results)
        heard = "something that is not a VexSaber board" if received else "nothing"
        raise LinkError(
            f"{heard} answers on {self._link.name}. Load a bitstream with `vexsaber program`, and see that "
            "the first LED blinks. An Arty has two ports: the second is the UART."
        )

    def write(self, address: int, data: bytes) -> None:
        for start in range(0, len(data), _BLOCK_BYTES):
            block = data[start : start + _BLOCK_BYTES]
            self._insist(Command.WRITE, address + start, len(block), data=block)

    def read(self, address: int, length: int) -> bytes:
        """Whole words."""
        sizes = {start: min(_BLOCK_BYTES, length - start) for start in range(0, length, _BLOCK_BYTES)}
        return b"".join(
            self._insist(Command.READ, address + start, size, result_bytes=size)
            for start, size in sizes.items()
        )

    def test_ram(self, address: int, length: int) -> tuple[int, int]:
        """Overwrite a range. Return the first bad word's address (or 0, or BAD_FETCH) and wrong bits."""
        return struct.unpack("<2I", self._insist(Command.TEST_RAM, address, length, result_bytes=8))

    def run(self, segments: list[tuple[int, bytes]], entry: int) -> bytes:
        """Load and start a program. Return any of its output that came with the ROM's last reply."""
        for _ in range(ATTEMPTS):
            self._link.restart()
            for address, data in segments:
                self.write(address, data)
            # Without the reply, the program may have run and changed its data: load it all again.
            if reply := self._ask(Command.RUN, entry, 0):
                return reply[1]
        raise self._unreliable()

    def wait_for_return(self) -> None:
        """Wait for a short program to jump back to the ROM, and restart the SoC in case it did not."""
        while self._link.receive(_CYCLE_LIMIT):
            pass
        self._link.restart()

    def _insist(
        self, command: Command, address: int, length: int, data: bytes = b"", result_bytes: int = 0
    ) -> bytes:
        for _ in range(ATTEMPTS):
            if reply := self._ask(command, address, length, data, result_bytes):
                return reply[0]
            self._link.restart()
        raise self._unreliable()

    def _ask(
        self, command: Command, address: int, length: int, data: bytes = b"", result_bytes: int = 0
    ) -> tuple[bytes, bytes] | None:
        """One attempt: the results, and what came after the reply."""
        request = self._request(command, address, length)
        self._link.send(request + data)
        received = b""
        while len(received) < _STALE_BYTES and (more := self._link.receive(_CYCLE_LIMIT)):
            received += more
            _, tag, reply = received.partition(request[-4:])
            if tag and len(reply) >= result_bytes + 4:
                results = _results(tag + reply[: result_bytes + 4], request, data, result_bytes)
                return None if results is None else (results, reply[result_bytes + 4 :])
        return None

    def _request(self, command: Command, address: int, length: int) -> bytes:
        header = struct.pack("<3I", (next(self._serials) << 8 | command) & 0xFFFF_FFFF, address, length)
        return header + _crc(header)

    def _unreliable(self) -> LinkError:
        return LinkError(
            f"the link on {self._link.name} lost or damaged data {ATTEMPTS} times in a row. "
            "Try another cable, or a bitstream with a lower --baud."
        )


def _crc(data: bytes) -> bytes:
    return struct.pack("<I", zlib.crc32(data))


def _results(received: bytes, request: bytes, data: bytes, result_bytes: int) -> bytes | None:
    """The results in the first intact reply to `request`."""
    tag = request[-4:]
    start = -1
    while (start := received.find(tag, start + 1)) >= 0:
        end = start + len(tag) + result_bytes
        if received[end : end + 4] == _crc(data + received[start:end]):
            return received[start + len(tag) : end]
    return None
