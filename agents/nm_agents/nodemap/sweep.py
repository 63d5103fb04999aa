"""Running a map in the plainest way: pass over its nodes, and run any whose parents have run.

This is the definition of what a map does. The tape must agree with it bit for bit.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from nm_agents.nodemap.graph import Node
from nm_agents.nodemap.language import ACT, INPUT, NESTED, RECALL, STORE, settle, weighted


class Sweep:
    """One episode of a map, whose nodes may be listed in any order."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self.nodes = nodes
        self.values: dict[Node, Any] = {}  # of the nodes that have run in this step
        self.outputs: dict[str, float] = {}
        self._cells = {node.name: node.weights[0] for node in nodes if node.function is RECALL}

    def run(self, inputs: Mapping[str, float]) -> dict[str, float]:
        """Run a step to its end, and return the outputs."""
        for _ in self.one_by_one(inputs):
            pass
        return self.outputs

    def one_by_one(self, inputs: Mapping[str, float]) -> Iterator[Node]:
        """Run a step, and pause after each node."""
        previous, cells = self.values, dict(self._cells)
        self.values, self.outputs = {}, {}
        while len(self.values) < len(self.nodes):
            for node in self.nodes:
                if node not in self.values and all(each in self.values for each in node.parents):
                    self.values[node] = self._run(node, inputs, cells, previous.get(node, 0.0))
                    yield node

    def _run(
        self, node: Node, inputs: Mapping[str, float], cells: dict[str, float], previous: float
    ) -> Any:
        function, arguments = node.function, [self.values[parent] for parent in node.parents]
        if function is INPUT:
            return settle(inputs[node.name])
        if function is RECALL:
            return cells[node.name]
        if function is ACT or function is STORE:
            (self.outputs if function is ACT else self._cells)[node.name] = arguments[0]
            return arguments[0]
        if function is NESTED:
            inner = dict(zip(NESTED.parameters, arguments, strict=True))
            (result,) = Sweep(node.state.nodes).run(inner).values()
            return result
        if function is weighted:
            arguments = [settle(inputs[node.name])]
        weights = [node.weights] if function.weights else []
        return function(*[previous] * function.remembers, *arguments, *weights)
