"""Build a user's folder in the style of pqm4 or PQClean, unchanged, into the request server."""

import re
from collections.abc import Set
from dataclasses import replace
from pathlib import Path

from vexsaber.build.firmware import Sources, build_server, compile_for
from vexsaber.build.image import Image, defined_symbols, needed_symbols
from vexsaber.errors import InputError
from vexsaber.paths import SW
from vexsaber.schemes.base import Scheme
from vexsaber.soc import Soc

_SUFFIXES = (".c", ".S", ".s")
_COMPAT = SW / "compat"
# The host chooses the coins, or it could not check the answers. NIST's rng.c needs OpenSSL, too.
_OWN_GENERATORS = ("rng.c", "randombytes.c")
_NOT_THE_SCHEME = re.compile(r"\b(int|void)\s+(main|randombytes)\s*\([^()]*\)\s*\{")
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_INCLUDED = re.compile(r'[#.]\s*include\s*"(?:\./)?([^"]+)"')
_SIZE_MACRO = re.compile(r"^\s*#\s*define\s+(\w*?)CRYPTO_PUBLICKEYBYTES\b", re.MULTILINE)


def image(scheme: Scheme, soc: Soc, folder: Path) -> Image:
    if not (folder / "api.h").is_file():
        reason = "has no api.h" if folder.is_dir() else "is not a folder"
        raise InputError(f"{folder} {reason}. Name the folder with api.h and the implementation's sources.")
    folder = folder.absolute()
    hashing = scheme.backend("hash", soc)
    own_hashing = (folder / "fips202.h").is_file()
    theirs = Sources(
        includes=[folder, _COMPAT], defines=() if own_hashing else hashing.defines, flags=("-std=gnu11",)
    )
    theirs = replace(theirs, files=_scheme_files(folder), generated={"sizes.c": _size_probe(folder, scheme)})
    objects = compile_for(soc, theirs)
    defined = {name for file in objects for name in defined_symbols(file)}
    needed = {name for file in objects for name in needed_symbols(file)}
    groups = [theirs, Sources(generated={"aliases.S": _generator_aliases(needed - defined)})]
    if not any(name.endswith("shake128") for name in defined):
        if own_hashing:
            raise InputError(
                f"{folder} has a fips202.h but no fips202.c. Add that, or remove both to use ours."
            )
        groups.append(hashing + Sources(files=[_COMPAT / "fips202_blocks.c"], includes=[_COMPAT]))
    built = build_server(groups, soc)
    _require_sizes(built, scheme, folder)
    return replace(built, symbols={**_unprefixed(built, scheme, folder), **built.symbols})


def _scheme_files(folder: Path) -> list[Path]:
    """The sources, without test programs, random generators, and files that another one includes."""
    candidates = (file for file in sorted(folder.iterdir()) if file.suffix in _SUFFIXES and file.is_file())
    texts = {file: _COMMENT.sub("", _text(file)) for file in candidates if not file.name.startswith(".")}
    texts = {file: text for file, text in texts.items() if not _NOT_THE_SCHEME.search(text)}
    included = {name for text in texts.values() for name in _INCLUDED.findall(text)}
    if not (files := [file for file in texts if file.name not in (*_OWN_GENERATORS, *included)]):
        raise InputError(f"{folder} has no C or assembly sources of a scheme")
    return files


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig", errors="replace")


def _generator_aliases(needed: Set[str]) -> str:
    """PQClean's own header gives randombytes a prefix."""
    names = sorted(name for name in needed if name.endswith("_randombytes"))
    return "".join(f".global {name}\n{name}: tail randombytes\n" for name in names)


def _size_probe(folder: Path, scheme: Scheme) -> str:
    found = _SIZE_MACRO.search(_text(folder / "api.h"))
    macros = ", ".join((found[1] if found else "") + name for name in scheme.sizes)
    includes = '#include <stddef.h>\n#include <stdint.h>\n#include "api.h"\n'
    return f"{includes}const uint32_t vx_sizes[] = {{{macros}}};\n"


def _require_sizes(built: Image, scheme: Scheme, folder: Path) -> None:
    for index, (name, wanted) in enumerate(scheme.sizes.items()):
        if (size := built.word_at(built.address("vx_sizes") + 4 * index)) != wanted:
            raise InputError(
                f"{folder / 'api.h'} makes {name} {size}, but {scheme.name} takes {wanted}. "
                "Choose another --scheme."
            )


def _unprefixed(built: Image, scheme: Scheme, folder: Path) -> dict[str, int]:
    """The API's addresses under their plain names."""
    first = scheme.api[0]
    names = [function.name for function in built.functions]
    prefixes = sorted(name.removesuffix(first) for name in names if name.endswith(first))
    if len(prefixes) != 1:
        raise InputError(
            f"{folder} must define {first} once, with any prefix, and has it {len(prefixes)} times"
        )
    return {name.removeprefix(prefixes[0]): built.symbols[name] for name in names}
