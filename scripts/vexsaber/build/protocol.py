"""The frames that host and firmware exchange. sw/platform/link.c is the other end.

A frame is START, then kind, sequence number, payload and CRC-32 with the three marker bytes
escaped, then END. No marker occurs in UTF-8, so a program's text passes between frames as it is.
"""

import re
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

START, END, ESCAPE, FLIP = 0xC0, 0xC1, 0xF5, 0x20
MAX_PAYLOAD = 512
PIN_MEASURING, PIN_HALTED = 1 << 0, 1 << 7

_HEADER = struct.Struct("<HH")
_CRC_BYTES = 4
_MAX_ENCODED = 2 + 2 * (_HEADER.size + MAX_PAYLOAD + _CRC_BYTES)
_MARKER = re.compile(b"[%c%c%c]" % (START, END, ESCAPE))
_ESCAPED = re.compile(b"%c(.)" % ESCAPE, re.DOTALL)
_PIECE = re.compile(b"%c[^%c%c]*%c?|[^%c]+" % (START, START, END, END, START))


class Kind(IntEnum):
    """Payloads are little-endian words. An answer repeats its request's kind and sequence number."""

    WRITE = 1  # address, then bytes
    READ = 2  # address, length -> bytes
    FILL = 3  # start, end, word
    SCAN = 4  # start, end, word -> the first address that holds another word
    # function, stack pointer, a0 to a7, a function to run first or 0
    # -> a0, cycles, instructions, clobbered, and the high words of cycles and instructions
    CALL = 5
    EXIT = 6  # unasked: status, the CRC-32 of all that was printed
    TRAP = 7  # unasked: cause, pc, value, stack pointer, x0 to x31
    MARK = 8  # unasked: cycles and instructions of 64 bits, then a region's name and a zero if one begins
    MEMORY = 9  # unasked: the most bytes of stack and of heap that a program with regions has used


@dataclass(frozen=True)
class Frame:
    kind: int
    sequence: int
    payload: bytes = b""

    def encode(self) -> bytes:
        body = _HEADER.pack(self.kind, self.sequence) + self.payload
        escaped = _MARKER.sub(lambda marker: bytes([ESCAPE, marker[0][0] ^ FLIP]), body + _crc(body))
        return bytes([START, *escaped, END])


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *(value & 0xFFFF_FFFF for value in values))


def _crc(body: bytes) -> bytes:
    return words(zlib.crc32(body))


class Decoder:
    """Splits a byte stream into intact frames and whatever lies between them."""

    def __init__(self) -> None:
        self._unfinished = b""

    def feed(self, data: bytes) -> Iterator[Frame | bytes]:
        pieces: list[bytes] = _PIECE.findall(self._unfinished + data)
        last = pieces[-1] if pieces else b"-"
        may_continue = last[0] == START and last[-1] != END and len(last) < _MAX_ENCODED
        self._unfinished = pieces.pop() if may_continue else b""
        return (_decode(piece) or piece for piece in pieces)


def _decode(piece: bytes) -> Frame | None:
    if piece[0] != START or piece[-1] != END:
        return None
    content = _ESCAPED.sub(lambda escaped: bytes([escaped[1][0] ^ FLIP]), piece[1:-1])
    body, crc = content[:-_CRC_BYTES], content[-_CRC_BYTES:]
    if len(body) < _HEADER.size or crc != _crc(body):
        return None
    kind, sequence = _HEADER.unpack_from(body)
    return Frame(kind, sequence, body[_HEADER.size :])
