"""A result file that takes long to measure. An interruption loses neither its rows nor the earlier file."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from vexsaber.results import INCOMPLETE, Results
from vexsaber.results.outputs import kinds
from vexsaber.results.outputs.guard import Output, copy_unless_ours, guarding, save_result_file
from vexsaber.results.outputs.kinds import FileKind
from vexsaber.support.console import err, printable
from vexsaber.support.files import real_path


class GrowingFile:
    """Until it is whole, the rows are marked as incomplete, and lie beside an earlier file of that name."""

    def __init__(self, file: Path | None, kind: FileKind) -> None:
        self.outputs = [Output("--json", file, kind)] if file else []
        if file and real_path(file).is_file() and real_path(file).stat().st_size:
            self.outputs.append(Output("--json", file.with_name(f"{file.name}.incomplete"), kinds.PART))
        self.part: Path | None = None  # where this run has left its rows, unless they are whole

    def save_part(self, so_far: Results) -> None:
        if self.outputs:
            provenance = {**so_far.provenance, INCOMPLETE: "the command did not measure all that was asked"}
            self.part = self.outputs[-1].file
            save_result_file(so_far.model_copy(update={"provenance": provenance}), self.part)

    def save_whole(self, whole: Results) -> None:
        if self.outputs:
            save_result_file(whole, self.outputs[0].file)
            self.part = None
            for beside in self.outputs[1:]:
                copy_unless_ours(beside.file)
                beside.file.unlink(missing_ok=True)


@contextmanager
def growing(
    file: Path | None, kind: FileKind, outputs: Sequence[Output] = (), others: Iterable[Path | None] = ()
) -> Iterator[GrowingFile]:
    """`guarding`, with the file of `--json` among the outputs."""
    result_file = GrowingFile(file, kind)
    with guarding([*result_file.outputs, *outputs], others):
        try:
            yield result_file
        finally:
            if result_file.part and result_file.part.exists():
                err.print(printable(f"What was measured is in {result_file.part}, marked as incomplete."))
