"""Find the names for which an image has our code or a library's, so that none replaces the user's unseen."""

from collections.abc import Iterable, Sequence

from vexsaber.build.firmware import reached
from vexsaber.build.image import Image
from vexsaber.schemes.outside.gathering import ALWAYS_OURS, Unit, defined_by, missing_in, read_unit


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
