"""What a power test runs: a call, and the inputs that it gets in each trace."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vexsaber.build.image import Image
from vexsaber.measure.power.statistics import Flags
from vexsaber.targets.power import Bytes, Shape


@dataclass(frozen=True)
class Runs:
    shape: Shape
    inputs: Bytes  # a row for each
    check: Callable[[NDArray[np.int32], list[Bytes]], None]  # gets the values and outputs; may raise


class Subject(ABC):
    """A cluster's workers get it pickled."""

    title: str
    max_cycles: int

    @property
    @abstractmethod
    def image(self) -> Image: ...

    @abstractmethod
    def runs(self, rng: np.random.Generator, fixed: Flags) -> Runs:
        """One for each of `fixed`, which says whether it belongs to the fixed set."""

    @abstractmethod
    def require_public_lengths(self, difference: str) -> None:
        """Two runs differ as described. Raises ResultError unless only public data can be the cause."""
