"""One line of descent: a map, and the three ways in which it is improved."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from nm_agents.episodes import EpisodeCount
from nm_agents.nodemap.edits import Editor, plus
from nm_agents.nodemap.graph import Map, number
from nm_agents.nodemap.learners import LEARNERS
from nm_agents.nodemap.patterns import Patterns, patterns_of
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.reading import INNER
from nm_agents.nodemap.simplify import simplify
from nm_agents.nodemap.trials import Playing, Trial, race
from nm_agents.nodemap.tuning import Tuner
from nm_agents.nodemap.vocabulary import Vocabulary
from nm_envs.core.kernel import Floats

CHILDREN = 32
PROPOSALS = 3  # that patterns choose among, for each map that is tested
GENERATIONS = 8
FIRST_STEP = 0.2
SEEDLING = 1e-7  # a new term's coefficient: too small to matter, but not tidied away
LARGEST_NESTED = 12  # nodes


@dataclass
class Workshop:
    """What all islands share."""

    vocabulary: Vocabulary
    generator: np.random.Generator
    probes: Probes
    patterns: Patterns | None
    count: EpisodeCount
    price: float = 0.0  # the return that a unit of cost must earn
    share: float = 0.0  # of the budget, spent so far

    def editor(self, map: Map) -> Editor:
        """An editor of a map."""
        return Editor(map, self.vocabulary, self.generator, self.probes)

    def propose(self, parent: Map, count: int) -> list[Map]:
        """Edits of `parent`, or designs if it is empty, that all behave differently.

        Of those that behave alike, only the cheapest is worth a trial.
        """
        editor, inherited = self.editor(parent), patterns_of(parent)
        make = editor.edit if parent.roots else editor.design
        own = self.probes.behaviour(parent)
        found = {own: parent}
        for _ in range(3 * count):
            maps = [make() for _ in range(PROPOSALS if self.patterns else 1)]
            map = max(maps, key=lambda each: self._promise(each, inherited))
            behaviour = self.probes.behaviour(map)
            if behaviour not in found or map.cost < found[behaviour].cost:
                found[behaviour] = map
            if len(found) > count:
                break
        return [map for map in found.values() if map is not parent]

    def _promise(self, map: Map, inherited: set[str]) -> float:
        if self.patterns is None:
            return 0.0
        own = patterns_of(map)
        promise = self.patterns.promise(own - inherited, inherited - own)
        return promise + 0.1 * self.generator.standard_normal()

    def credit(self, parent: Map, maps: list[Map], fitness: Floats) -> None:
        """Score the patterns in which each map differs from the parent, by its rank."""
        if self.patterns is not None:
            inherited = patterns_of(parent)
            results = np.sign(fitness[:, None] - fitness).mean(axis=1)
            for map, result in zip(maps, results.tolist(), strict=True):
                own = patterns_of(map)
                self.patterns.credit(own - inherited, result)
                self.patterns.credit(inherited - own, -result)


@dataclass
class Island:
    """Each method tries a change, keeps it if it is fitter, and otherwise reverts."""

    map: Map
    step: float = FIRST_STEP
    born: float = 0.0  # the share of the budget spent by then
    finalists: list[tuple[Map, Floats]] = field(default_factory=list)  # of its last race

    def improve(self, workshop: Workshop) -> Playing[None]:
        """One round of each kind."""
        yield from self.edit(workshop)
        yield from self.practise(workshop)
        yield from self.tune(workshop)

    def edit(self, workshop: Workshop) -> Playing[None]:
        """Add, remove or replace a branch."""
        parent = self.map
        if children := workshop.propose(parent, CHILDREN):
            fitness = yield from self._contest(children, workshop, workshop.count.episodes)
            workshop.credit(parent, children, fitness)

    def tune(self, workshop: Workshop) -> Playing[None]:
        """Graft on some terms that do nothing yet, tune all constants, and prune again."""
        vocabulary, editor = workshop.vocabulary, workshop.editor(self.map)
        outputs = sum(output.is_searched for output in vocabulary.outputs)
        grown = self.map
        for _ in range(min(3 + 2 * outputs, 20)):
            output, term = editor.graft()
            total = grown.outputs.get(output.name) or number(output.centre)
            total = plus(total, SEEDLING * output.scale, term)
            grown = grown.setting(output.name, plus(total, SEEDLING * output.scale, number(1)))
        grown = simplify(grown)
        if not grown.tunable:
            return
        tuner = Tuner(grown, workshop.probes, self.step)
        for _ in range(GENERATIONS):
            returns = yield Trial(tuner.ask(workshop.generator), workshop.count.episodes)
            workshop.count.note(returns, workshop.share)
            tuner.tell(returns.mean(axis=1))
        self.step = tuner.step
        new = max(2, len(grown.tunable) - len(self.map.tunable))
        counts = [math.ceil(new * part) for part in (0.3, 0.6, 0.8, 1.0, 1.3)]
        maps = [map for map in tuner.pruned(counts) if map.size <= vocabulary.most_nodes]
        if maps:
            yield from self._contest(maps, workshop, 2 * workshop.count.episodes, heats=2)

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
        self, rivals: list[Map], workshop: Workshop, episodes: int, heats: int = 3
    ) -> Playing[Floats]:
        maps = [self.map, *rivals]
        result = yield from race(maps, episodes, workshop.price, heats)
        self.map = maps[result.finalists[0]]
        self.finalists += [
            (maps[at], row) for at, row in zip(result.finalists, result.returns, strict=True)
        ]
        return result.first_fitness[1:]
