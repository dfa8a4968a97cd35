"""Terminal output. Results go to `out`, progress and errors to `err`; neither interprets markup."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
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
    if err.is_terminal and threading.current_thread() is threading.main_thread():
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


@contextmanager
def counting(title: str, total: int) -> Iterator[Callable[[], None]]:
    """Yield a function to call after each item: it moves a bar, or elsewhere prints a line at times."""
    title = printable(title)
    if err.is_terminal:
        columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
        with Progress(*columns, TimeElapsedColumn(), console=err, transient=True) as bar:
            task = bar.add_task(title, total=total)
            yield lambda: bar.advance(task)
        return
    count, last_line = itertools.count(1), time.monotonic()

    def advance() -> None:
        nonlocal last_line
        if (done := next(count)) < total and time.monotonic() > last_line + _COUNT_SECONDS:
            last_line = time.monotonic()
            err.print(f"{title}: {done} of {total}")

    yield advance
