"""Keep a command from writing over its inputs, its other outputs, or a file of another kind."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vexsaber import extensions
from vexsaber.support.console import err, printable
from vexsaber.support.errors import InputError
from vexsaber.support.files import real_path, require_writable, writing

# An empty file has nothing to lose, and scripts make them with mktemp. But a build may include one of these.
_SOURCE_SUFFIXES = (".c", ".h", ".s", ".i", ".inc", ".ld", ".mk", ".py", ".scala", ".v", ".sv", ".toml")


@dataclass(frozen=True)
class Kind:
    """It is told by a file's content. Sources and other inputs are of no kind, so nothing replaces them."""

    name: str  # completes "the file is not ..."
    recognises: Callable[[Path], bool]


@dataclass(frozen=True)
class Output:
    option: str  # that asks for it
    file: Path
    kind: Kind

    def require_own_kind(self) -> None:
        if not (real := real_path(self.file)).is_file():
            return
        if real.stat().st_size == 0:
            is_ours = real.suffix.lower() not in _SOURCE_SUFFIXES
        else:
            is_ours = self.kind.recognises(real)
        if not is_ours:
            raise InputError(
                f"{self.option} would overwrite {self.file}, which is not {self.kind.name}. "
                "Name another file, or delete that one."
            )


def optional(option: str, file: Path | None, kind: Kind) -> list[Output]:
    return [Output(option, file, kind)] if file else []


@contextmanager
def guarding(outputs: Sequence[Output], others: Iterable[Path | None] = ()) -> Iterator[None]:
    """Enclose the work that writes `outputs`. `others` are the files that it has another use for.

    Nothing starts unless every output is safe to write. If the work fails or is interrupted, the user
    is told which files are still those of an earlier run.
    """
    _require_safe(outputs, others)
    earlier = {each.file: _version(each.file) for each in outputs if each.file.exists()}
    try:
        yield
    except BaseException:
        for file, version in earlier.items():
            if file.exists() and _version(file) == version:
                err.print(printable(f"The earlier {file} is left as it was."))
        raise


def require_apart(option: str, files: Iterable[Path], others: Iterable[Path | None]) -> None:
    """Whatever the spelling of their paths, and through links."""
    extension_files = [file for folder in extensions.current().extensions for file in folder.files().values()]
    used = [real_path(file) for file in (*others, *extension_files) if file]
    taken = {_identity(file) for file in used}
    needed_folders = {folder for file in used for folder in file.parents if not folder.exists()}
    for file in files:
        if _identity(real_path(file)) in taken or real_path(file) in needed_folders:
            raise InputError(f"{option} would overwrite {file}, and this command has another use for it")


def _require_safe(outputs: Sequence[Output], others: Iterable[Path | None]) -> None:
    others = list(others)
    for output in outputs:
        rivals = [each.file for each in outputs if each is not output]
        with writing(output.file):
            require_apart(output.option, [output.file], [*others, *rivals])
            output.require_own_kind()
    for output in outputs:  # last, as it makes their folders
        require_writable(output.file)


def _identity(real: Path) -> tuple[int, int] | Path:
    if not real.exists():
        return real
    status = real.stat()
    return status.st_dev, status.st_ino


def _version(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_ino, status.st_mtime_ns
