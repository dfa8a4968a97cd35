"""Find the misspelt names of an implementation, which the compiler and the linker would drop in silence.

A function that should replace one of the scheme's is then never called, and a macro never tested.
"""

import re
from collections.abc import Iterable, Set
from difflib import get_close_matches
from pathlib import Path

from vexsaber.schemes.implementation import Implementation
from vexsaber.support.errors import InputError
from vexsaber.support.paths import SW

STACK_SUFFIX = "_STACK_BYTES"  # of the defines that the build itself reads
# How alike two names must be. One that is unlike all others may be meant for the user's own program.
_LIKENESS = 0.75


def check(
    implementation: Implementation, family: Path, uncalled: Set[str], kernels: Set[str], macros: Iterable[str]
) -> None:
    """`uncalled` are its functions that the linker drops. One that a header mentions is meant."""
    own = [SW / source for source in implementation.sources]
    portable = [file for folder in (family, SW / "common", SW / "hash") for file in folder.glob("*.[ch]")]
    folders = {implementation.folder, *(file.parent for file in own), *family.glob("*/")}
    mentioned = _words([*portable, *(file for folder in folders for file in folder.glob("*.h"))])

    for name in sorted(uncalled - mentioned):
        _refuse_if_alike(implementation, "a function", name, kernels)
        if name.lower().startswith(f"{family.name}_"):
            raise InputError(
                f"{implementation.folder} defines a function {name} that replaces none of the scheme's. "
                "If it is for your own program, mention it in a header in that folder."
            )
    for name in sorted({*macros} - mentioned - _words(own)):
        if not name.endswith(STACK_SUFFIX):
            _refuse_if_alike(implementation, "a macro", name, filter(str.isupper, mentioned))


def refuse_idle(implementation: Implementation, kernels: Set[str]) -> None:
    """These are kernels of the scheme, which this implementation's memory strategy has no use for."""
    if idle := kernels - _words(implementation.folder.glob("*.h")):
        raise InputError(
            f"{implementation.folder} defines the kernel {min(idle)}, which this build of the scheme never "
            "calls, so no figure would show it. If that is meant, mention it in a header in that folder."
        )


def _words(files: Iterable[Path]) -> set[str]:
    return {word for file in files for word in re.findall(r"\w+", file.read_text(encoding="latin-1"))}


def _refuse_if_alike(implementation: Implementation, kind: str, name: str, known: Iterable[str]) -> None:
    spellings = {each.lower(): each for each in sorted(known)}
    if alike := get_close_matches(name.lower(), spellings, 1, _LIKENESS):
        raise InputError(
            f"{implementation.folder} defines {kind} {name} that nothing uses. "
            f"Did you mean {spellings[alike[0]]}? If not, mention it in a header in that folder."
        )
