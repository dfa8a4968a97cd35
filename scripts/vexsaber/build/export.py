"""Write a SoC and its firmware out, for use without VexSaber."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from vexsaber import toolchain
from vexsaber.build import firmware
from vexsaber.build.includes import generated_files
from vexsaber.build.rtl import elaborate, with_preloading
from vexsaber.build.scala import VEXRISCV
from vexsaber.errors import InputError
from vexsaber.files import writing
from vexsaber.paths import ROOT, SW
from vexsaber.schemes.base import Scheme
from vexsaber.soc import Soc
from vexsaber.steps import run_step

_TEMPLATE = SW / "export"
_MARK, _SIGNATURE = "config.mk", "# Written by `vexsaber export`"
_SHIFTED_BITS = re.compile(r"\{(?:\{?\w+\[\d+\],)+\w+\[\d+\]\}+(?= >>> )")
_SHIFT = re.compile(
    r"(?P<head>\b(?P<target>\w+) <?= )\((?P<source>\w+)(?:\[(?P<high>\d+) : (?P<low>\d+)\])?"
    r" >>> \d+'d(?P<amount>\d+)\);"
)
_SHARED_HEADERS = (
    *("platform/platform.h", "common/randombytes.h", "common/compiler.h"),
    *("hash/fips202.h", "hash/keccak.h", "hash/impl/unit/keccak_unit.h"),
)


def export(soc: Soc, schemes: Sequence[Scheme], folder: Path) -> None:
    if folder.is_dir() and any(folder.iterdir()) and not _is_an_export(folder):
        raise InputError(f"{folder} is not empty, and is no earlier export. Name a new folder.")
    texts = {
        "rtl/Soc.v": _shifts_as_slices(with_preloading(elaborate(soc.elaboration(trace=False)))),
        "rtl/LICENSE.VexRiscv": (VEXRISCV / "LICENSE").read_text(),
        "LICENSE": (ROOT / "LICENSE").read_text(),
        "firmware.ld": firmware.LINKER_SCRIPT.read_text(),
        **{f"include/{name}": text for name, text in generated_files().items()},
        **{f"include/{name}": (SW / name).read_text() for name in _SHARED_HEADERS},
        **{
            f"include/{s.family}/{name}": (SW / s.family / name).read_text()
            for s in schemes
            for name in ("api.h", "params.h")
        },
        _MARK: _configuration(soc, schemes),
    }
    libraries = {"platform": firmware.PLATFORM, **{scheme.name: scheme.library(soc) for scheme in schemes}}
    objects = {name: firmware.compile_for(soc, sources) for name, sources in libraries.items()}
    with writing(folder):
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        # These are the user's to edit, so a second export leaves them alone.
        for source in [*_TEMPLATE.iterdir(), SW / "apps" / "examples" / "hello.c"]:
            if not (folder / source.name).exists():
                shutil.copyfile(source, folder / source.name)
        (folder / "lib").mkdir(exist_ok=True)
        for name, files in objects.items():
            (archive := folder / "lib" / f"lib{name}.a").unlink(missing_ok=True)
            run_step(f"Archiving {name}", [toolchain.binutil("ar"), "qcsD", archive.absolute(), *files])


def _is_an_export(folder: Path) -> bool:
    return (folder / _MARK).is_file() and (folder / _MARK).read_bytes().startswith(_SIGNATURE.encode())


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


def _configuration(soc: Soc, schemes: Sequence[Scheme]) -> str:
    features = [f"-DVX_HAS_{group.upper()}" for group in sorted(soc.groups)]
    lines = [
        f"{_SIGNATURE} for {soc.label}: {soc.description}",
        f"SCHEME ?= {schemes[0].name}",
        f"SOC_FLAGS = {' '.join([*firmware.flags(), *features])}",
        *(
            f"FLAGS_{scheme.name} = -Iinclude/{scheme.family} -D{' -D'.join(scheme.headers(soc).defines)}"
            for scheme in schemes
        ),
    ]
    return "\n".join(lines) + "\n"
