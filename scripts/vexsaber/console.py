"""Terminal output. Results go to `out`, progress and errors to `err`; neither interprets markup."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

_QUIET_SECONDS = 2.0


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
