"""Turn Verilog and a C++ harness into a program, with Verilator."""

import os
import platform
import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from vexsaber.build import shortcuts
from vexsaber.build.fst import LIBRARIES, fst_libraries
from vexsaber.build.includes import generated_includes, text_folder
from vexsaber.build.rtl import elaborate
from vexsaber.build.state import visible_state
from vexsaber.soc import Soc
from vexsaber.support.cache import cached
from vexsaber.support.console import progress
from vexsaber.support.paths import RTL
from vexsaber.support.steps import run_step
from vexsaber.tools import toolchain

_VERILATOR_FLAGS = ("--cc", "-O3", "--x-assign", "fast", "--x-initial", "unique", "--no-timing", "-Wno-fatal")
_CXX_FLAGS = ("-std=gnu++17", "-fcf-protection=none", "-fno-pie")
_RUNTIME = ("verilated.cpp", "verilated_threads.cpp", "verilated_vcd_c.cpp", "verilated_dpi.cpp")


@dataclass(frozen=True)
class _Recipe:
    """What differs between a simulator with a harness of ours and one that cocotb drives."""

    verilator_flags: tuple[str, ...]
    defines: tuple[str, ...]
    runtime: tuple[str, ...]
    optimisation: str
    link_flags: tuple[str, ...]


_STANDALONE = _Recipe(
    # VexRiscv marks signals as public, which stops their optimisation.
    verilator_flags=("--flatten", "--public-ignore"),
    defines=("-DVL_TIME_CONTEXT",),
    runtime=_RUNTIME,
    optimisation="-O2",
    link_flags=("-static-libstdc++", "-static-libgcc"),
)


def build_simulator(soc: Soc, verilog: Path | None = None, *, waves: str | None = None) -> Path:
    """The program behind `targets.Simulator`. `waves` is "vcd" or "fst".

    Waveforms show every signal, and a changed design may break the rules of shortcuts. Both go without.
    """
    design = verilog or elaborate(soc.elaboration(trace=True))
    takes_shortcuts = not verilog and not waves and shortcuts.are_valid()
    simulated = shortcuts.with_shortcuts(design, soc) if takes_shortcuts else design
    return build_harness(soc, design, simulated, waves=waves)


def build_harness(
    soc: Soc, design: Path, simulated: Path, additions: Sequence[Path] = (), *, waves: str | None = None
) -> Path:
    """rtl/sim and the `additions` to it, round `design` or its form with shortcuts."""
    harness = [*sorted((RTL / "sim").glob("*.*")), visible_state(design), *additions]
    recipe = _with_fst(_STANDALONE) if waves == "fst" else _STANDALONE
    if simulated != design:
        recipe = _for_shortcuts(soc)
    return _build(simulated, "Soc", harness, [f"--trace-{waves}"] if waves else [], recipe, "simulator")


def _for_shortcuts(soc: Soc) -> _Recipe:
    """One function for a cycle keeps its values out of memory, and a look-up table only slows a guard.

    With the vector unit, that function takes half as long again to compile at -O2, and gains little.
    """
    flags = ("--output-split", "0", "-fno-table", "-fno-case-table", "-fno-case-decoder")
    return replace(
        _STANDALONE,
        verilator_flags=(*_STANDALONE.verilator_flags, *flags),
        optimisation="-O1" if soc.has("helium") else "-O2",
    )


def _with_fst(recipe: _Recipe) -> _Recipe:
    libraries = fst_libraries()
    return replace(
        recipe,
        defines=(*recipe.defines, "-DVM_TRACE_FST=1", f"-I{libraries}"),
        runtime=tuple(name.replace("_vcd_", "_fst_") for name in recipe.runtime),
        link_flags=(
            *recipe.link_flags,
            *(str(libraries / name) for name in LIBRARIES),
            *("-Xlinker", f"-rpath={libraries}"),
        ),
    )


def verilate(
    verilog: Path | Sequence[Path], top: str, harness: Sequence[Path], flags: Sequence[str] = ()
) -> Path:
    """Build a simulator. `harness` holds C++ sources and headers, and any Verilator .vlt files."""
    return _build(verilog, top, harness, flags, _STANDALONE, "simulator")


def verilate_for_cocotb(verilog: Path, top: str, *, waves: bool, coverage: bool) -> Path:
    """A simulator that loads cocotb. Tests see the ports of the SoC, or every signal of another `top`."""
    from cocotb_tools.config import libs_dir, share_dir  # not installed for every user

    recipe = _Recipe(
        verilator_flags=("--vpi", "--prefix", "Vtop", "--timescale", "1ns/1ps"),
        defines=(),
        runtime=(*_RUNTIME, "verilated_vpi.cpp", "verilated_cov.cpp"),
        optimisation="-O1",  # Python takes most of the time
        link_flags=(
            *(f"-L{libs_dir}", "-Xlinker", f"-rpath={libs_dir}", "-lcocotbvpi_verilator"),
            "-Wl,--export-dynamic-symbol=vexsaber_*",
        ),
    )
    harness = [share_dir / "lib" / "verilator" / "verilator.cpp"]
    if top == "Soc":
        harness += [RTL / "sim" / "ram.h", *sorted((RTL / "sim" / "cocotb").glob("*.*"))]
    else:
        visible = f'`verilator_config\npublic_flat_rw -module "{top}" -var "*"\n'
        harness.append(text_folder({"visible.vlt": visible}) / "visible.vlt")
    flags = ["--trace-vcd"] if waves else []
    if coverage:
        flags += ["--coverage-line", "--coverage-toggle"]
    return _build(verilog, top, harness, flags, recipe, top)


def _build(
    verilog: Path | Sequence[Path],
    top: str,
    harness: Sequence[Path],
    flags: Sequence[str],
    recipe: _Recipe,
    program: str,
) -> Path:
    """The compiler is called here, not through Verilator's makefile.

    That cannot take a path with spaces, and would compile the runtime library again for every model.
    """
    design = [verilog] if isinstance(verilog, Path) else list(verilog)
    includes = generated_includes(with_isa=False)

    def build(folder: Path) -> None:
        work = folder / "work"
        work.mkdir()
        for file in [*design, *harness]:
            shutil.copy(file, work)
        inputs = [file.name for file in harness if file.suffix == ".vlt"] + [file.name for file in design]
        verilator = [str(toolchain.tool("verilator_bin")), *_VERILATOR_FLAGS, *recipe.verilator_flags, *flags]
        env = toolchain.environment() | {"VERILATOR_ROOT": str(_verilator_root())}
        traced = any("--trace" in flag for flag in flags)
        counted = any("--coverage" in flag for flag in flags)
        defines = [f"-DVM_TRACE={traced:d}", f"-DVM_COVERAGE={counted:d}"]
        with progress(f"Building a simulator of {top}"):
            run_step(
                "Verilator", [*verilator, "--top-module", top, "--Mdir", ".", *inputs], cwd=work, env=env
            )
            defines.append(f"-DVX_ONLY_RISING_EDGE={not traced and _has_only_rising_edge(work):d}")
            _compile_model(work, recipe, [f"-I{includes}", *defines])
        (work / "simulator").rename(folder / program)
        shutil.rmtree(work)

    key = design, top, harness, flags, recipe, includes, Path(__file__), toolchain.PINNED
    return cached("simulator", key, build) / program


def _has_only_rising_edge(work: Path) -> bool:
    """Whether Verilator's model does nothing when an input changes, and has no event but `clk` rising."""
    model = "".join(file.read_text(encoding="utf-8", errors="replace") for file in work.glob("V*.cpp"))
    listings = re.findall(r"dump_triggers__act\([^;{]*\{(.*?)^\}", model, re.MULTILINE | re.DOTALL)
    events = re.findall(r"is active: (.*)\\n", "".join(listings))
    return events == ["@(posedge clk)"] and not re.search("__ico_(sequent|comb)|_eval_body__ico", model)


def _compile_model(work: Path, recipe: _Recipe, flags: Sequence[str]) -> None:
    """Two units, so that headers are parsed twice only: what runs every cycle, and what runs once."""
    sources = sorted(file.name for file in work.glob("*.cpp"))
    slow = [name for name in sources if "__Slow" in name]
    _write_unit(work / "slow.cc", slow)
    _write_unit(work / "fast.cc", [name for name in sources if name not in slow])
    with ThreadPoolExecutor() as pool:
        runtime = pool.submit(_runtime, recipe)
        once = pool.submit(_cxx, work, *recipe.defines, *flags, "-O0", "-c", "slow.cc")
        _cxx(work, *recipe.defines, *flags, recipe.optimisation, "-c", "fast.cc")
        once.result()
    objects = ["fast.o", "slow.o", str(runtime.result())]
    _cxx(work, _quoted_specs(work), *objects, "-no-pie", "-pthread", *recipe.link_flags, "-o", "simulator")


def _quoted_specs(work: Path) -> str:
    """The option that lets the pinned GCC link from a folder with spaces.

    Its `specs` file names the folder as it is, and there a space ends an argument unless escaped.
    """
    prefix = toolchain.tools_prefix()
    (specs,) = prefix.glob("lib/gcc/*/*/specs")
    escaped = re.sub(r"([^\w/])", r"\\\1", str(prefix))
    quoted = work / "quoted.specs"
    quoted.write_bytes(specs.read_bytes().replace(os.fsencode(prefix), os.fsencode(escaped)))
    return f"-specs={quoted}"


def _runtime(recipe: _Recipe) -> Path:
    def build(folder: Path) -> None:
        _write_unit(folder / "runtime.cc", recipe.runtime)
        _cxx(folder, *recipe.defines, "-O1", "-c", "runtime.cc")

    key = recipe.runtime, recipe.defines, _CXX_FLAGS, toolchain.PINNED
    return cached("verilator-runtime", key, build) / "runtime.o"


def _write_unit(unit: Path, sources: Sequence[str]) -> None:
    unit.write_text("".join(f'#include "{name}"\n' for name in sources))


def _verilator_root() -> Path:
    return toolchain.tools_prefix() / "share" / "verilator"


def _cxx(folder: Path, *arguments: str) -> None:
    compiler = toolchain.tool(f"{platform.machine()}-conda-linux-gnu-g++")
    include = _verilator_root() / "include"
    command = [str(compiler), *_CXX_FLAGS, f"-I{include}", f"-I{include / 'vltstd'}", *arguments]
    run_step("Compiling the simulator", command, cwd=folder, env=toolchain.environment())
