"""Ask the compiler which of a folder's functions return void, and so have no status to check."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from vexsaber.build.firmware import compile_for
from vexsaber.build.image import read_constants
from vexsaber.outside.building import Build
from vexsaber.outside.gathering import Unit
from vexsaber.outside.listing import code_of
from vexsaber.steps import StepError


def void_functions(build: Build, taken: Sequence[Unit], functions: Collection[str]) -> set[str]:
    """A function in assembly is void if a header declares it so."""
    found = set()
    for unit in taken:
        names = sorted(name for name in functions if name in unit.defined)
        if not names or not build.is_users(unit.source):
            continue
        if unit.source.suffix == ".c":
            found |= _void_in(build, unit.source, names) or set()
            continue
        for name in names:
            answers = (_void_in(build, header, [name]) for header in _mentioning(build, name))
            found |= next((answer for answer in answers if answer is not None), set())
    return found


def _mentioning(build: Build, function: str) -> list[Path]:
    """A macro may add the namespace, so the name's last word must do."""
    word = function.rpartition("_")[2]
    return [file for file in (*build.files.headers, *build.files.nearby_headers) if word in code_of(file)]


def _void_in(build: Build, file: Path, names: Sequence[str]) -> set[str] | None:
    """None unless the file declares them all. Before C23, `void()` fits any pointers and lengths."""
    questions = "".join(
        f"#undef {name}\n"
        f"const int vx_is_void_{name} = __builtin_types_compatible_p(__typeof__({name}), void());\n"
        for name in names
    )
    first = ("-includestddef.h", "-includestdint.h") if file.suffix == ".h" else ()
    flags = (*build.sources.flags, "-std=gnu11", "-w", "-fno-common", *first, f"-include{file}")
    try:
        (compiled,) = compile_for(
            build.soc, replace(build.sources, generated={"statuses.c": questions}, flags=flags)
        )
    except StepError as error:
        if error.log:
            error.log.unlink(missing_ok=True)
        return None
    answers = read_constants(compiled)
    return {name for name in names if answers[f"vx_is_void_{name}"]}
