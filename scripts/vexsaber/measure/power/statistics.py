"""Welch's t-test of a fixed set against a random one, from sums that do not grow with the traces.

Order 2 tests the product of two samples' distances from the means of their set, as in Schneider and Moradi,
"Leakage Assessment Methodology", CHES 2015. `Sums` pairs a sample with itself, and `PairSums` with others.
"""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

FALSE_ALARMS = 1e-5  # the chance that any sample of one set of traces passes the threshold without a leak
USUAL_THRESHOLD = 4.5  # of TVLA, for one sample
LEAST_TRACES, MOST_TRACES = 10, 100_000_000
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

    def of_first_order(self) -> "Sums":
        return Sums(self.counts, self.powers[:, :2])

    def t(self) -> Floats:
        """For each sample. It is 0 where a set has too few traces to tell."""
        counts = np.maximum(self.counts, 1)
        mean, square, *higher = np.moveaxis(self.powers, 1, 0) / counts
        variance = square - mean**2
        if higher:
            cube, fourth = higher
            fourth = fourth - 4 * mean * cube + 6 * mean**2 * square - 3 * mean**4
            mean, variance = variance, fourth - variance**2
        return _welch(mean, variance, counts)


@dataclass
class PairSums:
    """For each set, the sums of the products of any two of: 1, the samples, and their squares."""

    products: Floats

    @classmethod
    def empty(cls, samples: int) -> "PairSums":
        return cls(np.zeros((2, 1 + 2 * samples, 1 + 2 * samples)))

    def add_traces(self, centred: Floats, fixed: Flags) -> None:
        terms = np.hstack([np.ones((len(centred), 1)), centred, centred**2])
        for sums, members in zip(self.products, (terms[fixed], terms[~fixed]), strict=True):
            sums += members.T @ members

    def __add__(self, other: "PairSums") -> "PairSums":
        return PairSums(self.products + other.products)

    @property
    def pairs(self) -> tuple[NDArray[np.intp], ...]:
        """The later and the earlier sample of each pair, in the order of `t`."""
        return np.tril_indices(self.products.shape[1] // 2, -1)

    def t(self) -> Floats:
        counts = np.maximum(self.products[:, 0, :1], 1)
        means = self.products / counts[:, :, None]
        x, y = (1 + each for each in self.pairs)
        xx, yy = (each + means.shape[1] // 2 for each in (x, y))
        mean_x, mean_y = means[:, 0, x], means[:, 0, y]
        covariance = means[:, x, y] - mean_x * mean_y
        square = (
            means[:, xx, yy]
            - 2 * (mean_y * means[:, xx, y] + mean_x * means[:, x, yy])
            + (mean_y**2 * means[:, 0, xx] + mean_x**2 * means[:, 0, yy])
            + mean_x * mean_y * (4 * means[:, x, y] - 3 * mean_x * mean_y)
        )
        return _welch(covariance, square - covariance**2, counts)


def _welch(mean: Floats, variance: Floats, counts: Floats) -> Floats:
    # Without noise a variance may be zero. The error is then what one toggle in one trace would cause.
    error = np.maximum(np.sqrt((np.maximum(variance, 0) / counts).sum(axis=0)), 0.5 / counts.sum(axis=0))
    return np.asarray(np.where(counts.min(axis=0) < LEAST_TRACES // 2, 0, (mean[0] - mean[1]) / error))


def threshold(samples: int, traces: int) -> float:
    """Bonferroni's bound for so many tests, as a quantile of Student's t for the traces of one set.

    The closed form is within 1% of that quantile from 50 traces on, and errs upwards with fewer.
    """
    z, freedom = -NormalDist().inv_cdf(FALSE_ALARMS / 2 / samples), traces // 2 - 1
    t = math.sqrt(freedom * math.expm1(z**2 * (freedom - 1.5) / (freedom - 1) ** 2))
    return max(USUAL_THRESHOLD, t)
