"""Build a user's program, run it with all that was asked for, and keep its regions. This is `run`."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from vexsaber import extensions, results
from vexsaber.build.image import Image
from vexsaber.measure import program
from vexsaber.measure.choices import Names, chosen_soc
from vexsaber.measure.comparison import board_at, folder_provenance, refuse_on_board
from vexsaber.measure.recording import OnProfile, Recording
from vexsaber.measure.regions import Regions
from vexsaber.results import Results
from vexsaber.results.outputs.guard import Output, optional
from vexsaber.schemes.outside.settings import Code
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError
from vexsaber.targets import Simulator, Target
from vexsaber.targets.debug import packets
from vexsaber.targets.debug.gdb import GdbTarget


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to run, in the words of the command's options."""

    files: Sequence[Path]
    soc: str | Soc | None
    settings: Names = None
    scheme: Names
    impl: str | None
    code: Code
    recording: Recording
    port: str | None
    gdb: int | None
    beats: str | None
    lockstep: bool
    max_cycles: int

    def __post_init__(self) -> None:
        refuse_on_board(self.port, **self.recording.asked_for)
        refuse_on_board(self.port, beats=self.beats, lockstep=self.lockstep, gdb=self.gdb is not None)
        if self.gdb is not None and (self.lockstep or self.beats):
            raise InputError("--gdb, --lockstep and --beats need a run each")

    @property
    def outputs(self) -> list[Output]:
        asked_for = self.recording.asked_for.items()
        return [
            each for name, file in asked_for if isinstance(file, Path) for each in optional(f"--{name}", file)
        ]


@dataclass(frozen=True)
class Outcome:
    request: Request
    image: Image
    target: Target
    status: int
    remarks: Sequence[str]
    regions: Regions

    def results(self) -> Results:
        """A row for each region."""
        request, code = self.request, self.request.code
        library = ", ".join(folder.label for folder in code.folders) or (request.impl or "default").lower()
        rows = self.regions.rows(request.files[0].name, library, self.image, self.target)
        built = code.folders[0] if code.folders else code
        for row in rows if code != Code() else []:
            row.compiler = built.compilation.description
            row.flags = built.compilation.recorded_flags(built.defines)
        provenance = results.provenance([self.image.soc, self.target.soc], self.target.description)
        return Results(provenance=provenance | folder_provenance(code.folders), results=[*rows])


def run(request: Request, write: Callable[[bytes], object], on_profile: OnProfile) -> Outcome:
    """`write` gets what the program prints. A trap or a hang raises ResultError."""
    libraries, regions = program.libraries(request.scheme, request.impl, request.code), Regions()
    with ExitStack() as stack:
        listener = None if request.gdb is None else stack.enter_context(packets.listen(request.gdb))
        board = stack.enter_context(board_at(request.port, request.max_cycles, extensions.current()))
        is_chosen = request.soc or request.settings
        soc = board.soc if board and not is_chosen else chosen_soc(request.soc or "full", request.settings)
        setup = program.Setup(soc, libraries, request.impl and request.impl.lower(), request.code)
        image = program.build(request.files, setup)
        target: Target = board or stack.enter_context(
            request.recording.of(Simulator(soc, request.max_cycles), image, on_profile)
        )
        if listener and isinstance(target, Simulator):
            target = GdbTarget(target, listener)
        status, remarks = program.run(
            target, image, write, regions.take, lockstep=request.lockstep, diagram_of=request.beats
        )
    return Outcome(request, image, target, status, remarks, regions)
