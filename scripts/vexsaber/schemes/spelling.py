"""Find the misspelt names of an implementation, which the compiler and the linker would drop in silence.

A function that should replace one of the scheme's is then never called, and a macro never tested.
"""

import functools
import re
from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from vexsaber.build.firmware import Sources
from vexsaber.errors import InputError
from vexsaber.kernels.generated import joined
from vexsaber.paths import SW
from vexsaber.schemes.implementation import Implementation

# How alike two names must be. One that is unlike all others may be meant for the user's own program.
_LIKENESS = 0.75
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_WORD = re.compile(r"\w+")
_PARAMETERS = r"\s*\((?:[^;{}()]|\([^;{}()]*\))*\)\s*"
# What precedes a function's name, and that name. It matches `if (...) {` too, which does no harm.
_DEFINITION = re.compile(rf"(?:\A|(?<=[;{{}}]))([^;{{}}]*?)\b(\w+){_PARAMETERS}(?=\{{)")
_PROTOTYPE = re.compile(rf"^(?!return\b|else\b)\w[\w *]*[ *](\w+){_PARAMETERS};", re.MULTILINE)
_GLOBAL = re.compile(r"\.globa?l[ \t]+([\w, \t]+)")
_CALLED = re.compile(r"(?:\b(?:call|tail|jal|j|la)|%hi)[\s(]+(?:\w+,\s*)?(\w+)")


def check_spelling(implementation: Implementation, own: Sources, family: Path) -> None:
    """`own` has the implementation's files, and `family` is the folder of its scheme or backend."""
    scheme = "\n".join(map(_code_in, (family, SW / "common", SW / "hash")))
    texts = {file.name: _code(file) for file in own.files} | dict(own.generated)
    c_code = "\n".join(text for name, text in texts.items() if name.endswith(".c"))
    assembly = "\n".join(text for name, text in texts.items() if not name.endswith(".c"))
    folders = {implementation.folder, *(file.parent for file in own.files), *_helper_folders(family)}
    headers = "\n".join(_code(file) for folder in folders for file in folder.glob("*.h"))
    used = {*_WORD.findall(scheme), *_WORD.findall(headers), *_used_in_c(c_code), *_CALLED.findall(assembly)}

    functions = _exported_by_c(c_code) | {*_WORD.findall(" ".join(_GLOBAL.findall(assembly)))}
    wanted = _exported_by_c(scheme) | {*_PROTOTYPE.findall(scheme)}
    for name in sorted(functions - used):
        _refuse_if_alike(implementation, "a function", name, wanted)
        if name.lower().startswith(f"{family.name}_"):
            raise InputError(
                f"{implementation.folder} defines a function {name} that replaces none of the scheme's. "
                "If it is for your own program, mention it in a header in that folder."
            )

    macros = {*implementation.defines, *joined(own.generated.values()).sizes}
    for name in sorted(macros - used - {*_WORD.findall(assembly)}):
        _refuse_if_alike(implementation, "a macro", name, {word for word in used if word.isupper()})


def _exported_by_c(code: str) -> set[str]:
    found = _DEFINITION.findall(code)
    return {name for before, name in found if not {"static", "ALWAYS_INLINE"} & {*_WORD.findall(before)}}


def _used_in_c(code: str) -> set[str]:
    """The words that occur other than as the name of a definition or of a prototype."""
    declared = [name for _, name in _DEFINITION.findall(code)] + _PROTOTYPE.findall(code)
    return set(Counter(_WORD.findall(code)) - Counter(declared))


def _refuse_if_alike(implementation: Implementation, kind: str, name: str, known: Iterable[str]) -> None:
    spellings = {each.lower(): each for each in sorted(known)}
    if alike := get_close_matches(name.lower(), spellings, 1, _LIKENESS):
        raise InputError(
            f"{implementation.folder} defines {kind} {name} that nothing uses. "
            f"Did you mean {spellings[alike[0]]}? If not, mention it in a header in that folder."
        )


def _helper_folders(family: Path) -> list[Path]:
    return [folder for folder in family.iterdir() if folder.is_dir()]


@functools.cache
def _code_in(folder: Path) -> str:
    return "\n".join(_code(file) for file in sorted(folder.glob("*.[ch]")))


def _code(file: Path) -> str:
    """A missing file is left for the compiler to report."""
    return _COMMENT.sub(" ", file.read_text(encoding="latin-1")) if file.is_file() else ""
