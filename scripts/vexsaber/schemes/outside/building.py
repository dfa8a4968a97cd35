"""Compile a user's folder unchanged, for a SoC or for the host, with what it needs of ours."""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from elftools.elf.elffile import ELFFile

from vexsaber import schemes
from vexsaber.build import questions
from vexsaber.build.compiler import Sources, preprocessor_flags, units
from vexsaber.build.elf import defined_symbols
from vexsaber.build.firmware import compile_for, preprocess_for
from vexsaber.build.image import Image
from vexsaber.build.native import compile_native
from vexsaber.schemes.outside import keccak, unbuilt
from vexsaber.schemes.outside.functions import ADAPTER, Functions, find_functions
from vexsaber.schemes.outside.gathering import Shelf, Unit, defined_by, gather, missing_in, read_unit
from vexsaber.schemes.outside.listing import listing, mentions
from vexsaber.schemes.outside.settings import Folder
from vexsaber.schemes.outside.stand_ins import stand_ins
from vexsaber.soc import RUNGS, Soc
from vexsaber.support.cache import digest
from vexsaber.support.errors import InputError
from vexsaber.support.paths import SW, cache_dir
from vexsaber.support.steps import StepError

COMPAT = SW / "compat"
_PARTS = ("sha2_generic.h",)  # of our sources there, and no headers for a folder
_COMPRESSED_INSTRUCTIONS = 1  # a bit of e_flags
_MISSING_HEADER = re.compile(r"fatal error: '?([\w./+-]+?)'?(?::| file not found)")
# A subfolder with one of these is for another platform, and would hide the C library.
_C_LIBRARY_HEADER = re.compile(r"(assert|errno|inttypes|limits|math|std(arg|bool|def|int|io|lib)|string)\.h")
# RISC-V's char is unsigned, and its soft floats round after every operation.
_LIKE_THE_SOC = ("-funsigned-char", "-ffp-contract=off", "-ffunction-sections", "-fdata-sections")


class Build:
    """One folder, compiled for a SoC. Its objects hide their names, so a link keeps only what is called."""

    _IS_LENIENT = False  # of a file that does not compile, and of a function that two files define

    def __init__(self, folder: Folder, soc: Soc) -> None:
        self.folder, self.soc = folder, soc
        self.files = listing(folder)
        self._keccak_headers = [header for header in self.files.every_header if header.name == "fips202.h"]
        self._nearby = Shelf(self._usable(self.files.nearby), self.compile)

    @cached_property
    def sources(self) -> Sources:
        """How its files are compiled, and how a program finds its headers."""
        folder = self.folder
        ports = {header.parent for header in self.files.headers if _C_LIBRARY_HEADER.fullmatch(header.name)}
        subfolders = [header.parent for header in self.files.headers if header.parent not in ports]
        includes = [*dict.fromkeys([folder.path, *folder.includes, *subfolders]), COMPAT]
        defines = folder.defines if self._keccak_headers else (*folder.defines, *self._hashing.defines)
        return folder.compilation.applied_to(
            Sources(includes=includes, defines=defines, flags=["-std=gnu11"])
        )

    def functions(self, *, prefers_attached: bool = False) -> Functions:
        """Subfolders are searched only if the top has no scheme."""
        for shelves in ([], [self._optional]):
            names = defined_by([*self._required, *(unit for shelf in shelves for unit in shelf.units)])
            if found := find_functions(self.folder, names, prefers_attached=prefers_attached):
                return found
        self._blame_failed_file([name for _, name in self.folder.functions] or ["keypair"])
        if unknown := [name for _, name in self.folder.functions if name not in names]:
            raise InputError(f"--function names {unknown[0]}, which no source in {self.folder.path} defines")
        raise InputError(
            f"{self.folder.path} defines neither keypair, enc and dec, nor keypair, signature and verify, "
            f"with any one prefix. Name its functions with --function OP=NAME, or add --source FILE.\n"
            + ADAPTER
        )

    def units(self, wanted: Iterable[str], beside: Sequence[Unit] = ()) -> list[Unit]:
        """`beside`, and those that a link takes with them, if it calls the functions of these names."""
        present = {unit.source.resolve() for unit in beside}
        required = [unit for unit in self._required if unit.source.resolve() not in present]
        theirs, takes_any = [self._optional, self._nearby], self._IS_LENIENT
        taken = gather([*beside, *required], wanted, theirs, self._helpers, takes_any=takes_any)
        if not takes_any:  # a weak function must not be measured just because its replacement is broken
            weak = defined_by(unit for unit in taken if self.is_users(unit.source))
            self._require_no_failed_file(self._optional, weak.difference(*(unit.strong for unit in taken)))
        return taken

    def source_of(self, function: str) -> Path:
        return next(unit.source for unit in self.units([function]) if function in unit.defined)

    def is_users(self, source: Path) -> bool:
        return source in self.files.sources

    def objects(self, taken: Sequence[Unit]) -> list[Path]:
        """PQClean's own header gives randombytes a prefix."""
        prefixed = sorted(name for name in missing_in(taken) if name.endswith("_randombytes"))
        aliases = self.compile_all(Sources(generated=self._randombytes_as(prefixed))) if prefixed else []
        return [*(unit.compiled for unit in taken), *aliases]

    def compile(self, file: Path, *flags: str) -> Unit:
        sources = replace(self.sources, flags=(*self.sources.flags, "-fvisibility=hidden", *flags))
        (compiled,) = self.compile_all(self._with_chosen_keccak(replace(sources, files=[file])))
        return read_unit(file, compiled)

    def included(self, file: Path) -> set[Path]:
        return questions.included(self.soc, replace(self.sources, files=[file]))

    @contextmanager
    def linking(self, taken: Sequence[Unit]) -> Iterator[None]:
        """Puts a linker's complaints in terms of the user's files."""
        for unit in taken:
            self._require_runnable(unit)
        try:
            yield
        except StepError as error:
            complaints = error.output
            for unit in taken:
                complaints = complaints.replace(str(unit.compiled), str(unit.source))
            quoted = set(re.findall(r"[`'](\w+)'", complaints))
            undefined = sorted(missing_in(taken) & quoted)
            if not undefined:
                raise InputError(f"linking {self.folder.path} failed:\n{complaints[:2000]}".strip()) from None
            self._blame_failed_file(undefined)
            user = next(unit for unit in taken if undefined[0] in unit.needed)
            raise InputError(self._undefined(undefined[0], user.source)) from None

    def require_nothing_passed_over(self, image: Image, taken: Sequence[Unit], roots: Iterable[str]) -> None:
        """What `roots` reach must never be our code, or a library's, where the user has a definition."""
        our_files = {file for shelf in self._helpers for file in shelf.files}
        helpers = [unit for unit in taken if unit.source in our_files]
        theirs = [unit for unit in taken if unit not in helpers]
        names = stand_ins(image, roots, theirs, helpers)
        hidden = {
            name
            for unit in theirs
            if self.is_users(unit.source) and unit.source.suffix == ".c" and unit.needed & defined_by(helpers)
            for name in self._called_in_our_headers(unit.source)
        }
        names |= hidden
        for unit in (*self._required, *self._optional.compiled, *self._nearby.compiled):
            if not (name := min(names & unit.defined, default=None)):
                continue
            if name in hidden:
                advice = "Our header was used, as none of yours was found. Add its folder with --include DIR."
            elif name in unit.weak:
                advice = "Make that definition strong, or remove it."
            elif unit.is_program_or_generator:
                advice = (
                    "That file has a main or a randombytes, so it is not built in. "
                    f"Move {name} to another file, or add --exclude {unit.source.name}."
                )
            else:
                advice = f"Build it in with --source {unit.source}, or add --exclude {unit.source.name}."
            raise InputError(f"{unit.source} defines {name}, but ours would run in its place. {advice}")
        for shelf in (self._optional, self._nearby):
            self._require_no_failed_file(shelf, names)

    @cached_property
    def _required(self) -> list[Unit]:
        """Those at the top, without test programs, random generators, and what another of them includes."""
        top = Shelf(self._usable(self.files.top), self.compile)
        failed = [file for file in top.failed if not unbuilt.seems_program_or_generator(file)]
        parts = {
            part for file in (*(unit.source for unit in top.units), *failed) for part in self.included(file)
        }
        parts -= {file.resolve() for file in self.folder.sources}
        if (failed := [file for file in failed if file.resolve() not in parts]) and not self._IS_LENIENT:
            self._raise_error_of(failed[0], failed[1:])
        return [unit for unit in top.units if unit.source.resolve() not in parts]

    @cached_property
    def _optional(self) -> Shelf:
        required = {unit.source for unit in self._required}
        files = self._usable([*self.files.top, *self.files.deeper])
        return Shelf([file for file in files if file not in required], self.compile)

    @cached_property
    def _common_keccak(self) -> list[str] | None:
        if self.folder.keccak != "ours" or len(self._keccak_headers) != 1:
            return None
        return keccak.common_api(self._keccak_headers[0], self.soc, self.sources)

    @cached_property
    def _in_our_headers(self) -> set[str]:
        text = "".join(
            f'#include "{header.name}"\n'
            for header in sorted(COMPAT.glob("*.h"))
            if header.name not in _PARTS
        )
        found = questions.functions(
            self.soc, Sources(generated={"ours.c": text}, includes=[COMPAT], flags=())
        )
        return {name for name, home in found.items() if home.parent == COMPAT.resolve()}

    def _called_in_our_headers(self, file: Path) -> set[str]:
        """They are inline, so no link sees them. Kept apart, each is a symbol such as `name.isra.0`."""
        with questions.tentatively():
            apart = self.compile(file, "-fno-inline")
            local = defined_symbols(apart.compiled).keys() - apart.defined
            return {name.partition(".")[0] for name in local} & self._in_our_headers
        return {name for name in self._in_our_headers if mentions(file, name)}  # its assembly needs inlining

    @cached_property
    def _hashing(self) -> Sources:
        """It is the same for every scheme."""
        return schemes.catalogue()["saber"].hashing(self.soc)

    @cached_property
    def _helpers(self) -> list[Shelf]:
        ours = self._hashing + Sources(includes=[COMPAT])

        def compile_ours(file: Path) -> Unit:
            try:
                return read_unit(file, *self.compile_all(replace(ours, files=[file], generated={})))
            except StepError as error:  # which a shelf would pass over
                raise InputError(str(error)) from None

        sponges = [*units(ours), *sorted(COMPAT.glob("fips202_*.c")), COMPAT / "keccak_permutation.c"]
        others = [file for file in sorted(COMPAT.glob("*.c")) if file not in sponges]
        groups = sponges, others, [COMPAT / "checking" / "generator.c"]
        return [Shelf(files, compile_ours) for files in groups]

    def _usable(self, files: Sequence[Path]) -> list[Path]:
        return [file for file in files if not (self._common_keccak and keccak.is_hashing_file(file))]

    def compile_all(self, sources: Sources) -> list[Path]:
        return compile_for(self.soc, sources)

    def _randombytes_as(self, names: Sequence[str]) -> dict[str, str]:
        return {"aliases.S": "".join(f".global {name}\n{name}: tail randombytes\n" for name in names)}

    def _with_chosen_keccak(self, sources: Sources) -> Sources:
        (file,) = sources.files
        if self.folder.keccak != "ours" or file.suffix != ".c":
            return sources
        if self._common_keccak:
            return sources + Sources(defines=self._common_keccak, flags=[f"-include{keccak.OUR_HEADER}"])
        sources += Sources(defines=["keccak_f1600=their_keccak_f1600"], flags=())  # which is our name too
        text = keccak.with_our_permutation(preprocess_for(self.soc, sources))
        return replace(sources, files=[], generated={file.name: text}) if text else sources

    def _raise_error_of(self, file: Path, others: Sequence[Path] = ()) -> None:
        """It does not compile, and nor do `others`."""
        try:
            self.compile(file)
        except StepError as error:
            if missing := _MISSING_HEADER.search(error.output):
                advice = (
                    f"--include {self._folder_with(missing[1]) or 'DIR'} would add the folder of that header"
                )
            else:
                advice = "--define NAME, --include DIR and --cflags FLAGS change how it is compiled"
            if self.folder.keccak == "ours":
                advice += ", and --keccak theirs keeps the folder's own Keccak"
            advice += f". If {file} is no part of the scheme, add --exclude {file.name}."
            if others:
                advice += f" These do not compile either: {', '.join(other.name for other in others)}."
            raise InputError(f"{error}\n{advice}") from None

    def _folder_with(self, header: str) -> Path | None:
        """A code base of several folders has it close by."""
        ancestors = [each for each in self.folder.path.resolve().parents[:2] if each.name]
        for ancestor in [] if header.startswith(("/", "..")) else ancestors:
            for pattern in ("*", "*/*"):
                for place in sorted(ancestor.glob(pattern)):
                    if (place / header).is_file():
                        return place
        return None

    def _blame_failed_file(self, names: Sequence[str]) -> None:
        """Raises the error of a file that was set aside, if it may define one of these."""
        for file in (*self._optional.failed, *self._nearby.failed):
            if unbuilt.may_define(file, names):
                self._raise_error_of(file)

    def _require_no_failed_file(self, shelf: Shelf, names: Set[str]) -> None:
        """Raises the error of a file that was set aside, if it defines one of these."""
        for file in shelf.failed if names else ():
            if names & unbuilt.seemingly_defined(file):
                self._raise_error_of(file)

    def _undefined(self, name: str, user: Path) -> str:
        if name.endswith("randombytes"):
            return f"{user} needs {name}. The SoC has no entropy source, so the program must define it."
        message = f"{user} needs {name}, which no source defines. Add its file with --source FILE"
        is_hashing = self._keccak_headers and re.search("shake|sha3|keccak", name, re.IGNORECASE)
        if is_hashing and self.folder.keccak != "ours":
            return f"{message}, or use our Keccak with --keccak ours."
        return f"{message}, or choose other code with --define NAME."

    def _require_runnable(self, unit: Unit) -> None:
        with unit.compiled.open("rb") as stream:
            if ELFFile(stream)["e_flags"] & _COMPRESSED_INSTRUCTIONS:
                raise InputError(
                    f"{unit.source} has compressed instructions, which the SoC lacks. "
                    f"Give --cflags no -march with a `c`; the SoC's is {self.soc.march}."
                )


class HostBuild(Build):
    """The same for this computer, from the C files that compile here. `soc` only says what they declare."""

    _IS_LENIENT = True  # as the SoC's answers are held against this build's

    @cached_property
    def sources(self) -> Sources:
        for_soc = super().sources
        common = [flag for flag in for_soc.flags if flag in ("-fcommon", "-fno-common")]
        return replace(for_soc, compiler=None, flags=[*preprocessor_flags(for_soc.flags), *common])

    @cached_property
    def _hashing(self) -> Sources:
        return schemes.catalogue()["saber"].hashing(self.soc, "portable")

    def _usable(self, files: Sequence[Path]) -> list[Path]:
        return [file for file in files if file.suffix == ".c"]

    def compile_all(self, sources: Sources) -> list[Path]:
        return compile_native(sources, self.soc.path, _LIKE_THE_SOC)

    def _randombytes_as(self, names: Sequence[str]) -> dict[str, str]:
        declaration = "int randombytes(void *, unsigned long);\n"
        calls = (
            f"int {name}(void *out, unsigned long n) {{ return randombytes(out, n); }}\n" for name in names
        )
        return {"aliases.c": declaration + "".join(calls)}

    def _require_runnable(self, unit: Unit) -> None:
        pass


def folder_digest(folder: Folder) -> str:
    """Names the sources and the headers that a build or a check of the folder may read."""
    files: list[Path] = []
    read: set[Path] = set()
    for each in dict.fromkeys([folder, folder.as_reference()]):
        found = listing(each)
        files += [*found.sources, *found.every_header, *found.tables]
        for soc in (RUNGS["base"], RUNGS["full"]):  # between them they take both sides of a test for a unit
            read.update(*map(Build(each, soc).included, found.sources))
    ours = SW.resolve(), cache_dir().resolve()
    elsewhere = read - {file.resolve() for file in files}
    files += sorted(file for file in elsewhere if not any(map(file.is_relative_to, ours)))
    return digest([files, folder.rsp, folder.functions, str(folder.header and folder.header.name)])
