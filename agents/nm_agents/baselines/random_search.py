"""Guessing a network's weights: the test of whether a task needs learning at all."""

from dataclasses import dataclass

import numpy as np

from nm_agents.baselines.network import Network, NetworkAgent, Search
from nm_envs.core.kernel import Floats

GUESSES, FINALISTS = 60, 4
SMALLEST_SCALE, LARGEST_SCALE = 0.05, 2.0


class GuessSearch:
    """Independent guesses at many scales. The best few play again in every round.

    They are ranked by their mean return over all rounds, with one poor round added, so that a
    guess must do well more than once to lead.
    """

    def __init__(self, size: int, generator: np.random.Generator) -> None:
        self._generator = generator
        self._kept, self._totals, self._rounds = np.zeros((1, size)), np.zeros(1), np.zeros(1)
        self._best: Floats = self._kept[0]

    def ask(self) -> Floats:
        least, most = np.log(SMALLEST_SCALE), np.log(LARGEST_SCALE)
        scales = np.exp(self._generator.uniform(least, most, GUESSES))
        guesses = scales[:, None] * self._generator.standard_normal((GUESSES, len(self._best)))
        self._asked = np.concatenate([self._kept, guesses])
        return self._asked

    def tell(self, returns: Floats) -> None:
        means, new = returns.mean(axis=1), np.zeros(GUESSES)
        totals = np.concatenate([self._totals, new]) + means
        rounds = np.concatenate([self._rounds, new]) + 1
        hope = np.argsort(-totals / rounds, kind="stable")[:FINALISTS]
        leader = int(np.argmax((totals + np.median(means)) / (rounds + 1)))
        keep = list(dict.fromkeys([leader, *hope.tolist()]))[:FINALISTS]
        self._kept, self._totals, self._rounds = self._asked[keep], totals[keep], rounds[keep]
        if leader:
            self._best = self._kept[0]

    def best(self) -> Floats:
        return self._best


@dataclass(kw_only=True)
class RandomSearch(NetworkAgent):
    """Guesses the weights of a small network, and keeps the best."""

    def search(self, network: Network, generator: np.random.Generator) -> Search:
        return GuessSearch(network.size, generator)
