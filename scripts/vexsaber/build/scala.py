"""Compile VexRiscv and our SpinalHDL with Maven."""

import os
import shutil
from importlib.metadata import version
from pathlib import Path

import pythondata_cpu_vexriscv

from vexsaber import toolchain
from vexsaber.cache import cached, locked
from vexsaber.paths import RTL, cache_dir
from vexsaber.steps import run_step

POM = RTL / "pom.xml"
SOURCES = RTL / "src" / "main" / "scala"
VEXRISCV = Path(pythondata_cpu_vexriscv.data_location) / "ext" / "VexRiscv"
QUICK_JVM = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC")

_COMPILE = "net.alchim31.maven:scala-maven-plugin:compile"
_COPY_LIBRARIES = "org.apache.maven.plugins:maven-dependency-plugin:copy-dependencies"
# The pinned JDK knows only public authorities; the system's store also has a site's own.
_TRUST_STORES = (Path("/etc/ssl/certs/java/cacerts"), Path("/etc/pki/java/cacerts"))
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


def classpath() -> str:
    """Our compiled classes, VexRiscv and their libraries."""
    core = cached("vexriscv", _vexriscv_inputs(), _compile_vexriscv)
    jar = core / "vexriscv.jar"

    def compile_soc(folder: Path) -> None:
        _maven("Compiling the SpinalHDL", "-Psoc", f"-Doutput={folder}", f"-Dvexriscv.jar={jar}", _COMPILE)

    ours = cached("scala", inputs(), compile_soc)
    return os.pathsep.join(map(str, [ours / "classes", jar, *sorted((core / "dependency").glob("*.jar"))]))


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
    with locked(_repository()):  # this is the run that downloads
        _maven(
            "Compiling VexRiscv (once, a minute or two)",
            *("-Pvexriscv", f"-Dsources={folder / 'src'}", f"-Doutput={folder}"),
            *("--update-snapshots", _COPY_LIBRARIES, _COMPILE),  # the flag retries failed downloads
        )
    Path(shutil.make_archive(str(folder / "vexriscv"), "zip", folder / "classes")).rename(
        folder / "vexriscv.jar"
    )
    shutil.rmtree(folder / "classes")


def _repository() -> Path:
    return cache_dir() / "maven" / "repository"


def _maven(title: str, *arguments: str) -> None:
    env = toolchain.environment()
    trust = [f"-Djavax.net.ssl.trustStore={store}" for store in _TRUST_STORES if store.exists()][:1]
    env["MAVEN_OPTS"] = " ".join([*QUICK_JVM, *trust, env.get("MAVEN_OPTS", "")])
    options = ["--batch-mode", "--quiet", "--file", str(POM), f"-Dmaven.repo.local={_repository()}"]
    run_step(title, [toolchain.tool("mvn"), *options, *arguments], env=env)
