"""A learning rule: a few node maps and a few settings."""

from collections.abc import Callable, Container, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from nm_agents.nodemap import library
from nm_agents.nodemap.graph import Map, Node, ancestry
from nm_agents.nodemap.graph import number as constant
from nm_agents.nodemap.interpreter import interpreter
from nm_agents.nodemap.language import BOOLEAN, NUMBER
from nm_agents.nodemap.reading import read_map
from nm_agents.nodemap.simplify import simplify
from nm_agents.nodemap.tape import tape_of
from nm_agents.nodemap.vocabulary import Input, Output, Vocabulary
from nm_agents.nodemap.writing import write_map
from nm_envs.core.kernel import Floats, inlined_kernel
from nm_envs.errors import UsageError, unknown
from nm_envs.options import number, whole_number

MOST_NODES = 100  # in a map that the master proposes
#: The output that changes each free number, and the inputs that are 0 while it is.
FREE_NUMBERS = {"add_a": ("a", "next_a", "agreement"), "add_b": ("b",)}

#: What rules are built from: nodemap's functions of plain numbers, less the periodic ones.
FUNCTIONS = (
    *(library.add, library.subtract, library.multiply, library.divide, library.absolute),
    *(library.sign, library.minimum, library.maximum, library.sqrt, library.less, library.choose),
)


class Setting(NamedTuple):
    """A number of a rule that is outside its maps. It is whole if `usual` is."""

    usual: float
    low: float
    high: float
    meaning: str
    cost: float = 0.0  # of each unit


@dataclass(frozen=True, eq=False)
class Form:
    """What all rules of one kind have in common."""

    kind: str
    vocabularies: dict[str, Vocabulary]  # by map
    settings: dict[str, Setting]
    meanings: dict[str, dict[str, str]]  # by map, of its inputs and outputs


def vocabulary(
    inputs: Mapping[str, str],
    outputs: Mapping[str, float],
    spans: Mapping[str, Any],
    favoured: Container[str],
) -> Vocabulary:
    """Inputs lie from 0 to 1 unless `spans` gives their bounds, or None for a flag."""

    def described(name: str) -> Input:
        span = spans.get(name, (0, 1))
        low, high = span or (0, 1)
        kind = NUMBER if span else BOOLEAN
        return Input(name, (low + high) / 2, (high - low) / 2, kind, 1 + 2 * (name in favoured))

    scaled = tuple(Output(name, scale=scale) for name, scale in outputs.items())
    return Vocabulary(tuple(map(described, inputs)), scaled, FUNCTIONS, MOST_NODES)


class Marks(NamedTuple):
    """How a rule did, by task."""

    curves: Floats  # its score in each tenth of the lifetime
    fitness: Floats


class Program(NamedTuple):
    """A map's tape, with registers by row and lane."""

    code: Any
    numbers: Floats
    registers: Floats


@cache
def executor() -> Callable[[Program, int], None]:
    """The kernel that runs a program on its first few lanes."""
    run = interpreter()

    @inlined_kernel
    def execute(program: Program, lanes: int) -> None:
        code, numbers, registers = program
        run(code, numbers, registers.reshape(registers.size), registers.shape[1], 0, lanes)

    return execute


@dataclass(frozen=True, eq=False)
class Rule:
    """It never changes. `to_json` spells it out exactly."""

    form: Form
    maps: dict[str, Map]
    settings: dict[str, float]

    @classmethod
    def from_json(cls, form: Form, parts: Mapping[str, Any]) -> "Rule":
        """The rule with these settings and maps. A map is text, or a list of its lines."""
        for name in parts:
            if name not in form.vocabularies | form.settings:
                raise unknown("part of a rule", name, [*form.vocabularies, *form.settings])
        settings: dict[str, float] = {}
        for name, (usual, low, high, *_) in form.settings.items():
            check = whole_number if isinstance(usual, int) else number
            settings[name] = check(name, parts.get(name, usual), low, high)
        maps = {
            name: _read(name, parts.get(name, ""), it) for name, it in form.vocabularies.items()
        }
        return cls(form, maps, settings)

    def to_json(self) -> dict[str, Any]:
        """Its settings, and the lines of its maps."""
        return self.settings | {name: text.splitlines() for name, text in self.texts.items()}

    @cached_property
    def texts(self) -> dict[str, str]:
        """Each map as equations."""
        return {name: write_map(it, self.form.vocabularies[name]) for name, it in self.maps.items()}

    @property
    def cost(self) -> float:
        """The sum of its nodes' costs, and of what its settings cost."""
        prices = (self.form.settings[name].cost * value for name, value in self.settings.items())
        return sum(map.cost for map in self.maps.values()) + sum(prices)

    def tidied(self) -> "Rule":
        """The rule without any free number that is never changed, or never used."""
        roots = [root for map in self.maps.values() for root in map.roots]
        for output, inputs in FREE_NUMBERS.items():
            others = [root for root in roots if root.name != output]
            is_changed = len(others) < len(roots)
            is_used = any(node.name in inputs for node in ancestry(others))
            if is_changed != is_used:
                maps = {name: _without(map, output, inputs) for name, map in self.maps.items()}
                return replace(self, maps=maps).tidied()
        return self

    def program(self, name: str, lanes: int) -> Program:
        """One of its maps, ready to run on so many lanes. Outputs that it does not set are 0."""
        tape = tape_of(self.maps[name], self.form.vocabularies[name])
        return Program(tape.code, tape.numbers, np.zeros((tape.registers, lanes)))

    def describe(self) -> str:
        """Its settings and equations, each map followed by the meaning of the names in it."""
        lines = [
            f"{name} = {value}  # {self.form.settings[name].meaning}"
            for name, value in self.settings.items()
        ]
        for name, map in self.maps.items():
            used = {node.name for node in map.nodes}
            lines += ["", f"# {name}", self.texts[name] or "# (empty)"]
            lines += [
                f"#   {word}: {it}" for word, it in self.form.meanings[name].items() if word in used
            ]
        return "\n".join(lines)


def _without(map: Map, output: str, inputs: tuple[str, ...]) -> Map:
    def zeroed(_: Node, node: Node) -> Node:
        return constant(0) if node.name in inputs else node

    return simplify(Map(root for root in map.roots if root.name != output).rebuilt(zeroed))


def _read(name: str, lines: Any, vocabulary: Vocabulary) -> Map:
    lines = [lines] if isinstance(lines, str) else lines
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise UsageError(f"{name} must be text, or a list of lines")
    try:
        map = read_map("\n".join(lines), vocabulary)
    except UsageError as error:
        raise UsageError(f"{name}, {error}") from None
    if foreign := [
        it
        for it in map.nodes
        if it.function.body and not it.function.body.__module__.startswith("nm_agents.")
    ]:
        raise UsageError(
            f"{name} uses {foreign[0].function.name}, which is not a built-in function"
        )
    if tape_of(map, vocabulary).cells:
        raise UsageError(f"{name} cannot have a memory of its own; keep numbers in `a` and `b`")
    if idle := [root for root in map.roots if root.name not in map.outputs or not root.parents]:
        outputs = ", ".join(vocabulary.output_at)
        raise UsageError(f"{name} has {len(idle)} line(s) that nothing uses; it can set {outputs}")
    return map
