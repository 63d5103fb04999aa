"""What maps may read, set and be made of."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from nm_agents.nodemap.language import NUMBER, RECALL, Function, Type
from nm_agents.nodemap.library import STANDARD

MOST_NODES = 2000


class Input(NamedTuple):
    """A number that a map can read. It is usually within `scale` of `centre`."""

    name: str  # a Python expression, such as `speed`, `obs[2]` or `cell == 5`
    centre: float = 0.0
    scale: float = 1.0
    type: Type = NUMBER
    appeal: float = 1.0  # how often a search tries it, beside the others


class Output(NamedTuple):
    """A number that a map can set. Left alone it is `centre`; `scale` is a large change to it."""

    name: str
    centre: float = 0.0
    scale: float = 1.0
    is_clipped: bool = False  # whether values beyond `scale` from the centre all act alike
    contest: str = ""  # of outputs that share this name, all that matters is which is largest
    is_searched: bool = True


@dataclass(frozen=True)
class Vocabulary:
    """With RECALL among the functions, a search may make memory cells."""

    inputs: tuple[Input, ...]
    outputs: tuple[Output, ...]
    functions: tuple[Function, ...] = (*STANDARD, RECALL)
    most_nodes: int = 200

    @cached_property
    def input_at(self) -> dict[str, int]:
        """Each input's position, by name."""
        return {each.name: index for index, each in enumerate(self.inputs)}

    @cached_property
    def output_at(self) -> dict[str, int]:
        """Each output's position, by name."""
        return {each.name: index for index, each in enumerate(self.outputs)}

    def input(self, name: str) -> Input:
        """The input of this name."""
        return self.inputs[self.input_at[name]]

    def output(self, name: str) -> Output:
        """The output of this name."""
        return self.outputs[self.output_at[name]]
