"""Build products, kept by a hash of their inputs. Safe to use in parallel and to kill at any time.

Each entry lists the checksums of its files, and is built again if they do not hold.
Its folder's time of modification says when it was last used.
"""

import dataclasses
import fcntl
import functools
import hashlib
import json
import os
import re
import shutil
import stat
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import get_ident

from filelock import FileLock, Timeout

from vexsaber.support.console import err, printable, progress
from vexsaber.support.errors import InputError
from vexsaber.support.paths import cache_dir
from vexsaber.support.stopping import interrupt_if_stopping

TOOLS = "tools"  # the folder of installed programs, which never shrinks
_CHECKSUMS = ".checksums.json"
_USERS = ".users.lock"
_ENTRY = re.compile(r"[0-9a-f]{20}(\.partial-\w+)?")
# An unused entry stays for _MOST_DAYS, or for _LEAST_DAYS if it and those used since exceed _MOST_BYTES.
_LEAST_DAYS, _MOST_DAYS, _MOST_BYTES = 2, 90, 5_000_000_000
_DAY = 24 * 60 * 60  # seconds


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
    _start_using(cache_dir())
    key = _key(inputs)
    folder = cache_dir() / kind / key
    if is_intact(folder):
        with suppress(OSError):  # another user's entry still serves
            os.utime(folder)
        return folder
    with locked(folder):
        if is_intact(folder):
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
                write_checksums(partial)
                return partial.rename(folder)
    return cached(kind, inputs, build)  # a source was edited during the build


def _key(inputs: object) -> str:
    """The name of the list of checksums is an input, since an entry without that list is of no use."""
    return digest((_CHECKSUMS, inputs))


def _checksum(file: str, by_content: bool) -> str:
    """It guards against accidents only, and is computed at every use, so speed decides."""
    status = os.stat(file, follow_symlinks=by_content)  # noqa: PTH116 (a Path takes twice as long)
    outline = f"{'program' if status.st_mode & stat.S_IXUSR else 'data'} {status.st_size}"
    return f"{outline} {zlib.crc32(Path(file).read_bytes()):08x}" if by_content else outline


def write_checksums(folder: Path, *, by_content: bool = True) -> None:
    """Note how its files are now. Without `by_content` only sizes count, for a folder too large to read."""
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    files = (path for path in paths if path.is_file() or (path.is_symlink() and not by_content))
    names = sorted(file.relative_to(folder).as_posix() for file in files)
    checksums = {
        name: _checksum(f"{folder}/{name}", by_content) for name in names if not name.startswith(_CHECKSUMS)
    }
    (draft := folder / f"{_CHECKSUMS}.{os.getpid()}.{get_ident()}").write_text(
        json.dumps(checksums, indent=0)
    )
    draft.replace(folder / _CHECKSUMS)


def has_checksums(folder: Path) -> bool:
    return (folder / _CHECKSUMS).exists()


def checked_files(folder: Path, *, by_content: bool = True) -> dict[str, bool] | None:
    """Whether each file is as `write_checksums` found it. None if that list is itself lost or damaged."""

    def holds(name: str, checksum: str) -> bool:
        try:
            return _checksum(f"{folder}/{name}", by_content) == checksum
        except OSError:
            return False

    try:
        checksums = dict(json.loads((folder / _CHECKSUMS).read_bytes()))
        return {name: holds(name, checksum) for name, checksum in checksums.items()}
    except (OSError, ValueError, TypeError):
        return None


def is_intact(folder: Path, *, by_content: bool = True) -> bool:
    files = checked_files(folder, by_content=by_content)
    return files is not None and all(files.values())


@functools.cache
def _start_using(cache: Path) -> None:
    """Hold a shared lock until this process ends. Only one that is alone may remove entries, once a day."""
    with suppress(OSError):  # others are using it, or it cannot be written, which `locked` reports
        cache.mkdir(parents=True, exist_ok=True)
        lock = os.open(cache / _USERS, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            if time.time() - os.fstat(lock).st_mtime > _DAY:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                os.utime(lock)
                _shrink(cache)
        finally:
            fcntl.flock(lock, fcntl.LOCK_SH)


def _shrink(cache: Path) -> None:
    """Keep the entries that were used last. The folder may hold a user's files, and links to other caches."""
    kinds = (kind for kind in cache.iterdir() if kind.name != TOOLS and not kind.is_symlink())
    named = (path for kind in kinds for path in kind.glob("*") if _ENTRY.fullmatch(path.name))
    entries = [path for path in named if ".partial-" in path.name or has_checksums(path)]
    kept_bytes = 0
    for unused, entry in sorted((time.time() - entry.lstat().st_mtime, entry) for entry in entries):
        kept_bytes += sum(file.lstat().st_size for file in entry.rglob("*"))
        if unused > _DAY * (_LEAST_DAYS if kept_bytes > _MOST_BYTES else _MOST_DAYS):
            shutil.rmtree(entry, ignore_errors=True)
            entry.with_name(f"{entry.name}.lock").unlink(missing_ok=True)
    loose = "logs/*-????????.log", f"profiles/{'?' * 20}.folded", f"power/{'?' * 20}.npz"
    for file in (file for pattern in loose for file in cache.glob(pattern)):
        if time.time() - file.lstat().st_mtime > _DAY * _MOST_DAYS:
            file.unlink()
