"""What `bench` and `run` do with a profile."""

from pathlib import Path

from vexsaber.support.cache import digest
from vexsaber.support.files import write_atomically
from vexsaber.support.paths import cache_dir


def save_stacks(folded: str, file: Path | None) -> str:
    file = file or cache_dir() / "profiles" / f"{digest(folded)}.folded"
    write_atomically(file, folded)
    return f"Call stacks, for speedscope or flamegraph.pl: {file}"
