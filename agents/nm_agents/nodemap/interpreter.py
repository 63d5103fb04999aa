"""The kernels that run tapes. They are generated from the declared functions, users' included."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import nm_agents.nodemap.learners  # noqa: F401 (so that all built-in functions share one kernel)
from nm_agents.nodemap.language import BY_OPCODE, MOST_ARGUMENTS, Function, settle
from nm_agents.nodemap.tape import ARGUMENTS, OPCODE, RESULT, WEIGHTS
from nm_envs.core.kernel import kernel

TILE = 256  # lanes to run at once: enough to spread the cost of dispatch, few enough for the cache

settled = kernel(settle)


def interpreter() -> Callable[..., None]:
    """The kernel `run(code, numbers, registers, stride, first, end)`.

    It runs each instruction over the lanes from `first` to `end`. Lane i of register r is
    `registers[r * stride + i]`. The caller fills the inputs, with `settled` values, and the cells.
    """
    return _generate(tuple(BY_OPCODE), over_lanes=True)


def scalar_interpreter() -> Callable[..., None]:
    """The kernel `run(code, numbers, registers)`, for one lane."""
    return _generate(tuple(BY_OPCODE), over_lanes=False)


@cache
def _generate(functions: tuple[Function, ...], over_lanes: bool) -> Callable[..., None]:
    # Indices are unsigned, which spares a check for negative ones and lets the loops vectorise.
    if over_lanes:
        lines = ["def run(code, numbers, registers, stride, first, end):", " step = index(stride)"]
    else:
        lines = ["def run(code, numbers, registers):", " step = index(1)"]
    lines += [
        " for at in range(len(code)):",
        f"  opcode, weights = code[at, {OPCODE}], code[at, {WEIGHTS}]",
        f"  result = index(code[at, {RESULT}]) * step",
        *(f"  a{n} = index(code[at, {ARGUMENTS + n}]) * step" for n in range(MOST_ARGUMENTS)),
    ]
    for function in functions:
        lines.append(f"  {'elif' if function.opcode else 'if'} opcode == {function.opcode}:")
        if over_lanes:
            lines.append("   for lane in range(index(first), index(end)):")
        lines += ["    " + line for line in _statements(function, " + lane" * over_lanes)]
    names: dict[str, Any] = {"__name__": __name__, "index": np.uint64, "settled": settled}
    names |= {f"f{function.opcode}": _compiled(function) for function in functions}
    exec("\n".join(lines), names)
    return kernel(names["run"])  # type: ignore[no-any-return]


def _statements(function: Function, lane: str) -> list[str]:
    def register(first: str, part: int) -> str:
        return f"registers[{first}{f' + index({part}) * step' * bool(part)}{lane}]"

    widths = [1] * function.remembers + [kind.width for kind in function.takes]
    arguments = [
        f"({', '.join(register(f'a{n}', part) for part in range(width))})"
        for n, width in enumerate(widths)
    ]
    if function.weights:
        arguments.append(f"numbers[weights : weights + {function.weights}]")
    call, width = f"f{function.opcode}({', '.join(arguments)})", function.gives.width
    if width == 1:
        return [f"{register('result', 0)} = settled({call} * 1.0)"]
    parts = f"parts{function.opcode}"
    stores = [f"{register('result', n)} = settled({parts}[{n}] * 1.0)" for n in range(width)]
    return [f"{parts} = {call}", *stores]


@cache
def _compiled(function: Function) -> Any:
    assert function.body is not None
    return kernel(function.body)
