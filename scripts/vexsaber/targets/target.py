"""What a simulator and a board have in common."""

import struct
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from vexsaber.build.image import Image
from vexsaber.build.protocol import END, Decoder, Frame, Kind
from vexsaber.soc import Soc
from vexsaber.support.errors import LinkError, ResultError
from vexsaber.targets.link import ATTEMPTS, Link
from vexsaber.targets.session import Session
from vexsaber.targets.traps import reported_trap


class Halted(ResultError):
    """The firmware raised the halt pin without a report, as a program built elsewhere may."""


class Hung(ResultError):
    """A call or a program has taken more cycles than it may."""


class Target(ABC):
    soc: Soc  # the hardware, which may have more than the firmware was built for
    description: str  # where figures come from, for tables and result files

    @abstractmethod
    def boot(self, image: Image) -> AbstractContextManager[Link]:
        """Load `image` and start it from reset."""

    @contextmanager
    def start(self, image: Image) -> Iterator[Session]:
        """Boot an image of the request server."""
        with self.boot(image) as link:
            yield Session(link, image, self.soc)

    def run(
        self,
        image: Image,
        write: Callable[[bytes], object],
        on_frame: Callable[[Frame], object] = lambda _: None,
    ) -> int:
        """Run a program to its end, pass its output to `write`, and return its exit status.

        `on_frame` gets what else the program reports, such as its regions.
        """
        try:
            with self.boot(image) as link:
                return self._follow(link, image, write, on_frame)
        except Halted:
            return 0

    def _follow(
        self, link: Link, image: Image, write: Callable[[bytes], object], on_frame: Callable[[Frame], object]
    ) -> int:
        decoder, crc, silences = Decoder(), 0, 0
        while silences < ATTEMPTS:
            if not (received := link.receive()):
                silences += 1
                link.send(bytes([END]))  # a halted program repeats its report
            for item in decoder.feed(received):
                if isinstance(item, bytes):
                    write(item)
                    crc = zlib.crc32(item, crc)
                elif item.kind == Kind.TRAP:
                    raise reported_trap(image, self.soc, item.payload, link)
                elif item.kind == Kind.EXIT:
                    status, sent_crc = struct.unpack("<iI", item.payload)
                    if sent_crc != crc and link.lossy:
                        raise LinkError("the serial line damaged the program's output; run it again")
                    return int(status)
                else:
                    on_frame(item)
        raise ResultError("the program hangs, waiting for input")
