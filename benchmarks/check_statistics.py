"""Check the statistics by simulation, and against rliable if it is installed.

    python benchmarks/check_statistics.py [TRIALS]

rliable is no dependency. Any Python that has rliable and gymnasium will do, with the checkout on
its path: `PYTHONPATH=. other/bin/python benchmarks/check_statistics.py`.
"""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy.stats import trim_mean

from nm_envs.bench import statistics
from nm_envs.bench.statistics import TAILS, Floats, Sample

Draw = Callable[[np.random.Generator, tuple[int, int]], Floats]

#: How a run's score strays from its environment's level.
SPREADS: dict[str, Draw] = {
    "normal": lambda random, shape: random.normal(0, 0.15, shape),
    "skewed": lambda random, shape: -random.exponential(0.2, shape),
    "1 in 4 stalls": lambda random, shape: (
        random.normal(0, 0.08, shape) - 0.5 * (random.random(shape) < 0.25)
    ),
}


def samples(scores: Floats, stream: int, resamples: int = 500) -> list[Sample]:
    """A sample for each column of a seeds x environments array."""
    return [Sample(column, 100 * stream + at, resamples) for at, column in enumerate(scores.T)]


def coverage(draw: Draw, seeds: int, envs: int, trials: int) -> Floats:
    """How often each kind of interval holds the true value."""
    random, levels, lead = np.random.default_rng(0), np.linspace(0.4, 0.9, envs), 0.1
    many = levels + draw(random, (200_000, envs))
    true_iqm = trim_mean(many, 0.25, axis=None)
    true_chance = np.mean(many + lead > levels + draw(random, many.shape))
    hits = np.zeros(4)
    for trial in range(trials):
        theirs = samples(levels + draw(random, (seeds, envs)), 2 * trial)
        ours = samples(levels + lead + draw(random, (seeds, envs)), 2 * trial + 1)
        intervals = (
            (true_iqm, *np.quantile(statistics.iqm_draws(theirs)[1:], TAILS)),
            (true_iqm, *statistics.iqm(theirs)[1:]),
            (lead, *statistics.iqm_lead(ours, theirs)[1:]),
            (true_chance, *statistics.improvement(ours, theirs)[1:]),
        )
        hits += [low <= truth <= high for truth, low, high in intervals]
    return hits / trials


def compare_with_rliable() -> bool:
    """Print our figures beside rliable's, before our intervals are widened."""
    from rliable import library, metrics  # type: ignore[import-not-found]

    random = np.random.default_rng(0)
    first, second = (random.normal(mean, 0.2, (10, 5)) + np.linspace(0, 1, 5) for mean in (0.1, 0))
    ours, theirs = samples(first, 1, 20_000), samples(second, 2, 20_000)
    thresholds = np.array([0.5])

    def estimated(scores: Any, metric: Callable[..., float], resamples: int) -> Floats:
        value, ends = library.get_interval_estimates(
            {"": scores}, lambda *arrays: np.array([metric(*arrays)]), reps=resamples
        )
        return np.append(value[""], ends[""])

    def percentiles(draws: Floats) -> Floats:
        return np.append(draws[0], np.quantile(draws[1:], TAILS))

    share, band = library.create_performance_profile({"": first}, thresholds, reps=5000)
    rows = {
        "interquartile mean": (
            percentiles(statistics.iqm_draws(ours)),
            estimated(first, metrics.aggregate_iqm, 5000),
        ),
        "chance of improvement": (
            percentiles(statistics.improvement_draws(ours, theirs)),
            estimated((first, second), metrics.probability_of_improvement, 2000),
        ),
        "share of runs above 0.5": (
            statistics.profile(ours, thresholds).ravel(),
            np.append(share[""], band[""]),
        ),
    }
    print(f"{'':25}{'ours: value, low, high':28}rliable")
    for name, (mine, peer) in rows.items():
        print(f"{name:25}{mine.round(4)!s:28}{peer.round(4)}")
    return all(
        abs(mine[0] - peer[0]) < 1e-9 and np.abs(mine - peer).max() < 0.021
        for mine, peer in rows.values()
    )


def main(trials: int = 500) -> int:
    """Print the coverage table, and return 1 if we differ from rliable."""
    agrees = True
    if find_spec("rliable"):
        agrees = compare_with_rliable()
    else:
        print("rliable is not installed, so it is left out")
    print(f"\nCoverage of 95% intervals, the mean and the least over {', '.join(SPREADS)}")
    print("envs seeds   IQM, percentile   IQM, ours   lead in IQM   improvement")
    for envs in (1, 3, 9):
        for seeds in (3, 5, 10):
            shares = np.array([coverage(draw, seeds, envs, trials) for draw in SPREADS.values()])
            cells = map("{:.0%} ({:.0%})".format, shares.mean(axis=0), shares.min(axis=0))
            print(f"{envs:4} {seeds:5}    " + "".join(f"{cell:>14}" for cell in cells), flush=True)
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
