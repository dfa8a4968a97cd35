"""Ask the compiler about one source or header, so that nothing else has to parse C."""

import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from vexsaber.build.compiler import Sources, preprocessor_flags
from vexsaber.build.firmware import flags, preprocess_for
from vexsaber.soc import Soc
from vexsaber.support.cache import cached
from vexsaber.support.paths import SW
from vexsaber.support.steps import StepError, run_step
from vexsaber.tools import toolchain


@contextmanager
def tentatively() -> Iterator[None]:
    """If a tool fails, the block ends, and leaves no log."""
    try:
        yield
    except StepError as error:
        if error.log:
            error.log.unlink(missing_ok=True)


def after(header: Path, sources: Sources, text: str = "", *options: str) -> Sources:
    """A file of this text that includes the header first."""
    first = ("-includestddef.h", "-includestdint.h", f"-include{header}")
    return replace(
        sources, files=(), generated={"question.c": text}, flags=(*sources.flags, *first, *options)
    )


def macros(soc: Soc, sources: Sources, header: Path) -> list[str]:
    """Their names, which the compiler lists as `#define NAME VALUE`."""
    listed = preprocess_for(soc, after(header, sources, "", "-dM"))
    return sorted(line.split()[1] for line in listed.splitlines() if line.startswith("#define "))


def own_lines(soc: Soc, sources: Sources, header: Path) -> list[str]:
    """What its conditions leave of it, with no macro expanded, and each #define and #include on one line."""
    lines, is_own = [], False
    for line in preprocess_for(
        soc, after(header, _for_gcc(sources), "", "-fdirectives-only", "-dI")
    ).splitlines():
        if marker := re.fullmatch(r'# \d+ "(.*)"[ \d]*', line):
            is_own = _located(marker[1]) == header.resolve()
        elif is_own:
            lines.append(line)
    return lines


def functions(soc: Soc, sources: Sources) -> dict[str, Path]:
    """Each that the one file declares or defines, and where. GCC lists `/* FILE:LINE:KIND */ TYPE NAME (`."""
    text, gcc = preprocess_for(soc, _for_gcc(sources)), toolchain.gcc()

    def ask(folder: Path) -> None:
        (folder / "question.i").write_text(text, encoding="utf-8")
        run_step(
            "Reading a header", [gcc, "-w", "-fsyntax-only", "-aux-info", "answer", "question.i"], cwd=folder
        )

    answer = cached("declared", (text, toolchain.version(gcc)), ask) / "answer"
    listed = re.findall(
        r"^/\* (.*):\d+:\w+ \*/ .*?(\w+) \(", answer.read_text(errors="replace"), re.MULTILINE
    )
    return {name: _located(file) for file, name in listed}


def included(soc: Soc, sources: Sources) -> set[Path]:
    """What the one file reads, directly or not, as far as the tools get with it."""
    (file,) = sources.files
    found = {file.resolve()}
    as_users = [flag.replace("-isystem", "-I") for flag in sources.flags]  # or -MM would leave those out
    if file.suffix != ".s":
        with tentatively():
            found |= _files_of(preprocess_for(soc, replace(sources, flags=[*as_users, "-MM", "-MG"])))
    if file.suffix != ".c" and any(b".inc" in each.read_bytes().lower() for each in found):
        with tentatively():
            found |= _files_of(_assemblers_rule(soc, sources))
    return found - {file.resolve()}


def _files_of(rule: str) -> set[Path]:
    """A rule for make has a backslash before a space, and two dollars for one."""
    names = (re.sub(r"\\(.)|\$(?=\$)", r"\1", word) for word in re.findall(r"(?:\\.|[^\s\\])+", rule))
    return {*filter(os.path.isfile, map(_located, names))}


def _assemblers_rule(soc: Soc, sources: Sources) -> str:
    """Only the assembler knows of `.include` and `.incbin`."""
    (file,) = sources.files
    places = [f"-I{place.absolute()}" for place in (file.parent, *sources.includes)]
    command = [str(toolchain.gcc()), *flags(soc.march), *places, "-Wa,--MD=rule", "-c", "question.s"]
    text = file.read_bytes() if file.suffix == ".s" else preprocess_for(soc, sources).encode()
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "question.s").write_bytes(text)
        run_step(f"Reading {file.name}", command, cwd=Path(scratch))
        return Path(scratch, "rule").read_text(errors="replace")


def _for_gcc(sources: Sources) -> Sources:
    return replace(sources, compiler=None, flags=preprocessor_flags(sources.flags))


def _located(name: str) -> Path:
    """The compiler runs in sw/."""
    return (SW / name).resolve()
