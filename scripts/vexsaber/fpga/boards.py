"""The boards, their FPGAs' capacity, and the clocks that their PLLs can make."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from vexsaber.support.errors import InputError
from vexsaber.support.paths import FPGA

DEFAULT_BOARD = "arty-a7-35t"
LARGER_BOARD = "arty-a7-100t"  # for the rungs beyond `all`
DEFAULT_MHZ = 50
_MHZ_RANGE = range(10, 201)
# Each of the RAM's 16 byte lanes has blocks of its own, and the smallest block holds 2 KiB.
_RAM_STEP = 16 * 2048


@dataclass(frozen=True)
class Area:
    """`lut` includes those used as RAM or shift registers. Half a Xilinx block RAM can be used."""

    lut: int = 0
    ff: int = 0
    dsp: int = 0
    bram: float = 0

    def __add__(self, other: "Area") -> "Area":
        return Area(self.lut + other.lut, self.ff + other.ff, self.dsp + other.dsp, self.bram + other.bram)

    def __mul__(self, count: int) -> "Area":
        return Area(self.lut * count, self.ff * count, self.dsp * count, self.bram * count)

    def beyond(self, limit: "Area") -> list[str]:
        """Each resource that exceeds `limit`, in words."""
        return [
            f"{used:,g} {name.upper()} of {getattr(limit, name):,g}"
            for name, used in asdict(self).items()
            if used > getattr(limit, name)
        ]


@dataclass(frozen=True)
class Pll:
    input_mhz: int
    predivide: int
    multiply: int
    divide: int


@dataclass(frozen=True)
class Family:
    name: str
    vco_mhz: range
    slowest_comparison_mhz: int
    bram_bytes: int
    safest_multiply: int | None = None

    def ram_blocks(self, ram_bytes: int) -> int:
        """The block RAMs that a SoC's RAM takes."""
        return math.ceil(ram_bytes / _RAM_STEP) * _RAM_STEP // self.bram_bytes


# Releases of nextpnr write the lock and filter settings of a PLL that multiplies by 8, whatever it does.
XC7 = Family("xc7", range(800, 1601), 19, 4096, safest_multiply=8)
ECP5 = Family("ecp5", range(400, 801), 10, 2048)


@dataclass(frozen=True)
class Board:
    name: str
    number: int  # in the platform register
    family: Family
    part: str
    idcode: int  # by which the FPGA names itself over JTAG, and a bitstream its FPGA
    capacity: Area
    oscillator_mhz: int
    constraints: Path
    loader_name: str
    button_pressed_level: bool
    high_pins: tuple[str, ...] = ()
    vivado_part: str = ""

    @property
    def most_ram_bytes(self) -> int:
        """With one block left for the boot ROM."""
        return int(self.capacity.bram - 1) * self.family.bram_bytes // _RAM_STEP * _RAM_STEP

    def pll(self, mhz: int) -> Pll:
        if pll := self._find_pll(mhz):
            return pll
        possible = sorted(filter(self._find_pll, _MHZ_RANGE), key=lambda other: abs(other - mhz))
        nearest = " or ".join(map(str, sorted(possible[:2])))
        raise InputError(f"{self.name} cannot make a clock of {mhz} MHz; try {nearest}")

    def safest_clocks(self) -> list[int]:
        """The clocks in MHz for which the PLL has the family's `safest_multiply`."""
        possible = filter(self._find_pll, _MHZ_RANGE)
        return [mhz for mhz in possible if self.pll(mhz).multiply == self.family.safest_multiply]

    def _find_pll(self, mhz: int) -> Pll | None:
        settings = list(self._exact_plls(mhz)) if mhz in _MHZ_RANGE else []
        safest = [pll for pll in settings if pll.multiply == self.family.safest_multiply]
        return next(iter(safest or settings), None)

    def _exact_plls(self, mhz: int) -> Iterator[Pll]:
        """The least jitter comes first: the input divided least, and then the fastest VCO."""
        for predivide in range(1, self.oscillator_mhz // self.family.slowest_comparison_mhz + 1):
            for divide in range(128, 0, -1):
                multiply, rest = divmod(mhz * divide * predivide, self.oscillator_mhz)
                if rest == 0 and multiply <= 64 and mhz * divide in self.family.vco_mhz:
                    yield Pll(self.oscillator_mhz, predivide, multiply, divide)


def _arty(size: int, number: int, vivado_part: str, idcode: int, capacity: Area) -> Board:
    return Board(
        name=f"arty-a7-{size}t",
        number=number,
        family=XC7,
        part=f"xc7a{size}tcsg324-1",
        vivado_part=vivado_part,
        idcode=idcode,
        capacity=capacity,
        oscillator_mhz=100,
        constraints=FPGA / "arty-a7" / "pins.xdc",
        loader_name=f"arty_a7_{size}t",
        button_pressed_level=False,
    )


BOARDS = {
    board.name: board
    for board in (
        _arty(35, 1, "xc7a35ticsg324-1L", 0x0362D093, Area(lut=20_800, ff=41_600, dsp=90, bram=50)),
        _arty(100, 2, "xc7a100tcsg324-1", 0x03631093, Area(lut=63_400, ff=126_800, dsp=240, bram=135)),
        Board(
            name="ulx3s-85f",
            number=3,
            family=ECP5,
            part="LFE5U-85F-6BG381C",
            idcode=0x41113043,
            capacity=Area(lut=83_640, ff=83_640, dsp=156, bram=208),
            oscillator_mhz=25,
            constraints=FPGA / "ulx3s" / "pins.lpf",
            loader_name="ulx3s",
            button_pressed_level=True,
            high_pins=("wifi_gpio0",),
        ),
    )
}
