"""Build a user's program, and watch it run."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import dropwhile, islice
from pathlib import Path

from vexsaber.build.firmware import Sources, build_program, compile_for
from vexsaber.build.image import Image, needed_symbols
from vexsaber.errors import InputError
from vexsaber.model.diagram import beat_diagram
from vexsaber.model.timing import predict
from vexsaber.schemes.base import Scheme
from vexsaber.soc import Soc
from vexsaber.targets import Simulator, Trace, trace
from vexsaber.verification.lockstep import Lockstep

_SOURCE_SUFFIXES = (".c", ".S", ".s")
_HASH_NAMES = ("sha3_", "shake", "sponge_", "keccak")
_DIAGRAM_INSTRUCTIONS = 64


def build(files: Sequence[Path], soc: Soc, scheme: Scheme, impl: str | None) -> Image:
    """The scheme's library is linked only if the program calls it."""
    for file in files:
        if not file.is_file():
            raise InputError(f"there is no file {file}")
        if file.suffix not in _SOURCE_SUFFIXES and len(files) > 1:
            raise InputError(f"{file} is not C or assembly, and an ELF file must be given alone")
    if files[0].suffix not in _SOURCE_SUFFIXES:
        return Image.load(files[0], soc)
    headers = scheme.headers(soc, impl)
    own = replace(headers, files=[file.absolute() for file in files], flags=("-std=gnu11", "-Wall"))
    needed = {name for file in compile_for(soc, own) for name in needed_symbols(file)}
    if any(name.startswith("crypto_") for name in needed):
        return build_program([own, scheme.library(soc, impl)], soc)
    hashing = [scheme.backend("hash", soc)] if any(name.startswith(_HASH_NAMES) for name in needed) else []
    return build_program([own, *hashing], soc)


def simulate(
    simulator: Simulator, image: Image, write: Callable[[bytes], object], *, lockstep: bool, diagram_of: str | None
) -> tuple[int, list[str]]:
    """The exit status, and what there is to say of the run."""
    if not (lockstep or diagram_of):
        return simulator.run(image, write), []
    start = image.address(diagram_of) if diagram_of else None
    remarks = []
    with tempfile.TemporaryDirectory() as folder:
        record = Trace(Path(folder) / "trace", frozenset(trace.Kind) - {trace.Kind.CYCLE})
        try:
            status = replace(simulator, trace=record).run(image, write)
        finally:  # a mismatch explains a trap or a hang better than they do themselves
            if lockstep and record.path.exists():
                remarks.append(_check(simulator.soc, image, record))
        if start is not None:
            remarks.append(_diagram(simulator.soc, record, start))
    return status, remarks


def _check(soc: Soc, image: Image, record: Trace) -> str:
    checker = Lockstep(soc, image, "this command with --waves")
    checker.follow(trace.read(record.path))
    return f"{checker.retired:,} instructions match the model."


def _diagram(soc: Soc, record: Trace, start: int) -> str:
    retired = ((event.a, event.b) for event in trace.read(record.path) if event.kind == trace.Kind.RETIRE)
    stretch = list(islice(dropwhile(lambda step: step[0] != start, retired), _DIAGRAM_INSTRUCTIONS))
    return beat_diagram(soc, predict(soc, stretch)) if stretch else "That function was never called."
