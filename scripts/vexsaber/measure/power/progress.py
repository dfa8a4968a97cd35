"""The sums of a test so far. The cache keeps those of an interrupted one, so that it can resume."""

import io
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from vexsaber.measure.power.archive import Archive
from vexsaber.measure.power.batches import Batch, Tally
from vexsaber.measure.power.statistics import PairSums, Sums
from vexsaber.support.cache import locked
from vexsaber.support.console import err
from vexsaber.support.errors import InputError, ResultError
from vexsaber.support.files import write_atomically
from vexsaber.support.paths import cache_dir

_SECONDS_BETWEEN_SAVES = 30  # which is all that SIGKILL can cost


class Progress:
    def __init__(self, file: Path) -> None:
        self._file, self._saved_at = file, time.monotonic()
        # For each stage, its sums and the first trace of each batch in them. One value, so that they agree.
        self._stages: dict[str, tuple[Tally, frozenset[int]]] = {}

    def has(self, stage: str, batch: Batch) -> bool:
        return stage in self._stages and batch.first in self._stages[stage][1]

    def total(self, stage: str) -> Tally:
        return self._stages[stage][0]

    def add(self, stage: str, batch: Batch, tally: Tally) -> None:
        if stage in self._stages:
            total, done = self._stages[stage]
            self._stages[stage] = total + tally, done | {batch.first}
        else:
            self._stages[stage] = replace(tally, kept=None), frozenset({batch.first})
        if time.monotonic() > self._saved_at + _SECONDS_BETWEEN_SAVES:
            self.save()

    def load(self) -> None:
        """A file that is missing or damaged only means starting afresh."""
        with (
            suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
            np.load(self._file) as saved,
        ):
            self._stages = {
                stage: (
                    Tally(
                        Sums(saved[f"counts{n}"], saved[f"powers{n}"]),
                        PairSums(saved[f"pairs{n}"]),
                        saved[f"toggles{n}"],
                    ),
                    frozenset(saved[f"done{n}"].tolist()),
                )
                for n, stage in enumerate(saved["stages"].tolist())
            }

    def save(self) -> bool:
        """Whether there is now something to resume from. A full disk does not end the test."""
        arrays = {"stages": np.array([*self._stages])}
        for n, (tally, done) in enumerate(self._stages.values()):
            arrays |= {f"counts{n}": tally.sums.counts, f"powers{n}": tally.sums.powers}
            arrays |= {
                f"pairs{n}": tally.pairs.products,
                f"toggles{n}": tally.toggles,
                f"done{n}": np.array([*done]),
            }
        stream = io.BytesIO()
        np.savez(stream, **arrays)  # type: ignore[arg-type]  # one of its keywords is no array
        self._saved_at = time.monotonic()
        with suppress(InputError, OSError):
            if self._stages:
                write_atomically(self._file, stream.getvalue())
                return True
        return False


@contextmanager
def resuming(identity: str, archive: Archive | None) -> Iterator[Progress]:
    """`identity` is a digest of all that decides the sums. They are of no use without their saved traces."""
    file = cache_dir() / "power" / f"{identity}.npz"
    with locked(file):
        progress = Progress(file)
        if not archive or archive.begin():
            progress.load()
        else:
            file.unlink(missing_ok=True)
        try:
            yield progress
        except ResultError:
            file.unlink(missing_ok=True)
            if archive:
                archive.discard()
            raise
        except BaseException:
            if progress.save():
                err.print("The same test resumes from here when it is run again.")
            raise
        file.unlink(missing_ok=True)
