"""A map as a Python file that needs only NumPy. Its functions are the declared ones' own source."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from itertools import count
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Dict, Discrete, Tuple

from nm_agents.nodemap.graph import Map, Node
from nm_agents.nodemap.language import (
    ACT,
    INPUT,
    NESTED,
    RECALL,
    STORE,
    Function,
    constant,
    evaluate,
    settle,
    weighted,
)
from nm_agents.nodemap.policy import MapPolicy
from nm_agents.nodemap.wiring import CLOCK, RANDOM, chance
from nm_envs.errors import UsageError

TEMPLATE = '''\
"""A node map from nm-envs. Call `reset()` when an episode starts, then `policy(observation)`."""

{description}

{imports}


class Policy:
    def __init__(self):
        self.reset(0)
        self.has_begun = False

    def reset(self, episode=None):
        self.episode = self.episode + self.has_begun if episode is None else episode
        self.has_begun, self.clock, self.memory = True, 0, {memory}

    def __call__(self, observation):
        numbers = np.concatenate([np.ravel(part) for part in [{parts}]])
        field = [settle(number) for number in numbers.astype(np.float32).tolist()]
        memory = list(self.memory)
{body}
        self.has_begun, self.clock = True, self.clock + 1
        return {action}


def quantity(value, centre, low, high):
    return float(np.float32(min(max(centre if value == NOT_ZERO else value, low), high)))


def nearest(value, centre, options, mask):
    wanted = int(min(max(centre if value == NOT_ZERO else value, 0), options - 1) + 0.5)
    allowed = [option for option, flag in enumerate(mask) if flag] or [wanted]
    return min(allowed, key=lambda option: abs(option - wanted))


def highest(scores, options, mask):
    allowed = [option for option in range(options) if not mask or mask[option]] or [0]
    finite = {{option: score for option, score in scores.items() if score != NOT_ZERO}}
    return max(allowed, key=lambda option: finite.get(option, 0.0))


{functions}
'''


def python_source(policy: MapPolicy) -> str:
    """A module whose `Policy()` takes the same actions."""
    writer = _Writer(policy)
    writer.write(policy.map, {})
    action = _action(policy.interface.action_space, writer.controls())
    sources = _Sources()
    for body in (*writer.bodies, evaluate, settle):
        sources.add(body)
    return TEMPLATE.format(
        description=textwrap.indent(policy.describe(), "# ", lambda line: line[:2] != "# "),
        imports="\n".join([*sorted(sources.imports), "", *sorted(sources.constants)]),
        memory=f"[{', '.join(writer.first_memory)}]",
        parts=", ".join(_parts(policy.interface.observation_space, "observation")),
        body=textwrap.indent("\n".join(writer.lines), " " * 8),
        action=action,
        functions="\n\n\n".join(sources.functions.values()),
    )


def _number(value: float) -> str:
    return "NOT_ZERO" if value == np.inf else repr(float(value))


class _Writer:
    """Writes a line for each node."""

    def __init__(self, policy: MapPolicy) -> None:
        self._policy = policy
        self._names = (f"v{number}" for number in count(1))
        self._cells: dict[Any, int] = {}
        self.lines: list[str] = []
        self.first_memory: list[str] = []
        self.bodies: dict[Callable[..., Any], None] = {}
        self.outputs: dict[str, str] = {}

    def write(self, map: Map, given: dict[str, str]) -> str:
        """Write a map, or a nested one whose inputs are given. Returns its last value's name."""
        values: dict[Node, str] = {}
        for node in map.nodes:
            if node.function is RECALL or node.function.remembers:
                self._cells[node.name or node] = len(self._cells)
                self.first_memory.append(_number(node.weights[0] if node.name else 0))
        value = ""
        for node in map.nodes:
            value = values[node] = self._node(node, [values[p] for p in node.parents], given)
            if node.function is ACT and not given:
                self.outputs[node.name] = value
        return value

    def _node(self, node: Node, arguments: list[str], given: dict[str, str]) -> str:
        function = node.function
        cell = self._cells.get(node.name or node)
        if node.reads_input:
            arguments = [given.get(node.name) or self._input(node.name)]
        if function is INPUT or function is ACT:
            return arguments[0]
        if function is constant:
            return _number(node.weights[0])
        if function is RECALL:
            return f"memory[{cell}]"
        if function is STORE:
            self.lines.append(f"self.memory[{cell}] = {arguments[0]}")
            return arguments[0]
        if function is NESTED:
            return self.write(node.state, dict(zip("ab", arguments, strict=True)))
        name = next(self._names)
        kept = f"self.memory[{cell}] = " * function.remembers
        self.lines.append(f"{name} = {kept}{self._call(function, node, arguments, cell)}")
        return name

    def _call(self, function: Function, node: Node, arguments: list[str], cell: int | None) -> str:
        if function is weighted:
            return f"settle({_number(node.weights[0])} * {arguments[0]})"
        assert function.body is not None
        self.bodies[function.body] = None
        weights = [f"[{', '.join(map(_number, node.weights))}]"] * bool(function.weights)
        every = [f"memory[{cell}]"] * function.remembers + arguments + weights
        return f"evaluate({function.name}, [{', '.join(every)}], {function.gives.width})"

    def _input(self, name: str) -> str:
        wiring = self._policy.wiring
        at = wiring.vocabulary.input_at[name]
        field, category = wiring.wires.fields[at], wiring.wires.categories[at]
        if field == CLOCK:
            return "float(self.clock)"
        if field == RANDOM:
            self.bodies[chance] = None
            return "chance(self.episode, self.clock)"
        return f"field[{field}]" if np.isnan(category) else f"float(field[{field}] == {category})"

    def controls(self) -> Iterator[str]:
        """An expression for each control, as the environment numbers it."""
        interface, wiring = self._policy.interface, self._policy.wiring
        decoding, first = wiring.wires.decoding, interface.mask_at
        mask = f"field[{first}:{first + interface.choices}]" if first >= 0 else "[]"
        for at, control in enumerate(interface.controls):
            value, scores_at = self.outputs.get(control.name), wiring.wires.scores_at[at]
            known = f"{value or 'NOT_ZERO'}, {decoding.centre[at]}"
            start = f" + {int(control.low)}" if control.levels and control.low else ""
            if value is None and scores_at >= 0:
                rivals = wiring.vocabulary.outputs[scores_at : scores_at + control.levels]
                names = [self.outputs.get(rival.name) for rival in rivals]
                scores = ", ".join(f"{option}: {v}" for option, v in enumerate(names) if v)
                yield f"highest({{{scores}}}, {control.levels}, {mask}){start}"
            elif control.levels:
                yield f"nearest({known}, {control.levels}, {mask}){start}"
            else:
                yield f"quantity({known}, {decoding.low[at]}, {decoding.high[at]})"


def _parts(space: Space[Any], place: str) -> list[str]:
    if not isinstance(space, Dict | Tuple):
        return [place]
    parts = space.items() if isinstance(space, Dict) else enumerate(space)
    return [each for key, part in parts for each in _parts(part, f"{place}[{key!r}]")]


def _action(space: Space[Any], controls: Iterator[str]) -> str:
    if isinstance(space, Dict):
        return f"{{{', '.join(f'{k!r}: {_action(v, controls)}' for k, v in space.items())}}}"
    if isinstance(space, Tuple):
        return f"({''.join(f'{_action(part, controls)}, ' for part in space)})"
    if isinstance(space, Discrete):
        return next(controls)
    rows = "".join(
        f"            {next(controls)},\n" for _ in range(int(np.prod(space.shape or 1)))
    )
    kind = np.dtype(space.dtype)
    rounding = "" if kind.kind == "f" else ".round()"
    return f"np.array([\n{rows}        ]){rounding}.astype({kind.name!r}).reshape({space.shape})"


class _Sources:
    """Functions without their annotations, and the globals that they use."""

    def __init__(self) -> None:
        self.imports, self.constants = {"import numpy as np"}, set[str]()
        self.functions: dict[str, str] = {}

    def add(self, body: Any) -> None:
        if body.__name__ in self.functions:
            return
        try:
            (tree,) = ast.parse(textwrap.dedent(inspect.getsource(body))).body
        except OSError as error:
            raise UsageError(f"the source of {body.__name__} cannot be found") from error
        assert isinstance(tree, ast.FunctionDef)
        tree.decorator_list, tree.returns = [], None
        for argument in tree.args.args:
            argument.annotation = None
        self.functions[body.__name__] = ast.unparse(tree)
        reached = inspect.getclosurevars(body)
        used = {part.id for part in ast.walk(tree) if isinstance(part, ast.Name)}
        for name, value in {**body.__globals__, **reached.nonlocals}.items():
            if name in used:
                self._add_global(name, getattr(value, "py_func", value))

    def _add_global(self, name: str, value: Any) -> None:
        if isinstance(value, ModuleType):
            self.imports.add(f"import {value.__name__}" + f" as {name}" * (name != value.__name__))
        elif isinstance(value, FunctionType):
            self.add(value)
        elif callable(value) and hasattr(value, "__name__"):
            self.imports.add(f"from {value.__module__} import {value.__name__} as {name}")
        elif isinstance(value, np.ndarray):
            self.constants.add(f"{name} = np.array({value.tolist()})")
        else:
            self.constants.add(f"{name} = {value!r}".replace("= inf", '= float("inf")'))
