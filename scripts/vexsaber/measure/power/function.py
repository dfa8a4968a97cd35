"""A user's function as the subject of a power test."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vexsaber import results
from vexsaber.build.image import Image
from vexsaber.measure.power.statistics import Flags
from vexsaber.measure.power.subject import Runs, Subject
from vexsaber.support.errors import InputError, ResultError
from vexsaber.targets import In, InOut, Out
from vexsaber.targets.power import Bytes, Shape

MakeArguments = Callable[[np.random.Generator, Flags], Sequence[object]]
# Gets the arguments as they were made, the same with each buffer as the function left it, and its values.
Check = Callable[[Sequence[Any], Sequence[Any], NDArray[np.int32]], object]

_WORD_VALUES = range(-(1 << 31), 1 << 32)


@dataclass(kw_only=True)
class FunctionSubject(Subject):
    title: str  # the function's name
    image: Image
    arguments: MakeArguments
    check: Check | None
    coins: int
    aligns: bool
    max_cycles: int

    def names(self) -> dict[str, object]:
        extension = results.extension_names(self.image.soc)
        return {"scheme": "program", "impl": "", "op": self.title, "extension": extension}

    def runs(self, rng: np.random.Generator, fixed: Flags) -> Runs:
        made = self.arguments(rng, fixed.copy())
        if not isinstance(made, list | tuple):
            raise InputError(f"`arguments` must return a list or a tuple, not a {type(made).__name__}")
        columns = [_column(number, value, len(fixed)) for number, value in enumerate(made, 1)]
        coins = rng.integers(256, size=(len(fixed), self.coins), dtype=np.uint8)
        shape = Shape(self.title, tuple(kind for kind, _ in columns), self.coins)

        def check(values: NDArray[np.int32], outputs: list[Bytes]) -> None:
            if self.check:
                _require_true(self.title, self.check(made, _after(made, shape, outputs), values))

        return Runs(shape, np.hstack([*(data for _, data in columns), coins]), check)

    def require_public_lengths(self, difference: str) -> None:
        if not self.aligns:
            raise ResultError(
                f"{difference} If a secret or a mask decides that, it is a timing leak. "
                "If only public data does, say so with align=True."
            )


def _column(number: int, value: object, runs: int) -> tuple[In | InOut | Out | None, Bytes]:
    """How an argument is passed, and its bytes in each run."""
    if isinstance(value, Out):
        return value, np.empty((runs, 0), np.uint8)
    if isinstance(value, bytes):
        return In(bytes(len(value))), np.tile(np.frombuffer(value, np.uint8), (runs, 1))
    if isinstance(value, int | np.integer) and operator.index(value) in _WORD_VALUES:
        value = np.full(runs, value, np.int64)
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iub" or value.shape[:1] != (runs,):
        raise InputError(
            f"argument {number} must be an integer of 32 bits, bytes, Out(size), or a NumPy array of "
            "integers with a row for each element of `fixed`"
        )
    if value.ndim == 1:
        if int(value.min()) not in _WORD_VALUES or int(value.max()) not in _WORD_VALUES:
            raise InputError(f"argument {number} has a word that does not fit in 32 bits")
        return None, value.astype("<u4").view(np.uint8).reshape(runs, 4)
    data = np.ascontiguousarray(value, value.dtype.newbyteorder("<")).reshape(runs, -1).view(np.uint8)
    return InOut(bytes(data.shape[1])), data


def _after(made: Sequence[object], shape: Shape, outputs: list[Bytes]) -> list[object]:
    after, written = [*made], iter(outputs)
    for position, (value, kind) in enumerate(zip(made, shape.arguments, strict=True)):
        if isinstance(kind, Out):
            after[position] = next(written).copy()
        elif kind and isinstance(value, np.ndarray):
            after[position] = next(written).copy().view(value.dtype.newbyteorder("<")).reshape(value.shape)
    return after


def _require_true(function: str, verdict: object) -> None:
    if verdict is not None and not np.all(np.asarray(verdict)):
        raise ResultError(f"`check` finds a wrong result of {function}")
