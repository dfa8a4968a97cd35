"""Build a user's C, and call its functions on a simulated SoC or on a board."""

import operator
import weakref
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Self

from vexsaber.build.image import Image
from vexsaber.measure import program
from vexsaber.measure.choices import Names, chosen_schemes, chosen_soc
from vexsaber.measure.comparison import board_at
from vexsaber.soc import Soc
from vexsaber.support.errors import InputError
from vexsaber.targets import Argument, Call, In, InOut, Out, Session, Simulator
from vexsaber.targets.simulator import DEFAULT_MAX_CYCLES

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
    files: str | Path | Iterable[str | Path],
    soc: str | Soc = "full",
    *,
    scheme: Names = None,
    impl: str | None = None,
    port: str | None = None,
    max_cycles: int = DEFAULT_MAX_CYCLES,
) -> Program:
    """Compile C and assembly files as `vexsaber run` does, so that any global function can be called.

    The functions of `scheme` can be called too: by their plain names, or of several, in their namespaces.
    """
    paths = [Path(files)] if isinstance(files, str | Path) else [Path(file) for file in files]
    chosen = program.Setup(chosen_soc(soc, None), chosen_schemes(scheme), impl and impl.strip().lower())
    return Program(program.build_callable(paths, chosen, with_schemes=bool(scheme)), port, max_cycles)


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
