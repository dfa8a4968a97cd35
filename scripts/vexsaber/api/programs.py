"""Build a user's C, and run it or call its functions, on a simulated SoC or on a board."""

import operator
import weakref
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from vexsaber.api.arguments import optional_path, require_at_least
from vexsaber.api.result_files import rows_of
from vexsaber.build.image import Image
from vexsaber.measure import program, running
from vexsaber.measure.choices import Names, chosen_soc
from vexsaber.measure.comparison import board_at, one_point
from vexsaber.measure.power.assessment import Method, assess
from vexsaber.measure.power.function import Check, FunctionSubject, MakeArguments
from vexsaber.measure.power.report import PowerReport
from vexsaber.measure.profiling import Sample, save_stacks
from vexsaber.measure.recording import DEFAULT_MAX_MB, Recording, waves_file
from vexsaber.results import CycleRow, Profile
from vexsaber.results.outputs.guard import guarding, require_apart
from vexsaber.schemes.outside.settings import Code, Value, chosen_code
from vexsaber.soc import Soc
from vexsaber.support.console import printable
from vexsaber.support.errors import InputError, ResultError
from vexsaber.support.folders import Filled
from vexsaber.targets import Argument, Call, In, InOut, Out, Session, Simulator
from vexsaber.targets.debug.artifacts import write_artifacts
from vexsaber.targets.simulator import DEFAULT_MAX_CYCLES

Files = str | Path | Iterable[str | Path]

_WORD_VALUES = range(-(1 << 31), 1 << 32)


class Program:
    """Firmware whose functions can be called. `build_program` makes one.

    It starts at the first call, and keeps its static data until it is closed or a call fails. The
    next call then starts it afresh. It closes at the end of a `with` block.
    """

    def __init__(self, image: Image, port: str | None, max_cycles: int) -> None:
        self._image, self._port, self._max_cycles = image, port, max_cycles
        self._session: Session | None = None
        self._running = ExitStack()
        weakref.finalize(self, self._running.close)

    def call(self, function: str, *arguments: object, coins: bytes | None = None) -> Call:
        """Run a function, and return its value, its outputs and its cycles.

        An integer is passed as a 32-bit word, and all else as a pointer:

        - to a copy of `bytes`, which the function may only read;
        - to a copy of a `bytearray`, an `array.array` or a NumPy array, which is then updated;
        - to `Out(size)` bytes, which the function fills.

        `Call.outputs` has the bytes of each buffer of the last two kinds. `randombytes` hands out `coins`.
        A trap, a hang, or a store outside those buffers raises `ResultError`.
        """
        passed = [_passed(number, value) for number, value in enumerate(arguments, 1)]
        self._image.address(function)  # so that a misspelt name costs the program no static data
        try:
            call = self._started().call(function, *passed, coins=coins)
        except BaseException:
            self.close()
            raise
        writable = [pair for pair in zip(arguments, passed, strict=True) if isinstance(pair[1], InOut | Out)]
        for (value, argument), output in zip(writable, call.outputs, strict=True):
            # An array that is passed twice has two copies, and the untouched one must not undo the other.
            if isinstance(argument, InOut) and value is not argument and output != argument.data:
                _view(value).cast("B")[:] = output
        return call

    def power(
        self,
        function: str,
        arguments: MakeArguments,
        *,
        traces: int,
        order: int = 1,
        seed: int = 0,
        coins: int = 0,
        check: Check | None = None,
        align: bool = False,
        out: str | Path | None = None,
    ) -> PowerReport:
        """Test whether a function's simulated power traces tell a fixed set of inputs from a random one.

        `arguments(rng, fixed)` makes the arguments of a batch of traces from a NumPy generator. `fixed` says
        for each trace whether it is of the fixed set. It returns, for each parameter, one of these:

        - an integer, `bytes` or `Out(size)`, which is the same in every trace;
        - an array with one integer for each trace, which is passed as a word;
        - an array with a row for each trace, which is passed as a pointer to a copy of the row.

        `randombytes` hands out `coins` fresh bytes in each trace. `check(before, after, values)` gets a
        batch's arguments, the same with each buffer as the function left it, and the return values. If it
        returns False, or an array with a false element, `ResultError` is raised.
        `align` says that only public data decides the function's length. The folder `out` gets the traces.
        Leakage raises nothing: see the report's `leaks`.
        """
        require_at_least(0, coins=coins)
        if self._port:
            raise InputError("power traces come from the simulator, so the program must have no `port`")
        self._image.address(function)
        subject = FunctionSubject(
            title=function,
            image=self._image,
            arguments=arguments,
            check=check,
            coins=coins,
            aligns=align,
            max_cycles=self._max_cycles,
        )
        return assess(subject, Method(traces, order, seed), out=optional_path(out))

    def close(self) -> None:
        """Stop the simulator, or let go of the board."""
        self._session = None
        self._running.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _started(self) -> Session:
        if self._session is None:
            board = self._running.enter_context(board_at(self._port, self._max_cycles, self._image.soc.path))
            target = board or Simulator(self._image.soc, self._max_cycles)
            self._session = self._running.enter_context(target.start(self._image))
        return self._session


def build_program(
    files: Files,
    soc: str | Soc = "full",
    *,
    scheme: Names = None,
    impl: str | None = None,
    impl_dir: Value = None,
    out: str | Path | None = None,
    port: str | None = None,
    max_cycles: int = DEFAULT_MAX_CYCLES,
    **code_options: Value,
) -> Program:
    """Compile C and assembly files as `vexsaber build` does, so that any global function can be called.

    The functions of `scheme` can be called too: by their plain names, or of several, in their namespaces.
    `code_options` are those for your code, such as `cflags`, `define`, `include` and `compiler`.
    Without files they build what `bench` would measure. The folder `out` gets the ELF file and its listing.
    """
    require_at_least(1, max_cycles=max_cycles)
    paths, chosen = _paths(files), chosen_soc(soc, None)
    code = chosen_code(impl_dir, is_for_program=bool(paths), **code_options)
    if folder := None if out is None else Filled(Path(out), "build"):
        require_apart("out", folder.earlier_files(), [*paths, *code.named_files])
    is_program = bool(paths) or code == Code()
    setup = program.Setup(chosen, program.libraries(scheme, impl, code) if is_program else [], impl, code)
    if is_program:
        image = program.build_callable(paths, setup, with_schemes=bool(scheme))
    else:
        image = one_point(scheme, chosen, impl, code).image()
    if folder:
        write_artifacts(image, program.replaceable(image, paths, setup), folder)
    return Program(image, port, max_cycles)


@dataclass
class ProgramRun:
    """What a program did, from its start to its exit."""

    status: int = 0
    printed: bytes = b""
    rows: list[CycleRow] = field(default_factory=list)  # one for each region, unless the program failed
    profile: Profile | None = None
    lines: dict[tuple[str, str], int] = field(default_factory=dict)  # cycles by function and line, most first
    remarks: list[str] = field(default_factory=list)  # the beat diagram, or the verdict of the lockstep


def run(
    files: Files,
    soc: str | Soc | None = None,
    *,
    scheme: Names = None,
    impl: str | None = None,
    impl_dir: Value = None,
    port: str | None = None,
    gdb: int | None = None,
    trace: str | Path | None = None,
    waves: bool = False,
    fst: bool = False,
    function: str | None = None,
    from_cycle: int | None = None,
    to_cycle: int | None = None,
    max_mb: int = DEFAULT_MAX_MB,
    profile: bool = False,
    lines: bool = False,
    flame: str | Path | None = None,
    beats: str | None = None,
    lockstep: bool = False,
    max_cycles: int = DEFAULT_MAX_CYCLES,
    **code_options: Value,
) -> ProgramRun:
    """Build a program and run its `main`, as `vexsaber run` does. The arguments are that command's options.

    A trap or a hang raises `ResultError`, with the output so far as a note. An exit status raises nothing.
    """
    require_at_least(0, gdb=gdb, from_cycle=from_cycle, to_cycle=to_cycle)
    require_at_least(1, max_mb=max_mb, max_cycles=max_cycles)
    if not (paths := _paths(files)):
        raise InputError("there is no program to run")
    recording = Recording(
        waves=waves_file(paths[0], waves=waves, fst=fst),
        trace=optional_path(trace),
        function=function,
        from_cycle=from_cycle,
        to_cycle=to_cycle,
        max_mb=max_mb,
        profile=profile,
        lines=lines,
        flame=optional_path(flame),
    )
    request = running.Request(
        files=paths,
        soc=soc,
        scheme=scheme,
        impl=impl,
        code=chosen_code(impl_dir, is_for_program=True, **code_options),
        recording=recording,
        port=port,
        gdb=gdb,
        beats=beats,
        lockstep=lockstep,
        max_cycles=max_cycles,
    )
    done, printed = ProgramRun(), bytearray()

    def keep_profile(sample: Sample, image: Image) -> None:
        done.profile = sample.profile
        if lines:
            done.lines = dict(sample.by_line(image).most_common())
        if flame:
            save_stacks(sample.folded(), recording.flame)

    with guarding(request.outputs, [*paths, *request.code.named_files]):
        try:
            outcome = running.run(request, printed.extend, keep_profile)
        except ResultError as error:
            if printed:
                text = printable(printed.decode(errors="replace"))
                error.add_note(f"Before that, the program printed:\n{text}")
            raise
    done.status, done.printed, done.remarks = outcome.status, bytes(printed), [*outcome.remarks]
    if outcome.status == 0 and any(region.cycles for region in outcome.regions.finished.values()):
        done.rows = rows_of(outcome.results(), CycleRow)
    return done


def _paths(files: Files) -> list[Path]:
    return [Path(files)] if isinstance(files, str | Path) else [Path(file) for file in files]


def _passed(number: int, value: object) -> Argument:
    if isinstance(value, In | InOut | Out):
        return value
    if hasattr(value, "__index__") and not hasattr(value, "__len__"):
        if (word := operator.index(value)) not in _WORD_VALUES:
            raise InputError(f"argument {number} is {word}, which does not fit in 32 bits")
        return word
    try:
        view = _view(value)
    except TypeError:
        view = None
    if view is None or view.ndim == 0:
        raise InputError(
            f"argument {number} is a {type(value).__name__}. Give an integer, bytes, Out(size), "
            "or an array whose elements have a size, such as array.array('h', values)."
        )
    if view.format.startswith((">", "!")) or "O" in view.format:
        raise InputError(f"argument {number} must hold little-endian numbers, as the SoC does")
    if view.readonly:
        return In(view.tobytes())
    if not view.c_contiguous:
        raise InputError(f"argument {number} is not contiguous, so it cannot be updated. Give a copy of it.")
    return InOut(view.tobytes())


def _view(value: object) -> memoryview:
    return memoryview(value)  # type: ignore[arg-type]  # Python 3.11 has no type for buffers
