"""Compile VexRiscv and our SpinalHDL with Maven."""

import os
import shutil
import zipfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import pythondata_cpu_vexriscv

from vexsaber.extensions import Extension
from vexsaber.support.cache import cached
from vexsaber.support.paths import RTL
from vexsaber.tools import maven

POM = RTL / "pom.xml"
SOURCES = RTL / "src" / "main" / "scala"
VEXRISCV = Path(pythondata_cpu_vexriscv.data_location) / "ext" / "VexRiscv"

_COMPILE = "net.alchim31.maven:scala-maven-plugin:compile"
_COPY_LIBRARIES = "org.apache.maven.plugins:maven-dependency-plugin:copy-dependencies"
_VEXRISCV_FILES = ("*.scala", "plugin/*.scala", "ip/**/*.scala", "demo/GenFull.scala")
_VEXRISCV_LEFT_OUT = ("TestsWorkspace.scala", "VexRiscvBmbGenerator.scala")
# What the packaged sources need to compile with a newer SpinalHDL.
_VEXRISCV_EDITS = (
    (".getDrivingReg", ".getDrivingReg()"),
    ("def clearAll()", "def clearFlags()"),
    ("fence.clearAll()", "fence.clearFlags()"),
)


def inputs() -> object:
    """Everything that decides what `classpath()` holds, as a cache key."""
    return _vexriscv_inputs(), SOURCES


def _vexriscv_inputs() -> object:
    return POM, version("pythondata-cpu-vexriscv"), _VEXRISCV_FILES, _VEXRISCV_LEFT_OUT, _VEXRISCV_EDITS


def classpath(folders: Sequence[Extension] = ()) -> str:
    """Our compiled classes, the plugins of these extensions, VexRiscv and their libraries."""
    core = cached("vexriscv", _vexriscv_inputs(), _compile_vexriscv)
    jar = core / "vexriscv.jar"

    def compile_soc(folder: Path) -> None:
        options = "-Psoc", f"-Doutput={folder}", f"-Dvexriscv.jar={jar}"
        maven.run("Compiling the SpinalHDL", POM, *options, _COMPILE)

    ours = cached("scala", inputs(), compile_soc) / "classes"
    theirs = [_compiled_plugins(folder, ours, jar) for folder in folders if folder.plugins()]
    return os.pathsep.join(map(str, [ours, *theirs, jar, *sorted((core / "dependency").glob("*.jar"))]))


def _compiled_plugins(extension: Extension, ours: Path, vexriscv: Path) -> Path:
    """Compile an extension's SpinalHDL as ours is, but against one jar of both VexRiscv and our classes."""

    def build(folder: Path) -> None:
        jar = Path(shutil.copy(vexriscv, folder))
        with zipfile.ZipFile(jar, "a") as archive:
            for file in ours.rglob("*.class"):
                archive.write(file, file.relative_to(ours))
        options = f"-Dsources={extension.root / 'rtl'}", f"-Doutput={folder}", f"-Dvexriscv.jar={jar}"
        title = f"Compiling the SpinalHDL of {extension.name}"
        maven.run(title, POM, "-Psoc", *options, "-Dwarnings=-nowarn", _COMPILE)
        jar.unlink()

    return cached("scala", (inputs(), extension.plugins()), build) / "classes"


def _compile_vexriscv(folder: Path) -> None:
    packaged = VEXRISCV / "src" / "main" / "scala" / "vexriscv"
    for pattern in _VEXRISCV_FILES:
        for source in packaged.glob(pattern):
            if source.name not in _VEXRISCV_LEFT_OUT:
                text = source.read_text(encoding="utf-8")
                for old, new in _VEXRISCV_EDITS:
                    text = text.replace(old, new)
                copy = folder / "src" / source.relative_to(packaged)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_text(text, encoding="utf-8")
    options = "-Pvexriscv", f"-Dsources={folder / 'src'}", f"-Doutput={folder}"
    maven.run("Compiling VexRiscv (once, a minute or two)", POM, *options, _COPY_LIBRARIES, _COMPILE)
    Path(shutil.make_archive(str(folder / "vexriscv"), "zip", folder / "classes")).rename(
        folder / "vexriscv.jar"
    )
    shutil.rmtree(folder / "classes")
