"""Build firmware for a SoC: a user's program, or the request server round any functions."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from vexsaber.build import clang
from vexsaber.build.compiler import (
    STRICT,
    compile_sources,
    is_clang,
    preprocess,
    preprocessor_flags,
    units,
)
from vexsaber.build.compiler import Sources as Sources
from vexsaber.build.elf import defined_symbols, global_symbols
from vexsaber.build.image import Footprint, Image, read_footprint, returns_void
from vexsaber.build.includes import generated_includes
from vexsaber.extensions import NO_EXTENSIONS, SearchPath
from vexsaber.soc import RAM_BASE, RAM_BYTES, Soc
from vexsaber.support.cache import cached
from vexsaber.support.errors import InputError
from vexsaber.support.paths import SW
from vexsaber.support.steps import run_step
from vexsaber.tools import toolchain

LINKER_SCRIPT = SW / "platform" / "firmware.ld"
# Hidden, so that a server image, which keeps every exported symbol, takes only what it uses.
PLATFORM = Sources(
    files=[
        SW / "platform" / name
        for name in (
            *("start.S", "link.c", "libc.c", "files.c", "clock.c", "string.c"),
            *("regions.c", "void_randombytes.c", "wipe_stack.S"),
        )
    ],
    flags=(*STRICT, "-fvisibility=hidden", "-fno-tree-loop-distribute-patterns"),
)
UNITS = replace(PLATFORM, files=[SW / "platform" / "units.c"])  # the part that depends on the SoC
_SERVER = Sources(files=[SW / "apps" / name for name in ("server.c", "measure.S", "coins.c")])
_CLEAR_REGISTERS = Sources(files=[SW / "apps" / "clear_registers.S"])  # of the SoC, so not with _SERVER

# With the older ISA specification, rv32im includes the CSR instructions and still finds its multilib.
_FLAGS = (
    *("-mabi=ilp32", "-misa-spec=2.2", "-O2", "-ffunction-sections", "-fdata-sections"),
    "-fno-tree-vectorize",  # which would pack halfwords into words, at a loss
)
_BOUNDLESS_RAM = "-Wl,--defsym=VX_RAM_BYTES=0x70000000"  # for links that only measure a size
_USUAL_HEAP_BYTES = 16 * 1024
_MIN_STACK_BYTES = 1024
_STACK_GRAIN = 256  # no section is aligned more strictly, so moving the program keeps its size


def flags(march: str = "rv32im", gcc: Path | None = None) -> tuple[str, ...]:
    """The compiler's flags, the same on every rung."""
    return (f"-march={march}", *_FLAGS, f"--specs={c_library(gcc or toolchain.gcc())}.specs")


@functools.cache
def c_library(gcc: Path) -> str:
    """The name of the specs file that selects the C library: picolibc's, or else newlib's."""
    for name in ("picolibc", "nosys"):
        if Path(
            run_step("Looking for a C library", [gcc, f"-print-file-name={name}.specs"]).strip()
        ).is_absolute():
            return name
    raise InputError(f"{gcc} has neither picolibc nor newlib. Run\n  {toolchain.APT_COMMAND}")


def compile_for(soc: Soc, *groups: Sources) -> list[Path]:
    """One object for each of the groups' `units`, in their order."""
    parts = [part for sources in groups for part in _by_compiler(sources)]
    return [file for part in parts for file in compile_sources(*_for_soc(soc, part))]


def preprocess_for(soc: Soc, sources: Sources) -> str:
    return preprocess(*_for_soc(soc, sources))


def _for_soc(soc: Soc, sources: Sources) -> tuple[Path, Sequence[str], Sources, SearchPath]:
    compiler = sources.compiler or toolchain.gcc()
    options = clang.flags(flags(soc.march)) if is_clang(compiler) else flags(soc.march, compiler)
    return compiler, options, sources + Sources(defines=soc.defines, flags=()), soc.path


def _by_compiler(sources: Sources) -> list[Sources]:
    """Assembly is written for the GNU assembler, so Clang gets the C files only."""
    if not (sources.compiler and is_clang(sources.compiler)):
        return [sources]
    headers = {name: text for name, text in sources.generated.items() if name.endswith(".h")}
    for_clang = replace(sources, generated=headers)
    marches = [flag for flag in sources.flags if flag.startswith("-march=")]
    for_gcc = replace(for_clang, compiler=None, flags=[*preprocessor_flags(sources.flags), *marches])
    return [replace(for_clang if file.suffix == ".c" else for_gcc, files=[file]) for file in units(sources)]


def _platform_objects(soc: Soc, *, server: bool) -> list[Path]:
    return [*_plain_platform_objects(soc.ram_bytes, server=server), *compile_for(soc, UNITS)]


@functools.cache
def _plain_platform_objects(ram_bytes: int, *, server: bool) -> list[Path]:
    """A quarter of the RAM beyond the usual goes to the heap, which is linked only if it is used."""
    heap_bytes = _USUAL_HEAP_BYTES + max(ram_bytes - RAM_BYTES, 0) // 4
    platform = PLATFORM + Sources(defines=[f"VX_HEAP_BYTES={heap_bytes}"], flags=())
    groups = [platform, _SERVER] if server else [platform]
    return [
        file
        for sources in groups
        for file in compile_sources(toolchain.gcc(), flags(), sources, NO_EXTENSIONS)
    ]


def build_program(sources: Sources | Sequence[Sources], soc: Soc, libraries: Sequence[Path] = ()) -> Image:
    """An image that runs the sources' `main`."""
    objects = [*_platform_objects(soc, server=False), *_program_objects(sources, soc), *libraries]
    return _link_program(objects, soc, [])


def build_callable(program: Sources, soc: Soc, libraries: Sequence[Path] = ()) -> Image:
    """The request server round a whole program, which keeps its own `main` and `randombytes`."""
    own = _program_objects(program, soc)
    renamed = ["main=__wrap_main"]  # which the start-up code then calls
    if _defines_randombytes(own):
        renamed.append("randombytes=vx_unused_randombytes")
    server = compile_for(soc, replace(_SERVER, defines=renamed), _CLEAR_REGISTERS)
    objects = [*_platform_objects(soc, server=False), *server, *own, *libraries]
    return _link_program(objects, soc, ["-Wl,--gc-keep-exported,--wrap=main"])


def build_server(sources: Sources | Sequence[Sources], soc: Soc, libraries: Sequence[Path] = ()) -> Image:
    """An image in which a `Session` can call any global function of the sources."""
    return link_server([*compile_for(soc, *_groups(sources)), *libraries], soc)


def link_server(objects: Sequence[Path], soc: Soc, options: Sequence[str] = ()) -> Image:
    """Likewise from objects. A hidden function needs the linker's option --undefined."""
    server = *_platform_objects(soc, server=True), *compile_for(soc, _CLEAR_REGISTERS)
    return _link([*server, *objects], soc, ["-Wl,--gc-keep-exported", *options])


def footprint(image: Image, functions: Sequence[str]) -> Footprint:
    """The size of these functions and of all that they reach, without the start-up code and the server."""
    return read_footprint(_part_of(image, functions))


def reached(image: Image, functions: Sequence[str]) -> set[str]:
    """The symbols that these functions use, directly or not."""
    return set(defined_symbols(_part_of(image, functions)))


def link_alone(objects: Sequence[Path], soc: Soc, roots: Sequence[str]) -> Image:
    """The roots and all that they reach, with its relocations. It is to be read, not run."""
    lenient = ["-Wl,--emit-relocs,--unresolved-symbols=ignore-all"]  # such as the program's randombytes
    elf = _linked_alone([*_platform_objects(soc, server=False), *objects], roots, lenient)
    return Image.read(elf, soc, tuple(objects))


def _part_of(image: Image, functions: Sequence[str]) -> Path:
    roots = [next(f.name for f in image.functions if f.address == image.address(name)) for name in functions]
    return _linked_alone(image.objects, roots)


def _linked_alone(objects: Sequence[Path], roots: Sequence[str], options: Sequence[str] = ()) -> Path:
    options = [f"-Wl,--entry={roots[0]}", *(f"-Wl,--undefined={name}" for name in roots), *options]
    objects = [file for file in objects if file.name != "start.S.o"]

    def build(folder: Path) -> None:
        _run_linker(objects, [*options, _BOUNDLESS_RAM], folder / "part.elf", _MIN_STACK_BYTES)

    return cached("footprint", (objects, options, LINKER_SCRIPT), build) / "part.elf"


def _groups(sources: Sources | Sequence[Sources]) -> Sequence[Sources]:
    return [sources] if isinstance(sources, Sources) else sources


def _program_objects(sources: Sources | Sequence[Sources], soc: Soc) -> list[Path]:
    objects = []
    for group in _groups(sources):
        files = compile_for(soc, group)
        if _defines_randombytes(files):
            files = compile_for(soc, replace(group, flags=(*group.flags, "-g")))  # to learn its type
        objects += files
    return objects


def _defines_randombytes(objects: Sequence[Path]) -> bool:
    return "randombytes" in global_symbols(objects)[0]


def _link_program(objects: Sequence[Path], soc: Soc, options: Sequence[str]) -> Image:
    image = _link(objects, soc, options)
    if returns_void(image, "randombytes"):
        return _link(objects, soc, [*options, "-Wl,--wrap=randombytes"])  # see void_randombytes.c
    return image


def _link(objects: Sequence[Path], soc: Soc, options: Sequence[str]) -> Image:
    def build(folder: Path) -> None:
        elf = folder / "firmware.elf"
        _run_linker(objects, [*options, _BOUNDLESS_RAM], elf, _MIN_STACK_BYTES)
        size = defined_symbols(elf)["vx_program_end"] - RAM_BASE - _MIN_STACK_BYTES
        stack_bytes = (soc.ram_bytes - size) // _STACK_GRAIN * _STACK_GRAIN
        if stack_bytes < _MIN_STACK_BYTES:
            raise InputError(
                f"the firmware does not fit in RAM: its code and static data take {size:,} bytes, "
                f"and {soc.ram_bytes:,} must hold those and a stack. --set ram=KIB gives more."
            )
        final = [f"-Wl,--defsym=VX_RAM_BYTES={soc.ram_bytes}", "-Xlinker", f"-Map={elf.with_suffix('.map')}"]
        _run_linker(objects, [*options, *final], elf, stack_bytes)

    gcc = toolchain.version(toolchain.gcc())
    key = objects, options, soc.ram_bytes, LINKER_SCRIPT, flags(), gcc, Path(__file__)
    return Image.load(cached("firmware", key, build) / "firmware.elf", soc, tuple(objects))


def _run_linker(objects: Sequence[Path], options: Sequence[str], elf: Path, stack_bytes: int) -> None:
    layout = [
        f"-Wl,--defsym=vx_stack_bytes={stack_bytes}",
        f"-L{generated_includes()}",
        "-T",
        str(LINKER_SCRIPT),
    ]
    command = [
        str(toolchain.gcc()),
        *flags(),
        "-nostartfiles",
        "-Wl,--gc-sections,--nmagic",
        *options,
        *layout,
    ]
    run_step("Linking the firmware", [*command, *objects, "-lm", "-o", elf])
