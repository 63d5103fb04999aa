"""What the islands of a search share, and the maps that it offers them to try."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from nm_agents.episodes import EpisodeCount
from nm_agents.nodemap.edits import Editor, plus
from nm_agents.nodemap.graph import Map, Variant, apply, number
from nm_agents.nodemap.library import add
from nm_agents.nodemap.patterns import Patterns, patterns_of
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.simplify import simplify
from nm_agents.nodemap.vocabulary import Vocabulary
from nm_envs.core.kernel import Floats

CURIOSITY = 0.1  # noise on what patterns promise
FEWEST_GRAFTS, GRAFTS_AN_OUTPUT, MOST_GRAFTS = 1, 2, 20
MOST_WIRED = 500  # pairs of an input and an output
TRIMS = (0.9, 0.8, 0.65, 0.5)  # shares of a map's cost to trim it to
CUTS_A_TRIM, CUTS_TRIED = 4, 16
RISK = 0.5  # the share of the gain that is forecast to go with each unit of change in the deeds
SEEDLING = 1e-7  # a new term's coefficient: too small to matter, but not tidied away


@dataclass
class Workshop:
    """What all islands share."""

    vocabulary: Vocabulary
    generator: np.random.Generator
    probes: Probes
    patterns: Patterns | None
    count: EpisodeCount
    gain: float = 0.0  # of the best map's return over a fairly good random design's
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
        promise = partial(self._promise, self.patterns, inherited) if self.patterns else None
        found = {self.probes.behaviour(parent): parent}
        for _ in range(3 * count):
            map = make(promise)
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

    def risks(self, maps: list[Map]) -> Floats:
        """A forecast of the return that each map loses by acting unlike the first."""
        usual = self.probes.deeds(maps[0])
        return np.array([RISK * self.gain * self._unlikeness(map, usual) for map in maps])

    def _unlikeness(self, map: Map, deeds: Floats) -> float:
        return float(np.abs(self.probes.deeds(map) - deeds).mean())

    def trimmed(self, map: Map) -> list[Map]:
        """Ever cheaper maps, made by the removals that change the least on the probes."""
        wanted, found, smaller = self.probes.deeds(map), [], map
        for share in TRIMS:
            for _ in range(CUTS_A_TRIM):
                if smaller.cost > share * map.cost:
                    smaller = self._gentlest_cut(smaller, wanted)
            found.append(smaller)
        return [each for each in dict.fromkeys(found) if each is not map]

    def _gentlest_cut(self, map: Map, wanted: Floats) -> Map:
        harm = partial(self._unlikeness, deeds=wanted)
        editor, done = self.editor(map), harm(map)
        cuts = [cut for _ in range(CUTS_TRIED) if (cut := editor.removal()).cost < map.cost]
        return min(cuts, key=lambda cut: (harm(cut) - done) / (map.cost - cut.cost), default=map)

    def credit(self, parent: Map, maps: list[Map], fitness: Floats) -> None:
        """Score the patterns in which each map differs from the parent, by its rank."""
        if self.patterns is not None:
            inherited = patterns_of(parent)
            results = np.sign(fitness[:, None] - fitness).mean(axis=1)
            for map, result in zip(maps, results.tolist(), strict=True):
                own = patterns_of(map)
                self.patterns.credit(own - inherited, result)
                self.patterns.credit(inherited - own, -result)
