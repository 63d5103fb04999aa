"""Scoring policies on episodes that no agent trains on."""

from functools import cached_property

import numpy as np

from nm_envs.bench.policy import Actor, Policy, RandomPolicy
from nm_envs.bench.seeds import Purpose, episode_seeds
from nm_envs.bench.stage import Stage
from nm_envs.bench.worker import heartbeat
from nm_envs.core.kernel import Floats, Ints, Singles
from nm_envs.options import whole_number

EPISODES, CHEAP_EPISODES = 100, 1000
CHEAP_MICROSECONDS = 0.1  # a step
MOST_EPISODES = 10**7


class Judge:
    """A score is 0 at random play and 1 at the reference, both measured on the same episodes."""

    def __init__(self, stage: Stage, purpose: Purpose, episodes: int | None = None) -> None:
        is_cheap = stage.simulation and stage.simulation.step_microseconds < CHEAP_MICROSECONDS
        usual = CHEAP_EPISODES if is_cheap else EPISODES
        count = usual if episodes is None else whole_number("episodes", episodes, 1, MOST_EPISODES)
        self.stage = stage
        self.seeds = episode_seeds(stage.seed, purpose, np.arange(count))
        self._arena = stage.arena()

    def returns(self, policy: Policy, count: int | None = None) -> Floats:
        """A policy's return in each of the episodes, or of the first `count`."""
        seeds = self.seeds[:count]
        episodes = np.arange(len(seeds))

        def population(_: Ints, numbers: Ints) -> Actor:
            actor = policy.actor(numbers)

            def act(observations: Singles, live: Ints, actions: Singles) -> None:
                heartbeat()  # judging may be slow, and is no hang
                actor(observations, live, actions)

            return act

        try:
            return self._arena.play(population, episodes, episodes, seeds)
        finally:
            if self.stage.simulation is None:  # wrappers may carry state into the next turn
                self._arena.close()

    def score(self, returns: Floats) -> float | None:
        """The score of returns on the first few episodes, or None if nothing marks a score of 1."""
        if self._reference_returns is None:
            return None
        low = self._random_returns[: len(returns)].mean()
        high = self._reference_returns[: len(returns)].mean()
        return float((returns.mean() - low) / (high - low)) if high > low else None

    @cached_property
    def _random_returns(self) -> Floats:
        return self.returns(RandomPolicy(self.stage.interface))

    @cached_property
    def _reference_returns(self) -> Floats | None:
        if (given := self.stage.source.reference_return) is not None:
            return np.full(len(self.seeds), float(given))
        return self.returns(self.stage.reference()) if self.stage.simulation else None
