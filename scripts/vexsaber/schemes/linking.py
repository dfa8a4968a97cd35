"""What a user's program needs of the schemes that it uses: headers, and libraries that link together.

Each parameter set has a namespace: <vexsaber/ml-kem-768.h> declares `ml_kem_768_crypto_kem_enc` and
`ML_KEM_768_CRYPTO_BYTES`. The plain names of api.h belong to the first KEM and the first signature.
"""

import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from vexsaber.build import questions
from vexsaber.build.elf import global_symbols, read_constants
from vexsaber.build.firmware import Sources, compile_for
from vexsaber.build.namespaces import Library
from vexsaber.schemes.base import Scheme
from vexsaber.schemes.masking import DECAPSULATE, MASKED_FUNCTIONS
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError
from vexsaber.support.steps import StepError, run_step
from vexsaber.tools import toolchain

_FOR_PLAIN_NAMES = ('params.h"', 'one_api.h"')  # the ends of those #include lines
_FOR_CPP = "#ifdef __cplusplus\n{}\n#endif"


def prefix(scheme: Scheme) -> str:
    return re.sub(r"\W", "_", scheme.name) + "_"


def with_plain_names(schemes: Sequence[Scheme]) -> list[Scheme]:
    """The first of each kind, in their order."""
    first_by_api: dict[str, Scheme] = {}
    for scheme in schemes:
        first_by_api.setdefault(scheme.api[0], scheme)
    return list(first_by_api.values())


def library(scheme: Scheme, soc: Soc, impl: str | None = None) -> Library:
    shared = scheme.shared(soc, impl)
    whole = scheme.recipe(soc, impl).sources(beside=shared)
    return Library(compile_for(soc, whole), compile_for(soc, shared), scheme.family)


def hashing(scheme: Scheme, soc: Soc, impl: str | None = None) -> Library:
    """For a program that calls no scheme."""
    objects = compile_for(soc, scheme.shared(soc, impl))
    return Library(objects, objects)


def refuse_kernels(program: Sequence[Path], libraries: Iterable[Library], soc: Soc) -> None:
    """Link a program's objects with each guard alone, as the image must keep the kernels callable."""
    for each in libraries:
        objects = [*program, kernel_guard(each, soc)]
        try:
            with tempfile.TemporaryDirectory() as scratch:
                merging = "-r", "-m", "elf32lriscv", f"-o{scratch}/guarded.o"
                run_step("Linking the program", [toolchain.binutil("ld"), *merging, *objects])
        except StepError as error:
            if not (kernels := [name for name in each.kernels() if f"`{name}'" in error.output]):
                raise
            raise InputError(
                f"the program defines {min(kernels)}, which is the library's. To replace a kernel, put yours "
                f"in an implementation folder, sw/{each.family or 'common'}/impl/NAME, of an extension: see "
                "docs/kernels.md. Otherwise give the function another name."
            ) from None


def require_masked_functions(needed: Iterable[str], libraries: Sequence[Library]) -> None:
    """api.h declares them for every implementation, so the linker's message would not name the cause."""
    called = sorted(name for name in needed if name.endswith(MASKED_FUNCTIONS))
    if called and not any(DECAPSULATE in global_symbols(each.objects)[0] for each in libraries):
        raise InputError(f"the program calls {called[0]}, which needs --impl masked or --soc masked")


def kernel_guard(library: Library, soc: Soc) -> Path:
    """A library calls only its own kernels, so one among a program's functions would never run.

    This object defines each once more, and strongly, so the linker refuses, with this file's name in its
    message. The groups let two libraries of one family do that.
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
    lines = questions.own_lines(soc, scheme.headers(soc), soc.path.source(scheme.family) / "api.h")
    defined = {line.split()[1]: line for line in lines if line.startswith("#define CRYPTO_")}
    sizes = _evaluate([name for name in defined if name.endswith("BYTES")], scheme, soc)
    includes = [line for line in lines if line.startswith("#include") and not line.endswith(_FOR_PLAIN_NAMES)]
    rest = "\n".join(
        line for line in lines if not (line.startswith(("#include", "#define CRYPTO_")) or _is_guard(line))
    )
    parts = [
        "\n".join(
            [f"/* Generated from {scheme.family}/api.h for {scheme.name}. */", "#pragma once", *includes]
        ),
        "\n".join(
            f"#define {name} {sizes[name]}" if name in sizes else line for name, line in defined.items()
        ),
        _FOR_CPP.format('extern "C" {'),
        re.sub(r"\n{3,}", "\n\n", rest).strip(),
        _FOR_CPP.format("}"),
    ]
    lower, text = prefix(scheme), "\n\n".join(parts) + "\n"
    return re.sub(r"\bCRYPTO_", f"{lower.upper()}CRYPTO_", re.sub(r"\bcrypto_", f"{lower}crypto_", text))


def _is_guard(line: str) -> bool:
    """A macro without a value. It would hide api.h itself from a file that includes both."""
    return line.startswith("#define ") and len(line.split()) == 2


def _evaluate(macros: Sequence[str], scheme: Scheme, soc: Soc) -> dict[str, int]:
    """The compiler says what each is, so that the header cannot disagree with the library."""
    probe = '#include "api.h"\n' + "".join(f"const unsigned vx_{name} = {name};\n" for name in macros)
    (compiled,) = compile_for(soc, replace(scheme.headers(soc), generated={"sizes.c": probe}))
    constants = read_constants(compiled)
    return {name: constants[f"vx_{name}"] for name in macros}
