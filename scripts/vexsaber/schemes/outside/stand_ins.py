"""Find the names for which an image has our code or a library's, so that none replaces the user's unseen."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from vexsaber.build.firmware import reached
from vexsaber.build.image import Image
from vexsaber.schemes.outside.gathering import ALWAYS_OURS, Unit, defined_by, missing_in, read_unit
from vexsaber.schemes.outside.listing import code_of

_FUNCTION = re.compile(r"\b(\w+)\s*\([^(){};]*\)\s*\{")
_RENAMED = re.compile(r"\b(\w+)\s*\([^(){};]*\)\s*__asm__")
_LABEL = re.compile(r'(?:^|;)[ \t"]*(\w+):', re.MULTILINE)
# What the preprocessor gives for one of our helpers' headers: from its line marker to the next.
_OUR_HEADER = re.compile(r'^# \d+ "(?:\./)?compat/.*\n((?:(?!# \d).*\n)*)', re.MULTILINE)


def seemingly_defined(file: Path) -> set[str]:
    """For a file that does not compile, and so has no symbols to read."""
    code = code_of(file)
    return {*_FUNCTION.findall(code), *_LABEL.findall(code)}


def hidden_by_our_headers(source: Path, preprocessed: str) -> set[str]:
    """The functions that a source calls and that our headers define or rename, so that no link sees them."""
    ours = "".join(_OUR_HEADER.findall(preprocessed))
    return {*_FUNCTION.findall(ours), *_RENAMED.findall(ours)} & {*re.findall(r"\w+", code_of(source))}


def stand_ins(
    image: Image, functions: Iterable[str], theirs: Sequence[Unit], helpers: Sequence[Unit]
) -> set[str]:
    """What `functions` reach, and is not from `theirs`. The inner names of our `helpers` do not count."""
    assert image.elf
    weak = defined_by(theirs) - {name for unit in theirs for name in unit.strong}
    outranked = {name for name in weak if _is_outranked(name, image, theirs)}
    inner = defined_by(helpers) - missing_in(theirs)
    borrowed = read_unit(image.elf, image.elf).defined - defined_by(theirs) - inner
    roots = sorted(name for name in functions if image.is_code(image.address(name)))
    return reached(image, roots) & (outranked | borrowed) - ALWAYS_OURS


def _is_outranked(name: str, image: Image, theirs: Sequence[Unit]) -> bool:
    """The linker takes a strong definition, or else the first weak one."""
    definers = [unit for file in image.objects if name in (unit := read_unit(file, file)).defined]
    linked = min(definers, key=lambda unit: name in unit.weak)
    return linked.compiled not in [unit.compiled for unit in theirs]
