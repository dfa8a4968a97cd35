"""Turn Verilog and a C++ harness into a program, with Verilator."""

import platform
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from vexsaber import toolchain
from vexsaber.build.includes import generated_includes
from vexsaber.build.rtl import elaborate
from vexsaber.cache import cached
from vexsaber.console import progress
from vexsaber.paths import RTL
from vexsaber.soc import Soc
from vexsaber.steps import run_step

_VERILATOR_FLAGS = (
    *("--cc", "-O3", "--x-assign", "fast", "--x-initial", "unique", "--no-timing", "-Wno-fatal"),
    *("--flatten", "--public-ignore"),  # VexRiscv marks signals as public, which stops their optimisation
)
_CXX_FLAGS = ("-std=gnu++17", "-fcf-protection=none", "-fno-pie", "-DVL_TIME_CONTEXT")
_RUNTIME = ("verilated.cpp", "verilated_threads.cpp", "verilated_vcd_c.cpp", "verilated_dpi.cpp")


def build_simulator(soc: Soc, verilog: Path | None = None, *, waves: bool = False) -> Path:
    """The program behind `targets.Simulator`."""
    verilog = verilog or elaborate(soc.elaboration(trace=True))
    return verilate(verilog, "Soc", sorted((RTL / "sim").glob("*.*")), ["--trace-vcd"] if waves else [])


def verilate(
    verilog: Path | Sequence[Path], top: str, harness: Sequence[Path], flags: Sequence[str] = ()
) -> Path:
    """Build a simulator. `harness` holds C++ sources and headers, and any Verilator .vlt files.

    The compiler is called here, not through Verilator's makefile, which cannot take a path with
    spaces and would compile the runtime library again for every model.
    """
    design = [verilog] if isinstance(verilog, Path) else list(verilog)
    includes = generated_includes(with_isa=False)

    def build(folder: Path) -> None:
        work = folder / "work"
        work.mkdir()
        for file in [*design, *harness]:
            shutil.copy(file, work)
        inputs = [file.name for file in harness if file.suffix == ".vlt"] + [file.name for file in design]
        verilator = [str(toolchain.tool("verilator_bin")), *_VERILATOR_FLAGS, *flags]
        env = toolchain.environment() | {"VERILATOR_ROOT": str(_verilator_root())}
        with progress(f"Building a simulator of {top}"):
            run_step(
                "Verilator", [*verilator, "--top-module", top, "--Mdir", ".", *inputs], cwd=work, env=env
            )
            _compile_model(work, [f"-I{includes}", f"-DVM_TRACE={any('--trace' in f for f in flags):d}"])
        (work / "simulator").rename(folder / "simulator")
        shutil.rmtree(work)

    key = design, top, harness, flags, includes, Path(__file__), toolchain.PINNED
    return cached("simulator", key, build) / "simulator"


def _compile_model(work: Path, flags: Sequence[str]) -> None:
    """Two units, so that headers are parsed twice only: what runs every cycle, and what runs once."""
    sources = sorted(file.name for file in work.glob("*.cpp"))
    slow = [name for name in sources if "__Slow" in name]
    _write_unit(work / "slow.cc", slow)
    _write_unit(work / "fast.cc", [name for name in sources if name not in slow])
    with ThreadPoolExecutor() as pool:
        runtime = pool.submit(_runtime)
        once = pool.submit(_cxx, work, *flags, "-O0", "-c", "slow.cc")
        _cxx(work, *flags, "-O2", "-c", "fast.cc")
        once.result()
    static = ("-no-pie", "-static-libstdc++", "-static-libgcc", "-pthread")
    _cxx(work, "fast.o", "slow.o", str(runtime.result()), *static, "-o", "simulator")


def _runtime() -> Path:
    def build(folder: Path) -> None:
        _write_unit(folder / "runtime.cc", _RUNTIME)
        _cxx(folder, "-O1", "-c", "runtime.cc")

    return cached("verilator-runtime", (_RUNTIME, _CXX_FLAGS, toolchain.PINNED), build) / "runtime.o"


def _write_unit(unit: Path, sources: Sequence[str]) -> None:
    unit.write_text("".join(f'#include "{name}"\n' for name in sources))


def _verilator_root() -> Path:
    return toolchain.tools_prefix() / "share" / "verilator"


def _cxx(folder: Path, *arguments: str) -> None:
    compiler = toolchain.tool(f"{platform.machine()}-conda-linux-gnu-g++")
    include = _verilator_root() / "include"
    command = [str(compiler), *_CXX_FLAGS, f"-I{include}", f"-I{include / 'vltstd'}", *arguments]
    run_step("Compiling the simulator", command, cwd=folder, env=toolchain.environment())
