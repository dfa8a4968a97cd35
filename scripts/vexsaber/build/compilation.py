"""The compiler and the flags that a user chose for some sources."""

import shlex
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from vexsaber.build import clang, firmware
from vexsaber.build.compiler import PATH_FLAGS, PREPROCESSOR_FLAGS, Sources, is_clang
from vexsaber.support.errors import InputError
from vexsaber.support.steps import run_step
from vexsaber.tools import toolchain

_WITHOUT_OBJECT = (
    "-E",
    "-S",
    "-M",
    "-MM",
    "-o",
    "-fsyntax-only",
    "-emit-llvm",
    "-###",
    "--help",
    "--version",
)


@dataclass(frozen=True)
class Compilation:
    """The flags follow ours, so they win."""

    compiler: str = "gcc"
    flags: tuple[str, ...] = ()

    @property
    def program(self) -> Path:
        if self.compiler.lower() == "gcc":
            return toolchain.gcc()
        if not (found := shutil.which(self.compiler) or shutil.which(self.compiler.lower())):
            raise InputError(
                f"the compiler {self.compiler!r} is missing. --compiler takes gcc, clang, or the path of "
                "either. Debian's Clang comes with: sudo apt-get install clang"
            )
        program = Path(found).absolute()
        if not is_clang(program) and not _is_riscv_gcc(program):
            raise InputError(f"--compiler {self.compiler} is neither Clang nor a GCC for RISC-V")
        return program

    @property
    def description(self) -> str:
        """The compiler and its version, as the provenance of a result file names GCC."""
        return toolchain.version(self.program)

    def recorded_flags(self, defines: Iterable[str] = ()) -> str:
        """Ours and the user's, for a result row. `-march` is left out, as it follows from the SoC."""
        replaced = ("-march=", "-O") if any(flag.startswith("-O") for flag in self.flags) else ("-march=",)
        ours = [flag for flag in firmware.flags() if not flag.startswith(replaced)]
        shared = clang.shared_flags(ours) if is_clang(self.program) else ours
        return shlex.join([*shared, *self.flags, *(f"-D{define}" for define in defines)])

    def applied_to(self, sources: Sources) -> Sources:
        if self == USUAL:
            return sources
        lenient = [flag for flag in sources.flags if flag != "-Werror"]  # as other flags give other warnings
        return replace(sources, compiler=self.program, flags=(*lenient, *self.flags))


USUAL = Compilation()


def _is_riscv_gcc(program: Path) -> bool:
    return run_step(f"Asking {program.name} for its target", [program, "-dumpmachine"]).startswith("riscv")


def split_flags(texts: Sequence[str], folder: Path) -> tuple[str, ...]:
    """The words of each text, as a shell splits it. A preprocessor's flag and its value become one word.

    A path among them is relative to `folder`, though the compiler runs elsewhere.
    """
    try:
        words = iter([word for text in texts for word in shlex.split(text)])
    except ValueError as error:
        raise InputError(f"--cflags: {error}") from None
    flags = []
    for word in words:
        flag = word + next(words, "") if word in PREPROCESSOR_FLAGS else word
        if flag.startswith("-flto"):
            raise InputError("--cflags cannot take -flto: the objects must show their functions' names")
        if flag in _WITHOUT_OBJECT:
            raise InputError(f"--cflags cannot take {flag}: the compiler must write an object for the link")
        option = next((option for option in PATH_FLAGS if flag.startswith(option)), None)
        flags.append(f"{option}{(folder / flag.removeprefix(option)).absolute()}" if option else flag)
    return tuple(flags)
