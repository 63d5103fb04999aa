"""A map as a frozen policy. It is saved as its text, so what is printed is what runs."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from nm_agents.nodemap.graph import Node
from nm_agents.nodemap.reading import read_map
from nm_agents.nodemap.sweep import Sweep
from nm_agents.nodemap.wiring import Wiring
from nm_agents.nodemap.writing import write_map
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Actor, Policy
from nm_envs.core.kernel import Ints
from nm_envs.errors import UsageError
from nm_render.scene import Scene


class MapPolicy(Policy):
    """A map, with what its search learned on the way."""

    def __init__(
        self,
        interface: Interface,
        text: str,
        patterns: Sequence[Sequence[Any]] = (),
        sizes: Sequence[Sequence[Any]] = (),
    ) -> None:
        super().__init__(interface)
        self.wiring = Wiring(interface)
        self.text = text
        self.map = read_map(text, self.wiring.vocabulary)
        #: The best and the worst patterns, with their scores, best first.
        self.patterns = [(str(pattern), float(score)) for pattern, score in patterns]
        #: The best map at each size: its nodes, its mean return in training, and its text.
        self.sizes = [(int(size), float(mean), str(lines)) for size, mean, lines in sizes]
        self._sweep = Sweep(self.map.nodes)
        self._is_watched = False
        self._clock = 0

    def actor(self, episodes: Ints) -> Actor:
        return self.wiring.population([self.map])(np.zeros_like(episodes), episodes)

    def state(self) -> dict[str, Any]:
        return {
            "map": self.text.splitlines(),
            "patterns": [list(each) for each in self.patterns],
            "sizes": [list(each) for each in self.sizes],
        }

    def renamed(self, fields: Sequence[str]) -> "MapPolicy":
        """The same policy, with other names for the fields."""
        interface = self.interface.renamed(fields)
        old, new = self.wiring.vocabulary, Wiring(interface).vocabulary
        if len(old.inputs) != len(new.inputs):
            raise UsageError("clock and random are inputs already; choose other names for fields")
        names = dict(zip(old.input_at, new.input_at, strict=True))

        def rename(_: Node, node: Node) -> Node:
            return node.but(name=names[node.name]) if node.reads_input else node

        def rewrite(text: str) -> str:
            return write_map(read_map(text, old).rebuilt(rename), new)

        def respell(pattern: str) -> str:
            return re.sub(r"\w+(\[\d+\])?", lambda word: names.get(word[0], word[0]), pattern)

        patterns = [(respell(pattern), score) for pattern, score in self.patterns]
        sizes = [(size, mean, rewrite(text)) for size, mean, text in self.sizes]
        return MapPolicy(interface, rewrite(self.text), patterns, sizes)

    def describe(self) -> str:
        return "\n".join([*(f"# {note}" for note in self._notes()), self.text])

    def _notes(self) -> list[str]:
        notes = [f"{self.map.size} nodes"]
        outputs, wires = self.wiring.vocabulary.outputs, self.wiring.wires
        ranges: dict[str, list[str]] = {}
        for at, control in enumerate(self.interface.controls):
            if control.name not in self.map.outputs and wires.scores_at[at] >= 0:
                stem = outputs[wires.scores_at[at]].contest
                rule = f"is the first option with the highest {stem}; one that is not set is 0"
            elif control.name not in self.map.outputs:
                rule = f"is {outputs[at].centre:g}"
            elif control.levels:
                rule = f"is rounded, and kept from 0 to {control.levels - 1}"
            else:
                rule = f"is kept from {control.low:g} to {control.high:g}"
            if control.levels and control.low:
                rule += f"; then {control.low:g} is added"
            ranges.setdefault(rule, []).append(control.name)
        for rule, names in ranges.items():
            notes.append(f"{names[0] if len(names) == 1 else 'each of ' + ', '.join(names)} {rule}")
        if self.map.outputs.keys() & {node.name for node in self.map.nodes if node.reads_input}:
            notes.append("to the right of =, a name that is also a control means the observation")
        return notes + ["masked options are passed over"] * (self.interface.mask_at >= 0)

    def reset(self, episode: int | None = None) -> None:
        super().reset(episode)
        self._sweep, self._clock = Sweep(self.map.nodes), 0

    def __call__(self, observation: Any) -> Any:
        action = super().__call__(observation)
        if self._is_watched:
            row = self.interface.row(observation)[None]
            inputs = self.wiring.rows(row, np.array([self._clock]), self._episodes - 1)[0].tolist()
            self._sweep.run(dict(zip(self.wiring.vocabulary.input_at, inputs, strict=True)))
        self._clock += 1
        return action

    def scene(self) -> Scene:
        """The graph. From the first call of this on, it shows the values of the latest step."""
        from nm_agents.nodemap.picture import map_scene

        self._is_watched = True
        return map_scene(self.map, self._sweep.values)
