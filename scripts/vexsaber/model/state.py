"""What a program can see: registers, control registers, memory and the state of the units."""

from enum import IntEnum

from vexsaber.isa import rv32im
from vexsaber.model.lanes import VECTOR_BITS
from vexsaber.soc import MEMORY_MAP, RAM_BASE, Soc

WORD = 0xFFFF_FFFF
BEATS = VECTOR_BITS // 32
KECCAK_LANES = 25
GUARD_BITS = 2  # of a 26th lane, in shares 1 and 2 of the Keccak state
BUFFER_BYTES = 1024  # of the Keccak unit
COEFFICIENTS = 256  # of the Toeplitz unit's polynomials

# Writes to x0 land in a register of their own, which nothing reads.
DISCARD = 32

_DEVICES = {MEMORY_MAP[name] for name in ("UART_DATA", "UART_READY", "TIMER", "PINS", "PLATFORM")}


class Cause(IntEnum):
    MISALIGNED_FETCH = 0
    FETCH_FAULT = 1
    ILLEGAL_INSTRUCTION = 2
    BREAKPOINT = 3
    MISALIGNED_LOAD = 4
    LOAD_FAULT = 5
    MISALIGNED_STORE = 6
    STORE_FAULT = 7
    ENVIRONMENT_CALL = 11
    TIMER_INTERRUPT = (1 << 31) | 7

    @property
    def text(self) -> str:
        return self.name.lower().replace("_", " ")


class Trap(Exception):
    """Raised before an instruction has changed anything."""

    def __init__(self, cause: Cause, value: int = 0) -> None:
        super().__init__(cause, value)
        self.cause = cause
        self.value = value

    def __str__(self) -> str:
        return f"{self.cause.text}, value {self.value:#010x}"


class State:
    """Registers start at zero. The `wrote_` methods let a subclass watch each write."""

    def __init__(self, soc: Soc) -> None:
        self.soc = soc
        self.pc = RAM_BASE
        self.x = [0] * (DISCARD + 1)
        self.v = [0] * soc.vector_registers  # the twins come after the others
        self.keccak = [0] * KECCAK_LANES
        self.keccak_masks = [
            [0] * (KECCAK_LANES + 1) for _ in range(2)
        ]  # shares 1 and 2; `keccak` is share 0
        self.buffer = bytes(BUFFER_BYTES)
        self.small: tuple[int, ...] = (0,) * COEFFICIENTS
        self.sums: tuple[int, ...] = (0,) * COEFFICIENTS
        self.group_states: dict[str, object] = {}  # each an extension's `State`, from its first use on
        self.ram = bytearray(soc.ram_bytes)
        self.custom_csrs = soc.csrs
        self.csr = dict.fromkeys([*rv32im.CSRS, *self.custom_csrs], 0)
        self.csr.update(features=soc.features, mtvec=RAM_BASE)
        self.retired = 0
        # The model has no clock and no devices, so it must guess what a read of one gives. This is the
        # value of `retired` at the last such read.
        self.last_guess = -1

    def wrote_memory(self, address: int, data: bytes) -> None:
        pass

    def wrote_beat(self, register: int, beat: int, word: int) -> None:
        pass

    def check(self, address: int, size: int, *, align: int = 4, store: bool = False) -> int:
        """Trap unless these bytes are aligned and in RAM. Returns their offset there."""
        address &= WORD
        if address % align:
            raise Trap(Cause.MISALIGNED_STORE if store else Cause.MISALIGNED_LOAD, address)
        if not 0 <= address - RAM_BASE <= len(self.ram) - size:
            raise Trap(Cause.STORE_FAULT if store else Cause.LOAD_FAULT, address)
        return address - RAM_BASE

    def load(self, address: int, size: int, *, align: int = 4) -> int:
        offset = self.check(address, size, align=align)
        return int.from_bytes(self.ram[offset : offset + size], "little")

    def store(self, address: int, size: int, value: int, *, align: int = 4) -> None:
        offset = self.check(address, size, align=align, store=True)
        data = (value & ((1 << (8 * size)) - 1)).to_bytes(size, "little")
        self.ram[offset : offset + size] = data
        self.wrote_memory(RAM_BASE + offset, data)

    def read(self, address: int, size: int) -> bytes:
        """Look at RAM from outside, as a debugger would."""
        offset = self.check(address, size, align=1)
        return bytes(self.ram[offset : offset + size])

    def write(self, address: int, data: bytes) -> None:
        """Fill RAM from outside, as a loader would."""
        offset = self.check(address, len(data), align=1, store=True)
        self.ram[offset : offset + len(data)] = data

    def is_device(self, address: int) -> bool:
        return (address & ~3) in _DEVICES

    def beat(self, register: int, beat: int) -> int:
        return (self.v[register] >> (32 * beat)) & WORD

    def set_beat(self, register: int, beat: int, word: int) -> None:
        self.v[register] ^= (self.beat(register, beat) ^ word) << (32 * beat)
        self.wrote_beat(register, beat, word)
