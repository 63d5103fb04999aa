"""What a search asks of its caller, and races that spend few episodes on poor maps."""

from collections.abc import Generator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from nm_agents.nodemap.graph import Map
from nm_envs.core.kernel import Floats, Ints

DOUBT = 0.7  # standard errors
MOST_DOUBT = 15.0  # and no more than the price of this much cost
TELLING_SAVING = 3.0  # units of cost; a smaller saving earns a share of the doubt

Result = TypeVar("Result")


class Trial(NamedTuple):
    """Maps to play on the same few episodes, which no earlier trial has used."""

    maps: Sequence[Map]
    episodes: int
    is_watched: bool = False  # whether what its first few lanes meet should become the probes


#: Yields trials, is sent their returns by map and episode, and ends with a result.
Playing = Generator[Trial, Floats, Result]


class Race(NamedTuple):
    """How a race went. The first map is the one to beat."""

    first_fitness: Floats  # of every map, in the first heat
    finalists: Ints  # best first
    returns: Floats  # of the finalists, in every heat but the first, which picked the lucky


def race(maps: Sequence[Map], episodes: int, price: float, heats: int = 3) -> Playing[Race]:
    """Play heats that double in length and keep the best quarter, with the first map always in.

    Fitness is the mean return less `price` for each unit of cost.
    """
    costs = price * np.array([map.cost for map in maps])
    returns = yield Trial(maps, episodes)
    first_fitness = fitness = returns.mean(axis=1) - costs
    runners, later = np.arange(len(maps)), np.zeros((len(maps), 0))
    for _ in range(heats - 1):
        rivals = 1 + np.argsort(-fitness[1:], kind="stable")[: max(2, len(runners) // 4)]
        kept, episodes = np.array([0, *rivals]), 2 * episodes
        runners = runners[kept]
        fresh = yield Trial([maps[index] for index in runners.tolist()], episodes)
        returns, later = np.hstack([returns[kept], fresh]), np.hstack([later[kept], fresh])
        fitness = returns.mean(axis=1) - costs[runners]
        if not (fitness[1:] > fitness[0]).any():
            break
    order = np.argsort(-fitness, kind="stable")
    winner = simplest_of_the_best([maps[index] for index in runners.tolist()], returns, price)
    order = np.array([winner, *order[order != winner]])
    return Race(first_fitness, runners[order], later[order])


def simplest_of_the_best(maps: Sequence[Map], returns: Floats, price: float) -> int:
    """The fittest map, once cheaper ones are given the benefit of the doubt.

    Without this, parts that do nothing would ride along with every lucky result.
    """
    costs = np.array([map.cost for map in maps])
    fitness = returns.mean(axis=1) - price * costs
    best = int(np.argmax(fitness))
    if returns.shape[1] < 2:
        return best
    luck = (returns - returns[best]).std(axis=1, ddof=1) / returns.shape[1] ** 0.5
    savings = np.minimum(1.0, (costs[best] - costs) / TELLING_SAVING).clip(0)
    return int(np.argmax(fitness + np.minimum(DOUBT * luck, MOST_DOUBT * price) * savings))
