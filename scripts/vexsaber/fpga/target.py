"""A board on a serial port as a target."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain

from vexsaber.build.image import Image
from vexsaber.extensions import SearchPath
from vexsaber.fpga.boards import BOARDS
from vexsaber.fpga.identity import Platform, measure_ram, stamp
from vexsaber.fpga.link import SerialLink
from vexsaber.fpga.loader import Loader
from vexsaber.fpga.selftest import self_test
from vexsaber.soc import RAM_BASE, Soc
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets.target import Halted, Target


class BoardTarget(Target):
    def __init__(self, link: SerialLink, max_cycles: int, path: SearchPath) -> None:
        self._link, self._loader, self._max_cycles = link, Loader(link), max_cycles
        features, word = self._loader.find()
        platform = Platform.from_word(word)
        usual = Soc.from_features(features, path)
        soc = _stamped(usual, platform) or _stamped(
            replace(usual, ram_bytes=measure_ram(self._loader)), platform
        )
        if soc is None:
            raise InputError(
                f"the bitstream on {link.name} is of another version of VexSaber, or has other extensions. "
                "Build it again with `vexsaber bitstream`, or name its extensions with --with DIR."
            )
        self.soc = soc
        name = next((b.name for b in BOARDS.values() if b.number == platform.board_number), "unknown board")
        self.description = (
            f"simulated virtual board ({name})"
            if platform.simulated
            else f"board {name} at {platform.mhz} MHz"
        )
        self_test(self._loader, self.soc)

    def require(self, firmware: Soc) -> None:
        """Refuse firmware that would trap, or whose cycles would not be those of its SoC."""
        loaded = f"the SoC on {self._link.name} is `{self.soc.label}`"
        if lacking := sorted(firmware.groups - self.soc.groups):
            raise InputError(
                f"{loaded}, which cannot run `{firmware.label}` firmware: it lacks {', '.join(lacking)}"
            )
        if firmware.has("helium") and (firmware.beats, firmware.overlap) != (
            self.soc.beats,
            self.soc.overlap,
        ):
            overlap = "on" if self.soc.overlap else "off"
            raise InputError(f"{loaded}; add --set beats={self.soc.beats} --set overlap={overlap}")
        if firmware.has("toeplitz") and firmware.taps != self.soc.taps:
            raise InputError(f"{loaded}; add --set taps={self.soc.taps}")
        for key, value in firmware.parameters.items():
            if value != self.soc.parameters[key]:
                raise InputError(f"{loaded}; add --set {key}={self.soc.parameters[key]}")
        if firmware.ram_bytes > self.soc.ram_bytes:
            raise InputError(
                f"{loaded}, with too little RAM for `{firmware.label}` firmware; "
                f"use --set ram={self.soc.ram_kib}"
            )

    @contextmanager
    def boot(self, image: Image) -> Iterator["_RunningBoard"]:
        self.require(image.soc)
        early_output = self._loader.run(list(image.segments), RAM_BASE)
        yield _RunningBoard(self._link, early_output, self._max_cycles, reports="vx_send" in image.symbols)


def _stamped(soc: Soc, platform: Platform) -> Soc | None:
    """No register states an extension's parameters, so the stamp tells them."""
    return next((each for each in chain([soc], soc.variants()) if stamp(each) == platform.stamp), None)


@contextmanager
def connect(port: str, max_cycles: int, path: SearchPath) -> Iterator[BoardTarget]:
    """Identify the board, which may have groups of `path`, and test it."""
    with closing(SerialLink(port)) as link:
        yield BoardTarget(link, max_cycles, path)


class _RunningBoard:
    lossy = True

    def __init__(self, link: SerialLink, received: bytes, max_cycles: int, *, reports: bool) -> None:
        self._link, self._received, self._max_cycles, self._reports = link, received, max_cycles, reports

    def send(self, data: bytes) -> None:
        self._link.send(data)

    def peek(self, address: int, length: int) -> bytes:
        self._link.restart()
        return Loader(self._link).read(address, length)

    def receive(self) -> bytes:
        data, self._received = self._received or self._link.receive(self._max_cycles), b""
        if self._link.cycles_waited > self._max_cycles:
            raise ResultError(
                f"the firmware hangs: it is still running after {self._max_cycles:,} cycles. "
                "If it is only slow, raise --max-cycles. Without --port, the simulator shows where it is."
            )
        if not data and self._link.halted and not self._reports:
            raise Halted("the firmware halted")
        return data
