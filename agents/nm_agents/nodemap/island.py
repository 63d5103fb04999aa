"""One line of descent: a map, and the ways in which it is improved."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from nm_agents.nodemap.edits import Editor
from nm_agents.nodemap.graph import Map
from nm_agents.nodemap.learners import LEARNERS
from nm_agents.nodemap.reading import INNER
from nm_agents.nodemap.trials import Playing, Trial, race
from nm_agents.nodemap.tuning import Tuner
from nm_agents.nodemap.workshop import Workshop
from nm_envs.core.kernel import Floats

CHILDREN, CROWD = 24, 4
# Terms to remove: for each one grafted, and for each that was there before.
PRUNINGS = ((0.3, 0), (0.55, 0), (0.8, 0), (1, 0.1), (1, 0.25), (1, 0.45))
FIRST_PRUNINGS = ((0.15, 0), (0.3, 0), (0.45, 0), (0.6, 0), (0.7, 0), (0.8, 0))
FEWEST_EPISODES = 4  # in the first heat among pruned or trimmed maps
GENERATIONS, GENERATIONS_A_CONSTANT = 12, 0.7
FIRST_TUNING, TUNING, LAST_ROUND = 0.25, 0.15, 0.92  # shares of the budget
FIRST_TRIM, SMALL = 0.55, 12  # not before this share of the budget, nor below this many nodes
FIRST_STEP = 0.2
PATIENCE, IDLE_ROUNDS = 0.05, 4  # an island is stuck past both: a share of the budget, and rounds
PROGRESS = 0.01  # of the gain
LARGEST_NESTED = 12  # nodes


@dataclass
class Island:
    """Each method tries a change, keeps it if it is fitter, and otherwise reverts."""

    map: Map
    step: float = FIRST_STEP
    finalists: list[tuple[Map, Floats]] = field(default_factory=list)  # of its last races
    record: float = -math.inf  # its best return in a retest
    idle_rounds: int = 0  # since then
    idle_share: float = 0.0  # of the budget, that those rounds took

    @property
    def is_stuck(self) -> bool:
        """Whether it has long made no progress."""
        return self.idle_rounds > IDLE_ROUNDS and self.idle_share > PATIENCE

    def improve(self, workshop: Workshop, forebears: Sequence[Map] = ()) -> Playing[None]:
        """One round of each kind, while there is time. An empty map begins by being wired.

        Edits of `forebears` are tried too: the way on may start from a map that had gone less far.
        """
        began = workshop.share
        kinds: list[Callable[[Workshop], Playing[None]]] = [
            *(partial(self.edit, parent=map) for map in forebears),
            *((self.edit, self.practise) if self.map.roots else ()),
        ]
        for kind in (*kinds, self.tune, self.trim):
            if workshop.share < LAST_ROUND:
                yield from kind(workshop)
        self.idle_rounds += 1
        self.idle_share += workshop.share - began

    def note_retest(self, returns: Floats, gain: float) -> None:
        """Take its map's returns on fresh episodes, which may set a record."""
        if returns.mean() - returns.std() / len(returns) ** 0.5 > self.record + PROGRESS * gain:
            self.record, self.idle_rounds, self.idle_share = float(returns.mean()), 0, 0.0

    def edit(self, workshop: Workshop, parent: Map | None = None) -> Playing[None]:
        """Add, remove or replace a branch, of its own map unless another is given."""
        parent, episodes = parent or self.map, workshop.count.episodes
        # Where episodes are plentiful, more children start in a shorter, extra heat.
        crowd, heats = (CROWD, 4) if episodes >= CROWD else (1, 3)
        if children := workshop.propose(parent, crowd * CHILDREN):
            maps = [self.map, *children]
            fitness = yield from self._contest(maps, workshop, episodes // crowd, heats)
            workshop.credit(parent, children, fitness[1:])

    def tune(self, workshop: Workshop) -> Playing[None]:
        """Graft on some terms that do nothing yet, tune all constants, and prune again."""
        grown = workshop.grafted(self.map)
        if not grown.tunable:
            return
        tuner = Tuner(grown, workshop.probes, self.step)
        ends_by = min(workshop.share + (TUNING if self.map.roots else FIRST_TUNING), LAST_ROUND)
        for left in reversed(range(GENERATIONS + int(len(grown.tunable) * GENERATIONS_A_CONSTANT))):
            is_last = left == 0 or workshop.share > ends_by
            returns = yield Trial(tuner.ask(workshop.generator), workshop.count.episodes, is_last)
            workshop.count.note(returns, workshop.share)
            tuner.tell(returns.mean(axis=1))
            tuner.retreat_if_lost(returns[0])
            if is_last:
                break
        self.step, tuned = tuner.step, Map(grown.tuned(tuner.average).roots)
        old = len(self.map.tunable)
        new = max(2, len(grown.tunable) - old)
        prunings = PRUNINGS if old else FIRST_PRUNINGS
        counts = [math.ceil(new * of_new + old * of_old) for of_new, of_old in prunings]
        pruner = Tuner(tuned, workshop.probes, self.step)  # the probes now show where it goes
        if maps := pruner.pruned(counts, workshop.vocabulary.most_nodes):
            # Tuning usually helps, so the least pruned map is the one to beat.
            yield from self._contest([*maps, self.map], workshop, _long_heat(workshop))

    def trim(self, workshop: Workshop) -> Playing[None]:
        """Remove the branches that seem to do least, wherever they are, while that pays."""
        before = None
        while FIRST_TRIM < workshop.share < LAST_ROUND and self.map is not before:
            before = self.map
            if before.size > SMALL and (maps := workshop.trimmed(before)):
                yield from self._contest([before, *maps], workshop, _long_heat(workshop))

    def practise(self, workshop: Workshop) -> Playing[None]:
        """Let one of the learners inside the map take a step. The map is not edited."""
        learners = [node for node in self.map.nodes if node.function in LEARNERS]
        if not learners:
            return
        generator, functions = workshop.generator, workshop.vocabulary.functions
        node = learners[generator.integers(len(learners))]
        pure = [f for f in functions if f.body and not f.remembers and f not in LEARNERS]
        inner = replace(INNER, functions=tuple(pure), most_nodes=LARGEST_NESTED)
        learner = LEARNERS[node.function]
        variants = learner.propose(
            node, generator, lambda map: Editor(map, inner, generator).edit()
        )
        maps = [self.map.replacing(node, variant) for variant in variants]
        returns = yield Trial(maps, 2 * workshop.count.episodes)
        fitness = returns.mean(axis=1) - workshop.price * np.array([map.cost for map in maps])
        fitness[
            [map.size > max(workshop.vocabulary.most_nodes, self.map.size) for map in maps]
        ] = -np.inf
        self.map = self.map.replacing(node, learner.update(variants, fitness))

    def _contest(
        self, maps: list[Map], workshop: Workshop, episodes: int, heats: int = 3
    ) -> Playing[Floats]:
        result = yield from race(maps, episodes, workshop.price, heats, workshop.risks)
        self.map = maps[result.finalists[0]]
        self.finalists += [
            (maps[at], row) for at, row in zip(result.finalists, result.returns, strict=True)
        ]
        return result.first_fitness


def _long_heat(workshop: Workshop) -> int:
    return max(FEWEST_EPISODES, 2 * workshop.count.episodes)
