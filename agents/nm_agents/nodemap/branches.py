"""Growing random branches of a wanted type."""

import random
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from nm_agents.nodemap.graph import Node, apply, number
from nm_agents.nodemap.language import (
    BOOLEAN,
    INPUT,
    INTEGER,
    NUMBER,
    Function,
    Type,
    weighted,
)
from nm_agents.nodemap.learners import LEARNERS
from nm_agents.nodemap.library import add, multiply, subtract
from nm_agents.nodemap.simplify import rounded
from nm_agents.nodemap.vocabulary import Input, Vocabulary

DEPTHS = (12, 7, 1)  # how often a term is an input, one function deep, or two
DEEPEST = 6  # a type with no leaves must be reachable within this many functions


class NoBranch(Exception):  # noqa: N818
    """The vocabulary has no way to make a value of some type."""


class Grower:
    """Makes branches whose values are roughly within [-1, 1].

    `pool` holds the nodes that a branch may read, with the typical size of each one's value.
    """

    def __init__(self, vocabulary: Vocabulary, generator: np.random.Generator) -> None:
        self.vocabulary = vocabulary
        self._generator = generator
        self.chance = random.Random(int(generator.integers(2**63)))  # quicker for single draws
        self.pool: Sequence[tuple[Node, float]] = ()
        self._appeal = list(accumulate(each.appeal for each in vocabulary.inputs))
        self._makers: dict[str, list[Function]] = {}

    def makers(self, wanted: Type) -> list[Function]:
        """The functions that give a type. Sums are left out, as edits make their own."""
        if wanted.name not in self._makers:
            self._makers[wanted.name] = [
                function
                for function in self.vocabulary.functions
                if function.takes or function.body
                if function.gives.fits(wanted) and function not in (add, subtract)
            ]
        return self._makers[wanted.name]

    def pick(self, functions: Sequence[Function]) -> Function:
        """One of the functions; the cheaper, the likelier."""
        if not functions:
            raise NoBranch
        return self.chance.choices(functions, [max(f.cost, 0.25) ** -2 for f in functions])[0]

    def any_input(self) -> Input:
        """An input, by its appeal."""
        return self.chance.choices(self.vocabulary.inputs, cum_weights=self._appeal)[0]

    def reading(self, source: Input, is_centred: bool = True) -> Node:
        """An input divided by its scale."""
        leaf = Node(weighted, (), source.name, (1 / source.scale,))
        if is_centred and source.centre:
            return apply(subtract, leaf, number(source.centre / source.scale))
        return leaf

    def coefficient(self, smallest: float = 0.1) -> float:
        """A factor of either sign, often a round one."""
        chance = self.chance
        if chance.random() < 0.3:
            return chance.choice((1, 1, 0.5, 2)) * chance.choice((-1, 1))
        return rounded(2 * (smallest / 2) ** chance.random(), 2) * chance.choice((-1, 1))

    def branch(self, wanted: Type = NUMBER, depth: int = 1) -> Node:
        """A branch with up to `depth` functions in a row, or more if its type needs them."""
        chance = self.chance
        if depth < -DEEPEST:
            raise NoBranch
        if wanted is NUMBER:
            if depth <= 0 or not self.makers(wanted):
                return self._number_leaf()
        else:
            known = [node for node, _ in self.pool if node.type.fits(wanted)]
            if known and chance.random() < 0.7:
                return chance.choice(known)
            source = self.any_input()
            if source.type.fits(wanted) and chance.random() < 0.7:
                return Node(INPUT, name=source.name, type=source.type)
            if wanted is INTEGER and chance.random() < 0.7:
                return number(chance.randrange(3), INTEGER)
        makers = self.makers(wanted)
        if depth <= 0 and wanted is BOOLEAN:
            makers = [function for function in makers if BOOLEAN not in function.takes]
        return self.node(self.pick(makers), {}, depth)

    def node(self, function: Function, given: dict[int, Node], depth: int = 1) -> Node:
        """A node of a function, with branches for the arguments that are not given."""
        chance, parents = self.chance, []
        for index, wanted in enumerate(function.takes):
            usual = function.usual[index] if function.usual else None
            if index in given:
                parents.append(given[index])
            elif usual is not None and wanted is NUMBER:
                parents.append(number(rounded(usual * chance.lognormvariate(0, 0.6), 2)))
            elif wanted is NUMBER and index and function is not multiply and chance.random() < 0.4:
                parents.append(number(chance.choice((0, round(chance.uniform(-1, 1), 2)))))
            else:
                parents.append(self.branch(wanted, depth - 1))
        if function in LEARNERS:
            return LEARNERS[function].start(parents, self._generator)
        weights = [round(chance.gauss(0, 1), 2) for _ in range(function.weights)]
        return Node(function, parents, weights=weights)

    def term(self) -> Node:
        """A branch to add to a sum: most often, just an input."""
        return self.branch(NUMBER, self.chance.choices((0, 1, 2), DEPTHS)[0])

    def _number_leaf(self) -> Node:
        if self.pool and self.chance.random() < 0.15:
            node, size = self.chance.choice(self.pool)
            if node.type.fits(NUMBER) and size > 1e-9:
                return (
                    node if 0.3 < size < 3 else apply(multiply, number(rounded(1 / size, 1)), node)
                )
        return self.reading(self.any_input(), self.chance.random() < 0.75)
