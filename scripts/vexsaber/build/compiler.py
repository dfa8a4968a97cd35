"""Compile C and assembly to objects, each cached by what the tools read for it."""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vexsaber.build.includes import generated_includes, text_folder
from vexsaber.extensions import SearchPath
from vexsaber.support.cache import cached
from vexsaber.support.console import progress
from vexsaber.support.paths import SW
from vexsaber.support.steps import run_step
from vexsaber.tools import toolchain

STRICT = ("-std=gnu11", "-Wall", "-Wextra", "-Werror")
# Enough for a backtrace. Our files are named relative to sw/ here too, whichever checkout built the object.
_LINE_TABLES = ("-g1", "-fno-working-directory", f"-fdebug-prefix-map={SW}=.")
PATH_FLAGS = ("-I", "-isystem", "-iquote", "-include")
PREPROCESSOR_FLAGS = ("-D", "-U", *PATH_FLAGS)
_READ_BY_ASSEMBLER = re.compile(rb"\.(include|incbin)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Sources:
    """Files that are compiled alike. `generated` maps a file name to its text."""

    files: Sequence[Path] = ()
    generated: Mapping[str, str] = field(default_factory=dict)
    includes: Sequence[Path] = ()
    defines: Sequence[str] = ()
    flags: Sequence[str] = STRICT
    compiler: Path | None = None  # for the SoC, if not the usual GCC

    def __add__(self, other: "Sources") -> "Sources":
        return Sources(
            tuple(dict.fromkeys([*self.files, *other.files])),
            {**self.generated, **other.generated},
            (*self.includes, *other.includes),
            (*self.defines, *other.defines),
            (*self.flags, *(flag for flag in other.flags if flag not in self.flags)),
            self.compiler or other.compiler,
        )


def is_clang(compiler: Path) -> bool:
    return "clang" in toolchain.version(compiler).lower()


def preprocessor_flags(flags: Iterable[str]) -> list[str]:
    """Those that mean the same to every compiler, for every processor."""
    return [flag for flag in flags if flag.startswith((*PREPROCESSOR_FLAGS, "-std="))]


def compile_sources(compiler: Path, flags: Sequence[str], sources: Sources, path: SearchPath) -> list[Path]:
    preprocessing = _preprocessing(sources, path)
    with progress("Compiling firmware"):
        return [_compile(compiler, [*flags, *sources.flags], preprocessing, file) for file in units(sources)]


def preprocess(compiler: Path, flags: Sequence[str], sources: Sources, path: SearchPath) -> str:
    """What the compiler sees of the one file of `sources`."""
    (file,) = units(sources)
    command = [str(compiler), *flags, *sources.flags, *_preprocessing(sources, path), _portable(file)]
    return _preprocessed(f"Compiling {file.name}", command).decode(errors="replace")


def units(sources: Sources) -> list[Path]:
    """The files that each give an object."""
    generated = sources.generated.items()
    return [*sources.files, *(text_folder({name: text}) / name for name, text in generated if _is_unit(name))]


def _preprocessing(sources: Sources, path: SearchPath) -> list[str]:
    headers = {name: text for name, text in sources.generated.items() if not _is_unit(name)}
    roots = [folder.sw for folder in path.folders]
    generated = [generated_includes(path), *([text_folder(headers)] if headers else [])]
    folders = [*sources.includes, *roots, *generated]
    return [*(f"-I{_portable(folder)}" for folder in folders), *(f"-D{define}" for define in sources.defines)]


def _is_unit(name: str) -> bool:
    return Path(name).suffix in (".c", ".S", ".s")


def _portable(path: Path) -> str:
    """Our own files are named relative to sw/, so that every checkout shares their objects."""
    path = path.absolute()
    return os.path.relpath(path, SW) if path.is_relative_to(SW) else str(path)


def _compile(compiler: Path, flags: Sequence[str], preprocessing: Sequence[str], file: Path) -> Path:
    command = [str(compiler), *_LINE_TABLES, *flags, *preprocessing, _portable(file)]
    title, name = f"Compiling {file.name}", f"{file.name}.o"
    text = file.read_bytes() if file.suffix == ".s" else _preprocessed(title, command)

    def build(folder: Path) -> None:
        run_step(title, [*command, f"-I{_portable(file.parent)}", "-c", "-o", folder / name], cwd=SW)

    if not _READ_BY_ASSEMBLER.search(text):
        return (
            cached("objects", (file.name, [toolchain.version(compiler), _LINE_TABLES[0], flags, text]), build)
            / name
        )
    # Only the assembler knows which files it reads. So it runs every time, and its result is the key.
    with tempfile.TemporaryDirectory() as scratch:
        build(Path(scratch))
        code = (Path(scratch) / name).read_bytes()
    return cached("objects", (name, code), lambda folder: (folder / name).write_bytes(code)) / name


def _preprocessed(title: str, command: Sequence[str]) -> bytes:
    done = subprocess.run([*command, "-E"], cwd=SW, capture_output=True)
    if done.returncode:
        run_step(title, [*command, "-E", "-o", os.devnull], cwd=SW)  # raises, with a log
    return done.stdout
