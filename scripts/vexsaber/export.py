"""Write a SoC and its firmware out, for use without VexSaber."""

import re
from collections.abc import Sequence
from pathlib import Path

from vexsaber.build import datapaths, firmware
from vexsaber.build.includes import generated_files, text_folder
from vexsaber.build.preload import part_depths, with_preloading
from vexsaber.build.rtl import elaborate
from vexsaber.build.scala import VEXRISCV
from vexsaber.fpga import synthesis
from vexsaber.schemes import linking
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.kem import Kem
from vexsaber.soc import Soc
from vexsaber.support.cache import cached
from vexsaber.support.folders import Filled
from vexsaber.support.paths import ROOT, SW
from vexsaber.support.steps import run_step
from vexsaber.tools import toolchain

_TEMPLATE = SW / "export"
_SHIFTED_BITS = re.compile(r"\{(?:\{?\w+\[\d+\],)+\w+\[\d+\]\}+(?= >>> )")
_SHIFT = re.compile(
    r"(?P<head>\b(?P<target>\w+) <?= )\((?P<source>\w+)(?:\[(?P<high>\d+) : (?P<low>\d+)\])?"
    r" >>> \d+'d(?P<amount>\d+)\);"
)
_FAMILY_HEADERS = ("api.h", "params.h", "prehash.h")
_SHARED_HEADERS = (
    *("platform/platform.h", "platform/units.h"),
    *("common/randombytes.h", "common/compiler.h", "common/one_api.h"),
    *("hash/fips202.h", "hash/parked.h", "hash/fast.h", "hash/keccak.h"),
    *("hash/impl/unit/keccak_unit.h", "hash/impl/unit/sponge.h"),
)


def export(soc: Soc, schemes: Sequence[Scheme], folder: Path, impl: str | None = None) -> None:
    filled = Filled(folder, "export")
    libraries = {scheme: linking.library(scheme, soc, impl) for scheme in schemes}
    verilog = exported_verilog(soc)
    if any(folder.rtl_digest for folder in soc.folders):
        synthesis.refuse_pre_adders(text_folder({"Soc.v": verilog}) / "Soc.v", "Soc")
    texts = {
        "rtl/Soc.v": verilog,
        "rtl/LICENSE.VexRiscv": (VEXRISCV / "LICENSE").read_text(),
        "LICENSE": (ROOT / "LICENSE").read_text(),
        "firmware.ld": firmware.LINKER_SCRIPT.read_text(),
        **{
            f"include/{name}": text
            for name, text in generated_files(soc.path, ram_bytes=soc.ram_bytes).items()
        },
        **{f"include/{name}": (SW / name).read_text() for name in _SHARED_HEADERS},
        **{f"include/{name}": text for each in schemes for name, text in _headers(each, soc).items()},
        "config.mk": _configuration(soc, schemes, impl, part_depths(verilog)),
    }
    objects = {"platform": firmware.compile_for(soc, firmware.PLATFORM, firmware.UNITS)}
    for scheme, library in libraries.items():
        objects[scheme.name] = [library.plain(), library.namespaced(linking.prefix(scheme))]
        objects[scheme.name].append(linking.kernel_guard(library, soc))
    archives = {f"lib/lib{name}.a": _archive(name, members) for name, members in objects.items()}
    sources = [*sorted(_TEMPLATE.iterdir()), SW / "apps" / "examples" / "hello.c"]
    starters = {source.name: source.read_bytes() for source in sources}
    filled.write({**starters, **texts, **archives}, keeps_edits=True, starters=starters)


def exported_verilog(soc: Soc) -> str:
    design = elaborate(soc.elaboration(trace=False)).read_text(encoding="utf-8")
    generated, heading, written = design.partition(datapaths.HEADING)
    return _shifts_as_slices(with_preloading(generated)) + heading + written


def _headers(scheme: Scheme, soc: Soc) -> dict[str, str]:
    """By their paths below include/."""
    files = [soc.path.source(scheme.family) / name for name in _FAMILY_HEADERS]
    plain = {f"{scheme.family}/{file.name}": file.read_text() for file in files if file.exists()}
    return {**plain, linking.header_path(scheme): linking.header(scheme, soc)}


def _archive(name: str, objects: Sequence[Path]) -> bytes:
    def build(folder: Path) -> None:
        run_step(f"Archiving {name}", [toolchain.binutil("ar"), "qcsD", folder / "library.a", *objects])

    return (cached("archive", [(file.name, file) for file in objects], build) / "library.a").read_bytes()


def _shifts_as_slices(verilog: str) -> str:
    """SpinalHDL drops low bits by shifting into a narrower wire, which linters take for a mistake."""

    def as_range(concatenation: re.Match[str]) -> str:
        bits = re.findall(r"(\w+)\[(\d+)\]", concatenation[0])
        name, high = bits[0][0], int(bits[0][1])
        is_range = bits == [(name, str(high - n)) for n in range(len(bits))]
        return f"{name}[{high} : {bits[-1][1]}]" if is_range else concatenation[0]

    def rewrite(module: str) -> str:
        tops = {name: int(top) for top, name in re.findall(r"\[(\d+):0\] +(\w+)", module)}

        def sliced(shift: re.Match[str]) -> str:
            target, source = shift["target"], shift["source"]
            high, low = (
                int(shift["high"] or tops.get(source, -1)),
                int(shift["low"] or 0) + int(shift["amount"]),
            )
            return f"{shift['head']}{source}[{high}:{low}];" if tops.get(target) == high - low else shift[0]

        return _SHIFT.sub(sliced, _SHIFTED_BITS.sub(as_range, module))

    return "endmodule".join(map(rewrite, verilog.split("endmodule")))


def _configuration(soc: Soc, schemes: Sequence[Scheme], impl: str | None, ram_depths: Sequence[int]) -> str:
    defines = [f"-D{define}" for define in soc.defines]
    lines = [
        f"# Written by `vexsaber export` for {soc.label}: {soc.description}",
        f"SCHEME ?= {schemes[0].name}",
        f"KEMS = {' '.join(scheme.name for scheme in schemes if isinstance(scheme, Kem))}",
        f"RAM_PART_DEPTHS = {' '.join(map(str, ram_depths))}",
        f"SOC_FLAGS = {' '.join([*firmware.flags(soc.march), *defines])}",
        *(
            f"FLAGS_{each.name} = -Iinclude/{each.family} -D{' -D'.join(each.headers(soc, impl).defines)}"
            for each in schemes
        ),
    ]
    return "\n".join(lines) + "\n"
