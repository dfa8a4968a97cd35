"""The search path: the project, then each extension folder in use. docs/extensions.md describes them.

A `SearchPath` is a value. Each `Soc` carries one, and all that follows from it is cached by it. Only what
starts from a user's names, with no SoC at hand, asks for the `current` one.
"""

import importlib
import os
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Self

from vexsaber.support.cache import digest
from vexsaber.support.errors import InputError, VexSaberError
from vexsaber.support.paths import PACKAGE, ROOT, RTL

# The current path's folders are in the environment, so that every process that we start has them too.
VARIABLE = "VEXSABER_WITH"

_PARTS = ("isa.toml", "model.py", "kernels.py", "rtl", "sw", "schemes", "cocotb_tests")
_PACKAGE_PREFIX = "vexsaber_extension_"


@dataclass(frozen=True)
class Extension:
    """A folder as it was read. It needs only the parts that it uses, so any of its paths may be missing."""

    root: Path
    digest: str  # of its `files`
    rtl_digest: str  # of its rtl/, or empty if it has no hardware of its own

    @classmethod
    def read(cls, root: Path) -> Self:
        unread = cls(root, "", "")
        has_hardware = unread.verilog() or unread.plugins()
        return cls(root, digest(unread.files()), digest(every_file(root / "rtl")) if has_hardware else "")

    def require_unedited(self, *, only_rtl: bool = False) -> None:
        """Before its files are read again, since what they give is kept under this value."""
        now = self.read(self.root)
        if now.rtl_digest != self.rtl_digest or (now != self and not only_rtl):
            raise ExtensionError(
                f"{self.root} has been edited since it was read. Run the command again, or in Python, "
                "choose the SoC and build its programs again."
            )

    @property
    def name(self) -> str:
        return self.root.name

    @property
    def isa(self) -> Path:
        return self.root / "isa.toml"

    @property
    def sw(self) -> Path:
        return self.root / "sw"

    @property
    def prefix(self) -> str:
        """What the full names of its generators start with. Two folders may both have a kernels.py."""
        return _PACKAGE_PREFIX + identifier(self.name)

    @property
    def package(self) -> str:
        """The name under which its Python is imported. Each edit gives another, and so is imported afresh."""
        return f"{self.prefix}_{digest((str(self.root), self.digest))}"

    @property
    def python(self) -> Path:
        """That package's folder."""
        return self.root

    def generator(self, name: str) -> str:
        """The full name of a generator that one of its files names, such as `kernels:rounding`."""
        return name if name.startswith(f"{PACKAGE.name}.") else f"{self.prefix}.{name}"

    def verilog(self) -> list[Path]:
        """Files in subfolders count only where one of these includes them."""
        return [file for file in _files(self.root / "rtl", "*") if file.suffix.lower() in (".v", ".sv")]

    def plugins(self) -> list[Path]:
        """The SpinalHDL to compile on top of ours."""
        return _files(self.root / "rtl", "**/*.scala")

    @property
    def model(self) -> Path:
        """Where the models of its instructions belong."""
        return self.root / "model.py"

    @property
    def model_package(self) -> str:
        """What the name of each module that defines one starts with."""
        return self.package

    def models(self) -> list[ModuleType]:
        return [self.load("model")] if self.model.is_file() else []

    def files(self) -> dict[str, Path]:
        """All that can change a result, by its path in the folder. Results and notes beside it do not."""
        found = [*_files(self.root, "isa.toml"), *_files(self.root, "*.py")]
        packages = [file.parent.name for file in _files(self.root, "*/__init__.py")]
        for part in dict.fromkeys(["rtl", "sw", "schemes", *packages]):
            found += _files(self.root / part, "**/*")
        return {file.relative_to(self.root).as_posix(): file for file in found}

    def load(self, module: str) -> ModuleType:
        """Import one of its modules, such as `kernels`. They reach each other by relative imports."""
        if f"{self.package}.{module}" not in sys.modules:
            self.require_unedited()
        if self.package not in sys.modules:
            package = sys.modules[self.package] = ModuleType(self.package)
            package.__path__ = [str(self.python)]
            importlib.invalidate_caches()  # Python remembers which files the folder had
        # Leave no __pycache__ in the user's folder.
        writing, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            with blaming(self.python / f"{module.replace('.', '/')}.py"):
                return importlib.import_module(f"{self.package}.{module}")
        finally:
            sys.dont_write_bytecode = writing


class _Project(Extension):
    """The first folder of the path. Its Python is this package, and its SpinalHDL is the SoC itself."""

    name = prefix = package = PACKAGE.name
    isa = RTL / "isa.toml"
    python = PACKAGE
    model = PACKAGE / "model" / "operations"
    model_package = f"{package}.model.operations"

    def plugins(self) -> list[Path]:
        return []

    def files(self) -> dict[str, Path]:
        """A result names the project by `results.sources_digest`."""
        return {}

    def models(self) -> list[ModuleType]:
        files = _files(self.model, "[!_]*.py")
        return [self.load(f"model.operations.{file.stem}") for file in files]

    def load(self, module: str) -> ModuleType:
        return importlib.import_module(f"{self.package}.{module}")


def _files(folder: Path, pattern: str) -> list[Path]:
    """Without what editors and Python leave behind."""

    def is_source(file: Path) -> bool:
        is_hidden = any(part.startswith((".", "__pycache__")) for part in file.relative_to(folder).parts)
        return file.is_file() and not is_hidden and not file.name.endswith("~")

    return sorted(filter(is_source, folder.glob(pattern)))


def every_file(folder: Path) -> dict[str, Path]:
    """Each that is not hidden, by its path in the folder."""
    return {file.relative_to(folder).as_posix(): file for file in _files(folder, "**/*")}


def identifier(name: str) -> str:
    """A folder's name as C, Verilog and Python can spell it: `My-Idea` is `my_idea`."""
    return re.sub(r"\W", "_", name.lower())


PROJECT: Extension = _Project.read(ROOT)


@dataclass(frozen=True)
class SearchPath:
    """Two are equal if they have the same folders, with the same contents."""

    extensions: tuple[Extension, ...] = ()  # by name: the order in which they were given changes nothing

    @classmethod
    def read(cls, roots: Iterable[str | Path]) -> Self:
        by_prefix: dict[str, Extension] = {}
        for root in roots:
            each = _open(Path(root))
            if (other := by_prefix.setdefault(each.prefix, each)).root != each.root:
                raise InputError(
                    f"the extensions {other.root} and {each.root} have the same name. Rename one."
                )
        return cls(tuple(each for _, each in sorted(by_prefix.items())))

    @property
    def folders(self) -> tuple[Extension, ...]:
        """The whole path."""
        return (PROJECT, *self.extensions)

    @property
    def roots(self) -> tuple[str, ...]:
        """What `read` takes."""
        return tuple(str(each.root) for each in self.extensions)

    @property
    def digests(self) -> dict[str, str]:
        """Names the contents of each extension exactly, wherever its folder is."""
        return {each.name: each.digest for each in self.extensions}

    def source(self, name: str, own: Extension = PROJECT) -> Path:
        """The file or folder `name` below sw/: that of `own` if it has one, or else the first on the path."""
        places = [each.sw / name for each in (own, *self.folders)]
        return next(filter(Path.exists, places), places[0])

    def owner(self, module: str) -> Extension | None:
        """The extension that a module's full name belongs to."""
        first = module.partition(".")[0]
        return next((each for each in self.extensions if first in (each.prefix, each.package)), None)


NO_EXTENSIONS = SearchPath()


def _open(given: Path) -> Extension:
    root = given.expanduser().resolve()
    if not root.is_dir():
        raise InputError(f"{given} is no folder. `vexsaber new DIR` writes an extension to start from.")
    if root == ROOT:
        raise InputError(f"{given} is VexSaber itself, which is always on the search path")
    if not any((root / part).exists() for part in _PARTS):
        raise InputError(f"{given} is no extension: it has none of {', '.join(_PARTS)}")
    if os.pathsep in str(root):
        raise InputError(f"the path of an extension cannot hold {os.pathsep!r}, as {root} does")
    return Extension.read(root)


# The value of VARIABLE when it was last read, and the path that it gave.
_current = "", NO_EXTENSIONS


def current() -> SearchPath:
    """What `--with`, `use_extensions` or the environment last named."""
    named, path = _current
    return path if named == os.environ.get(VARIABLE, "") else reread()


def reread() -> SearchPath:
    """The `current` path, with its files as they are now."""
    return use(*filter(None, os.environ.get(VARIABLE, "").split(os.pathsep)))


def use(*roots: str | Path) -> SearchPath:
    """Read these folders, and make them the `current` path. So `use()` leaves only the project."""
    return _make_current(SearchPath.read(roots))


@contextmanager
def using(*roots: str | Path) -> Iterator[SearchPath]:
    """`use`, until the block ends."""
    before = current()
    try:
        yield use(*roots)
    finally:
        _make_current(before)


def _make_current(path: SearchPath) -> SearchPath:
    global _current
    os.environ[VARIABLE] = named = os.pathsep.join(path.roots)
    _current = named, path
    return path


class ExtensionError(InputError):
    """A mistake in an extension's Python, which the message places."""


@contextmanager
def blaming(suspect: Path | None = None) -> Iterator[None]:
    """Turn an exception that passed through an extension's Python into a message with that file and line.

    Any other exception is ours and passes, unless there is a `suspect` to name for it.
    """
    try:
        yield
    except Exception as error:
        if blamed := blame(error, suspect):
            raise blamed from error
        raise


def blame(error: Exception, suspect: str | Path | None = None) -> ExtensionError | None:
    """What `blaming` raises in place of `error`, if anything. A wrong result stays a wrong result."""
    is_ours = isinstance(error, VexSaberError)
    if isinstance(error, ExtensionError) or (is_ours and not isinstance(error, InputError)):
        return None
    places = [
        f"{frame.f_code.co_filename}:{line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_PACKAGE_PREFIX)
    ]
    place = places[-1] if places else suspect
    if place is None:
        return None
    if isinstance(error, SyntaxError) and error.filename:
        return ExtensionError(f"{error.filename}:{error.lineno}: {error.msg}")
    message = str(error) if is_ours else f"{type(error).__name__}: {error}"
    if isinstance(error, ModuleNotFoundError) and (Path(place).parent / f"{error.name}.py").is_file():
        message += f". Import a file of the extension as `from . import {error.name}`."
    return ExtensionError(f"{place}: {message}")
