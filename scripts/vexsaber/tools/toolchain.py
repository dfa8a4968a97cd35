"""Find or install the outside tools: a pinned conda-forge environment, and RISC-V GCC."""

import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from vexsaber.support.cache import TOOLS, digest, has_checksums, is_intact, locked, write_checksums
from vexsaber.support.console import progress
from vexsaber.support.errors import InputError
from vexsaber.support.paths import cache_dir
from vexsaber.support.steps import StepError, run_step
from vexsaber.tools import conda

PINNED = {"verilator": "5.052", "yosys": "0.69", "openjdk": "17", "maven": "3.9"}
APT_PACKAGES = ("gcc-riscv64-unknown-elf", "picolibc-riscv64-unknown-elf")
APT_COMMAND = f"sudo apt-get install {' '.join(APT_PACKAGES)}"
GCC_SETTING = "VEXSABER_GCC"
_DEFAULT_GCC = "riscv64-unknown-elf-gcc"


def _prefix() -> Path:
    return cache_dir() / TOOLS / digest(PINNED)


def tools_installed() -> bool:
    """Whether an installation was finished, and has lost nothing since. Reading 2 GB would take too long."""
    prefix = _prefix()
    if not (prefix / "complete").exists():
        return False
    if not has_checksums(prefix):
        write_checksums(prefix, by_content=False)
    return is_intact(prefix, by_content=False)


def tools_prefix() -> Path:
    """The environment that holds the `PINNED` tools, installed on first use."""
    return _installed(_prefix())


@functools.cache
def _installed(prefix: Path) -> Path:
    if not tools_installed():
        with locked(prefix):
            if not tools_installed():
                reason = "again, as files are damaged" if (prefix / "complete").exists() else "once"
                (prefix / "complete").unlink(missing_ok=True)
                # Packages record their own location, so this cannot be built aside and renamed.
                shutil.rmtree(prefix, ignore_errors=True)
                with progress(f"Installing {', '.join(PINNED)} into {prefix} ({reason}, 2 GB)"):
                    conda.install([f"{name} {version}.*" for name, version in PINNED.items()], prefix)
                write_checksums(prefix, by_content=False)
                (prefix / "complete").touch()
    return prefix


def tool(name: str) -> Path:
    """A program of the pinned environment, such as `verilator`, `yosys` or `java`."""
    return tools_prefix() / "bin" / name


def environment() -> dict[str, str]:
    """The variables to run pinned tools with. Our Python stays ahead of the one they bring."""
    prefix = tools_prefix()
    path = [str(Path(sys.executable).parent), str(prefix / "bin"), os.environ.get("PATH", os.defpath)]
    inherited = {name: value for name, value in os.environ.items() if name != "VERILATOR_ROOT"}
    return inherited | {"PATH": os.pathsep.join(path), "JAVA_HOME": str(prefix / "lib" / "jvm")}


def run(title: str, program: str, *arguments: str | Path, cwd: Path) -> str:
    """`run_step`, of a program of the pinned environment."""
    return run_step(title, [tool(program), *arguments], cwd=cwd, env=environment())


def find_gcc() -> Path | None:
    """The GCC that VEXSABER_GCC names, which must be a RISC-V GCC, or else Debian's if it is there."""
    chosen = os.environ.get(GCC_SETTING)
    if chosen and (fault := _fault_of_gcc(chosen)):
        raise InputError(
            f"{GCC_SETTING} is {chosen!r}, which {fault}. Set it to a bare-metal RISC-V GCC, "
            f"or unset it and run\n  {APT_COMMAND}"
        )
    found = shutil.which(chosen or _DEFAULT_GCC)
    return Path(found).absolute() if found else None


@functools.cache
def _fault_of_gcc(program: str) -> str | None:
    if not shutil.which(program):
        return "is not a program"
    try:
        target = run_step(f"Asking {program} for its target", [program, "-dumpmachine"]).strip()
        description = run_step(f"Asking {program} what it is", [program, "-v"])
    except StepError:
        return "is not a GCC"
    except InputError:  # as for a program of another processor
        return "does not run on this machine"
    if "COLLECT_GCC=" not in description:  # which GCC prints in every language, and Clang does not
        return "is not a GCC"
    return None if target.startswith("riscv") else f"compiles for {target}, not for RISC-V"


def gcc() -> Path:
    """RISC-V GCC: the one that VEXSABER_GCC names, or Debian's, installed if that needs no password."""
    if found := find_gcc():
        return found
    with locked(cache_dir() / TOOLS / "apt"):
        if not find_gcc():
            apt_install(APT_PACKAGES)
    if found := find_gcc():
        return found
    raise InputError(
        f"RISC-V GCC is missing. Run\n  {APT_COMMAND}\nor set {GCC_SETTING} to another bare-metal RISC-V GCC."
    )


def apt_install(packages: Sequence[str]) -> bool:
    """False if there is no apt, or it would ask for a password."""
    if not shutil.which("apt-get"):
        return False
    as_root = [] if os.geteuid() == 0 else ["sudo", "--non-interactive"]
    if as_root and not (
        shutil.which("sudo") and subprocess.run([*as_root, "true"], capture_output=True).returncode == 0
    ):
        return False
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "--yes", "--quiet"]
    run_step("Reading the apt package lists", [*apt, "update"])
    run_step(f"Installing {', '.join(packages)}", [*apt, "install", "--no-install-recommends", *packages])
    return True


def binutil(name: str) -> Path:
    """The `objdump`, `ar` or other program that belongs to `gcc()`."""
    compiler = gcc()
    return compiler.with_name(compiler.name.rpartition("gcc")[0] + name)


@functools.cache
def version(program: Path) -> str:
    """The first line of a tool's `--version`."""
    return run_step(f"Asking {program.name} for its version", [program, "--version"]).partition("\n")[0]
