"""Write out what a build made, for a person or another tool to read. This is `vexsaber build`."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from vexsaber.build.elf import debug_info
from vexsaber.build.image import Image
from vexsaber.build.source_lines import source_lines
from vexsaber.support.folders import Filled
from vexsaber.support.paths import cache_dir
from vexsaber.targets.debug.listing import GDB_SCRIPT, gdb_script, listing

_KERNELS = "kernels"
_NOT_LINKED = "not linked, as nothing calls it"


class Definition(NamedTuple):
    function: str
    source: str


def write_artifacts(image: Image, replaceable: Iterable[str], folder: Filled) -> list[Definition]:
    """Returns the definitions of the `replaceable` functions that were linked."""
    assert image.elf
    kernels = _kernel_names(_generated_sources(image.elf))
    definitions = [*_definitions(image, replaceable, kernels)]
    width = max((len(each.function) for each in definitions), default=0)
    files: dict[Path, str | bytes] = {
        Path("firmware.elf"): image.elf.read_bytes(),
        Path("firmware.map"): image.elf.with_suffix(".map").read_bytes(),
        Path("firmware.lst"): listing(image),
        Path("replaceable.txt"): "".join(f"{name:<{width}}  {source}\n" for name, source in definitions),
        Path(GDB_SCRIPT): gdb_script(image),
        **{name: source.read_bytes() for source, name in kernels.items()},
    }
    folder.write({name.as_posix(): content for name, content in files.items()})
    return [each for each in definitions if each.source != _NOT_LINKED]


def _generated_sources(elf: Path) -> list[Path]:
    tops = [unit.get_top_DIE() for unit in debug_info(elf).iter_CUs()]
    sources = {Path(top.get_full_path()) for top in tops if "DW_AT_name" in top.attributes}
    return sorted(source for source in sources if source.is_relative_to(cache_dir()) and source.is_file())


def _kernel_names(sources: Iterable[Path]) -> dict[Path, Path]:
    """Two schemes of one family have the same generators. The second's file gets a number."""
    distinct: dict[Path, Path] = {}
    for source in sources:
        name = Path(_KERNELS, source.name)
        earlier = sum(other.name == source.name for other in distinct)
        distinct[source] = name.with_stem(f"{name.stem}-{earlier + 1}") if earlier else name
    return distinct


def _definitions(image: Image, names: Iterable[str], kernels: Mapping[Path, Path]) -> Iterator[Definition]:
    addresses = {name: image.addresses_of(name) for name in sorted(names)}
    lines = source_lines(image, (address for each in addresses.values() for address in each))
    for name, linked in addresses.items():
        if not linked:
            yield Definition(name, _NOT_LINKED)
        for address in linked:
            line = lines[address][-1] if lines[address] else None
            if line and line.file in kernels:
                yield Definition(name, f"{kernels[line.file]}:{line.number}, generated")
            else:
                yield Definition(name, str(line) if line else f"{address:#010x}, which has no source lines")
