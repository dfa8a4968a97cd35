"""Read the user's files within a size limit, and write theirs all at once or not at all."""

import gzip
import io
import itertools
import json
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from vexsaber.support.console import err, printable
from vexsaber.support.errors import InputError

MAX_FILE_BYTES = 64 << 20
MAX_JSON_VALUES = 4_000_000  # as a parsed value may take a hundred bytes, however short its text
_GZIP_MAGIC = b"\x1f\x8b"


def read_text(file: Path) -> str:
    """UTF-8 text, of standard input for `-`. If it is gzipped, the limit holds for what it unpacks to."""
    source = Path("/dev/stdin") if file == Path("-") else file
    try:
        with source.open("rb") as stored:
            text = io.TextIOWrapper(_unpacked(stored), encoding="utf-8-sig").read(MAX_FILE_BYTES + 1)
    except UnicodeDecodeError as error:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8, or unpack it.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{file} is not a complete gzip file: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from error
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"{file} is larger than {MAX_FILE_BYTES >> 20} MiB")
    return text


def _unpacked(stored: io.BufferedReader) -> gzip.GzipFile | io.BufferedReader:
    is_packed = stored.peek().startswith(_GZIP_MAGIC)  # a pipe has no suffix to show it
    return gzip.GzipFile(fileobj=stored) if is_packed else stored


def read_json(file: Path) -> Any:
    return parse_json(read_text(file), file)


def parse_json(text: str, file: Path) -> Any:
    if not text.strip():
        raise InputError(f"{file} is empty")
    if sum(map(text.count, "{[,")) > MAX_JSON_VALUES:
        raise InputError(f"{file} holds more than {MAX_JSON_VALUES:,} values, which is the limit")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is damaged, truncated or not JSON: {error}") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error


def real_path(path: Path) -> Path:
    """What a write reaches: through links, and through a folder that is yet to be made, as in new/../old."""
    return Path(os.path.realpath(path))


def require_writable(file: Path) -> None:
    """Fail before a long run, rather than after it."""
    with writing(file):
        if file.exists() and not file.is_file():
            raise InputError(f"cannot write {file}: it is not a regular file")
        with suppress(FileNotFoundError):
            file.stat()  # which fails at a loop of links
        file.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=file.parent).close()


def keep_a_copy(file: Path) -> None:
    """Of a file that has to go, and may hold the user's work. It is named as by `cp --backup=numbered`."""
    if file.stat().st_size:
        names = (file.with_name(f"{file.name}.~{number}~") for number in itertools.count(1))
        copy = shutil.copy2(file, next(name for name in names if not os.path.lexists(name)))
        err.print(printable(f"The earlier {file} is not known as our unedited output. A copy is in {copy}."))


def as_stored(file: Path, content: str | bytes) -> bytes:
    data = content.encode() if isinstance(content, str) else content
    return gzip.compress(data, mtime=0) if file.suffix.lower() == ".gz" else data


def write_atomically(file: Path, content: str | bytes) -> None:
    with replacing(file) as stream:
        stream.write(as_stored(file, content))


@contextmanager
def replacing(file: Path) -> Iterator[IO[bytes]]:
    """What is written to the stream becomes `file` at the end, unless the block fails."""
    require_writable(file)
    file = file.resolve()
    partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
    with writing(file):
        try:
            with partial.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)
