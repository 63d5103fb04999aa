"""One line of descent: a map, and the three ways in which it is improved."""

import math
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from nm_agents.episodes import EpisodeCount
from nm_agents.nodemap.edits import Editor, plus
from nm_agents.nodemap.graph import Map, Variant, apply, number
from nm_agents.nodemap.library import add
from nm_agents.nodemap.learners import LEARNERS
from nm_agents.nodemap.patterns import Patterns, patterns_of
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.reading import INNER
from nm_agents.nodemap.simplify import simplify
from nm_agents.nodemap.trials import Playing, Trial, race
from nm_agents.nodemap.tuning import Tuner
from nm_agents.nodemap.vocabulary import Vocabulary
from nm_envs.core.kernel import Floats

CHILDREN, CROWD = 24, 4
CURIOSITY = 0.1  # noise on what patterns promise
FEWEST_GRAFTS, GRAFTS_AN_OUTPUT, MOST_GRAFTS = 3, 2, 20
# Terms to remove: for each one grafted, and for each that was there before.
PRUNINGS = ((0.3, 0), (0.55, 0), (0.8, 0), (1, 0.1), (1, 0.25), (1, 0.45))
GENERATIONS, GENERATIONS_A_CONSTANT = 8, 0.25
FIRST_TUNING, TUNING, LAST_ROUND = 0.25, 0.06, 0.95  # shares of the budget
MOST_WIRED = 500  # pairs of an input and an output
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
            map = make(self.patterns and partial(self._promise, self.patterns, inherited))
            behaviour = self.probes.behaviour(map)
            if behaviour not in found or map.cost < found[behaviour].cost:
                found[behaviour] = map
            if len(found) > count:
                break
        return [map for map in found.values() if map is not parent]

    def _promise(self, patterns: Patterns, inherited: set[str], map: Map) -> float:
        own = inherited if isinstance(map, Variant) else patterns_of(map)
        promise = patterns.promise(own - inherited, inherited - own)
        return promise + CURIOSITY * self.generator.standard_normal()

    def grafted(self, map: Map) -> Map:
        """The map with new terms too small to matter. An empty one gets every input, if few."""
        editor, inputs = self.editor(map), self.vocabulary.inputs
        outputs = [output for output in self.vocabulary.outputs if output.is_searched]
        usual = [source for source in inputs if source.appeal >= 0.5]
        if not map.roots and len(usual) * len(outputs) <= MOST_WIRED:
            grafts = [(out, editor.grower.reading(each)) for out in outputs for each in usual]
        else:
            count = min(FEWEST_GRAFTS + GRAFTS_AN_OUTPUT * len(outputs), MOST_GRAFTS)
            grafts = [editor.graft() for _ in range(count)]
        map = self.probes.balanced(map)
        for output, term in grafts:
            total = map.outputs.get(output.name) or number(output.centre)
            total = plus(total, SEEDLING * output.scale, apply(add, term, number(0.1)))
            map = map.setting(output.name, total)
        return simplify(map)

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
    step: float = field(default_factory=lambda: FIRST_STEP)
    born: float = 0.0  # the share of the budget spent by then
    finalists: list[tuple[Map, Floats]] = field(default_factory=list)  # of its last race

    def improve(self, workshop: Workshop) -> Playing[None]:
        """One round of each kind."""
        if self.map.roots:
            yield from self.edit(workshop)
            yield from self.practise(workshop)
        yield from self.tune(workshop)

    def edit(self, workshop: Workshop) -> Playing[None]:
        """Add, remove or replace a branch."""
        parent, episodes = self.map, workshop.count.episodes
        # Where episodes are plentiful, more children start in a shorter, extra heat.
        crowd, heats = (CROWD, 4) if episodes >= CROWD else (1, 3)
        if children := workshop.propose(parent, crowd * CHILDREN):
            fitness = yield from self._contest(children, workshop, episodes // crowd, heats)
            workshop.credit(parent, children, fitness)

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
            if is_last:
                break
        self.step, tuned = tuner.step, Map(grown.tuned(tuner.centre).roots)
        old = len(self.map.tunable)
        new = max(2, len(grown.tunable) - old)
        counts = [math.ceil(new * of_new + old * of_old) for of_new, of_old in PRUNINGS]
        pruner = Tuner(tuned, workshop.probes, self.step)  # the probes now show where it goes
        if maps := pruner.pruned(counts, workshop.vocabulary.most_nodes):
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
