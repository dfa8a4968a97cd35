"""What `run` records of a simulation: waveforms, a trace and a profile."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from vexsaber.build.image import Image
from vexsaber.measure import profiling
from vexsaber.support.console import err, printable, progress
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import Simulator
from vexsaber.targets.debug.instruction_trace import trace_for_text, write_trace
from vexsaber.targets.window import Window

DEFAULT_MAX_MB = 100
_MEGABYTE = 1_000_000

OnProfile = Callable[[profiling.Sample, Image], object]


def waves_file(program: Path, *, waves: bool, fst: bool) -> Path | None:
    """In the current folder."""
    return Path(f"{program.stem}.{'fst' if fst else 'vcd'}") if waves or fst else None


@dataclass(frozen=True, kw_only=True)
class Recording:
    """In the words of the command's options."""

    waves: Path | None
    trace: Path | None
    function: str | None
    from_cycle: int | None
    to_cycle: int | None
    max_mb: int
    profile: bool
    lines: bool
    flame: Path | None

    def __post_init__(self) -> None:
        has_window = any(each is not None for each in (self.function, self.from_cycle, self.to_cycle))
        if has_window and not (self.waves or self.trace):
            raise InputError("--function, --from-cycle and --to-cycle need --trace, --waves or --fst")
        if self.to_cycle is not None and self.to_cycle < (self.from_cycle or 0):
            raise InputError(f"--to-cycle {self.to_cycle} comes before --from-cycle {self.from_cycle}")

    @property
    def asked_for(self) -> dict[str, Path | bool | None]:
        """By the name of its option."""
        waves = "fst" if self.waves and self.waves.suffix == ".fst" else "waves"
        return {
            waves: self.waves,
            "trace": self.trace,
            "profile": self.profile,
            "lines": self.lines,
            "flame": self.flame,
        }

    @contextmanager
    def of(self, simulator: Simulator, image: Image, on_profile: OnProfile) -> Iterator[Simulator]:
        """Yield a simulator that records. What it has recorded is handed on after a trap or a hang too."""
        with tempfile.TemporaryDirectory() as folder:
            events = Path(folder) / "events"
            recorder = replace(
                simulator,
                waves=self.waves,
                traces=(trace_for_text(events),) if self.trace else (),
                profile=Path(folder) / "profile" if self.profile or self.lines or self.flame else None,
                window=self._window(image),
            )
            try:
                yield recorder
            except (ResultError, KeyboardInterrupt):
                self._finish(recorder, events, image, on_profile)
                raise
            self._finish(recorder, events, image, on_profile)

    def _window(self, image: Image) -> Window:
        end_cycle = None if self.to_cycle is None else self.to_cycle + 1
        return Window(self._function_address(image), self.from_cycle, end_cycle, self.max_mb * _MEGABYTE)

    def _function_address(self, image: Image) -> int | None:
        if self.function is None:
            return None
        if addresses := image.addresses_of(self.function):
            return addresses[0]
        raise InputError(
            f"the firmware has no function {self.function}. "
            "If the compiler has inlined it, mark it __attribute__((noinline))."
        )

    def _finish(self, recorder: Simulator, events: Path, image: Image, on_profile: OnProfile) -> None:
        if self.waves and self.waves.exists():
            err.print(printable(f"Waveforms: {self.waves}"))
        if self.trace and events.exists():
            with progress("Writing the trace"):
                remark = write_trace(events, image, self.trace, self.max_mb * _MEGABYTE)
            err.print(printable(remark or f"Trace: {self.trace}"))
        if recorder.profile and recorder.profile.exists():
            for sample in profiling.read(recorder.profile, image):
                on_profile(sample, image)
