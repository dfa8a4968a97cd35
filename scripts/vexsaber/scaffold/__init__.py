"""Write a working extension: a copy of the folder mine/ or unit/ beside this file, under another name."""

import re
from pathlib import Path

from vexsaber import extensions
from vexsaber.isa import rules, table
from vexsaber.schemes.implementation import manifests
from vexsaber.support.errors import InputError
from vexsaber.support.files import write_atomically, writing

_EXAMPLES_NAME = re.compile("(?<![a-z])mine(?![a-z])")
_USABLE_NAME = re.compile("[A-Za-z][A-Za-z0-9_-]{0,39}")


def write(folder: Path, *, unit: bool = False) -> str:
    """Fill a new or empty folder, and return the name that `--set` and `--impl` then take."""
    name = _name_of(folder)
    spelt = extensions.identifier(name)
    files = {}
    for source, file in extensions.every_file(Path(__file__).with_name("unit" if unit else "mine")).items():
        place = _EXAMPLES_NAME.sub(name if source.startswith("sw/") else spelt, source)
        text = file.read_text(encoding="utf-8").replace("/mine/", "/\0/")
        files[folder / place] = _EXAMPLES_NAME.sub(spelt, text).replace("\0", name)
    with writing(folder):
        _require_nothing_to_lose(folder, files)
    for file, text in files.items():
        write_atomically(file, text)
    return name


def _name_of(folder: Path) -> str:
    name = folder.resolve().name.lower()
    if not _USABLE_NAME.fullmatch(name):
        raise InputError(
            f"{folder.resolve().name!r} cannot name an instruction group. "
            "Start with a letter, and use at most 40 letters, digits, - and _."
        )
    taken = {
        *table.load(extensions.current()).groups,
        *rules.RESERVED_GROUPS,
        *manifests("saber", extensions.current()),
        "all",
        extensions.PROJECT.name,
    }
    if name in taken or extensions.identifier(name) in taken:
        raise InputError(
            f"{name!r} names a group, a setting or an implementation already. Choose another name."
        )
    return name


def _require_nothing_to_lose(folder: Path, files: dict[Path, str]) -> None:
    """Hidden files such as .git may be there, and so may what an interrupted run has written."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder. Name a new folder.")
    for file in extensions.every_file(folder).values():
        if file not in files or file.read_bytes() != files[file].encode():
            raise InputError(f"{folder} is not empty: it has {file.relative_to(folder)}. Name a new folder.")
