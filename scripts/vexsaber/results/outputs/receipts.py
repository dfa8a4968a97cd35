"""Tell the files that we wrote, and that nobody has edited since, from all others.

Content alone cannot: a table by hand may look like a report. So each output leaves a receipt in the cache,
an empty file that is named after the option and the digest. It holds wherever the output is moved.
"""

import hashlib
from contextlib import suppress
from pathlib import Path

from vexsaber.support.paths import cache_dir


def keep(option: str, content: Path | bytes) -> None:
    with suppress(OSError):  # the output is sound without one, and is only harder to replace
        receipt = _receipt(option, content)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def exists(option: str, file: Path) -> bool:
    return _receipt(option, file).exists()


def _receipt(option: str, content: Path | bytes) -> Path:
    if isinstance(content, bytes):
        digest = hashlib.sha256(content)
    else:
        with content.open("rb") as stream:  # a waveform may outgrow the memory
            digest = hashlib.file_digest(stream, "sha256")
    return cache_dir() / "receipts" / f"{option.removeprefix('--')}-{digest.hexdigest()}"
