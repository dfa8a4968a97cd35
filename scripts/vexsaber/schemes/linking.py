"""What a user's program needs of the schemes that it uses: headers, and libraries that link together.

Each parameter set has a namespace: <vexsaber/ml-kem-768.h> declares `ml_kem_768_crypto_kem_enc` and
`ML_KEM_768_CRYPTO_BYTES`. The plain names of api.h belong to the first KEM and the first signature.
"""

import re
from collections.abc import Iterable, Sequence, Set
from dataclasses import replace
from pathlib import Path

from vexsaber.build.elf import read_constants
from vexsaber.build.firmware import Sources, compile_for
from vexsaber.build.namespaces import Library
from vexsaber.schemes.base import Scheme
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError

_SIZE = re.compile(r"^#define (CRYPTO_\w*BYTES) (?:\\\n|/(?!\*)|[^/\n])*", re.MULTILINE)
_GUARD = re.compile(r"^#ifndef (\w+)\n#define \1$", re.MULTILINE)
_FOR_PLAIN_NAMES = re.compile(r'^#include "(?:\w+/)?(?:params|one_api)\.h"\n', re.MULTILINE)


def prefix(scheme: Scheme) -> str:
    return re.sub(r"\W", "_", scheme.name) + "_"


def with_plain_names(schemes: Sequence[Scheme]) -> list[Scheme]:
    """The first of each kind, in their order."""
    first_by_api: dict[str, Scheme] = {}
    for scheme in schemes:
        first_by_api.setdefault(scheme.api[0], scheme)
    return list(first_by_api.values())


def library(scheme: Scheme, soc: Soc, impl: str | None = None) -> Library:
    return Library(
        compile_for(soc, scheme.library(soc, impl)), hashing(scheme, soc, impl).objects, scheme.family
    )


def hashing(scheme: Scheme, soc: Soc, impl: str | None = None) -> Library:
    """For a program that calls no scheme."""
    objects = compile_for(soc, scheme.shared(soc, impl))
    return Library(objects, objects)


def refuse_kernels(defined: Set[str], libraries: Iterable[Library]) -> None:
    """A library calls only its own kernels, so one among a program's functions would never run."""
    for each in libraries:
        if kernels := defined & each.kernels():
            raise InputError(
                f"the program defines {min(kernels)}, which is the library's. To replace a kernel, put yours "
                f"in an implementation folder, sw/{each.family or 'common'}/impl/NAME, of an extension: see "
                "docs/kernels.md. Otherwise give the function another name."
            )


def kernel_guard(library: Library, soc: Soc) -> Path:
    """The same refusal for a link that is not ours. The linker's message has this file's name.

    Each kernel is defined once more, and strongly. The groups let two libraries of one family do that.
    """
    text = "".join(
        f'.section .text.{name}, "axG", @progbits, {name}, comdat\n'
        f".global {name}\n{name}: tail only_the_library_calls_its_kernels\n"
        for name in sorted(library.kernels())
    )
    (guard,) = compile_for(soc, Sources(generated={"a_kernel_belongs_in_an_implementation_folder.S": text}))
    return guard


def headers(schemes: Sequence[Scheme], soc: Soc, impl: str | None = None) -> Sources:
    """The hashing and api.h are the first scheme's. The other kind's is reached as mldsa/api.h is."""
    first, *others = with_plain_names(schemes)
    namespaced = {header_path(scheme): header(scheme, soc) for scheme in schemes}
    others_defines = [define for scheme in others for define in scheme.defines]
    return first.headers(soc, impl) + Sources(generated=namespaced, defines=others_defines)


def header_path(scheme: Scheme) -> str:
    return f"vexsaber/{scheme.name}.h"


def header(scheme: Scheme, soc: Soc) -> str:
    """The family's api.h for one parameter set: with its sizes as numbers, and every name prefixed."""
    text = (soc.path.source(scheme.family) / "api.h").read_text(encoding="utf-8-sig")
    sizes = _evaluate(_SIZE.findall(text), scheme, soc)
    text = _SIZE.sub(lambda size: f"#define {size[1]} {sizes[size[1]]} ", text).replace(" \n", "\n")
    text = _FOR_PLAIN_NAMES.sub("", text).replace("\n\n\n", "\n\n")
    lower, upper = prefix(scheme), prefix(scheme).upper()
    text = _GUARD.sub(f"#ifndef VEXSABER_{upper}H\n#define VEXSABER_{upper}H", text)
    text = re.sub(r"\bCRYPTO_", f"{upper}CRYPTO_", re.sub(r"\bcrypto_", f"{lower}crypto_", text))
    return f"/* Generated from {scheme.family}/api.h for {scheme.name}. */\n{text}"


def _evaluate(macros: Sequence[str], scheme: Scheme, soc: Soc) -> dict[str, int]:
    """The compiler says what each is, so that the header cannot disagree with the library."""
    probe = '#include "api.h"\n' + "".join(f"const unsigned vx_{name} = {name};\n" for name in macros)
    (compiled,) = compile_for(soc, replace(scheme.headers(soc), generated={"sizes.c": probe}))
    constants = read_constants(compiled)
    return {name: constants[f"vx_{name}"] for name in macros}
