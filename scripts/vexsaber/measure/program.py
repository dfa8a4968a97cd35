"""Build a user's program, and watch it run."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import dropwhile, islice
from pathlib import Path

from vexsaber.build.firmware import build_program, compile_for
from vexsaber.build.image import Image, needed_symbols
from vexsaber.errors import InputError
from vexsaber.model.diagram import beat_diagram
from vexsaber.model.timing import predict
from vexsaber.schemes.base import Scheme
from vexsaber.soc import Soc
from vexsaber.targets import Simulator
from vexsaber.targets.trace import Event, Kind
from vexsaber.verification.checks import in_lockstep, recording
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
    simulator: Simulator,
    image: Image,
    write: Callable[[bytes], object],
    *,
    lockstep: bool,
    diagram_of: str | None,
) -> tuple[int, list[str]]:
    """The exit status, and what there is to say of the run."""
    if lockstep and diagram_of:
        raise InputError("--lockstep and --beats need a run each")
    if lockstep:
        checker = Lockstep(simulator.soc, image, "this command with --waves")
        with in_lockstep(simulator, checker) as traced:
            status = traced.run(image, write)
        return status, [f"{checker.retired:,} instructions match the model."]
    if not diagram_of:
        return simulator.run(image, write), []
    start = image.address(diagram_of)
    with recording(simulator, Kind.RETIRE) as (traced, events):
        status = traced.run(image, write)
        return status, [diagram(simulator.soc, events(), start)]


def diagram(soc: Soc, retirements: Iterable[Event], start: int, skipped: int = 0) -> str:
    """Of the instructions that follow the first arrival at `start`."""
    following = dropwhile(lambda event: event.a != start, retirements)
    stretch = [(event.a, event.b) for event in islice(following, skipped + _DIAGRAM_INSTRUCTIONS)]
    return (
        beat_diagram(soc, predict(soc, stretch)[skipped:]) if stretch else "That function was never called."
    )
