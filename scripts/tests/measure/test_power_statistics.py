"""The t-test and its threshold, against SCALib's and SciPy's."""

import numpy as np
import pytest
from scalib.metrics import MTtest, Ttest
from scipy import stats

from vexsaber.measure.power.statistics import FALSE_ALARMS, USUAL_THRESHOLD, PairSums, Sums, threshold

TRACES, SAMPLES = 3001, 200


def noisy_traces():
    """Far from zero, with sets of unequal size that differ in mean at sample 3 and in variance at 5."""
    rng = np.random.default_rng(0)
    fixed = rng.random(TRACES) < 0.4
    traces = 20_000 + rng.binomial(64, 0.5, (TRACES, SAMPLES))
    traces[fixed, 3] += 2
    traces[fixed, 5] = 20_000 + 2 * rng.binomial(32, 0.5, fixed.sum())
    return traces.astype(np.int16), fixed


def scalibs(traces, fixed, order):
    test = Ttest(d=order)
    test.fit_u(np.ascontiguousarray(traces), (~fixed).astype(np.uint16))
    return test.get_ttest()[order - 1]


def ours(traces, fixed, order, present=None):
    """In three batches, as several cores make them."""
    total = Sums.empty(order, traces.shape[1], has_gaps=present is not None)
    for rows in np.split(np.arange(len(traces)), [1, len(traces) // 3]):
        part = Sums.empty(order, traces.shape[1], has_gaps=present is not None)
        part.add_traces(traces[rows], fixed[rows], traces[0], None if present is None else present[rows])
        total += part
    return total.t()


@pytest.mark.parametrize(("order", "leaking"), [(1, 3), (2, 5)])
def test_t_is_scalibs(order, leaking):
    traces, fixed = noisy_traces()
    t = ours(traces, fixed, order)
    assert t == pytest.approx(scalibs(traces, fixed, order), abs=1e-6)
    assert np.flatnonzero(np.abs(t) > threshold(SAMPLES, TRACES)).tolist() == [leaking]


@pytest.mark.parametrize("order", [1, 2])
def test_a_sample_is_judged_by_the_traces_that_have_it(order):
    traces, fixed = noisy_traces()
    present = np.ones(traces.shape, bool)
    present[1000:, :100] = False
    present[fixed, -1] = False
    t = ours(np.where(present, traces, -1), fixed, order, present)
    assert t[:100] == pytest.approx(scalibs(traces[:1000, :100], fixed[:1000], order), abs=1e-6)
    assert t[100:-1] == pytest.approx(scalibs(traces[:, 100:-1], fixed, order), abs=1e-6)
    assert t[-1] == 0


def test_so_is_that_of_pairs():
    traces, fixed = noisy_traces()
    traces = np.ascontiguousarray(traces[:, :20])
    traces[fixed, 9] = traces[fixed, 7]
    first, second = PairSums.empty(20), PairSums.empty(20)
    for sums, rows in ((first, slice(1000)), (second, slice(1000, None))):
        sums.add_traces((traces[rows] - traces[0]).astype(float), fixed[rows])
    t, pairs = (first + second).t(), np.array(first.pairs, np.uint32)
    test = MTtest(d=2, pois=pairs)
    test.fit_u(traces, (~fixed).astype(np.uint16))
    assert t == pytest.approx(test.get_ttest(), abs=1e-6)
    assert pairs[:, np.abs(t) > threshold(len(t), TRACES)].tolist() == [[9], [7]]


def test_samples_without_noise_have_a_finite_t():
    fixed = np.arange(100) % 2 == 0
    equal, unequal = ours(np.stack([np.full(100, 7), 7 + fixed], axis=1), fixed, 1)
    assert equal == 0
    assert threshold(1_000_000, 100) < unequal < np.inf


@pytest.mark.parametrize("samples", [1, 300, 7_000_000])
@pytest.mark.parametrize("traces", [10, 20, 50, 1000, 1_000_000])
def test_the_threshold_allows_for_every_sample(samples, traces):
    exact = max(stats.t.isf(FALSE_ALARMS / 2 / samples, traces // 2 - 1), USUAL_THRESHOLD)
    assert 0.999 < threshold(samples, traces) / exact < (1.01 if traces >= 50 else 1.5)
