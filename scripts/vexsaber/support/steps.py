"""Run an outside tool with progress and a log, and explain its failure."""

import re
import shlex
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from vexsaber.support.console import progress
from vexsaber.support.errors import InputError
from vexsaber.support.paths import cache_dir
from vexsaber.support.stopping import interrupt_if_stopping

_COMPLAINT = re.compile(r"\berror\b|exception|undefined reference|multiple definition|%Warning|^E: ", re.I)
# Vivado and nextpnr mark their errors so, after many warnings that name signals such as `exceptionPort`.
_MARKED_ERROR = re.compile(r"^ERROR: ")
_EXCERPT_LINES = 30


class StepError(InputError):
    """A tool failed. `output` is all that it printed."""

    def __init__(self, message: str, output: str = "", log: Path | None = None) -> None:
        super().__init__(message)
        self.output, self.log = output, log


def run_step(
    title: str,
    command: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> str:
    """Run `command` and return its output. The log is kept only if it fails."""
    words = [str(word) for word in command]
    logs = cache_dir() / "logs"
    logs.mkdir(parents=True, exist_ok=True)
    interrupt_if_stopping()
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", dir=logs) as stream:
        try:
            with progress(title):
                status = subprocess.call(
                    words, cwd=cwd, env=env, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream
                )
        except OSError as error:
            raise InputError(f"{title}: cannot run {words[0]}: {error.strerror}") from error
        interrupt_if_stopping()
        stream.seek(0)
        output = stream.read()
    if status != 0:
        prefix = f"{Path(words[0]).name}-"
        with tempfile.NamedTemporaryFile(prefix=prefix, suffix=".log", dir=logs, delete=False) as log:
            log.write(f"$ {shlex.join(words)}\n{output}".encode(errors="replace"))
        raise StepError(f"{title} failed:\n{_excerpt(output)}\nFull log: {log.name}", output, Path(log.name))
    return output


def _excerpt(output: str) -> str:
    """The lines from just before the first complaint, or else the last ones."""
    lines = output.strip().splitlines()
    complaint = _MARKED_ERROR if any(map(_MARKED_ERROR.match, lines)) else _COMPLAINT
    first = next((n for n, line in enumerate(lines) if complaint.search(line)), None)
    shown = lines[-_EXCERPT_LINES:] if first is None else lines[max(first - 1, 0) :][:_EXCERPT_LINES]
    return "\n".join(f"  {line[:300]}" for line in shown)
