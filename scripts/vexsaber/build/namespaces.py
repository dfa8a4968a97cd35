"""Turn a library's objects into ones that link beside any other library's.

A library is built once, under the names in its sources, and then offered in two copies. The linker
drops a copy that the program does not use.

    symbol           plain copy                          namespaced copy
    the API          weak alias                          global, with the prefix
    other own code   local, with a weak alias            local
    shared code      weak and tagged, with a weak alias  weak and tagged

Of several weak symbols the linker takes the first, so the plain names go to the first library that has
them. A library's own calls go through no alias, so no function of a program stands in for ours. The tag
is a digest of the shared objects: libraries that hash alike share that code, and others keep theirs.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vexsaber.build.elf import global_symbols
from vexsaber.support.cache import cached, digest
from vexsaber.support.steps import run_step
from vexsaber.tools import toolchain

API_PREFIX = "crypto_"
_TAG_DIGITS = 8


@dataclass(frozen=True)
class Library:
    objects: Sequence[Path]
    shared: Sequence[Path]  # those of them that other libraries have too
    family: str = ""  # which starts its kernels' names

    def plain(self) -> Path:
        defined, _ = global_symbols(self.objects)
        tagged = self._tagged()
        private = {name: tagged.get(name, f"{name}.own") for name in sorted(defined)}
        local = [new for name, new in private.items() if name not in tagged]
        weak = [*sorted(defined), *(new for name, new in private.items() if name in tagged)]
        return _merge("plain.o", self.objects, private, aliased=list(private), local=local, weak=weak)

    def namespaced(self, prefix: str) -> Path:
        defined, _ = global_symbols(self.objects)
        tagged = self._tagged()
        api = {name: prefix + name for name in sorted(defined) if name.startswith(API_PREFIX)}
        local = sorted(defined - api.keys() - tagged.keys())
        weak = list(tagged.values())
        return _merge("namespaced.o", self.objects, api | tagged, aliased=[], local=local, weak=weak)

    def kernels(self) -> set[str]:
        """What an implementation may define, and a program may not."""
        own = {name for name in global_symbols(self.objects)[0] if name.startswith(f"{self.family}_")}
        return own | global_symbols(self.shared)[1]

    def _tagged(self) -> dict[str, str]:
        tag = digest(list(self.shared))[:_TAG_DIGITS]
        return {name: f"{name}.{tag}" for name in sorted(global_symbols(self.shared)[0])}


def _merge(
    file_name: str,
    objects: Sequence[Path],
    renamed: Mapping[str, str],
    *,
    aliased: Collection[str],
    local: Collection[str],
    weak: Collection[str],
) -> Path:
    """One object from many. `aliased` keep their old name too; `local` and `weak` list the new names."""
    # --unique keeps each function in a section of its own, which the final link can drop.
    merging = ["-r", "-m", "elf32lriscv", "--unique", *(f"--defsym={name}.alias={name}" for name in aliased)]
    editing = [
        *(f"--redefine-sym={old}={new}" for old, new in renamed.items()),
        *(f"--redefine-sym={name}.alias={name}" for name in aliased),
        *(f"--localize-symbol={name}" for name in local),
        *(f"--weaken-symbol={name}" for name in weak),
    ]

    def build(folder: Path) -> None:
        merged = folder / file_name
        run_step("Merging a library", [toolchain.binutil("ld"), *merging, *objects, "-o", merged])
        run_step("Naming a library's symbols", [toolchain.binutil("objcopy"), *editing, merged])

    key = file_name, list(objects), merging, editing, toolchain.version(toolchain.gcc())
    return cached("library", key, build) / file_name
