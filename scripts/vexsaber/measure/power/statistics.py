"""Welch's t-test of a fixed set against a random one, from sums that do not grow with the traces.

Order 2 tests each sample's squared distance from the mean of its set, as in Schneider and Moradi,
"Leakage Assessment Methodology", CHES 2015.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

FALSE_ALARMS = 1e-5  # the chance that any sample of one set of traces passes the threshold without a leak
USUAL_THRESHOLD = 4.5  # of TVLA, for one sample
LEAST_TRACES = 10
FEW_TRACES = 100  # below which the threshold is so high that unmasked code may pass
_VALUES_AT_ONCE = 1 << 16  # which stay in the processor's cache

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@dataclass
class Sums:
    """For the fixed set and then the random one, the sums of each power of each sample.

    The samples should be near zero, or the higher moments cancel. Sums of integers are then exact.
    """

    counts: Floats  # by set, and by sample if some traces lack some
    powers: Floats  # by set, exponent less 1, and sample

    @classmethod
    def empty(cls, order: int, samples: int, *, has_gaps: bool = False) -> "Sums":
        return cls(np.zeros((2, samples if has_gaps else 1)), np.zeros((2, 2 * order, samples)))

    def add_traces(
        self, traces: NDArray[Any], fixed: Flags, centre: NDArray[Any], present: Flags | None = None
    ) -> None:
        """`traces` and `present` have a row for each trace. All that are summed need the same `centre`."""
        sets = np.array([fixed, ~fixed], dtype=np.float64)
        if present is None:
            self.counts += sets.sum(axis=1, keepdims=True)
        step = max(_VALUES_AT_ONCE // len(traces), 64)
        for start in range(0, traces.shape[1], step):
            part = slice(start, start + step)
            values = traces[:, part].astype(np.float64)
            values -= centre[part]
            if present is not None:
                values *= present[:, part]
                self.counts[:, part] += sets @ present[:, part]
            power = values
            for exponent in range(self.powers.shape[1]):
                power = power * values if exponent else values
                self.powers[:, exponent, part] += sets @ power

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(self.counts + other.counts, self.powers + other.powers)

    def t(self) -> Floats:
        """For each sample. It is 0 where a set has too few traces to tell."""
        counts = np.maximum(self.counts, 1)
        mean, square, *higher = np.moveaxis(self.powers, 1, 0) / counts
        variance = square - mean**2
        if higher:
            cube, fourth = higher
            fourth = fourth - 4 * mean * cube + 6 * mean**2 * square - 3 * mean**4
            mean, variance = variance, fourth - variance**2
        fewest = counts.min(axis=0)
        # Without noise a variance may be zero. The error is then what one toggle in one trace would cause.
        error = np.maximum(np.sqrt((np.maximum(variance, 0) / counts).sum(axis=0)), 0.5 / counts.sum(axis=0))
        return np.asarray(np.where(fewest < LEAST_TRACES // 2, 0, (mean[0] - mean[1]) / error))


def threshold(samples: int, traces: int) -> float:
    """Bonferroni's bound for so many tests, as a quantile of Student's t for the traces of one set.

    The closed form is within 1% of that quantile from 50 traces on, and errs upwards with fewer.
    """
    z, freedom = -NormalDist().inv_cdf(FALSE_ALARMS / 2 / samples), traces // 2 - 1
    t = math.sqrt(freedom * math.expm1(z**2 * (freedom - 1.5) / (freedom - 1) ** 2))
    return max(USUAL_THRESHOLD, t)
