"""Build products, kept by a hash of their inputs. Safe to use in parallel and to kill at any time.

Each entry lists the checksums of its files, and is built again if they do not hold.
"""

import dataclasses
import hashlib
import json
import shutil
import stat
import tempfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from vexsaber.console import err, printable, progress
from vexsaber.errors import InputError
from vexsaber.paths import cache_dir
from vexsaber.stopping import interrupt_if_stopping

_CHECKSUMS = ".checksums.json"


def digest(inputs: object) -> str:
    """Hash plain values, collections and dataclasses. A `Path` counts by content, not by location."""
    return hashlib.sha256(repr(_canonical(inputs)).encode()).hexdigest()[:20]


def _canonical(value: object) -> object:
    match value:
        case None | str() | bytes() | int() | float():
            return value
        case Path() if value.is_dir():
            files = sorted(p for p in value.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
            return [(file.relative_to(value).as_posix(), _canonical(file)) for file in files]
        case Path():
            return hashlib.sha256(value.read_bytes()).digest()
        case Mapping():
            return _canonical(sorted(value.items()))
        case Set():
            return sorted(repr(_canonical(item)) for item in value)
        case list() | tuple():
            return [_canonical(item) for item in value]
        case _ if dataclasses.is_dataclass(value):
            return [_canonical(getattr(value, field.name)) for field in dataclasses.fields(value)]
    raise TypeError(f"cannot hash a {type(value).__name__} as a build input")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold the right to build `folder`. The system releases it if this process dies."""
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.with_name(f"{folder.name}.lock"))
        try:
            lock.acquire(timeout=1)
        except Timeout:
            with progress(f"Waiting for another process's {folder.parent.name} build"):
                lock.acquire()
    except OSError as error:
        raise InputError(
            f"cannot write to {folder.parent}: {error.strerror}. Set VEXSABER_CACHE to a writable folder."
        ) from error
    try:
        yield
    finally:
        lock.release()


def cached(kind: str, inputs: object, build: Callable[[Path], object]) -> Path:
    """Return the folder that `build(empty_folder)` fills from `inputs`, building it at most once.

    The folder is renamed when complete, so what is built must not depend on where it was built.
    """
    key = _key(inputs)
    folder = cache_dir() / kind / key
    if _is_intact(folder):
        return folder
    with locked(folder):
        if _is_intact(folder):
            return folder
        if folder.exists():
            err.print(printable(f"Building {folder} again: it is damaged."))
            if folder.is_dir():
                shutil.rmtree(folder)
            else:
                folder.unlink()
        for abandoned in folder.parent.glob(f"{key}.partial-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        # A fresh name each time, since the tools of a killed build may still be writing to theirs.
        # Python removes it on exit, even if this thread is still at work.
        with tempfile.TemporaryDirectory(
            prefix=f"{key}.partial-", dir=folder.parent, ignore_cleanup_errors=True
        ) as name:
            build(partial := Path(name))
            interrupt_if_stopping()  # a build may have taken a stopped tool for one that failed
            if _key(inputs) == key:
                _write_checksums(partial)
                return partial.rename(folder)
    return cached(kind, inputs, build)  # a source was edited during the build


def _key(inputs: object) -> str:
    """A release without checksums may share the cache. Other keys keep its entries apart from ours."""
    return digest((_CHECKSUMS, inputs))


def _checksum(file: Path) -> str:
    """It guards against accidents only, and is computed at every use, so speed decides."""
    content = file.read_bytes()
    use = "program" if file.stat().st_mode & stat.S_IXUSR else "data"
    return f"{use} {len(content)} {zlib.crc32(content):08x}"


def _write_checksums(folder: Path) -> None:
    files = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    checksums = {file.relative_to(folder).as_posix(): _checksum(file) for file in files}
    (folder / _CHECKSUMS).write_text(json.dumps(checksums, indent=0))


def _is_intact(folder: Path) -> bool:
    try:
        checksums = dict(json.loads((folder / _CHECKSUMS).read_bytes()))
        return all(_checksum(folder / name) == checksum for name, checksum in checksums.items())
    except (OSError, ValueError, TypeError):
        return False
