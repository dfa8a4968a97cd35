"""A SoC on a board, as Verilog with its boot ROM inside."""

import struct
from dataclasses import asdict, dataclass
from pathlib import Path

from vexsaber.build.rtl import elaborate
from vexsaber.extensions import NO_EXTENSIONS
from vexsaber.fpga import link, loader
from vexsaber.fpga.boards import BOARDS, DEFAULT_MHZ, Board
from vexsaber.fpga.identity import Platform, stamp
from vexsaber.isa import table
from vexsaber.soc import MEMORY_MAP, ROM_BASE, Soc
from vexsaber.support.cache import cached
from vexsaber.support.errors import InputError
from vexsaber.support.paths import SW
from vexsaber.support.steps import run_step
from vexsaber.tools import toolchain

TOP = "BoardTop"
# The receiver takes five samples a bit, and the boot ROM needs up to 80 cycles a byte.
SAMPLES_PER_BIT = 5
FASTEST_CYCLES_PER_BIT = 10
_BAUD_TOLERANCE = 0.02
_ROM_SOURCE = SW / "boot" / "boot_rom.S"


@dataclass(frozen=True)
class Design:
    """A simulated design has no PLL, and the fastest link that works, to save simulated cycles."""

    soc: Soc
    board: Board
    mhz: int = DEFAULT_MHZ
    baud: int = link.BAUD_RATES[0]
    dsp: bool = True
    simulated: bool = False

    def __post_init__(self) -> None:
        self.board.pll(self.mhz)
        if self.soc.ram_bytes > self.board.most_ram_bytes:
            sizes = ", ".join(f"{name} {board.most_ram_bytes // 1024}" for name, board in BOARDS.items())
            raise InputError(
                f"ram={self.soc.ram_kib} does not fit {self.board.name}. The most KiB on each board: {sizes}."
            )
        if not self.simulated and not _cycles_per_bit(self.mhz, self.baud):
            rates = [str(rate) for rate in sorted(link.BAUD_RATES) if _cycles_per_bit(self.mhz, rate)]
            raise InputError(
                f"--baud cannot be {self.baud} at {self.mhz} MHz; choose from {', '.join(rates)}"
            )

    @property
    def title(self) -> str:
        return f"{self.soc.label} for {self.board.name}"

    @property
    def cycles_per_bit(self) -> int:
        return FASTEST_CYCLES_PER_BIT if self.simulated else _cycles_per_bit(self.mhz, self.baud)

    def verilog(self) -> Path:
        board = self.board
        config = {
            "family": "simulated" if self.simulated else board.family.name,
            "pll": asdict(board.pll(self.mhz)),
            "button_pressed_level": board.button_pressed_level,
            "dsp": self.dsp,
            "high_pins": board.high_pins,
            "link": link_config(self.cycles_per_bit),
            "platform": Platform(board.number, self.simulated, self.mhz, stamp(self.soc)).word,
            "boot_rom": boot_rom(),
        }
        whole = self.soc.elaboration(trace=False)
        whole["board"] = config
        return elaborate(whole, TOP)


def _cycles_per_bit(mhz: int, baud: int) -> int:
    """Zero if the UART cannot make this rate, or the host would not look for it."""
    if baud not in link.BAUD_RATES:
        return 0
    exact = mhz * 1e6 / baud
    cycles = round(exact / SAMPLES_PER_BIT) * SAMPLES_PER_BIT
    return cycles if cycles >= FASTEST_CYCLES_PER_BIT and abs(cycles / exact - 1) <= _BAUD_TOLERANCE else 0


def link_config(cycles_per_bit: int) -> dict[str, int]:
    return {
        "cycles_per_bit": cycles_per_bit,
        "escape": link.ESCAPE,
        "literal": link.LITERAL,
        "restart": link.RESTART,
        "ping": link.PING,
        "tick_bits": link.TICK_BITS,
        "tick_shift": link.TICK_SHIFT,
    }


def boot_rom() -> list[int]:
    """The ROM's words."""
    constants = {
        **{f"VX_{name}": value for name, value in MEMORY_MAP.items()},
        **{f"BOOT_{command.name}": command.value for command in loader.Command},
        "BOOT_BAD_FETCH": loader.BAD_FETCH,
        "BOOT_FEATURES_CSR": table.load(NO_EXTENSIONS).csrs["features"].address,
    }
    flags = [
        *("-march=rv32i", "-misa-spec=2.2", "-mabi=ilp32", "-nostdlib", f"-Wl,-Ttext={ROM_BASE:#x}"),
        *(f"-D{name}={value:#x}" for name, value in constants.items()),
    ]

    def assemble(folder: Path) -> None:
        title = "Assembling the boot ROM"
        run_step(title, [toolchain.gcc(), *flags, _ROM_SOURCE, "-o", "rom.elf"], cwd=folder)
        objcopy = [str(toolchain.binutil("objcopy")), "-O", "binary", "-j", ".text"]
        run_step(title, [*objcopy, "rom.elf", "rom.bin"], cwd=folder)

    code = (cached("boot-rom", (_ROM_SOURCE, flags), assemble) / "rom.bin").read_bytes()
    return [word for (word,) in struct.iter_unpack("<I", code)]
