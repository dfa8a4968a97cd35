"""Build portable firmware sources for this computer, to test them with its tools."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from vexsaber.build.compiler import Sources, compile_sources
from vexsaber.extensions import SearchPath
from vexsaber.support.cache import cached
from vexsaber.support.errors import InputError
from vexsaber.support.steps import run_step

_FLAGS = ("-O2", "-g", "-fno-working-directory", "-fPIC")


def build_native(sources: Sources, path: SearchPath, flags: Sequence[str] = ()) -> Path:
    """A program, or with `-shared` among the flags a library. CC selects the compiler."""
    return link_native(compile_native(sources, path, flags), flags)


def compile_native(sources: Sources, path: SearchPath, flags: Sequence[str] = ()) -> list[Path]:
    return compile_sources(_compiler(), [*_FLAGS, *flags], sources, path)


def link_native(objects: Sequence[Path], flags: Sequence[str] = ()) -> Path:
    def link(folder: Path) -> None:
        run_step("Linking", [_compiler(), *_FLAGS, *flags, *objects, "-lm", "-o", folder / "native"])

    return cached("native", (list(objects), [*_FLAGS, *flags]), link) / "native"


def _compiler() -> Path:
    name = os.environ.get("CC", "cc")
    if not (compiler := shutil.which(name)):
        raise InputError(f"the C compiler {name!r} is missing: sudo apt-get install gcc, or set CC")
    return Path(compiler)
