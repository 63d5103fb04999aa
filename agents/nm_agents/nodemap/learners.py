"""Nodes that learn from reward by themselves, with no edit to the map around them.

A learner proposes variants of its node, is told what the map earned with each, and gives back a
new node. All that it knows is in that node, so an edit elsewhere keeps it and a revert restores it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nm_agents.nodemap.graph import Map, Node, act, apply
from nm_agents.nodemap.language import INPUT, NESTED, NOT_ZERO, Function, Number, Weights, function
from nm_agents.nodemap.library import add, multiply, subtract
from nm_envs.core.kernel import Floats

UNITS, KNOTS, VARIANTS = 2, 5, 12
DIGITS = 3  # decimals kept of a weight, so that a printed map stays short

#: Edits a nested map, whose inputs are `a` and `b` and whose output is `result`.
Edit = Callable[[Map], Map]


@function(cost=6, weights=4 * UNITS)
def network(a: Number, b: Number, weights: Weights) -> Number:
    """A neural network with one hidden layer. A unit's weights are: a's, b's, its bias, its own."""
    total = 0.0
    for unit in range(0, len(weights), 4):
        drive = weights[unit] * a + weights[unit + 1] * b + weights[unit + 2]
        total += weights[unit + 3] * math.tanh(drive)
    return total if max(a, b) < NOT_ZERO else NOT_ZERO


@function(cost=5, weights=KNOTS)
def genetic(a: Number, weights: Weights) -> Number:
    """A curve through the genes, which are its heights at even steps from -1 to 1."""
    place = (min(max(a, -1.0), 1.0) + 1) / 2 * (len(weights) - 1)
    knot = min(int(place), len(weights) - 2)
    height = weights[knot] + (weights[knot + 1] - weights[knot]) * (place - knot)
    return height if a < NOT_ZERO else NOT_ZERO


class Learner(NamedTuple):
    """How a kind of node begins and learns. The first variant proposed is the node as it is."""

    start: Callable[[list[Node], np.random.Generator], Node]  # from its parents
    propose: Callable[[Node, np.random.Generator, Edit], list[Node]]
    update: Callable[[list[Node], Floats], Node]  # from the variants and their fitness


def _with_weights(node: Node, weights: Floats) -> Node:
    return node.but(weights=weights.round(DIGITS).tolist())


def _start_network(parents: list[Node], generator: np.random.Generator) -> Node:
    return _with_weights(Node(network, parents), generator.normal(0, 0.7, network.weights))


def _jitter_network(node: Node, generator: np.random.Generator, _: Edit) -> list[Node]:
    jitter = (node.state or 0.3) * generator.standard_normal((VARIANTS // 2, network.weights))
    return [node, *(_with_weights(node, node.weights + row) for row in [*jitter, *-jitter])]


def _move_network(variants: list[Node], fitness: Floats) -> Node:
    """An evolution strategy. Its state is its step, which grows while many variants do better."""
    best = np.argsort(-fitness, kind="stable")[: VARIANTS // 4]
    step = (variants[0].state or 0.3) * math.exp(np.mean(fitness[1:] > fitness[0]) - 0.25)
    mean = np.mean([variants[index].weights for index in best], axis=0)
    return _with_weights(variants[0], mean).but(state=min(max(step, 0.01), 1.0))


def _start_genetic(parents: list[Node], generator: np.random.Generator) -> Node:
    return _with_weights(Node(genetic, parents), generator.normal(0, 0.7, KNOTS))


def _breed(node: Node, generator: np.random.Generator, _: Edit) -> list[Node]:
    """A genetic algorithm: uniform crossover and mutation. Its state is the surviving genomes."""
    genomes: Floats = np.array(node.state or [node.weights])
    mothers, fathers = genomes[generator.integers(len(genomes), size=(2, VARIANTS))]
    children: Floats = np.where(generator.random(mothers.shape) < 0.5, mothers, fathers)
    children += generator.normal(0, 0.4, children.shape) * (generator.random(children.shape) < 0.4)
    return [node, *(_with_weights(node, child) for child in children)]


def _select(variants: list[Node], fitness: Floats) -> Node:
    best: list[int] = np.argsort(-fitness, kind="stable")[: VARIANTS // 3].tolist()
    return variants[best[0]].but(state=tuple(variants[index].weights for index in best))


def _start_nested(parents: list[Node], generator: np.random.Generator) -> Node:
    first = (add, subtract, multiply)[generator.integers(3)]
    inner = Map([act("result", apply(first, Node(INPUT, name="a"), Node(INPUT, name="b")))])
    return Node(NESTED, parents, state=inner)


def _edit_nested(node: Node, _: np.random.Generator, edit: Edit) -> list[Node]:
    return [node, *(node.but(state=edit(node.state)) for _ in range(VARIANTS))]


def _keep_best(variants: list[Node], fitness: Floats) -> Node:
    return variants[int(np.argmax(fitness))]


LEARNERS: dict[Function, Learner] = {
    network: Learner(_start_network, _jitter_network, _move_network),
    genetic: Learner(_start_genetic, _breed, _select),
    NESTED: Learner(_start_nested, _edit_nested, _keep_best),
}
