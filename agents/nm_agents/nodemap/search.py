"""The search for a map. It asks for trials and is told their returns, so it can evolve anything."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nm_agents.episodes import EpisodeCount
from nm_agents.nodemap.graph import Map
from nm_agents.nodemap.island import LAST_ROUND, Island
from nm_agents.nodemap.patterns import Patterns
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.trials import Playing, Trial, race
from nm_agents.nodemap.vocabulary import Vocabulary
from nm_agents.nodemap.workshop import Workshop
from nm_envs.core.kernel import Floats

DESIGNS = 100
COST_WEIGHT = 0.003
FIRST_PRICE = 0.1  # of the full price, which is reached as the budget ends: maps grow, then slim
CHILDHOOD = 0.15  # share of the budget that the first islands get before only the best goes on
LAST_FOUNDING, LAST_RIVALRY = 0.7, 0.8  # shares of the budget, for later islands
BARE = 2  # nodes: an output and its value
FOREBEARS = 3  # the most that an idle island edits in a round
MOST_EPISODES = 24  # for each map in tuning; more would leave too few rounds to find a structure
FEWEST_RETESTS = 16


class Entry(NamedTuple):
    """A map, and its returns on episodes that played no part in making it."""

    map: Map
    total: float
    episodes: int

    @property
    def mean_return(self) -> float:
        """Its mean return."""
        return self.total / self.episodes


class Search:
    """Call `ask`, play the trial, and `tell` the returns; `champion` is the best map so far.

    A unit of cost is priced at `cost_weight` times what the champion has gained over a fairly
    good random design, so the scale and offset of rewards make no difference.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        generator: np.random.Generator,
        *,
        probes: Probes | None = None,
        starts: Sequence[Map] = (),
        cost_weight: float = COST_WEIGHT,
        patterns: bool = True,
        episodes: int | None = None,
    ) -> None:
        self.workshop = Workshop(
            vocabulary,
            generator,
            probes or Probes.invented(vocabulary, generator),
            Patterns() if patterns else None,
            EpisodeCount(episodes, MOST_EPISODES),
        )
        self._proven = starts[0] if starts else Map(())  # the winner of the last retest
        self._leader: Island | None = None  # the island that it came from
        self.islands = [Island(map) for map in starts]
        self._cost_weight = cost_weight
        self._by_size: dict[int, Entry] = {}
        self._floor = 0.0  # the return of a fairly good random design
        self._playing = self._play()
        self._trial = next(self._playing)

    @property
    def champion(self) -> Map:
        """The winner of the last retest, or what has since beaten it on its own island."""
        return self._leader.map if self._leader else self._proven

    def ask(self) -> Trial:
        """The maps to play next."""
        return self._trial

    def tell(self, returns: Floats, share: float = 0.0) -> None:
        """Take the trial's returns, by map and episode, and the share of the budget now spent."""
        self.workshop.share = share
        is_finite = np.isfinite(returns)
        worst = returns[is_finite].min(initial=0.0)
        self._trial = self._playing.send(np.where(is_finite, returns, worst - abs(worst) - 1))

    def front(self) -> list[Entry]:
        """The best map of each size that beats all smaller ones."""
        front: list[Entry] = []
        for _, entry in sorted(self._by_size.items()):
            if not front or entry.mean_return > front[-1].mean_return:
                front.append(entry)
        return front

    def _play(self) -> Playing[None]:
        workshop = self.workshop
        designed = yield from self._found()
        if not self.islands:
            self._proven, self.islands = designed.map, [Island(Map(())), designed]
        yield from self._retest()
        rivalry_ends = CHILDHOOD
        while workshop.share < LAST_ROUND:
            if workshop.share > rivalry_ends:
                del self.islands[1:]
            if workshop.share < LAST_FOUNDING and all(each.is_stuck for each in self.islands):
                rivalry_ends = LAST_RIVALRY
                self.islands = [self.islands[0], (yield from self._found()), Island(Map(()))]
            for island in [each for each in self.islands if not each.is_stuck] or self.islands[:1]:
                if workshop.share < LAST_ROUND:
                    yield from island.improve(workshop, self._forebears(island))
                    yield from self._retest()
        yield from self._final()

    def _forebears(self, island: Island) -> list[Map]:
        """For an island that is idle, a few of the best maps up to its size, mostly small ones."""
        maps = [entry.map for entry in self.front() if BARE < entry.map.size <= island.map.size]
        shares = self.workshop.generator.random(min(island.idle_rounds, FOREBEARS)) ** 1.5
        return [maps[int(share * len(maps))] for share in shares if maps]

    def _found(self) -> Playing[Island]:
        """An island from the best of many random designs."""
        workshop, empty = self.workshop, Map(())
        maps = [empty, *workshop.propose(empty, DESIGNS)]
        result = yield from race(maps, workshop.count.episodes, workshop.price)
        workshop.credit(empty, maps[1:], result.first_fitness[1:])
        if not self._by_size:
            self._floor = float(np.quantile(result.first_fitness, 0.8))
        best = [maps[index] for index in result.finalists if index] or [empty]
        return Island(best[0])

    def _retest(self) -> Playing[None]:
        """Rank the islands and the champion on fresh episodes."""
        workshop = self.workshop
        maps = list(dict.fromkeys([*(island.map for island in self.islands), self._proven]))
        maps.sort(key=lambda map: not map.roots)  # the first is watched, and should act
        returns = yield Trial(maps, max(FEWEST_RETESTS, 4 * workshop.count.episodes), True)
        means = returns.mean(axis=1)
        weight = self._cost_weight * (FIRST_PRICE + (1 - FIRST_PRICE) * workshop.share)
        workshop.gain = max(means.max() - self._floor, 0.0)
        workshop.price = weight * workshop.gain
        fitness = {
            map: mean - workshop.price * map.cost for map, mean in zip(maps, means, strict=True)
        }
        self._proven = max(reversed(maps), key=fitness.__getitem__)
        self._leader = next((each for each in self.islands if each.map is self._proven), None)
        for map, row in zip(maps, returns, strict=True):
            self._enter(map, row)
        for island in self.islands:
            island.note_retest(returns[maps.index(island.map)], workshop.gain)
            for map, row in island.finalists:
                self._enter(map, row)
            island.finalists = []
        self.islands.sort(key=lambda island: -fitness[island.map])

    def _enter(self, map: Map, returns: Floats) -> None:
        known, entry = self._by_size.get(map.size), Entry(map, float(returns.sum()), len(returns))
        if known and known.map is map:
            entry = Entry(map, known.total + entry.total, known.episodes + entry.episodes)
        if known is None or known.map is map or entry.mean_return > known.mean_return:
            self._by_size[map.size] = entry

    def _final(self) -> Playing[None]:
        """Spend what is left on telling the best few maps apart."""
        workshop = self.workshop
        entries = sorted(
            self._by_size.values(), key=lambda e: workshop.price * e.map.cost - e.mean_return
        )
        maps = list(dict.fromkeys([self.champion, *(entry.map for entry in entries[:7])]))
        totals = dict.fromkeys(maps, 0.0)
        episodes, played = max(FEWEST_RETESTS, 4 * workshop.count.episodes), 0
        while True:
            returns = yield Trial(maps, episodes)
            played += episodes
            for map, row in zip(maps, returns, strict=True):
                totals[map] += float(row.sum())
                self._by_size[map.size] = Entry(map, totals[map], played)
            maps.sort(key=lambda map: workshop.price * map.cost - totals[map] / played)
            self._proven, self._leader, maps = maps[0], None, maps[: max(3, len(maps) - 2)]
            episodes = min(2 * episodes, 4 * played, 512) if len(maps) == 3 else episodes
