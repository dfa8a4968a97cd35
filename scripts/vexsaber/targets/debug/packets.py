"""The packets of GDB's remote protocol, over one connection from this machine."""

import re
import select
import socket
from contextlib import suppress

from vexsaber.support.errors import InputError, ResultError

HOST = "127.0.0.1"  # the protocol has no password, so no other machine may connect
MOST_PACKET_BYTES = 0x4000
_FAREWELL_SECONDS = 1
_INTERRUPT = b"\x03"
_PACKET = re.compile(rb"\$([^$#]*)#(..)", re.DOTALL)
_SPECIAL = re.compile(rb"[$#}*]")


class Disconnected(ResultError):
    def __init__(self) -> None:
        super().__init__("GDB went away before the program ended")


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port), backlog=1)
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise InputError(f"cannot listen on port {port}: {reason}. --gdb 0 takes any free port.") from error


class Connection:
    def __init__(self, stream: socket.socket) -> None:
        stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._stream = stream
        self._received = b""

    def receive(self) -> str:
        """The next intact packet. TCP loses nothing, so GDB's acknowledgements are passed over."""
        while True:
            while not (packet := _PACKET.search(self._received)):
                self._read()
            self._received = self._received[packet.end() :]
            is_intact = packet[2].lower() == _checksum(packet[1])
            self._write(b"+" if is_intact else b"-")
            if is_intact:
                return packet[1].decode("latin-1")

    def send(self, content: str | bytes) -> None:
        data = content.encode() if isinstance(content, str) else content
        escaped = _SPECIAL.sub(lambda special: b"}%c" % (special[0][0] ^ 0x20), data)
        self._write(b"$%s#%s" % (escaped, _checksum(escaped)))

    def is_interrupted(self) -> bool:
        """Whether the user has typed Ctrl-C in GDB. This does not wait."""
        if select.select([self._stream], [], [], 0)[0]:
            self._read()
        _, interrupt, rest = self._received.rpartition(_INTERRUPT)
        self._received = rest
        return bool(interrupt)

    def close(self) -> None:
        """GDB's acknowledgement is awaited: closing with input unread may cost it the last packet."""
        with self._stream, suppress(OSError):
            self._stream.shutdown(socket.SHUT_WR)
            self._stream.settimeout(_FAREWELL_SECONDS)
            self._stream.recv(MOST_PACKET_BYTES)

    def _read(self) -> None:
        try:
            data = self._stream.recv(MOST_PACKET_BYTES)
        except ConnectionError:
            data = b""
        if not data:
            raise Disconnected
        self._received = self._received[-2 * MOST_PACKET_BYTES :] + data

    def _write(self, data: bytes) -> None:
        with suppress(ConnectionError):  # _read reports it
            self._stream.sendall(data)


def _checksum(data: bytes) -> bytes:
    return b"%02x" % (sum(data) % 256)
