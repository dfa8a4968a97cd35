"""Short programs built from words, with no assembler: the registers they share and their frame."""

import random
import re
import struct
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from vexsaber.build.image import Image
from vexsaber.build.protocol import PIN_HALTED
from vexsaber.isa import rv32im
from vexsaber.isa.encoding import csr_addresses, encode
from vexsaber.isa.schema import SET_SHIFT, SHARES
from vexsaber.model.privileged import STATUS_ENABLE, TIMER_ENABLE
from vexsaber.model.state import BUFFER_BYTES
from vexsaber.soc import MEMORY_MAP, RAM_BASE, RAM_BYTES, Soc
from vexsaber.support.errors import InputError

# The data is the top of the usual RAM, so that accesses can straddle its end. A larger RAM ends in a copy.
DATA_BYTES = 16 * 1024
DATA = RAM_BASE + RAM_BYTES - DATA_BYTES
MIDDLE = DATA + DATA_BYTES // 2
MOST_WORDS = (RAM_BYTES - DATA_BYTES) // 4

ZERO = 0
VALUES = tuple(range(1, 24))
POINTERS = (24, 25, 26)
COUNTER, ANCHOR, DEVICES, HANDLER, PERIOD = range(27, 32)  # ANCHOR holds MIDDLE
# Offsets from DEVICES.
TIMER, PINS, PLATFORM = (MEMORY_MAP[name] - MEMORY_MAP["UART_DATA"] for name in ("TIMER", "PINS", "PLATFORM"))

_CYCLES_PER_WORD, _CYCLES_PER_LONG_WORD = 60, 2000
_BUFFER_LANES, _BUFFER_ROWS = BUFFER_BYTES // 8, BUFFER_BYTES // 16
_TWIN_STRIDE = 256  # past the data of all 16 registers
_EDGES = (0, 1, 2, 0x7FFF, 0x8000, 0x8001, 0xFFFE, 0xFFFF, 0x4000)


def random_word(source: random.Random, edge_rate: float = 0.3) -> int:
    if source.random() < edge_rate:
        return (source.choice(_EDGES) << 16) | source.choice(_EDGES)
    return source.getrandbits(32)


def constant(register: int, value: int) -> list[int]:
    low = (value + 2048) % 4096 - 2048
    return [encode("lui", register, ((value - low) >> 12) & 0xFFFFF), encode("addi", register, register, low)]


def load_vector(soc: Soc, register: int, base: int, offset: int) -> int:
    """Fills its twin too, if the SoC has one. The offset is then rounded down to a multiple of 16."""
    if soc.paired:
        return soc.isa.instructions["vld.p"].encode(register, base, offset - offset % 16, _TWIN_STRIDE)
    return encode("vld", register, base, offset)


def csr(mnemonic: str, rd: int, name: str, source: int) -> int:
    """An access to a standard register."""
    return encode(mnemonic, rd, rv32im.CSRS[name], source)


def any_csr(soc: Soc, mnemonic: str, rd: int, name: str, source: int) -> int:
    """Likewise to any register of the SoC's table."""
    return encode(mnemonic, rd, csr_addresses(soc.isa)[name], source)


@cache
def custom_csrs(soc: Soc) -> list[str]:
    """Those that a program can write."""
    return [name for name in soc.csrs if name != "features"]


@cache
def csr_families(soc: Soc) -> dict[str, list[int]]:
    """The address of every register of the SoC. Those that differ only by a number are one family."""
    families = defaultdict(list)
    for name, address in (rv32im.CSRS | {name: each.address for name, each in soc.csrs.items()}).items():
        families[re.sub(r"\d+", "N", name)].append(address)
    return dict(families)


def _handler() -> list[int]:
    """Skips an instruction that trapped. After an interrupt, sets the timer again."""
    return [
        csr("csrrs", HANDLER, "mcause", ZERO),
        encode("blt", HANDLER, ZERO, 24),
        csr("csrrs", HANDLER, "mtval", ZERO),
        csr("csrrs", HANDLER, "mepc", ZERO),
        encode("addi", HANDLER, HANDLER, 4),
        csr("csrrw", ZERO, "mepc", HANDLER),
        encode("mret"),
        encode("addi", PERIOD, PERIOD, 29),
        encode("andi", PERIOD, PERIOD, 255),
        encode("addi", HANDLER, PERIOD, 40),
        encode("sw", HANDLER, DEVICES, TIMER),
        encode("mret"),
    ]


def _prologue(soc: Soc, source: random.Random) -> list[int]:
    """Sets all the state that a program can read, since power-up leaves most of it undefined."""
    handler = _handler()
    code = [encode("jal", HANDLER, 4 + 4 * len(handler)), *handler, csr("csrrw", ZERO, "mtvec", HANDLER)]
    for register in (*VALUES, COUNTER, PERIOD):
        code += constant(register, random_word(source))
    for register in (ANCHOR, *POINTERS):
        code += constant(register, MIDDLE)
    code += constant(DEVICES, MEMORY_MAP["UART_DATA"])
    if soc.has_ours("gather"):
        code.append(encode("kappend", _BUFFER_LANES))
    code += [
        any_csr(soc, "csrrw", ZERO, name, source.choice(VALUES)) for name in (*custom_csrs(soc), "mscratch")
    ]
    code += [word for unit in soc.units if soc.isa.groups[unit].clear for word in soc.isa.resetting(unit)]
    code.append(encode("ecall"))  # which defines the trap registers
    if soc.has("helium"):
        code += [load_vector(soc, vector, ANCHOR, 16 * vector) for vector in range(16)]
    if soc.has("toeplitz"):
        code += [encode("tsmall", ANCHOR), encode("tload", ANCHOR)]
    return code


def start_timer(cycles: int) -> list[int]:
    code = [encode("addi", COUNTER, ZERO, TIMER_ENABLE), csr("csrrw", ZERO, "mie", COUNTER)]
    code += [csr("csrrsi", ZERO, "mstatus", STATUS_ENABLE), encode("addi", COUNTER, ZERO, cycles)]
    return [*code, encode("sw", COUNTER, DEVICES, TIMER)]


def _epilogue(soc: Soc) -> list[int]:
    """Brings the state that the trace does not show into view, and halts."""
    code = [csr("csrrci", ZERO, "mstatus", STATUS_ENABLE)]
    if soc.has("keccak"):
        code.append(encode("ksqueeze", ANCHOR, ZERO, 25))
    if soc.has_ours(SHARES):
        squeeze = soc.isa.instructions["ksqueeze.shares"].encode(ANCHOR, COUNTER, 26)
        for share in (1, 2):
            code += [encode("addi", COUNTER, ZERO, 1 << (SET_SHIFT + share)), squeeze]
    if soc.has_ours("gather"):
        code.append(encode("kdeliver", COUNTER, ANCHOR, _BUFFER_ROWS))
    if soc.has("toeplitz"):
        code += [encode("tmac", ANCHOR, 1), encode("tstore", ANCHOR)]
    code += [
        any_csr(soc, "csrrs", COUNTER, name, ZERO) for name in (*custom_csrs(soc), "instret", "features")
    ]
    code += [encode("addi", COUNTER, ZERO, PIN_HALTED), encode("sw", COUNTER, DEVICES, PINS)]
    return [*code, encode("jal", ZERO, 0)]


def cycle_limit(image: Image) -> int:
    """Generous for a program with no long loops."""
    rows = image.soc.instructions
    slow = [row for row in rows if row.definition.multiplies or "blocks" in row.operands or row.unit]
    words = [word for (word,) in struct.iter_unpack("<I", image.segments[0][1])]
    long_words = sum((word & row.mask) == row.match for word in words for row in slow)
    return _CYCLES_PER_WORD * len(words) + _CYCLES_PER_LONG_WORD * long_words


def require_room(soc: Soc) -> None:
    if soc.ram_bytes < RAM_BYTES:
        raise InputError(f"the test programs need ram={RAM_BYTES // 1024} or more, not ram={soc.ram_kib}")


def program(soc: Soc, body: Sequence[int], seed: int = 0) -> Image:
    """`body` runs on registers and data made from `seed`. The symbols `body` and `end` bracket it."""
    require_room(soc)
    source = random.Random(seed)
    prologue = _prologue(soc, source)
    code = [*prologue, *body, *_epilogue(soc)]
    if len(code) > MOST_WORDS:
        raise ValueError(f"a program holds at most {MOST_WORDS} words")
    data = [random_word(source) for _ in range(DATA_BYTES // 4)]
    places = {RAM_BASE: code, DATA: data, soc.ram_end - DATA_BYTES: data}
    segments = [(at, struct.pack(f"<{len(words)}I", *words)) for at, words in places.items()]
    start = RAM_BASE + 4 * len(prologue)
    return Image(soc, segments, {"body": start, "end": start + 4 * len(body)})
