"""Terminal output. Results go to `out`, progress and errors to `err`; neither interprets markup."""

import itertools
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.text import Text

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

_QUIET_SECONDS = 2.0
_COUNT_SECONDS = 15.0


def printable(text: str) -> str:
    """Escape control characters, so that text from a file cannot command the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


@contextmanager
def progress(title: str) -> Iterator[None]:
    """Show that a step is running: a spinner on a terminal, elsewhere one line if the step is slow."""
    title = printable(title)
    if _has_terminal():
        with err.status(Text(title)):
            yield
        return
    announcement = threading.Timer(_QUIET_SECONDS, err.print, [f"{title} ..."])
    announcement.daemon = True
    announcement.start()
    try:
        yield
    finally:
        announcement.cancel()


class Advance(Protocol):
    def __call__(self, item: str = "") -> None: ...


@contextmanager
def counting(title: str, total: int) -> Iterator[Advance]:
    """Yield a function to call after each item: it moves a bar, or elsewhere prints a line at times."""
    title = printable(title)
    if _has_terminal():
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        with Progress(
            *columns, TimeElapsedColumn(), TimeRemainingColumn(), console=err, transient=True
        ) as bar:
            task = bar.add_task(title, total=total)
            yield lambda item="": bar.advance(task)
        return
    count = itertools.count(1)
    start = last_line = time.monotonic()

    def advance(item: str = "") -> None:
        nonlocal last_line
        if (done := next(count)) < total and time.monotonic() > last_line + _COUNT_SECONDS:
            last_line = time.monotonic()
            latest = f", last {printable(item)}" if item else ""
            err.print(f"{title}: {done:,} of {total:,}{latest}; {time_left(start, done, total - done)}")

    yield advance


def time_left(start: float, done: int, rest: int) -> str:
    """At the pace since `start`, which is a value of time.monotonic."""
    seconds = (time.monotonic() - start) * rest / done
    return f"about {seconds:.0f} s left" if seconds < 120 else f"about {seconds / 60:.0f} min left"


def _has_terminal() -> bool:
    """Only one thread may draw on it."""
    return err.is_terminal and threading.current_thread() is threading.main_thread()
