"""What a power test runs: a call, and the inputs that it gets in each trace."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vexsaber import results
from vexsaber.build.image import Image
from vexsaber.measure.power.statistics import Flags
from vexsaber.targets.power import Bytes, Shape


@dataclass(frozen=True)
class Runs:
    shape: Shape
    inputs: Bytes  # a row for each
    check: Callable[[NDArray[np.int32], list[Bytes]], None]  # gets the values and outputs; may raise


class Subject(ABC):
    title: str
    image: Image
    max_cycles: int
    remark: str = ""  # on what differs between the sets, if that is not what one would expect

    @abstractmethod
    def names(self) -> dict[str, object]:
        """The keys of a result row that say what was tested."""

    def provenance(self) -> dict[str, Any]:
        return results.provenance([self.image.soc], "simulation")

    @abstractmethod
    def runs(self, rng: np.random.Generator, fixed: Flags) -> Runs:
        """One for each of `fixed`, which says whether it belongs to the fixed set."""

    @abstractmethod
    def require_public_lengths(self, difference: str) -> None:
        """Two runs differ as described. Raises ResultError unless only public data can be the cause."""
