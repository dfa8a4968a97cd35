"""Find or install the outside tools: a pinned conda-forge environment, and RISC-V GCC."""

import asyncio
import functools
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from vexsaber.cache import digest, locked
from vexsaber.console import progress
from vexsaber.errors import InputError
from vexsaber.paths import cache_dir
from vexsaber.steps import run_step

PINNED = {"verilator": "5.052", "yosys": "0.69", "openjdk": "17", "maven": "3.9"}
APT_PACKAGES = ("gcc-riscv64-unknown-elf", "picolibc-riscv64-unknown-elf")
APT_COMMAND = f"sudo apt-get install {' '.join(APT_PACKAGES)}"
GCC_SETTING = "VEXSABER_GCC"
_DEFAULT_GCC = "riscv64-unknown-elf-gcc"


def _prefix() -> Path:
    return cache_dir() / "tools" / digest(PINNED)


def tools_installed() -> bool:
    return (_prefix() / "complete").exists()


def tools_prefix() -> Path:
    """The environment that holds the `PINNED` tools, installed on first use."""
    prefix = _prefix()
    if not tools_installed():
        with locked(prefix):
            if not tools_installed():
                # Packages record their own location, so this cannot be built aside and renamed.
                shutil.rmtree(prefix, ignore_errors=True)
                with progress(f"Installing {', '.join(PINNED)} into {prefix} (once, 2 GB)"):
                    asyncio.run(_install(prefix))
                (prefix / "complete").touch()
    return prefix


async def _install(prefix: Path) -> None:
    import rattler  # slow to import, and needed once

    specs = [f"{name} {version}.*" for name, version in PINNED.items()]
    try:
        packages = await rattler.solve(
            ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(packages, prefix, show_progress=False)
    except Exception as error:  # rattler's exceptions share no base class
        raise InputError(f"cannot install the tools from conda-forge: {error}") from error


def tool(name: str) -> Path:
    """A program of the pinned environment, such as `verilator`, `yosys` or `java`."""
    return tools_prefix() / "bin" / name


def environment() -> dict[str, str]:
    """The variables to run pinned tools with. Our Python stays ahead of the one they bring."""
    prefix = tools_prefix()
    path = [str(Path(sys.executable).parent), str(prefix / "bin"), os.environ.get("PATH", os.defpath)]
    inherited = {name: value for name, value in os.environ.items() if name != "VERILATOR_ROOT"}
    return inherited | {"PATH": os.pathsep.join(path), "JAVA_HOME": str(prefix / "lib" / "jvm")}


def find_gcc() -> Path | None:
    found = shutil.which(os.environ.get(GCC_SETTING) or _DEFAULT_GCC)
    return Path(found).absolute() if found else None


def gcc() -> Path:
    """RISC-V GCC: the one that VEXSABER_GCC names, or Debian's, installed if that needs no password."""
    if found := find_gcc():
        return found
    if chosen := os.environ.get(GCC_SETTING):
        raise InputError(f"{GCC_SETTING} is {chosen!r}, which is not a program. Set it to a RISC-V GCC.")
    with locked(cache_dir() / "tools" / "apt"):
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
