"""However a command ends, short of SIGKILL, it leaves no process running and no temporary file."""

import os
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import psutil

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_INTERRUPTED_STATUS = 128 + signal.SIGINT
_GRACE_SECONDS = 5.0  # for processes and threads to remove their files
_POLL_SECONDS = 0.02

_is_stopping = threading.Event()
_workers: list[threading.Thread] = []


def start_worker(work: Callable[[], None]) -> None:
    """In a daemon thread, so that an interruption need not wait for it."""
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    _workers.append(worker)


def interrupt_if_stopping() -> None:
    """Python interrupts only the main thread. Others call this before they start or believe a tool."""
    if _is_stopping.is_set() and threading.current_thread() is not threading.main_thread():
        raise KeyboardInterrupt


@contextmanager
def cleanly() -> Iterator[None]:
    """Enclose a whole process. SIGTERM and SIGHUP then act as Ctrl-C does."""
    children = _Children()

    def interrupt(number: int, _: object) -> None:
        if not _is_stopping.is_set():
            _is_stopping.set()
            # Now, as a tool that is killed on the way out would leave its own children as orphans.
            children.terminate(only_our_session=True)
        elif number != signal.SIGINT:
            return  # a terminal, a shell and a parent may each send one; only a second Ctrl-C is impatience
        raise KeyboardInterrupt

    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, interrupt)
    try:
        # Tools that are stopped leave their temporary files, so all go into one folder of ours.
        with tempfile.TemporaryDirectory(prefix="vexsaber-", ignore_cleanup_errors=True) as scratch:
            os.environ["TMPDIR"] = tempfile.tempdir = scratch
            try:
                yield
            finally:
                _is_stopping.set()
                children.end()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED_STATUS)


class _Children:
    """The processes that this one has started, and theirs."""

    def __init__(self) -> None:
        self._inherited = set(psutil.Process().children())  # a shell's, as in `vexsaber bench > >(tee log)`
        self._terminated: set[psutil.Process] = set()  # which are no longer found once their parent is gone

    def terminate(self, *, only_our_session: bool = False) -> None:
        """A simulator has a session of its own, and completes its files when its input ends."""
        paused: set[psutil.Process] = set()
        while found := self._running(only_our_session) - self._terminated - paused:
            _send(found, signal.SIGSTOP)  # so that none starts another unseen
            paused |= found
        self._terminated |= paused
        _send(paused, signal.SIGTERM)
        _send(paused, signal.SIGCONT)

    def end(self) -> None:
        """Worker threads unwind as their tools end."""
        deadline = time.monotonic() + _GRACE_SECONDS
        try:
            while time.monotonic() < deadline and (self._running() or any(w.is_alive() for w in _workers)):
                self.terminate()
                time.sleep(_POLL_SECONDS)
        finally:
            _send(self._running(), signal.SIGKILL)

    def _running(self, only_our_session: bool = False) -> set[psutil.Process]:
        family = {*psutil.Process().children(), *self._terminated} - self._inherited
        for process in [*family]:
            with suppress(psutil.Error):
                family.update(process.children(recursive=True))
        running = set()
        for process in family:
            with suppress(psutil.Error, ProcessLookupError):
                is_alive = process.is_running() and process.status() != psutil.STATUS_ZOMBIE
                if is_alive and not (only_our_session and os.getsid(process.pid) != os.getsid(0)):
                    running.add(process)
        return running


def _send(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.Error):  # it has ended, or runs under sudo
            process.send_signal(number)
