"""Build portable firmware sources for this computer, to test them with its tools."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from vexsaber.build.compiler import Sources, compile_sources
from vexsaber.cache import cached
from vexsaber.errors import InputError
from vexsaber.steps import run_step


def build_native(sources: Sources, flags: Sequence[str] = ()) -> Path:
    """A program, or with `-shared` among the flags a library. CC selects the compiler."""
    name = os.environ.get("CC", "cc")
    if not (compiler := shutil.which(name)):
        raise InputError(f"the C compiler {name!r} is missing: sudo apt-get install gcc, or set CC")
    flags = ["-O2", "-g", "-fno-working-directory", "-fPIC", *flags]
    objects = compile_sources(Path(compiler), flags, sources)

    def link(folder: Path) -> None:
        run_step("Linking", [compiler, *flags, *objects, "-o", folder / "native"])

    return cached("native", (objects, flags), link) / "native"
