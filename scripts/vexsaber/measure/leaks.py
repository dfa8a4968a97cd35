"""Check that no secret decides a cycle count, a fetch address or a data address.

An operation runs several times with other secrets. Firmware marks what may become public; the later
runs get the first run's marked bytes (sw/apps/declassify.c), so all that is public is equal.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from vexsaber.build.firmware import Sources, build_server
from vexsaber.build.image import Image
from vexsaber.errors import InputError, ResultError
from vexsaber.isa.encoding import disassemble
from vexsaber.measure.bench import Point
from vexsaber.paths import SW
from vexsaber.protocol import words
from vexsaber.schemes.base import Twins
from vexsaber.soc import Soc
from vexsaber.targets import Session, Simulator, Trace
from vexsaber.targets.trace import Kind

TRACKING = Sources(files=[SW / "apps" / "declassify.c"], defines=["VX_TRACK_DECLASSIFY"])
_MOST_REASONS, _RECORD_BYTES = 16, 8192
_EVENT = np.dtype("<u4,u1,u1,<u2,<u4,<u4,<u4")
_EVENT.names = "cycle", "kind", "index", "flags", "a", "b", "c"
_FETCHING, _EXECUTING = 1 << 4, 1 << 5
_CHUNK = 1 << 20


@dataclass(frozen=True)
class Verdict:
    op: str
    varied: str
    runs: int
    cycles: int
    marks: list[str]  # what the firmware declares public


def check(point: Point) -> Iterator[Verdict]:
    """Raises ResultError at the first difference."""
    if isinstance(point.impl, Path):
        if point.scheme.seeds > 1:
            raise InputError(
                f"{point.scheme.name} branches on public values that derive from secrets. Only our own "
                "sources mark those, so `leaks` cannot judge a folder's."
            )
        image = point.image()
    else:
        image = build_server(point.scheme.library(point.soc, point.impl) + TRACKING, point.soc)
    with point.blamed():
        for twins in point.scheme.twins():
            yield compare(twins, image, point.soc)


def compare(twins: Twins, image: Image, soc: Soc) -> Verdict:
    tracked = "vx_marks" in image.symbols
    record, marks, cycles = b"", list[str](), 0
    with tempfile.TemporaryDirectory() as folder:
        first, later = Path(folder) / "first", Path(folder) / "later"
        for number, run in enumerate(twins.runs):
            trace = Trace(later if number else first, frozenset({Kind.CYCLE, Kind.BANK}), measured_only=True)
            with Simulator(soc, trace=trace).start(image) as session:
                if tracked and number:
                    session.write(image.address("vx_marks"), words(-1))
                    session.write(_record_address(image), record)
                cycles = run(session).cycles
                if tracked and not number:
                    record, marks = _read_marks(session)
            if number and (difference := _first_difference(first, later, image)):
                raise ResultError(f"{twins.op} depends on its {twins.varied}: {difference}")
    return Verdict(twins.op, twins.varied, len(twins.runs), cycles, marks)


def _record_address(image: Image) -> int:
    return image.address("vx_marks") + 4 * (2 + _MOST_REASONS)


def _read_marks(session: Session) -> tuple[bytes, list[str]]:
    start = session.image.address("vx_marks")
    if (length := session.read_word(start + 4)) > _RECORD_BYTES:
        raise ResultError(
            f"the firmware marks {length:,} bytes as public, and {_RECORD_BYTES:,} can be checked"
        )
    reasons = [session.read_word(start + 8 + 4 * n) % (1 << 32) for n in range(_MOST_REASONS)]
    texts = [session.read(address, 100).partition(b"\0")[0].decode() for address in reasons if address]
    return session.read(_record_address(session.image), length), list(dict.fromkeys(texts))


def _visible(events: NDArray[np.void]) -> NDArray[np.void]:
    """Without data values, and without addresses that are not valid."""
    seen = np.array(events)
    is_cycle = seen["kind"] == Kind.CYCLE
    seen["cycle"] = seen["c"] = 0
    seen["a"][is_cycle & (seen["flags"] & _FETCHING == 0)] = 0
    seen["b"][~is_cycle | (seen["flags"] & _EXECUTING == 0)] = 0
    return seen


def _first_difference(first: Path, later: Path, image: Image) -> str | None:
    one, other = np.memmap(first, _EVENT, "r"), np.memmap(later, _EVENT, "r")
    shared = min(len(one), len(other))
    for start in range(0, shared, _CHUNK):
        part = slice(start, min(start + _CHUNK, shared))
        if len(differing := np.flatnonzero(_visible(one[part]) != _visible(other[part]))):
            return _describe(one, other, start + int(differing[0]), image)
    return None if len(one) == len(other) else _describe(one, other, shared - 1, image)


def _describe(one: NDArray[np.void], other: NDArray[np.void], at: int, image: Image) -> str:
    """A bank access is made from execute. A branch redirects fetch a cycle after it leaves execute."""
    a, b = one[at], other[at]
    is_data = Kind.BANK in (a["kind"], b["kind"])
    branched = not is_data and a["a"] != b["a"]
    cycle = int(a["cycle"]) - branched
    near = one[max(at - 200, 0) : at + 6]
    executing = near[
        (near["kind"] == Kind.CYCLE) & (near["flags"] & _EXECUTING != 0) & (near["cycle"] <= cycle)
    ]
    pc = int(executing["b"][-1])
    what = (
        f"the {'data' if is_data else 'fetch'} address is {a['a']:#010x} or {b['a']:#010x}"
        if a["kind"] == b["kind"] and a["a"] != b["a"]
        else "the runs differ in timing"
    )
    instruction = disassemble(image.word_at(pc) or 0, pc)
    return f"in cycle {a['cycle'] - one[0]['cycle']:,}, at {image.locate(pc)}, `{instruction}`, {what}"
