"""How to build and check a user's folder: the options that say so, and the files that hold them."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from vexsaber.build.compilation import Compilation, split_flags
from vexsaber.results import OPERATIONS
from vexsaber.support.errors import InputError
from vexsaber.support.files import read_text

# Each may be given several times, and the values add up.
LISTS = ("define", "include", "source", "exclude", "cflags", "function", "op", "public")
SINGLES = ("compiler", "keccak", "header", "reference", "rsp")
_PATHS = ("include", "source", "header", "reference", "rsp")
_FOR_CHECKS = ("header", "function", "reference", "rsp", "op", "public")
_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w, .]*\))?(=.*)?", re.ASCII)
_FUNCTION = re.compile(rf"({'|'.join(OPERATIONS)})=[A-Za-z_]\w*", re.ASCII)
PUBLIC_LINES = re.compile(r"(?P<file>.+):(?P<first>[1-9]\d{0,8})(-(?P<last>[1-9]\d{0,8}))?", re.ASCII)

Value = str | Path | Sequence[str | Path] | None
_Options = Mapping[str, Sequence[str]]  # without those that were not given


@dataclass(frozen=True)
class Folder:
    """A folder with its options. Their paths are absolute."""

    path: Path
    name: str  # in tables and result files
    compilation: Compilation = field(default_factory=Compilation)
    defines: tuple[str, ...] = ()
    includes: tuple[Path, ...] = ()
    sources: tuple[Path, ...] = ()
    excludes: tuple[str, ...] = ()
    keccak: str | None = None
    header: Path | None = None
    functions: tuple[tuple[str, str], ...] = ()  # operations and their names
    reference: Path | None = None
    rsp: Path | None = None
    ops: tuple[str, ...] = ()
    public: tuple[str, ...] = ()  # lines and functions, for `leaks`

    @classmethod
    def at(cls, path: Path) -> "Folder":
        return cls(path.absolute(), f"{path.resolve().name}/")

    @property
    def label(self) -> str:
        return f"{self.name} + our Keccak" if self.keccak == "ours" else self.name

    def as_reference(self) -> "Folder":
        """What the host builds. Another folder gets the options that choose a parameter set or a header."""
        if self.reference is None:
            return replace(self, keccak=None)
        shared = {"compilation": self.compilation, "defines": self.defines, "includes": self.includes}
        return replace(Folder.at(self.reference), excludes=self.excludes, **shared)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Code:
    """What the options for a user's code come to."""

    folders: tuple[Folder, ...] = ()
    # These three are for a program. Without a folder, the first is for our implementations too.
    compilation: Compilation = field(default_factory=Compilation)
    defines: tuple[str, ...] = ()
    includes: tuple[Path, ...] = ()

    @property
    def named_files(self) -> list[Path | None]:
        """Inputs, which no output may replace."""
        return [file for folder in self.folders for file in (*folder.sources, folder.header, folder.rsp)]


def chosen_code(impl_dir: Value = None, *, is_for_program: bool = False, **given: Value) -> Code:
    """`given` has the options by their names. They hold for every folder, beside those of its own file."""
    options = _checked(given, Path(), "--")
    folders = []
    for path in map(Path, _listed(impl_dir)):
        if path.is_dir():
            folders.append(_with_options(Folder.at(path), options))
        elif path.is_file() and path.suffix.lower() == ".toml":
            folders += _from_file(path, options)
        else:
            raise InputError(
                f"{path} is not a folder. --impl-dir takes one, or a .toml file that lists some."
            )
    allowed = {"cflags", "compiler", *(("define", "include") if is_for_program else ())}
    if not folders and (idle := options.keys() - allowed):
        raise InputError(f"--{min(idle)} is for a folder of yours, so it needs --impl-dir")
    if is_for_program and (idle := options.keys() & set(_FOR_CHECKS)):
        raise InputError(f"--{min(idle)} is for checking a scheme, and does not go with a program")
    plain = _with_options(Folder.at(Path()), options)
    return Code(_named_apart(folders), plain.compilation, plain.defines, plain.includes)


def chosen_public(places: Value) -> Sequence[str]:
    """Those of --public, which need no folder."""
    return _checked({"public": places}, Path(), "--").get("public", ())


def _listed(value: Value) -> list[str]:
    if value is None:
        return []
    return [str(value)] if isinstance(value, str | Path) else [str(each) for each in value]


def _checked(given: Mapping[str, Value], base: Path, where: str) -> _Options:
    """Paths are relative to `base`. `where` goes before an option's name in a message."""
    options = {}
    for key, value in given.items():
        if key not in (*LISTS, *SINGLES):
            raise InputError(f"{where}{key} is unknown; choose from {', '.join((*LISTS, *SINGLES))}")
        values = [each.strip() for each in _listed(value)]
        if key in SINGLES and len(set(values)) > 1:
            raise InputError(f"{where}{key} takes one value, not {len(values)}")
        if key == "cflags":
            values = [*split_flags(values, base)]
        elif key in ("op", "public"):
            values = [name.strip() for each in values for name in each.split(",")]
        if values:
            options[key] = [_checked_value(key, each, base, f"{where}{key}") for each in values]
    return options


def _checked_value(key: str, value: str, base: Path, where: str) -> str:
    if key in _PATHS:
        path = base / value
        is_folder = key in ("include", "reference")
        # A header may also be named as the sources include it.
        if key != "header" and not (path.is_dir() if is_folder else path.is_file()):
            raise InputError(f"{where}: there is no {'folder' if is_folder else 'file'} {path}")
        return str(path.resolve()) if path.exists() else value
    if key == "compiler" and "/" in value:
        return str((base / value).absolute())
    if choices := {"keccak": ("ours", "theirs"), "op": OPERATIONS}.get(key):
        if value.lower() not in choices:
            raise InputError(f"{where} takes one of {', '.join(choices)}, not {value!r}")
        return value.lower()
    if key == "define" and not _MACRO.fullmatch(value):
        raise InputError(f"{where} takes NAME or NAME=VALUE, not {value!r}")
    if key == "function" and not _FUNCTION.fullmatch(value):
        raise InputError(f"{where} takes OP=NAME, where OP is one of {', '.join(OPERATIONS)}; not {value!r}")
    if key == "public" and not _is_place(value):
        raise InputError(f"{where} takes FILE:LINE, FILE:FIRST-LAST or a function's name, not {value!r}")
    return value


def _is_place(text: str) -> bool:
    if lines := PUBLIC_LINES.fullmatch(text):
        return int(lines["first"]) <= int(lines["last"] or lines["first"])
    return text.isidentifier()


def _with_options(folder: Folder, options: _Options) -> Folder:
    def one(key: str) -> str | None:
        if len(values := dict.fromkeys(options.get(key, ()))) > 1:
            raise InputError(f"{folder.name} is given two values of {key}: {' and '.join(values)}")
        return next(iter(values), None)

    def one_path(key: str) -> Path | None:
        return Path(value) if (value := one(key)) else None

    def several(key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(options.get(key, ())))

    for key in ("define", "function"):
        for name, count in Counter(each.partition("=")[0] for each in several(key)).items():
            if count > 1:
                raise InputError(f"--{key} gives {name} two values. A .toml file can compare two builds.")
    return replace(
        folder,
        compilation=Compilation(one("compiler") or "gcc", tuple(options.get("cflags", ()))),
        defines=several("define"),
        includes=tuple(map(Path, several("include"))),
        sources=tuple(map(Path, several("source"))),
        excludes=several("exclude"),
        keccak=one("keccak"),
        header=one_path("header"),
        functions=tuple((op, name) for op, _, name in (each.partition("=") for each in several("function"))),
        reference=one_path("reference"),
        rsp=one_path("rsp"),
        ops=several("op"),
        public=several("public"),
    )


def _from_file(file: Path, shared: _Options) -> list[Folder]:
    """Each table is a folder, under the table's name."""
    try:
        tables = tomllib.loads(read_text(file))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{file}: {error}") from None
    if not tables:
        raise InputError(f'{file} lists no folder. Each takes a line [NAME], and then folder = "DIR".')
    return [_from_table(file, name, table, shared) for name, table in tables.items()]


def _from_table(file: Path, name: str, table: Any, shared: _Options) -> Folder:
    where = f"{file}: [{name}] "
    given = {key.lower(): value for key, value in table.items()} if isinstance(table, dict) else {}
    if not isinstance(place := given.pop("folder", None), str):
        raise InputError(f'{file}: {name} must be a table [NAME] with a line folder = "DIR"')
    if not (path := file.parent / place).is_dir():
        raise InputError(f"{where}folder: there is no folder {path}")
    for key, value in given.items():
        if not all(isinstance(each, str) for each in (value if isinstance(value, list) else [value])):
            raise InputError(f"{where}{key} takes a string, or a list of strings")
    own = _checked(given, file.parent, where)
    options = {key: [*own.get(key, ()), *shared.get(key, ())] for key in {*own, *shared}}
    return _with_options(Folder(path.absolute(), name), options)


def _named_apart(folders: Sequence[Folder]) -> tuple[Folder, ...]:
    """Folders of one name, such as `ref`, take as much of their paths as tells them apart."""
    distinct = [*{replace(each, path=each.path.resolve()): each for each in folders}.values()]

    def renamed(folder: Folder) -> Folder:
        rivals = [each.path.resolve().parts for each in distinct if each.name == folder.name]
        if len(rivals) == 1:
            return folder
        for depth in range(2, max(map(len, rivals)) + 1):
            if folder.name.endswith("/") and len({parts[-depth:] for parts in rivals}) == len(rivals):
                return replace(folder, name=f"{Path(*folder.path.resolve().parts[-depth:])}/")
        raise InputError(f"two of the folders are named {folder.name}. Rename one of the tables.")

    return tuple(map(renamed, distinct))
