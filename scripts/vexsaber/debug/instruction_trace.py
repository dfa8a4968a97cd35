"""Turn the simulator's log of instructions (rtl/sim/instruction_log.h) into the text of `run --trace`."""

import struct
from collections.abc import Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from pathlib import Path

from vexsaber.build.image import Image
from vexsaber.files import replacing
from vexsaber.isa.encoding import decode, disassemble
from vexsaber.isa.pipeline import Stall
from vexsaber.isa.rv32im import REGISTER_NAMES

_RECORD = struct.Struct("<2Q4I8H")  # cycle, kind, four words, and eight small numbers
_HEADING = f"#{'cycle':>9}  address   word      {'instruction':<28}  result, and cycles stalled before it\n"
_STORE_BYTES = {"sb": 1, "sh": 2, "sw": 4}
_INSTRUCTION_COLUMNS = 48  # address, word and text


class _Kind(IntEnum):
    NO_RESULT = 0  # pc, word, rs2, rs1; the cycles of each stall, from code 1 on
    RESULT = 1  # likewise, with rd for rs2
    TRAP = 2  # pc, cause, value
    VECTOR = 3  # four beats; the register of each


def write_trace(log: Path, image: Image, file: Path, most_bytes: int) -> str | None:
    """Returns what the user should know, if the trace is empty or is cut short."""
    size = 0
    with replacing(file) as stream:
        size += stream.write(_HEADING.encode())
        for cycle, line in _lines(log, image):
            size += len(line.encode())
            if size > most_bytes:
                return (
                    f"{file} ends before cycle {cycle:,}, at the size that --max-mb allows. "
                    "--from-cycle and --function choose a part."
                )
            stream.write(line.encode())
    return (
        f"{file} has no instruction: the run never reached the chosen part."
        if size == len(_HEADING)
        else None
    )


def _lines(log: Path, image: Image) -> Iterator[tuple[int, str]]:
    function_at = lru_cache(maxsize=1 << 16)(image.function_at)
    function = None
    for cycle, kind, first, second, third, fourth, *small in _records(log):
        heading, label = "", str(cycle)
        if kind == _Kind.VECTOR:  # logged a little late, so its cycle would break the first column's order
            value = _vector((first, second, third, fourth), small[:4])
            label, text = "", f"{'':<{_INSTRUCTION_COLUMNS}}  {value} in cycle {cycle}"
        elif kind == _Kind.TRAP:
            text = f"{first:08x}  trap with mcause = {second:08x} and mtval = {third:08x}"
        else:
            if function != (function := function_at(first)):
                heading = f"# {function.name if function else 'no known function'}\n"
            result = _result(kind, second, third, fourth)
            text = f"{_instruction(first, second)}  {result:<24}{_stalls(small) if any(small) else ''}"
        yield cycle, f"{heading}{label:>10}  {text.rstrip()}\n"


def _records(log: Path) -> Iterator[tuple[int, ...]]:
    with log.open("rb") as stream:
        while block := stream.read(_RECORD.size << 14):
            yield from _RECORD.iter_unpack(block[: len(block) - len(block) % _RECORD.size])


@lru_cache(maxsize=1 << 16)
def _instruction(pc: int, word: int) -> str:
    return f"{pc:08x}  {word:08x}  {disassemble(word, pc)}".ljust(_INSTRUCTION_COLUMNS)


def _result(kind: int, word: int, value: int, base: int) -> str:
    if kind == _Kind.RESULT:
        return f"{REGISTER_NAMES[(word >> 7) & 31]} = {value:08x}"
    decoded = decode(word)
    if decoded and (size := _STORE_BYTES.get(decoded.instruction.name)):
        address = (base + decoded.operands["offset"]) % (1 << 32)
        return f"[{address:08x}] = {value % (1 << (8 * size)):0{2 * size}x}"
    return ""


def _stalls(cycles: Sequence[int]) -> str:
    return ", ".join(f"{count} {Stall(code).text}" for code, count in enumerate(cycles, 1) if count)


def _vector(beats: Sequence[int], registers: Sequence[int]) -> str:
    """The lowest word comes first. A de-interleaving load sends each to another register."""
    if len(set(registers)) == 1:
        return f"v{registers[0]} = " + " ".join(f"{beat:08x}" for beat in beats)
    parts = enumerate(zip(registers, beats, strict=True))
    return ", ".join(f"v{register}[{index}] = {beat:08x}" for index, (register, beat) in parts)
