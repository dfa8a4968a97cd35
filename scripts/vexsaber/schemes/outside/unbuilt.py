"""Guess at a file that does not compile, and so has no symbols to read.

This is the one place that looks at a user's C without the compiler. A guess only decides whether the file's
error is shown.
"""

import re
from collections.abc import Iterable
from pathlib import Path

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_FUNCTION = re.compile(r"\b(\w+)\s*\([^(){};]*\)\s*\{")
_LABEL = re.compile(r'(?:^|;)[ \t"]*(\w+):', re.MULTILINE)
_GENERATORS = ("rng.c", "randombytes.c")  # NIST's needs OpenSSL


def seemingly_defined(file: Path) -> set[str]:
    code = _code(file)
    return {*_FUNCTION.findall(code), *_LABEL.findall(code)}


def seems_program_or_generator(file: Path) -> bool:
    return file.name in _GENERATORS or not seemingly_defined(file).isdisjoint(["main", "randombytes"])


def may_define(file: Path, names: Iterable[str]) -> bool:
    """A macro may add the namespace, so a name's last words must do."""
    code = _code(file)
    return any("_".join(name.split("_")[-2:]) in code for name in names) and "main" not in seemingly_defined(
        file
    )


def _code(file: Path) -> str:
    return _COMMENT.sub("", file.read_text(encoding="utf-8-sig", errors="replace"))
