"""Talk to the boot ROM, sw/boot/boot_rom.S, which describes the protocol."""

import itertools
import random
import struct
import time
import zlib
from enum import IntEnum

from vexsaber.fpga.link import BAUD_RATES, SerialLink
from vexsaber.support.errors import LinkError
from vexsaber.targets.link import ATTEMPTS
from vexsaber.targets.retry import Retrier

# What TEST_RAM gives in place of an address if RAM reads well but does not execute.
BAD_FETCH = 1

_LARGEST_PIECE = 2048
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
        self._retrier = Retrier(
            _LARGEST_PIECE,
            f"the link on {link.name} lost or damaged data {ATTEMPTS} times in a row. "
            "Try another cable, or a bitstream with a lower --baud.",
        )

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
        def piece(offset: int, size: int) -> bytes | None:
            return self._attempt(Command.WRITE, address + offset, size, data=data[offset : offset + size])

        self._retrier.in_pieces(len(data), piece)

    def read(self, address: int, length: int) -> bytes:
        """Whole words."""

        def piece(offset: int, size: int) -> bytes | None:
            return self._attempt(Command.READ, address + offset, size, result_bytes=size)

        return self._retrier.in_pieces(length, piece)

    def test_ram(self, address: int, length: int) -> tuple[int, int]:
        """Overwrite a range. Return the first bad word's address (or 0, or BAD_FETCH) and wrong bits."""
        results = self._retrier.insist(
            lambda: self._attempt(Command.TEST_RAM, address, length, result_bytes=8)
        )
        return struct.unpack("<2I", results)

    def run(self, segments: list[tuple[int, bytes]], entry: int) -> bytes:
        """Load and start a program. Return any of its output that came with the ROM's last reply."""

        # Without the reply, the program may have run and changed its data: load it all again.
        def load_and_start() -> bytes | None:
            self._link.restart()
            for address, data in segments:
                self.write(address, data)
            reply = self._ask(Command.RUN, entry, 0)
            return None if reply is None else reply[1]

        return self._retrier.insist(load_and_start)

    def wait_for_return(self) -> None:
        """Wait for a short program to jump back to the ROM, and restart the SoC in case it did not."""
        while self._link.receive(_CYCLE_LIMIT):
            pass
        self._link.restart()

    def _attempt(
        self, command: Command, address: int, length: int, data: bytes = b"", result_bytes: int = 0
    ) -> bytes | None:
        """The results. Without them the ROM may be anywhere in a request, so it is restarted."""
        if reply := self._ask(command, address, length, data, result_bytes):
            return reply[0]
        self._link.restart()
        return None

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
        header = struct.pack("<3I", ((next(self._serials) << 8) | command) & 0xFFFF_FFFF, address, length)
        return header + _crc(header)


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
