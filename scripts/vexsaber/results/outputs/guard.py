"""Keep a command from writing over its inputs, its other outputs, or a file that is not as we wrote it."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from vexsaber import extensions
from vexsaber.results import Results
from vexsaber.results.outputs import receipts
from vexsaber.results.outputs.kinds import FileKind
from vexsaber.support.console import err, printable
from vexsaber.support.errors import InputError
from vexsaber.support.files import keep_a_copy, real_path, require_writable, writing

# An empty file has nothing to lose, and scripts make them with mktemp. But a build may include one of these.
_SOURCE_SUFFIXES = (".c", ".h", ".s", ".i", ".inc", ".ld", ".mk", ".py", ".scala", ".v", ".sv", ".toml")
_RESULTS = "--json"  # whose receipts all result files have


@dataclass(frozen=True)
class Output:
    option: str  # that asks for it
    file: Path
    # Of a result file. Those are shared and committed, so they need no receipt: see `save_result_file`.
    kind: FileKind | None = None

    def require_replaceable(self) -> None:
        if not (real := real_path(self.file)).is_file():
            return
        if real.stat().st_size == 0:
            is_replaceable = real.suffix.lower() not in _SOURCE_SUFFIXES
        else:
            is_replaceable = self.kind.recognises(real) if self.kind else receipts.exists(self.option, real)
        if not is_replaceable:
            wanted = self.kind.name if self.kind else f"known as an unedited output of {self.option}"
            raise InputError(
                f"{self.option} would overwrite {self.file}, which is not {wanted}. "
                "Name another file, or delete that one."
            )


def optional(option: str, file: Path | None, kind: FileKind | None = None) -> list[Output]:
    return [Output(option, file, kind)] if file else []


@contextmanager
def guarding(outputs: Sequence[Output], others: Iterable[Path | None] = ()) -> Iterator[None]:
    """Enclose the work that writes `outputs`. `others` are the files that it has another use for.

    Nothing starts unless every output is safe to write. If the work fails or is interrupted, the user
    is told which files are still those of an earlier run.
    """
    _require_safe(outputs, others)
    earlier = {each: _version(each.file) for each in outputs}
    try:
        yield
    except BaseException:
        for each, version in earlier.items():
            if version and _version(each.file) == version:
                err.print(printable(f"The earlier {each.file} is left as it was."))
        raise
    finally:
        for each, version in earlier.items():
            if not each.kind and _version(each.file) not in (None, version):
                receipts.keep(each.option, each.file)


def save_result_file(content: Results, file: Path) -> None:
    copy_unless_ours(file)
    content.save(file)
    receipts.keep(_RESULTS, file)


def copy_unless_ours(result_file: Path) -> None:
    """Before it is replaced or removed. It may have been edited, or have come from another machine."""
    with writing(result_file):
        if result_file.is_file() and not receipts.exists(_RESULTS, result_file):
            keep_a_copy(result_file)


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
            output.require_replaceable()
    for output in outputs:  # last, as it makes their folders
        require_writable(output.file)


def _identity(real: Path) -> tuple[int, int] | Path:
    if not real.exists():
        return real
    status = real.stat()
    return status.st_dev, status.st_ino


def _version(file: Path) -> tuple[int, int] | None:
    if not file.exists():
        return None
    status = file.stat()
    return status.st_ino, status.st_mtime_ns
