"""Build a user's program, and watch it run."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import dropwhile, islice
from pathlib import Path

from vexsaber.build import firmware
from vexsaber.build.elf import global_symbols, needed_symbols
from vexsaber.build.firmware import Sources, compile_for
from vexsaber.build.image import Image
from vexsaber.build.namespaces import API_PREFIX, Library
from vexsaber.build.protocol import Frame
from vexsaber.isa import pipeline
from vexsaber.isa.pipeline import Stall, UnitStall
from vexsaber.measure.choices import Names, chosen_schemes, split
from vexsaber.model.diagram import beat_diagram
from vexsaber.model.timing import predict
from vexsaber.schemes import linking
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.outside.any_scheme import ANY
from vexsaber.schemes.outside.programs import build_with_folders
from vexsaber.schemes.outside.settings import Code
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError
from vexsaber.targets import Simulator, Target
from vexsaber.targets.trace import Event, Kind
from vexsaber.verification.checks import in_lockstep, recording
from vexsaber.verification.lockstep import Lockstep

_SOURCE_SUFFIXES = (".c", ".S", ".s")
_ELF_MAGIC = b"\x7fELF"
_HASH_NAMES = ("sha3_", "shake", "sponge_", "keccak", "fast_")
_DIAGRAM_INSTRUCTIONS = 64


@dataclass(frozen=True)
class Setup:
    """What a program is built for, and may use."""

    soc: Soc
    schemes: Sequence[Scheme]
    impl: str | None = None
    code: Code = field(default_factory=Code)  # its folders take the place of the schemes' libraries


def libraries(schemes: Names, impl: str | None, code: Code) -> list[Scheme]:
    """The schemes that a program may call."""
    if not code.folders:
        return chosen_schemes(schemes)
    if impl or split(schemes) not in ([], [ANY]):
        raise InputError(
            "--impl-dir takes the place of our libraries, so a program gets no --scheme or --impl"
        )
    return []


def build(files: Sequence[Path], setup: Setup) -> Image:
    """An image that runs `main`, from C and assembly files or from one ELF file."""
    if len(files) == 1 and _is_elf(files[0]):
        if setup.code != Code():
            raise InputError(f"{files[0]} is built already, so it takes no folder and no compiler's option")
        return Image.load(files[0], setup.soc)
    return build_from_sources(files, setup)


def build_from_sources(files: Sequence[Path], setup: Setup) -> Image:
    own = _own_sources(files, setup)
    if setup.code.folders:
        return build_with_folders(own, setup.code.folders, setup.soc)
    objects = compile_for(setup.soc, own)
    return firmware.build_program(own, setup.soc, _libraries(objects, _needed(objects), setup))


def replaceable(image: Image, files: Sequence[Path], setup: Setup) -> Iterable[str]:
    """The functions of the libraries in an image. Without a program's files, all of it is library."""
    platform = {f"{source.name}.o" for source in (*firmware.PLATFORM.files, *firmware.UNITS.files)}
    own = [file for file in image.objects if file.name not in platform]
    return global_symbols(_library_objects(files, setup) if files else own)[1]


def _library_objects(files: Sequence[Path], setup: Setup) -> list[Path]:
    """What the libraries that a program calls are made of, before their symbols are renamed."""
    if setup.code.folders:
        return []
    plain, namespaced = _called(_needed(compile_for(setup.soc, _own_sources(files, setup))), setup)
    return [file for library in (*plain, *namespaced.values()) for file in library.objects]


def _is_elf(file: Path) -> bool:
    if not file.is_file() or file.suffix in _SOURCE_SUFFIXES:
        return False
    with file.open("rb") as stream:
        return stream.read(len(_ELF_MAGIC)) == _ELF_MAGIC or file.suffix.lower() == ".elf"


def build_callable(files: Sequence[Path], setup: Setup, *, with_schemes: bool) -> Image:
    """The request server round the files' functions, and if asked, round the schemes' too."""
    own = _own_sources(files, setup)
    if setup.code.folders:
        return build_with_folders(own, setup.code.folders, setup.soc, is_callable=True)
    objects = compile_for(setup.soc, own)
    needed = _needed(objects)
    if with_schemes and len(setup.schemes) == 1:
        needed.add(setup.schemes[0].api[0])
    elif with_schemes:
        needed |= {linking.prefix(scheme) + scheme.api[0] for scheme in setup.schemes}
    return firmware.build_callable(own, setup.soc, _libraries(objects, needed, setup))


def _own_sources(files: Sequence[Path], setup: Setup) -> Sources:
    for file in files:
        if not file.is_file():
            raise InputError(f"there is no file {file}")
        if _is_elf(file):
            raise InputError(f"{file} is not C or assembly, and an ELF file must be given alone, to `run`")
        if file.suffix not in _SOURCE_SUFFIXES:
            suffix = f"the suffix {file.suffix}" if file.suffix else "no suffix"
            raise InputError(
                f"{file} has {suffix}, but a program is C (.c), assembly (.S, .s) or an ELF file"
            )
    code = setup.code
    headers = Sources() if code.folders else linking.headers(setup.schemes, setup.soc, setup.impl)
    own = replace(headers, files=[file.absolute() for file in files], flags=("-std=gnu11", "-Wall", "-g"))
    return code.compilation.applied_to(Sources(includes=code.includes, defines=code.defines, flags=()) + own)


def _needed(objects: Sequence[Path]) -> set[str]:
    return {name for file in objects for name in needed_symbols(file)}


def _libraries(objects: Sequence[Path], needed: Set[str], setup: Setup) -> list[Path]:
    plain, namespaced = _called(needed, setup)
    linking.refuse_kernels(objects, [*plain, *namespaced.values()], setup.soc)
    linking.require_masked_functions(needed, [*plain, *namespaced.values()])
    return [*(each.plain() for each in plain), *(each.namespaced(name) for name, each in namespaced.items())]


def _called(needed: Set[str], setup: Setup) -> tuple[list[Library], dict[str, Library]]:
    """The libraries that are called by their plain names, and by each prefix.

    The others are not built, since a scheme's kernels take seconds to generate.
    """
    soc, impl, plain = setup.soc, setup.impl, linking.with_plain_names(setup.schemes)
    prefixes = {linking.prefix(scheme): scheme for scheme in setup.schemes}
    namespaced = {
        prefix: linking.library(scheme, soc, impl)
        for prefix, scheme in prefixes.items()
        if _calls(needed, prefix + API_PREFIX)
    }
    if _calls(needed, API_PREFIX):
        return [linking.library(scheme, soc, impl) for scheme in plain], namespaced
    return [linking.hashing(plain[0], soc, impl)] if _calls(needed, *_HASH_NAMES) else [], namespaced


def _calls(needed: Set[str], *prefixes: str) -> bool:
    return any(name.startswith(prefixes) for name in needed)


def run(
    target: Target,
    image: Image,
    write: Callable[[bytes], object],
    on_frame: Callable[[Frame], object],
    *,
    lockstep: bool,
    diagram_of: str | None,
) -> tuple[int, list[str]]:
    """The exit status, and what there is to say of the run. Only a simulator takes the last two."""
    if not (lockstep or diagram_of):
        return target.run(image, write, on_frame), []
    assert isinstance(target, Simulator)
    if lockstep and diagram_of:
        raise InputError("--lockstep and --beats need a run each")
    if not diagram_of:
        checker = Lockstep(target.soc, image, "this command with --waves")
        with in_lockstep(target, checker) as traced:
            status = traced.run(image, write, on_frame)
        return status, [f"{checker.retired:,} instructions match the model."]
    start = image.address(diagram_of)
    with recording(target, Kind.RETIRE, *([Kind.STALL] if target.soc.units else [])) as (traced, events):
        status = traced.run(image, write, on_frame)
        return status, [diagram(target.soc, events(), start)]


def diagram(soc: Soc, events: Iterable[Event], start: int, skipped: int = 0) -> str:
    """Of the instructions that follow the first arrival at `start`."""
    following = dropwhile(lambda event: event.kind != Kind.RETIRE or event.a != start, events)
    stretch = [*islice(_with_stalls(soc, following), skipped + _DIAGRAM_INSTRUCTIONS)]
    issues = predict(soc, [(event.a, event.b) for event, _ in stretch])
    if soc.units:  # the timing model cannot know how long they take
        issues = [
            issue._replace(cycle=event.cycle, stalls=stalls)
            for issue, (event, stalls) in zip(issues, stretch, strict=True)
        ]
    return beat_diagram(soc, issues[skipped:]) if stretch else "That function was never called."


def _with_stalls(soc: Soc, events: Iterable[Event]) -> Iterator[tuple[Event, tuple[Stall | UnitStall, ...]]]:
    """Each retirement, with the cause of each cycle that was lost before it, if those were recorded."""
    causes = pipeline.stalls(soc.units)
    lost: list[Stall | UnitStall] = []
    for event in events:
        if event.kind == Kind.STALL:
            lost += [causes[event.index]] * event.a
        else:
            yield event, tuple(lost)
            lost = []
