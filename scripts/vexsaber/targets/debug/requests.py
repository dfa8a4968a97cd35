"""Answer what GDB asks of a stopped program: its registers and memory, and where to stop it next."""

import os
import struct

from vexsaber.build.image import Image
from vexsaber.targets.debug.core import Access, Breakpoint, Core
from vexsaber.targets.debug.packets import MOST_PACKET_BYTES
from vexsaber.targets.debug.registers import PC, target_description

_OK, _REFUSED, _UNKNOWN = "OK", "E01", ""
_BREAKPOINT_KINDS = {
    "0": Access.FETCH,
    "1": Access.FETCH,
    "2": Access.WRITE,
    "3": Access.READ,
    "4": Access.READ | Access.WRITE,
}
_FIXED_ANSWERS = {
    "qSupported": f"PacketSize={MOST_PACKET_BYTES:x};qXfer:features:read+;qXfer:exec-file:read+;"
    "vContSupported+",
    "vCont?": "vCont;c;C;s;S",
    "qAttached": "0",  # so that quitting GDB ends the program
    "qfThreadInfo": "m1",
    "qsThreadInfo": "l",
    "qC": "QC1",
}


class GdbRequests:
    def __init__(self, core: Core, image: Image) -> None:
        self.points: list[Breakpoint] = []
        self._core, self._image = core, image

    def answer(self, packet: str) -> str | bytes:
        try:
            return self._answer(packet)
        except (ValueError, KeyError, OverflowError):
            return _REFUSED

    def _answer(self, packet: str) -> str | bytes:
        arguments = packet[1:]
        match packet[:1]:
            case "g":
                return "".join(map(self._register, range(PC + 1)))
            case "G":
                return self._write_registers(bytes.fromhex(arguments))
            case "p":
                return self._register(int(arguments, 16))
            case "P":
                number, value = arguments.split("=")
                self._core.write_register(int(number, 16), int.from_bytes(bytes.fromhex(value), "little"))
                return _OK
            case "m":
                return self._core.read_memory(*_start_and_length(arguments)).hex() or _REFUSED
            case "M":
                return self._write_memory(*arguments.split(":", 1))
            case "Z" | "z" if arguments.partition(",")[0] in _BREAKPOINT_KINDS:
                return self._change_point(*arguments.split(",", 1), is_added=packet[0] == "Z")
            case "H" | "T":  # there is one thread
                return _OK
        if packet.startswith("qXfer:"):
            return self._transfer(packet)
        return _FIXED_ANSWERS.get(packet.partition(":")[0], _UNKNOWN)

    def _register(self, number: int) -> str:
        bits = 32 if number == PC else self._core.registers[number].bits
        return self._core.read_register(number).to_bytes(bits // 8, "little").hex()

    def _write_registers(self, words: bytes) -> str:
        """Those of the packet `g`."""
        if len(words) != 4 * (PC + 1):
            return _REFUSED
        for number, (value,) in enumerate(struct.iter_unpack("<I", words)):
            self._core.write_register(number, value)
        return _OK

    def _write_memory(self, place: str, digits: str = "") -> str:
        (address, _), data = _start_and_length(place), bytes.fromhex(digits)
        is_code = self._image.is_code(address) or self._image.is_code(address + len(data) - 1)
        return _OK if self._core.write_memory(address, data, is_code=is_code) else _REFUSED

    def _change_point(self, kind: str, place: str = "", *, is_added: bool) -> str:
        start, length = _start_and_length(place)
        point = Breakpoint(_BREAKPOINT_KINDS[kind], start, start + length)
        if is_added:
            self.points.append(point)
        else:
            self.points.remove(point)
        return _OK

    def _transfer(self, packet: str) -> str | bytes:
        _, document, _, _, part = packet.split(":")
        if document == "features":
            content = target_description(self._core.registers).encode()
        elif document == "exec-file" and self._image.elf:
            content = os.fsencode(self._image.elf.absolute())
        else:
            return _UNKNOWN
        start, length = _start_and_length(part)
        return (b"m" if start + length < len(content) else b"l") + content[start : start + length]


def _start_and_length(text: str) -> tuple[int, int]:
    start, length = (int(number, 16) for number in text.split(","))
    if min(start, length) < 0:
        raise ValueError(text)
    return start, length
