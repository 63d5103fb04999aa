"""Aggregates over seeds and environments, after Agarwal et al. (2021) and their `rliable`.

A run is the unit: however many episodes judged it, it counts once. The bootstrap redraws the runs
of each environment apart. Its percentile intervals are too narrow with few seeds, so they are
widened by as much as Student's interval exceeds a normal one with the plug-in variance.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri, stdtrit

Floats = NDArray[np.float64]

RESAMPLES = 2000
TAILS = (0.025, 0.975)
FEWEST_FOR_INTERVAL = 3  # seeds


class Estimate(NamedTuple):
    """A value with its 95% interval, whose ends are NaN if there are too few seeds for one."""

    value: float
    low: float = math.nan
    high: float = math.nan


class Sample:
    """One agent's results on one environment, a number for each seed.

    `stream` seeds the bootstrap, and must differ between samples that are used together.
    """

    def __init__(self, values: ArrayLike, stream: int, resamples: int = RESAMPLES) -> None:
        self.values: Floats = np.sort(np.asarray(values, float))
        self._stream, self._resamples = stream, resamples

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def counts(self) -> NDArray[np.float32]:
        """How often each value is drawn in each resample. The first row is the sample itself."""
        size, rows = len(self), self._resamples + 1
        drawn = np.random.default_rng(self._stream).integers(size, size=(rows, size))
        drawn[0] = np.arange(size)
        drawn += size * np.arange(rows)[:, None]
        return np.bincount(drawn.ravel(), minlength=drawn.size).reshape(rows, size).astype("f4")


def iqm_draws(samples: Sequence[Sample]) -> Floats:
    """The interquartile mean of all runs, and then that of each resample.

    Environments weigh the same, whatever their numbers of seeds. With equal numbers this is
    `scipy.stats.trim_mean(runs, 0.25)`.
    """
    values = np.concatenate([sample.values for sample in samples])
    order = np.argsort(values)
    weights = np.concatenate([np.full(len(sample), 1 / len(sample)) for sample in samples])
    counts = np.hstack([sample.counts for sample in samples])[:, order]
    below = np.cumsum(counts * (weights[order] / len(samples)), axis=1)
    cut = (len(values) // 4) / len(values)
    kept = np.diff(below.clip(cut, 1 - cut), axis=1, prepend=cut)
    draws: Floats = kept @ values[order] / (1 - 2 * cut)
    return draws


def iqm(samples: Sequence[Sample]) -> Estimate:
    """The mean of the middle half of one agent's runs."""
    return _estimate(iqm_draws(samples), _influences(samples))


def iqm_lead(ours: Sequence[Sample], theirs: Sequence[Sample]) -> Estimate:
    """How far one agent's interquartile mean lies above another's."""
    draws = iqm_draws(ours) - iqm_draws(theirs)
    return _estimate(draws, _influences(ours) + _influences(theirs))


def improvement_draws(ours: Sequence[Sample], theirs: Sequence[Sample]) -> Floats:
    """`improvement` in the samples themselves, and then in each resample."""
    chances = [
        np.einsum("ij,ij->i", our.counts @ _wins(our, their), their.counts).astype(float)
        / (len(our) * len(their))
        for our, their in zip(ours, theirs, strict=True)
    ]
    draws: Floats = np.mean(chances, axis=0)
    return draws


def improvement(ours: Sequence[Sample], theirs: Sequence[Sample]) -> Estimate:
    """The chance that a run of ours beats a run of theirs, on a random environment. Ties halve."""
    tables = [_wins(our, their) for our, their in zip(ours, theirs, strict=True)]
    influences = [table.mean(axis, float) for table in tables for axis in (0, 1)]
    chance, low, high = _estimate(improvement_draws(ours, theirs), influences)
    if math.isnan(low):
        return Estimate(chance)
    # A clean sweep is one in every resample too. So the interval is never narrower than Wilson's,
    # for as many tosses of a coin as would vary like the Mann-Whitney statistic of equal agents.
    variance = np.mean([(sum(table.shape) + 1) / (12 * table.size) for table in tables])
    doubt = float(ndtri(TAILS[1]) ** 2 * 4 * variance / len(tables))
    centre = (chance + doubt / 2) / (1 + doubt)
    reach = math.sqrt(doubt * chance * (1 - chance) + doubt**2 / 4) / (1 + doubt)
    return Estimate(chance, max(0.0, min(low, centre - reach)), min(1.0, max(high, centre + reach)))


def profile(samples: Sequence[Sample], thresholds: Floats) -> Floats:
    """The share of runs above each threshold, and a pointwise 95% percentile band: three rows."""
    draws = np.zeros((len(samples[0].counts), len(thresholds)))
    for sample in samples:
        above = (sample.values[:, None] > thresholds).astype(np.float32)
        draws += (sample.counts @ above).astype(float) / (len(sample) * len(samples))
    return np.vstack([draws[0], np.quantile(draws[1:], TAILS, axis=0)])


def middle_mean(values: Floats) -> Any:
    """The interquartile mean along the first axis."""
    cut = len(values) // 4
    return np.sort(values, axis=0)[cut : len(values) - cut].mean(axis=0)


def _wins(ours: Sample, theirs: Sample) -> NDArray[np.float32]:
    wins: NDArray[np.float32] = (np.sign(ours.values[:, None] - theirs.values).astype("f4") + 1) / 2
    return wins


def _influences(samples: Sequence[Sample]) -> list[Floats]:
    """A run sways the interquartile mean by its value, as far as that lies within the quartiles."""
    values = np.sort(np.concatenate([sample.values for sample in samples]))
    cut = len(values) // 4
    return [sample.values.clip(values[cut], values[-1 - cut]) for sample in samples]


def _estimate(draws: Floats, influences: list[Floats]) -> Estimate:
    value, sizes = float(draws[0]), np.array(list(map(len, influences)))
    if sizes.min() < FEWEST_FOR_INTERVAL:
        return Estimate(value)
    shares = np.array([np.var(each, ddof=1) for each in influences]) / sizes
    shares = shares / shares.sum() if shares.sum() > 0 else np.full(len(sizes), 1 / len(sizes))
    freedom = 1 / np.sum(shares**2 / (sizes - 1))  # Welch and Satterthwaite
    widening = stdtrit(freedom, TAILS[1]) / ndtri(TAILS[1]) / math.sqrt(shares @ (1 - 1 / sizes))
    low, high = value + widening * (np.quantile(draws[1:], TAILS) - value)
    return Estimate(value, min(float(low), value), max(float(high), value))
