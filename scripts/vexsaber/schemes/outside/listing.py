"""The files of a user's folder, by where they lie."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path

from vexsaber.schemes.outside.settings import Folder
from vexsaber.support.errors import InputError

MOST_FILES = 5000
_SOURCE_SUFFIXES = (".c", ".S", ".s")


@dataclass(frozen=True)
class Listing:
    top: Sequence[Path]  # the sources at the top of the folder, and those of --source
    deeper: Sequence[Path]  # its other sources, which are taken for a function that is missing
    nearby: Sequence[Path]  # those in the folders of --include, likewise
    headers: Sequence[Path]  # the folder's own, the shallowest first
    nearby_headers: Sequence[Path]
    tables: Sequence[Path]  # its files that are made to be included

    @property
    def sources(self) -> list[Path]:
        return [*self.top, *self.deeper, *self.nearby]

    @property
    def every_header(self) -> list[Path]:
        return [*self.headers, *self.nearby_headers]


def listing(folder: Folder) -> Listing:
    own = _own_files(folder)
    resolved = {file.resolve() for file in own}
    nearby = [
        file
        for include in folder.includes
        for file in sorted(include.iterdir())
        if file.is_file() and not _is_left_out(file, include, folder) and file.resolve() not in resolved
    ]
    sources = [file for file in own if file.suffix in _SOURCE_SUFFIXES]
    if wrong := [file for file in folder.sources if file.suffix not in _SOURCE_SUFFIXES]:
        raise InputError(f"--source takes C and assembly files, unlike {wrong[0]}")
    if not sources and not folder.sources:
        raise InputError(f"{folder.path} has no C or assembly sources. Name the folder that has them.")
    named = {file.resolve() for file in folder.sources}
    top = [
        *(file for file in sources if file.parent == folder.path and file.resolve() not in named),
        *folder.sources,
    ]
    taken = {file.resolve() for file in top}
    return Listing(
        top,
        [*{file.resolve(): file for file in sources if file.resolve() not in taken}.values()],
        [file for file in nearby if file.suffix in _SOURCE_SUFFIXES and file.resolve() not in taken],
        [file for file in own if file.suffix == ".h"],
        [file for file in nearby if file.suffix == ".h"],
        [file for file in own if file.suffix in (".inc", ".i")],
    )


def idle_patterns(folders: Sequence[Folder]) -> list[str]:
    """Those of --exclude that match nothing in any of the folders. A very large tree is not judged."""
    patterns = dict.fromkeys(pattern for folder in folders for pattern in folder.excludes)
    roots = [root for each in folders for root in (each.path, each.reference, *each.includes) if root]
    every_path = (
        (Path(place, name), root)
        for root in dict.fromkeys(roots)
        for place, subfolders, names in os.walk(root, followlinks=True)
        for name in (*subfolders, *names)
    )
    if not patterns or len(paths := [*islice(every_path, MOST_FILES)]) == MOST_FILES:
        return []
    return [each for each in patterns if not any(_matches(path, root, each) for path, root in paths)]


def mentions(file: Path, word: str) -> bool:
    """A quick test of whether the compiler is worth asking about it."""
    return word.encode() in file.read_bytes()


def _own_files(folder: Folder) -> list[Path]:
    files = []
    for file in _below(folder):
        files.append(file)
        if len(files) > MOST_FILES:
            raise InputError(
                f"{folder.path} holds more than {MOST_FILES:,} files, which is the limit. "
                "Name the folder of one implementation, or leave some out with --exclude."
            )
    return sorted(files, key=lambda file: (len(file.parts), file))


def _below(folder: Folder) -> Iterator[Path]:
    """A link to a folder is followed, unless it leads to one that was seen, or back up."""
    seen = {*folder.path.resolve().parents}
    for place, subfolders, names in os.walk(folder.path, followlinks=True):
        here = Path(place)
        if here.resolve() in seen or (here != folder.path and _is_left_out(here, folder.path, folder)):
            subfolders.clear()
            continue
        seen.add(here.resolve())
        subfolders.sort()
        files = (here / name for name in names)
        yield from (file for file in files if file.is_file() and not _is_left_out(file, folder.path, folder))


def _is_left_out(path: Path, root: Path, folder: Folder) -> bool:
    is_excluded = any(_matches(path, root, pattern) for pattern in folder.excludes)
    is_inner_reference = path.resolve() == folder.reference  # a subfolder, which only the host builds
    return is_excluded or is_inner_reference or path.name.startswith(".")


def _matches(path: Path, root: Path, pattern: str) -> bool:
    """By its name, its path from `root`, or a longer path. `*test*` must not match all of /latest/kem."""
    pattern = os.path.normpath(pattern)
    longer = [
        spell(path) for spell in (os.path.relpath, os.path.abspath) if not fnmatch(spell(root), pattern)
    ]
    return any(fnmatch(each, pattern) for each in (path.name, path.relative_to(root).as_posix(), *longer))
