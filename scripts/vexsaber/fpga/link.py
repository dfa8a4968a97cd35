"""The host's end of SerialLink.scala: data bytes, and a control channel that firmware cannot block."""

import errno
import os
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager

import serial
from serial.tools import list_ports

from vexsaber.support.errors import LinkError

# Text passes unchanged, since no UTF-8 holds this byte.
ESCAPE = 0xFE
LITERAL = 0x80
RESTART = 0x52
PING = 0x50
# A status byte counts ticks of 2^22 cycles in its low bits, below two flags.
TICK_BITS = 5
TICK_SHIFT = 22
_IDLE, _HALTED = 1 << TICK_BITS, 2 << TICK_BITS

# The default first. The boards' USB bridges make all of these.
BAUD_RATES = (1_000_000, 115_200, 2_000_000, 3_000_000, 921_600, 460_800)

_POLL_SECONDS = 0.05
_PING_SECONDS = 0.2
_LOST_PING_SECONDS = 1.0
_DEAD_SECONDS = 5.0
# A ping queues behind the data sent before it, which a virtual board takes in slowly.
_SECONDS_PER_QUEUED_BYTE = 0.0005
_WRITE_BYTES = 512


class SerialLink:
    """Tells a board that computes from one that waits or is dead, by asking its hardware."""

    def __init__(self, name: str) -> None:
        self.name = name
        try:
            self._port = serial.Serial(
                name, BAUD_RATES[0], timeout=_POLL_SECONDS, write_timeout=_DEAD_SECONDS, exclusive=True
            )
        except (OSError, ValueError) as error:
            raise LinkError(f"cannot open {name}: {_why_not_opened(error)}") from error
        self.cycles_waited = 0  # since the last `send`, to a tick
        self.halted = False  # at the last status
        self._escaped = False
        self._ticks: int | None = None
        self._idle = False
        self._unconfirmed_status: int | None = None
        self._ping_owed = self._ping_predates_send = False
        self._next_ping = self._deadline = 0.0

    def close(self) -> None:
        self._port.close()

    def set_baud_rate(self, rate: int) -> None:
        with self._connected():
            self._port.baudrate = rate

    def restart(self) -> None:
        """Reset the SoC into its boot ROM, whatever it is doing. RAM keeps its contents."""
        self._write(bytes([ESCAPE, RESTART]) * 2)  # the hardware takes a single one for noise
        self.send(b"")

    def send(self, data: bytes) -> None:
        self._write(data.replace(bytes([ESCAPE]), bytes([ESCAPE, LITERAL])))
        now = time.monotonic()
        self._next_ping = now + _PING_SECONDS
        self._deadline = now + _DEAD_SECONDS + len(data) * _SECONDS_PER_QUEUED_BYTE
        self._ping_predates_send, self._ping_owed = self._ping_owed, False
        self._idle, self._ticks, self.cycles_waited = False, None, 0
        self._unconfirmed_status = None

    def poll(self) -> bytes:
        """The data that arrives within a moment."""
        with self._connected():
            raw = self._port.read(max(self._port.in_waiting, 1))
        data = bytearray()
        for byte in raw:
            if byte == ESCAPE:
                pass
            elif not self._escaped:
                data.append(byte)
            elif byte == LITERAL:
                data.append(ESCAPE)
            elif byte < LITERAL:
                self._note_status(byte)
            self._escaped = byte == ESCAPE
        return bytes(data)

    def receive(self, cycle_limit: int | None = None) -> bytes:
        """The next data; none if the firmware waits for us, has halted, or is past `cycle_limit`."""
        while not self._idle and (cycle_limit is None or self.cycles_waited <= cycle_limit):
            now = time.monotonic()
            if now >= self._next_ping:
                self._write(bytes([ESCAPE, PING]))
                if not self._ping_owed:
                    self._deadline = max(self._deadline, now + _DEAD_SECONDS)
                self._ping_owed, self._next_ping = True, now + _LOST_PING_SECONDS
            data = self.poll()
            if self._ping_owed and now > self._deadline:
                raise LinkError(f"the board on {self.name} has stopped answering")
            if data:
                return data
        self._idle = False
        return b""

    def _note_status(self, status: int) -> None:
        if self._ping_predates_send:
            self._ping_predates_send = False
            return
        if not self._ping_owed:
            return
        self._ping_owed = False
        # A status has no checksum, so it counts only when the next ping, sent at once, gets the same.
        if status != self._unconfirmed_status:
            self._unconfirmed_status, self._next_ping = status, time.monotonic()
            return
        ticks = status % (1 << TICK_BITS)
        if self._ticks is not None:
            self.cycles_waited += ((ticks - self._ticks) % (1 << TICK_BITS)) << TICK_SHIFT
        self._idle, self.halted, self._ticks = bool(status & _IDLE), bool(status & _HALTED), ticks
        self._unconfirmed_status, self._next_ping = None, time.monotonic() + _PING_SECONDS

    def _write(self, raw: bytes) -> None:
        with self._connected():
            for start in range(0, len(raw), _WRITE_BYTES):
                self._port.write(raw[start : start + _WRITE_BYTES])

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except serial.SerialTimeoutException as error:
            raise LinkError(f"the board on {self.name} has stopped answering") from error
        except (OSError, termios.error) as error:
            raise LinkError(f"{self.name} was disconnected") from error


def _why_not_opened(error: Exception) -> str:
    match getattr(error, "errno", None):
        case errno.ENOENT:
            ports = ", ".join(sorted(port.device for port in list_ports.comports()))
            return f"there is no such port. Ports found: {ports or 'none'}."
        case errno.EAGAIN | errno.EBUSY:
            return "another program is using it."
        case errno.EACCES:
            return "permission denied. Join the group that owns it, usually dialout."
        case None:
            return "it is not a serial port."
        case number:
            return os.strerror(number)
