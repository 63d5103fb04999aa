"""Random designs, and random edits that add, remove and replace branches. All are well typed."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count

import numpy as np

from nm_agents.nodemap.branches import Grower, NoBranch
from nm_agents.nodemap.graph import Map, Node, apply, number
from nm_agents.nodemap.language import (
    ACT,
    NUMBER,
    RECALL,
    STORE,
    Function,
    Type,
    constant,
    weighted,
)
from nm_agents.nodemap.library import add, multiply, subtract
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.simplify import rounded, simplify
from nm_agents.nodemap.vocabulary import Output, Vocabulary

MOST_DESIGNED = 8  # outputs that a new design sets
ATTEMPTS = 60
DRAFTS = 3

#: Guesses how well a map would do. Given one, an editor keeps the most promising of a few drafts.
Promise = Callable[[Map], float]


def plus(total: Node, factor: float, term: Node) -> Node:
    """`total + factor * term`."""
    return apply(add, total, apply(multiply, number(factor), term))


class Editor:
    """Edits one map. Probes tell it how large each node's values are, so that changes fit."""

    def __init__(
        self,
        map: Map,
        vocabulary: Vocabulary,
        generator: np.random.Generator,
        probes: Probes | None = None,
    ) -> None:
        self.map, self.vocabulary = map, vocabulary
        self.grower = Grower(vocabulary, generator)
        self._chance = self.grower.chance
        self._moments = probes.moments(map) if probes else {}
        self._outputs = [output for output in vocabulary.outputs if output.is_searched]
        self._values = [node for node in map.nodes if node.function not in (ACT, STORE)]
        self._numbers = [node for node in self._values if node.type is NUMBER]
        self._reusable = [
            (node, self._size(node))
            for node in self._values
            if node.parents or node.function is RECALL
            if node.function not in (add, subtract) or node in map.outputs.values()
        ]
        self._edits: dict[Callable[[], Map], float] = {
            self._add_to_output: 4,
            self._add_inside: 1,
            self._remove: 2,
            self._replace: 1.5,
            self._blend: 1,
            self._wrap: 2,
            self._swap_function: 0.5,
            self._modulate: 1,
            self._nudge: 5,
            self._remember: 2 if RECALL in vocabulary.functions else 0,
        }

    def design(self, promise: Promise | None = None) -> Map:
        """A new map: a few terms for each of a few outputs."""
        return self._first_that_fits(self._design, promise) or Map(())

    def edit(self, promise: Promise | None = None) -> Map:
        """The map with one change, tidied. It is the map itself if no change fits."""
        return self._first_that_fits(self._change, promise) or self.map

    def removal(self) -> Map:
        """The map without one branch or one function."""
        return self._first_that_fits(self._remove, None) or self.map

    def graft(self) -> tuple[Output, Node]:
        """A term that might be worth adding to an output."""
        self.grower.pool = self._reusable
        try:
            return self._any_output(), self.grower.term()
        except NoBranch:
            return self._any_output(), self.grower.branch(NUMBER, 0)

    def _first_that_fits(self, make: Callable[[], Map], promise: Promise | None) -> Map | None:
        drafts: list[Map] = []
        for _ in range(ATTEMPTS):
            with suppress(NoBranch):
                drafts.append(make())
            if len(drafts) >= (DRAFTS if promise else 1):
                made, drafts = simplify(max(drafts, key=promise or id)), []
                if made.size <= self.vocabulary.most_nodes:
                    return made
        return None

    def _change(self) -> Map:
        self.grower.pool = self._reusable
        return self._chance.choices(list(self._edits), list(self._edits.values()))[0]()

    def _design(self) -> Map:
        chance, grower, map = self._chance, self.grower, Map(())
        grower.pool = ()
        most = min(len(self._outputs), MOST_DESIGNED)
        for output in chance.sample(self._outputs, chance.randint((most + 1) // 2, most)):
            total = number(output.centre)
            if chance.random() < 0.4:
                total = plus(total, output.scale, number(round(chance.uniform(-1, 1), 1)))
            for later in range(chance.randint(1, 3)):
                factor = grower.coefficient(0.01 if later else 0.2)
                total = plus(total, output.scale * factor, grower.term())
            map = map.setting(output.name, total)
            grower.pool = [(node, 1.0) for node in map.nodes if node.type is not NUMBER]
        return map

    def _size(self, node: Node) -> float:
        mean, spread = self._moments.get(node, (0.0, 1.0))
        return spread or abs(mean) or 1.0

    def _any_output(self) -> Output:
        if self.map.outputs and self._chance.random() < 0.5:
            return self.vocabulary.output(self._chance.choice(list(self.map.outputs)))
        return self._chance.choice(self._outputs)

    def _target(self, nodes: list[Node]) -> Node:
        """One of the nodes. New branches may then read only what does not depend on it."""
        if not nodes:
            raise NoBranch
        target = self._chance.choice(nodes)
        later = {target}
        later.update(node for node in self.map.nodes if not later.isdisjoint(node.parents))
        self.grower.pool = [each for each in self._reusable if each[0] not in later]
        return target

    def _replaceable(self) -> list[Node]:
        return [node for node in self._values if node.function is not RECALL]

    def _wanted(self, node: Node) -> Type:
        """The widest type that all the node's readers take."""
        wanted = [
            kind
            for reader in self.map.nodes
            for parent, kind in zip(reader.parents, reader.function.takes, strict=False)
            if parent is node
        ]
        return next((a for a in wanted if all(a.fits(b) for b in wanted)), node.type)

    def _add_to_output(self) -> Map:
        output = self._any_output()
        total = self.map.outputs.get(output.name) or number(output.centre)
        size = max(output.scale, self._size(total))
        return self.map.setting(
            output.name, plus(total, size * self.grower.coefficient(0.005), self.grower.term())
        )

    def _add_inside(self) -> Map:
        stored = [root.parents[0] for root in self.map.roots if root.function is STORE]
        inside = [
            parent
            for node in self._values
            if node.function not in (add, subtract)
            for parent in node.parents
        ]
        node = self._target([each for each in inside + stored if each.type is NUMBER])
        term = self.grower.term() if self._chance.random() < 0.7 else number(1)
        return self.map.replacing(
            node, plus(node, self._size(node) * self.grower.coefficient(0.01), term)
        )

    def _remove(self) -> Map:
        node = self._target(self._values)
        wanted = self._wanted(node)
        heirs = [parent for parent in node.parents if parent.type.fits(wanted)]
        if heirs and self._chance.random() < 0.6:
            return self.map.replacing(node, self._chance.choice(heirs))
        if wanted is not NUMBER:
            raise NoBranch
        mean, spread = self._moments.get(node, (0.0, 0.0))
        has_mean = node.function is not constant and abs(mean) > spread / 100
        keeps_mean = has_mean and self._chance.random() < 0.5
        return self.map.replacing(node, number(rounded(mean, 3) * keeps_mean))

    def _replace(self) -> Map:
        node = self._target(self._replaceable())
        if node.function is weighted and self._chance.random() < 0.5:
            old, new = self.vocabulary.input(node.name), self.grower.any_input()
            gain = node.weights[0] * old.scale / new.scale
            return self.map.replacing(node, Node(weighted, (), new.name, (rounded(gain, 3),)))
        wanted = self._wanted(node)
        if wanted is not NUMBER:
            return self.map.replacing(node, self.grower.branch(wanted))
        factor = rounded(self._size(node) * self.grower.coefficient(0.3), 3)
        return self.map.replacing(node, plus(number(0), factor, self.grower.term()))

    def _blend(self) -> Map:
        """Move part of an input's weight to another, which may be of the same unit."""
        node = self._target([each for each in self._values if each.function is weighted])
        other = Node(weighted, (), self.grower.any_input().name, node.weights)
        share = self._chance.choice((0.5, round(self._chance.random(), 1)))
        return self.map.replacing(node, plus(node, share, apply(subtract, other, node)))

    def _wrap(self) -> Map:
        """Pass a value through a new function, at a size that suits it."""
        node = self._target([each for each in self._values if each.function is not constant])
        makers = self.grower.makers(self._wanted(node))
        function = self.grower.pick([f for f in makers if _slots(f, node)])
        slot = self._chance.choice(_slots(function, node))
        size = rounded(self._size(node), 1) if node.type is NUMBER else 1.0
        if 0.5 <= size <= 2:
            return self.map.replacing(node, self.grower.node(function, {slot: node}))
        wrapped = self.grower.node(function, {slot: apply(multiply, number(1 / size), node)})
        return self.map.replacing(node, apply(multiply, number(size), wrapped))

    def _swap_function(self) -> Map:
        node = self._target([n for n in self._values if n.parents and n.function is not add])
        makers = self.grower.makers(self._wanted(node))
        takes = node.function.takes
        function = self.grower.pick([f for f in makers if f.takes == takes and f != node.function])
        return self.map.replacing(node, self.grower.node(function, dict(enumerate(node.parents))))

    def _modulate(self) -> Map:
        """Multiply a value by something near 1."""
        if multiply not in self.vocabulary.functions:
            raise NoBranch
        node = self._target(self._numbers)
        factor = plus(number(1), self.grower.coefficient(0.3) / 2, self.grower.term())
        return self.map.replacing(node, apply(multiply, node, factor))

    def _nudge(self) -> Map:
        if not self.map.tunable:
            raise NoBranch
        chance, constants = self._chance, self.map.constants
        for index in chance.choices(range(len(constants)), k=chance.choice((1, 1, 2, 3))):
            spread = 1.5 * 0.02 ** chance.random()
            factor = chance.lognormvariate(0, spread) * (-1 if chance.random() < 0.05 else 1)
            constants[index] = rounded((constants[index] or 0.1) * factor, 3)
        return self.map.tuned(constants)

    def _remember(self) -> Map:
        """Make a cell that moves towards some value, and let it add to or multiply another."""
        chance, node = self._chance, self._target(self._numbers)
        taken = {each.name for each in self.map.nodes if each.function is RECALL}
        name = next(name for n in count(1) if (name := f"m{n}") not in taken)
        kept = chance.choice((0.0, 1.0, round(chance.uniform(0.3, 0.97), 2), 0.5, 0.7))
        if chance.random() < 0.5 or multiply not in self.vocabulary.functions:
            cell, goal = Node(RECALL, (), name, (0.0,)), self.grower.term()
            reader = plus(node, self._size(node) * self.grower.coefficient(), cell)
        else:
            first = rounded(30 ** chance.random(), 2)
            cell = Node(RECALL, (), name, (first,))
            goal = number(chance.choice((0, rounded(0.03 ** chance.random(), 2))))
            reader = apply(multiply, node, cell)
        update = plus(apply(multiply, number(kept), cell), (1 - kept) or 0.1, goal)
        return Map([*self.map.replacing(node, reader).roots, Node(STORE, (update,), name)])


def _slots(function: Function, node: Node) -> list[int]:
    """The arguments of a function that a node could be."""
    usual = function.usual or (None,) * len(function.takes)
    return [
        index
        for index, wanted in enumerate(function.takes)
        if node.type.fits(wanted) and usual[index] is None
    ]
