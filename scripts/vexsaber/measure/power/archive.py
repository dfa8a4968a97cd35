"""Save the first set of traces as NumPy files, batch by batch, and the plot of t."""

import io
import math
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vexsaber.measure.power.batches import Kept, Rehearsal
from vexsaber.measure.power.findings import WHOLE
from vexsaber.measure.power.report import PowerReport
from vexsaber.support.errors import InputError
from vexsaber.support.files import writing
from vexsaber.support.folders import Filled
from vexsaber.targets import InOut, Out

_SUMMARIES = "t.npz", "t.svg", "t.pdf", "findings.txt"
_PLOT_WIDTH = 500  # points


class Archive:
    """Each file is a hidden draft until the test has finished, so an earlier run's files last as long."""

    def __init__(
        self, folder: Filled, identity: str, rehearsal: Rehearsal, channels: Sequence[str], traces: int
    ) -> None:
        self._folder, self._identity, self._shape, self._channels = (
            folder,
            identity,
            rehearsal.shape,
            channels,
        )
        self._traces = traces
        outputs = [each for each in self._shape.arguments if isinstance(each, InOut | Out)]
        nothing = Kept(
            np.empty(0, bool),
            rehearsal.inputs[:0],
            [np.empty((0, len(each.data)), np.uint8) for each in outputs],
            np.empty((0, len(channels), rehearsal.samples), np.uint16),
        )
        self._empty = dict(self._arrays(nothing))
        folder.require_unedited([*_SUMMARIES, *self._empty])

    def begin(self) -> bool:
        """Whether the drafts of an interrupted run of the same test are there. If not, it makes new ones."""
        sizes = {name: self._offset(name, self._traces) for name in self._empty}
        with writing(self._folder.path):
            if all(
                self._draft(name).is_file() and self._draft(name).stat().st_size == sizes[name]
                for name in sizes
            ):
                return True
            self.discard()
            if (needed := sum(sizes.values())) > (free := shutil.disk_usage(self._folder.path).free):
                raise InputError(
                    f"the traces need {needed / 1e6:,.0f} MB in {self._folder.path}, "
                    f"which has {free / 1e6:,.0f} MB free"
                )
            for name, size in sizes.items():
                with self._draft(name).open("wb") as stream:
                    stream.write(self._header(name))
                    stream.truncate(size)
        return False

    def add(self, first: int, kept: Kept) -> None:
        for name, rows in self._arrays(kept):
            with writing(self._folder.path / name), self._draft(name).open("r+b") as stream:
                stream.seek(self._offset(name, first))
                stream.write(rows.tobytes())

    def finish(self, report: PowerReport) -> None:
        from vexsaber.measure.power.plot import t_against_time  # matplotlib is slow to import

        plot, t = t_against_time(report.row, _PLOT_WIDTH), io.BytesIO()
        np.savez(t, **report.t)  # type: ignore[arg-type]  # one of its keywords is no array
        contents = t.getvalue(), plot.render("svg"), plot.render("pdf"), f"{report.describe()}\n".encode()
        self._folder.write(dict(zip(_SUMMARIES, contents, strict=True)), outdated=[*self._empty])
        for name in self._empty:
            self._folder.move_in(name, self._draft(name))

    def discard(self) -> None:
        """The drafts, of this test or of another."""
        for draft in self._folder.path.glob(f".{'?' * len(self._identity)}.*.npy.draft"):
            draft.unlink()

    def _arrays(self, kept: Kept) -> Iterator[tuple[str, NDArray[Any]]]:
        """By the names of their files, in the types that SCALib takes."""
        yield "sets.npy", (~kept.fixed).astype("<u2")
        for number, channel in enumerate(self._channels):
            yield (
                "traces.npy" if channel == WHOLE else f"traces_{channel}.npy",
                kept.traces[:, number].view("<i2"),
            )
        *inputs, coins = np.split(kept.inputs, np.cumsum(self._shape.input_sizes[:-1], dtype=int), axis=1)
        outputs = iter(kept.outputs)
        for number, (kind, given) in enumerate(zip(self._shape.arguments, inputs, strict=True), 1):
            if not isinstance(kind, Out):
                yield f"input_{number}.npy", given
            if isinstance(kind, InOut | Out):
                yield f"output_{number}.npy", next(outputs)
        if self._shape.coin_bytes:
            yield "coins.npy", coins

    def _draft(self, name: str) -> Path:
        return self._folder.path / f".{self._identity}.{name}.draft"

    def _header(self, name: str) -> bytes:
        empty, stream = self._empty[name], io.BytesIO()
        layout = {"descr": empty.dtype.str, "fortran_order": False, "shape": (self._traces, *empty.shape[1:])}
        np.lib.format.write_array_header_1_0(stream, layout)
        return stream.getvalue()

    def _offset(self, name: str, trace: int) -> int:
        empty = self._empty[name]
        return len(self._header(name)) + trace * empty.itemsize * math.prod(empty.shape[1:])
