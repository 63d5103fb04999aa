import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import mannwhitneyu, trim_mean

from nm_envs.bench import statistics
from nm_envs.bench.statistics import Sample

numbers = st.integers(-8, 8).map(lambda whole: whole / 4)  # with many ties
tables = arrays(float, st.tuples(st.integers(1, 7), st.integers(1, 4)), elements=numbers)


def samples(scores, stream=0, resamples=20):
    return [Sample(column, 10 * stream + at, resamples) for at, column in enumerate(scores.T)]


@given(tables)
def test_the_interquartile_mean_is_scipys_trimmed_mean_in_every_resample(scores):
    ours = samples(scores)
    draws = statistics.iqm_draws(ours)
    assert draws[0] == pytest.approx(trim_mean(scores, 0.25, axis=None))
    drawn = [np.repeat(sample.values, sample.counts[1].astype(int)) for sample in ours]
    assert draws[1] == pytest.approx(trim_mean(drawn, 0.25, axis=None))
    assert statistics.middle_mean(scores) == pytest.approx(trim_mean(scores, 0.25))


@given(tables, st.data())
def test_the_chance_of_improvement_is_the_mean_mann_whitney_statistic(ours, data):
    theirs = data.draw(arrays(float, (3, ours.shape[1]), elements=numbers))
    expected = mannwhitneyu(ours, theirs, method="asymptotic").statistic.mean() / (3 * len(ours))
    chance = statistics.improvement(samples(ours), samples(theirs, 1))
    assert chance.value == pytest.approx(expected)


@given(tables, numbers)
def test_a_profile_is_the_share_of_runs_above_the_threshold(scores, threshold):
    share = statistics.profile(samples(scores), np.array([threshold]))[0, 0]
    assert share == pytest.approx(np.mean(scores > threshold))


def test_an_environment_with_more_seeds_weighs_no_more():
    assert statistics.iqm([Sample([0] * 3, 0), Sample([1] * 30, 1)]).value == pytest.approx(0.5)


@pytest.mark.parametrize(("seeds", "envs"), [(3, 3), (5, 1), (10, 4)])
def test_an_interval_covers_the_truth_about_95_times_in_100(seeds, envs):
    random, levels, hits = np.random.default_rng(0), np.linspace(-0.2, 0.2, envs), []
    for trial in range(300):  # by symmetry, the true value is 0
        scores = levels - levels.mean() + random.normal(0, 0.2, (seeds, envs))
        _, low, high = statistics.iqm(samples(scores, trial, 300))
        hits.append(low <= 0 <= high)
    assert 0.92 <= np.mean(hits) <= 0.99


def test_two_seeds_give_no_interval():
    assert math.isnan(statistics.iqm([Sample([0, 1], 0)]).low)


def test_a_clean_sweep_of_three_seeds_leaves_doubt():
    chance = statistics.improvement([Sample([4, 5, 6], 0)], [Sample([1, 2, 3], 1)])
    assert chance.value == 1
    assert chance.low < 0.6
