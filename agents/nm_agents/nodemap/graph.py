"""Nodes and maps. Neither ever changes, so reverting an edit is keeping the old map."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from nm_agents.nodemap.language import (
    ACT,
    INPUT,
    NESTED,
    NUMBER,
    RECALL,
    Function,
    Type,
    constant,
    weighted,
)
from nm_envs.core.kernel import Floats
from nm_envs.errors import UsageError


class Node:
    """An instance of a function. Its parents are the nodes that give it its arguments."""

    __slots__ = ("function", "name", "parents", "state", "type", "weights")

    def __init__(
        self,
        function: Function,
        parents: Sequence["Node"] = (),
        name: str = "",
        weights: Sequence[float] = (),
        state: Any = None,
        type: Type | None = None,
    ) -> None:
        self.function = function
        self.parents = tuple(parents)
        self.name = name  # of its input, output or memory cell
        self.weights = tuple(map(float, weights))
        self.state = state  # what a learner keeps besides its weights; a nested node's map
        self.type: Type = type or function.gives

    def but(self, **changes: Any) -> "Node":
        """A node like this one, with some changes."""
        return Node(**{slot: getattr(self, slot) for slot in self.__slots__} | changes)

    def on(self, parents: Sequence["Node"]) -> "Node":
        """A node like this one with other parents, or itself if they are the same."""
        if tuple(parents) == self.parents:
            return self
        return Node(self.function, parents, self.name, self.weights, self.state, self.type)

    @property
    def is_tunable(self) -> bool:
        """Whether its weight is one of the map's constants."""
        return self.function in (weighted, RECALL) or (
            self.function is constant and self.type is NUMBER
        )

    @property
    def reads_input(self) -> bool:
        """Whether its name is an input's."""
        return self.function is INPUT or self.function is weighted


def number(value: float, type: Type = NUMBER) -> Node:
    """A constant."""
    return Node(constant, (), "", (float(value),), None, type)


def apply(function: Function, *parents: Node) -> Node:
    """A node of a function that needs nothing but its arguments."""
    return Node(function, parents)


def act(output: str, value: Node) -> Node:
    """A node that sets an output."""
    return Node(ACT, (value,), output)


def ancestry(roots: Iterable[Node]) -> list[Node]:
    """The roots and all that they depend on, each after its parents."""
    done: dict[Node, None] = {}
    waiting = [(root, False) for root in roots][::-1]
    while waiting:
        node, is_ready = waiting.pop()
        if is_ready or not node.parents:
            done[node] = None
        elif node not in done:
            waiting.append((node, True))
            waiting += [(parent, False) for parent in node.parents[::-1]]
    return list(done)


class Map:
    """A list of nodes, given by its roots: those that act, store, or lead nowhere."""

    def __init__(self, roots: Iterable[Node]) -> None:
        self.roots = tuple(roots)

    @cached_property
    def nodes(self) -> list[Node]:
        """Every node, each after its parents."""
        return ancestry(self.roots)

    @cached_property
    def size(self) -> int:
        """How many nodes it has, nested ones included."""
        return len(self.nodes) + sum(n.state.size for n in self.nodes if n.function is NESTED)

    @cached_property
    def cost(self) -> float:
        """The sum of all its nodes' costs, useful or not."""
        nested = sum(node.state.cost for node in self.nodes if node.function is NESTED)
        return float(sum(node.function.cost for node in self.nodes) + nested)

    @cached_property
    def outputs(self) -> dict[str, Node]:
        """The node that feeds each output that it sets."""
        return {root.name: root.parents[0] for root in self.roots if root.function is ACT}

    @cached_property
    def tunable(self) -> list[Node]:
        """The nodes that hold its constants."""
        return [node for node in self.nodes if node.is_tunable]

    @property
    def constants(self) -> Floats:
        """The weight of each tunable node."""
        return np.array([node.weights[0] for node in self.tunable], float)

    def rebuilt(self, change: Callable[[Node, Node], Node]) -> "Map":
        """A map of `change(old node, that node on its new parents)`, from the inputs on."""
        new: dict[Node, Node] = {}
        for node in self.nodes:
            new[node] = change(node, node.on([new[parent] for parent in node.parents]))
        return Map(new[root] for root in self.roots)

    def replacing(self, old: Node, new: Node) -> "Map":
        """The map in which what read `old` reads `new`, which may itself read `old`."""
        return self.rebuilt(lambda node, moved: new if node is old else moved)

    def setting(self, output: str, value: Node) -> "Map":
        """The map with one output set anew."""
        kept = [root for root in self.roots if root.function is not ACT or root.name != output]
        return Map([*kept, act(output, value)])

    def tuned(self, constants: Floats) -> "Map":
        """The same structure with other constants."""
        return Variant(self, constants)


class Variant(Map):
    """A map with other constants. It shares its original's tape, and makes nodes only if asked."""

    def __init__(self, original: Map, constants: Floats) -> None:
        self.original, self._constants = original, constants
        self.size, self.cost = original.size, original.cost

    @property
    def constants(self) -> Floats:
        return self._constants

    @cached_property
    def roots(self) -> tuple[Node, ...]:  # type: ignore[override]
        values = dict(zip(self.original.tunable, self._constants.tolist(), strict=True))
        return self.original.rebuilt(
            lambda old, node: node.but(weights=(values[old],)) if old in values else node
        ).roots


def check_types(node: Node) -> None:
    """Raise an error if a node is given a value that it cannot take."""
    takes = () if node.function is weighted else node.function.takes
    given = [parent.type for parent in node.parents]
    if len(given) != len(takes) or not all(map(Type.fits, given, takes)):
        wanted, got = (", ".join(each.name for each in types) for types in (takes, given))
        raise UsageError(f"{node.function.form or node.name} takes ({wanted}), not ({got})")
