"""What a search asks of its caller, and races that spend few episodes on poor maps."""

from collections.abc import Callable, Generator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from nm_agents.nodemap.graph import Map
from nm_envs.core.kernel import Floats, Ints

SURPRISE = 2.0  # variances of luck; a result further than this from its forecast speaks for itself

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


def race(
    maps: Sequence[Map],
    episodes: int,
    price: float,
    heats: int = 3,
    risks: Callable[[list[Map]], Floats] = lambda maps: np.zeros(len(maps)),
) -> Playing[Race]:
    """Play heats that double in length and keep the best quarter, with the first map always in.

    Fitness is the mean return less `price` for each unit of cost. `risks` forecasts how much less
    than the first map each finalist will return.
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
    leads = likely_leads(returns, risks([maps[index] for index in runners.tolist()]))
    order = np.argsort(costs[runners] - leads, kind="stable")
    return Race(first_fitness, runners[order], later[order])


def likely_leads(returns: Floats, risks: Floats) -> Floats:
    """Each row's lead over the first: as forecast where luck could explain it, else as played.

    A forecast is taken to be as unsure as it is large. So under noise a great change must prove
    itself, and one that changes little is judged by its cost.
    """
    gaps = returns - returns[0]
    surprise, luck = gaps.mean(axis=1) + risks, gaps.var(axis=1, ddof=1) / gaps.shape[1]
    doubt = risks**2 + (surprise**2 - SURPRISE * luck).clip(0)
    trust = np.divide(doubt, doubt + luck, out=np.ones_like(luck), where=luck > 0)
    leads: Floats = trust * surprise - risks
    return leads
