"""Ask the compiler how a folder's functions are declared, and read its answer from DWARF."""

import functools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from elftools.dwarf.die import DIE
from elftools.elf.elffile import ELFFile

from vexsaber.build.questions import tentatively
from vexsaber.schemes.interface import Parameter, usual_parameters
from vexsaber.schemes.outside.building import Build
from vexsaber.schemes.outside.functions import ADAPTER
from vexsaber.schemes.outside.listing import mentions
from vexsaber.support.errors import InputError

# How many parameters each may have. Signing has two more with a context, and one less with no length.
_COUNTS = {"keygen": [2], "encaps": [3], "decaps": [3], "sign": [4, 5, 6, 7], "verify": [4, 5, 6, 7]}
# An object's names are unreadable until it is linked, so each question is found by its line.
_FIRST_LINE = 7_654_321
_ALIASES = ("DW_TAG_typedef", "DW_TAG_const_type", "DW_TAG_volatile_type", "DW_TAG_restrict_type")


class _Declaration(NamedTuple):
    parameters: Sequence[Parameter] = ()
    is_void: bool = False


def void_functions(build: Build, functions: Collection[str]) -> set[str]:
    """They have no status to check."""
    return {name for name, declared in _declarations(build, functions).items() if declared.is_void}


def read_parameters(build: Build, functions: Mapping[str, str]) -> dict[str, Sequence[Parameter]]:
    """By operation. A function that is declared without any pointer is taken to have the usual ones."""
    found, declared = {}, _declarations(build, functions.values())
    for op, function in functions.items():
        parameters, is_void = declared.get(function, _Declaration())
        found[op] = parameters if Parameter.POINTER in parameters else usual_parameters(op, function)
        if len(found[op]) not in _COUNTS[op]:
            raise InputError(
                f"{function} in {build.source_of(function)} has {len(found[op])} parameters, "
                f"unlike NIST's {op}. Name another with --function {op}=NAME.\n{ADAPTER}"
            )
        if op == "verify" and is_void:
            raise InputError(
                f"{function} in {build.source_of(function)} returns void, so it cannot reject a signature. "
                "Name one that returns 0 only for a valid signature with --function verify=NAME."
            )
    return found


def _declarations(build: Build, functions: Collection[str]) -> dict[str, _Declaration]:
    """For a function in assembly, the first header that declares it counts."""
    found: dict[str, _Declaration] = {}
    for unit in build.units(functions):
        names = sorted(name for name in functions if name in unit.defined)
        if not names or not build.is_users(unit.source):
            continue
        if unit.source.suffix == ".c":
            found |= _ask(build, unit.source, names)
            continue
        for name in names:
            answers = (_ask(build, header, [name]) for header in _mentioning(build, name))
            found |= next(filter(None, answers), {})
    return found


def _mentioning(build: Build, function: str) -> list[Path]:
    """A macro may add the namespace, so the name's last word must do."""
    word = function.rpartition("_")[2]
    return [file for file in build.files.every_header if mentions(file, word)]


def _ask(build: Build, file: Path, names: Sequence[str]) -> dict[str, _Declaration]:
    """Nothing, unless the file declares them all."""
    questions = "".join(
        f"#undef {name}\n#line {line}\n__typeof__({name}) *vx_question_{name};\n"
        for line, name in enumerate(names, _FIRST_LINE)
    )
    first = ("-includestddef.h", "-includestdint.h") if file.suffix == ".h" else ()
    flags = (*build.sources.flags, "-w", "-g2", "-gdwarf-4", "-gno-split-dwarf", *first, f"-include{file}")
    with tentatively():
        (compiled,) = build.compile_all(replace(build.sources, generated={"types.c": questions}, flags=flags))
        return {names[line - _FIRST_LINE]: declared for line, declared in _answers(compiled).items()}
    return {}


@functools.cache
def _answers(compiled: Path) -> dict[int, _Declaration]:
    """By the line of the question."""
    found = {}
    with compiled.open("rb") as stream:
        unit = next(ELFFile(stream).get_dwarf_info(relocate_dwarf_sections=False).iter_CUs())
        for entry in unit.get_top_DIE().iter_children():
            line = entry.attributes.get("DW_AT_decl_line")
            pointer = _type_of(entry) if line and line.value >= _FIRST_LINE else None
            function = _type_of(pointer) if pointer else None
            if line and function and function.tag == "DW_TAG_subroutine_type":
                listed = [each for each in function.iter_children() if each.tag == "DW_TAG_formal_parameter"]
                kinds = [_kind(_type_of(each)) for each in listed]
                found[line.value] = _Declaration(kinds, is_void=_type_of(function) is None)
    return found


def _type_of(entry: DIE) -> DIE | None:
    """Behind typedefs and qualifiers. None for void."""
    if "DW_AT_type" not in entry.attributes:
        return None
    named = entry.get_DIE_from_attribute("DW_AT_type")
    return _type_of(named) if named.tag in _ALIASES else named


def _kind(parameter: DIE | None) -> Parameter:
    assert parameter
    if parameter.tag == "DW_TAG_pointer_type":
        return Parameter.POINTER
    size = parameter.attributes.get("DW_AT_byte_size")
    return Parameter.WIDE_LENGTH if size and size.value == 8 else Parameter.LENGTH
