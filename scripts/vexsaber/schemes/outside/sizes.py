"""What a folder's header says of its scheme: the name, and the sizes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from vexsaber.build import questions
from vexsaber.build.elf import read_constants
from vexsaber.build.firmware import compile_for
from vexsaber.schemes.interface import KEM_MACROS, SIGNATURE_MACROS, Interface
from vexsaber.schemes.outside.building import Build
from vexsaber.schemes.outside.declarations import read_parameters
from vexsaber.schemes.outside.functions import ADAPTER, Functions
from vexsaber.schemes.outside.listing import mentions
from vexsaber.support.errors import InputError
from vexsaber.support.steps import StepError
from vexsaber.targets import InOut

MOST_BYTES = 4 << 20  # the largest RAM
_ANCHOR = "PUBLICKEYBYTES"
# A size_t of either machine fits, and so does NIST's unsigned long long.
_ANY_LENGTH = InOut(bytes(8))


@dataclass(frozen=True)
class Header:
    file: Path
    name: str  # of the scheme
    macros: Mapping[str, int]  # the sizes under NIST's names, such as CRYPTO_BYTES


def read_interface(build: Build, *, prefers_attached: bool = False) -> tuple[Interface, Header]:
    try:
        functions = build.functions(prefers_attached=prefers_attached)
    except InputError as error:
        files, defines = [*build.files.every_header, *build.files.sources], " ".join(build.sources.defines)
        if ADAPTER in str(error) or _ANCHOR in defines or any(mentions(file, _ANCHOR) for file in files):
            raise
        raise InputError(
            f"{error}\nAlso, no file has NIST's sizes, such as CRYPTO_{_ANCHOR}. {ADAPTER}"
        ) from None
    if not (header := read_header(build, functions)):
        raise InputError(
            f"no header in {build.folder.path} defines CRYPTO_PUBLICKEYBYTES, with any prefix. Name the "
            "header with --header FILE, or give each size as in --define CRYPTO_PUBLICKEYBYTES=N.\n" + ADAPTER
        )
    macros = KEM_MACROS if functions.is_kem else SIGNATURE_MACROS
    sizes = {name: header.macros[macro] for name, macro in macros.items()}
    parameters = read_parameters(build, functions.by_op)
    return Interface(functions.by_op, sizes, parameters, _ANY_LENGTH, may_have_derand=False), header


def read_header(build: Build, functions: Functions) -> Header | None:
    """None if no header has sizes that go with these functions.

    NIST's names win, with any prefix. Other macros count if their prefix is part of the functions'.
    """
    fallback = None
    for header in _headers(build, build.source_of(functions.by_op["keygen"])):
        try:
            macros = questions.macros(build.soc, build.sources, header)
        except StepError:
            if build.folder.header:
                raise InputError(f"{header} does not compile by itself. Name another --header.") from None
            continue
        prefixes = [name.removesuffix(_ANCHOR) for name in macros if name.endswith(_ANCHOR)]
        standard = [prefix for prefix in prefixes if prefix.endswith("CRYPTO_")]
        if prefix := _fitting(standard, functions) or (standard[0] if len(standard) == 1 else None):
            return _evaluated(build, functions, header, prefix, macros)
        is_only_choice = build.folder.header and len(prefixes) == 1
        if not fallback and (prefix := prefixes[0] if is_only_choice else _fitting(prefixes, functions)):
            fallback = header, prefix, macros
    return _evaluated(build, functions, *fallback) if fallback else None


def _headers(build: Build, home: Path) -> list[Path]:
    """The likeliest first. The last is `home`, the source of key generation."""
    if chosen := build.folder.header:
        found = [place / chosen for place in build.sources.includes if (place / chosen).is_file()]
        if not found:
            raise InputError(f"--header: there is no {chosen} in {build.folder.path}")
        return found[:1]
    headers = [each for each in build.files.headers if each.name == "api.h" or mentions(each, _ANCHOR)]
    headers.sort(key=lambda header: (header.parent != home.parent, header.name != "api.h"))
    return [*headers, home]


def _fitting(prefixes: Sequence[str], functions: Functions) -> str | None:
    def letters(name: str) -> str:
        return name.replace("_", "").lower()

    fitting = [prefix for prefix in prefixes if prefix and letters(prefix) in letters(functions.prefix)]
    return max(fitting, key=len, default=None)


def _evaluated(
    build: Build, functions: Functions, header: Path, prefix: str, macros: Sequence[str]
) -> Header:
    wanted = [_ANCHOR, "SECRETKEYBYTES", "BYTES", *(["CIPHERTEXTBYTES"] if functions.is_kem else [])]
    for ending in wanted:
        if prefix + ending not in macros:
            raise InputError(
                f"{header} lacks {prefix}{ending}. Name another header with --header FILE, "
                f"or add --define {prefix}{ending}=N."
            )
    text = "".join(f"const unsigned vx_{ending} = {prefix}{ending};\n" for ending in wanted)
    if f"{prefix}ALGNAME" in macros:
        text += f"const char vx_ALGNAME[] = {prefix}ALGNAME;\n"
    try:
        constants = read_constants(
            *compile_for(build.soc, questions.after(header, build.sources, text, "-fno-common"))
        )
    except StepError:
        raise InputError(
            f"{header} does not compile by itself, or its {prefix}{_ANCHOR} and the like are no constants. "
            "Choose a parameter set with --define NAME=VALUE, or name another header with --header FILE."
        ) from None
    values = {f"CRYPTO_{ending}": constants[f"vx_{ending}"] for ending in wanted}
    for macro, size in values.items():
        if not 0 < size <= MOST_BYTES:
            raise InputError(f"{header} makes {macro} {size:,}, and it must be from 1 to {MOST_BYTES:,}")
    packed = constants.get("vx_ALGNAME", 0)
    name = packed.to_bytes((packed.bit_length() + 7) // 8, "little").decode(errors="replace").strip()
    unnamed = prefix.removesuffix("CRYPTO_").strip("_") or build.folder.path.resolve().name
    return Header(header, name or unnamed, values)
