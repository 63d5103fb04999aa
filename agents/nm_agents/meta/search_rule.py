"""The second kind of rule: how to move a policy's parameters, given a batch of returns."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nm_agents.meta.rule import Form, Program, Rule, Setting, executor, vocabulary
from nm_envs.core.kernel import Floats, clip, kernel, summing_kernel

BOTH = {
    "progress": "the share of the budget that is spent",
    "tied": "the share of pairs of candidates that have the same return",
}
WEIGH_INPUTS = BOTH | {
    "rank": "from -1 for the worst return of the batch to 1 for the best",
    "lead": "the return less the batch's mean, in standard deviations",
}
WEIGH_OUTPUTS = {"weight": "how much the candidate counts, beside the others"}
MOVE_INPUTS = BOTH | {
    "pull": "the weighted sum of the candidates' offsets, in steps; about 1 by chance alone",
    "stretch": "the same of their squares less 1: whether far candidates did well",
    "a": "a free number of the parameter, 0 at first",
    "b": "another",
    "position": "the parameter's present value",
    "step": "the deviation of its offsets",
    "agreement": "the correlation of `pull` with `a` over all parameters; about 1 by chance alone",
    "all_stretch": "`stretch` over all parameters; about 1 by chance alone",
    "crowd": "the root of the number of candidates per parameter",
    "brevity": "1 over the root of the number of batches that the budget allows",
}
MOVE_OUTPUTS = {
    "move": "how many steps the parameter moves",
    "grow": "its step is multiplied by `exp(grow)`",
    "add_a": "added to `a`",
    "add_b": "added to `b`",
}
PROGRESS, TIED, RANK, LEAD, WEIGHT = range(5)
PULL, STRETCH, A, B, POSITION, STEP, AGREEMENT, ALL_STRETCH, CROWD, BREVITY = range(2, 12)
MOVE, GROW, ADD_A, ADD_B = range(12, 16)
SMALLEST_STEP, LARGEST_STEP, LARGEST_CHANGE = 1e-8, 100.0, 1e3

SPANS = {
    **dict.fromkeys(("rank", "a", "b", "position"), (-1, 1)),
    **dict.fromkeys(("lead", "pull", "stretch", "agreement", "all_stretch"), (-2, 2)),
    **dict.fromkeys(("step", "brevity"), (0, 0.4)),
}
CHANGES = {"move": 0.2, "grow": 0.03, "add_a": 0.2, "add_b": 0.2}

SEARCH = Form(
    "search",
    {
        "weigh": vocabulary(WEIGH_INPUTS, {"weight": 1}, SPANS, ("rank",)),
        "move": vocabulary(MOVE_INPUTS, CHANGES, SPANS, ("pull",)),
    },
    {
        "first_step": Setting(0.3, 0.001, 10, "the deviation of the first batch's offsets"),
        "batch": Setting(2.0, 0.3, 20, "candidates in a batch, times `4 + 3 ln(parameters)`"),
        "mirrored": Setting(0, 0, 1, "1 if candidates come in opposite pairs"),
    },
    {"weigh": WEIGH_INPUTS | WEIGH_OUTPUTS, "move": MOVE_INPUTS | MOVE_OUTPUTS},
)

CLASSICS: dict[str, dict[str, Any]] = {
    "cross-entropy method": {
        "weigh": "weight = rank > 0.5",
        "move": ["move = 0.3 * pull", "grow = 0.02 * stretch - 0.005"],
    },
    "separable natural evolution strategy": {
        "weigh": "weight = max(rank, 0) * (rank + 0.5)",
        "move": ["move = 0.3 * pull", "grow = 0.04 * crowd * stretch + 0.02 * all_stretch"],
    },
    "mirrored gradient with momentum": {
        "mirrored": 1,
        "weigh": "weight = rank",
        "move": [
            "move = (0.15 * pull + 0.2 * a) * (1.3 - progress)",
            "add_a = 0.3 * (pull - a)",
            "grow = -0.3 * brevity * brevity",
        ],
    },
    "step size from the path": {
        "weigh": "weight = max(rank, 0) * (rank + 0.5)",
        "move": [
            "move = 0.3 * pull",
            "add_a = 0.3 * (pull - a)",
            "grow = 0.04 * agreement + 0.01 * stretch + 0.1 * tied",
        ],
    },
}


class Searching(NamedTuple):
    """A search's whole state lies in the rows of `move`, which has a lane for each parameter."""

    weigh: Program
    move: Program
    offsets: Floats  # by candidate and parameter, in steps


def searching_of(rule: Rule, size: int) -> Searching:
    """A new search over so many parameters, all 0."""
    count = 2 * max(2, round(rule.settings["batch"] * (4 + 3 * math.log(size)) / 2))
    searching = Searching(
        rule.program("weigh", count), rule.program("move", size), np.zeros((count, size))
    )
    searching.move.registers[STEP] = rule.settings["first_step"]
    searching.move.registers[CROWD] = math.sqrt(min(count / size, 1))
    return searching


@kernel
def _rank(returns: Floats, rows: Floats) -> float:
    """Fill the inputs of `weigh`, and return the share of ties."""
    count, mean, squares, ties = len(returns), 0.0, 0.0, 0
    for value in returns:
        mean += value / count
    for value in returns:
        squares += (value - mean) ** 2
    for index, value in enumerate(returns):
        beaten = equal = 0
        for other in returns:
            beaten, equal = beaten + (other < value), equal + (other == value)
        ties += equal - 1
        rows[RANK, index] = (2 * beaten + equal - count) / (count - 1)
        rows[LEAD, index] = (value - mean) / math.sqrt(squares / count) if equal < count else 0.0
    return ties / (count * (count - 1))


@kernel
def _tamed(value: float) -> float:
    return value if abs(value) < LARGEST_CHANGE else 0.0


@summing_kernel
def _gather(weights: Floats, offsets: Floats, rows: Floats) -> None:
    """Fill the inputs of `move` that follow from the weights."""
    count, size = offsets.shape
    pull, stretch, memory, mean, squares = rows[PULL], rows[STRETCH], rows[A], 0.0, 1e-18
    for weight in weights:
        mean += weight / count
    for weight in weights:
        squares += (weight - mean) ** 2
    for at in range(size):
        pull[at] = stretch[at] = 0.0
    for index in range(count):
        weight, own = (weights[index] - mean) / math.sqrt(squares), offsets[index]
        for at in range(size):
            pull[at] += weight * own[at]
            stretch[at] += weight * (own[at] * own[at] - 1) * math.sqrt(0.5)
    along, length, total = 0.0, 1e-18, 0.0
    for at in range(size):
        along += pull[at] * memory[at]
        length += memory[at] * memory[at]
        total += stretch[at]
    for at in range(size):
        rows[AGREEMENT, at], rows[ALL_STRETCH, at] = (
            along / math.sqrt(length),
            total / math.sqrt(size),
        )


@cache
def teller() -> Callable[..., None]:
    """The kernel `tell(searching, returns, progress, pace)`; `pace` is a batch's share of all."""
    execute = executor()

    @kernel
    def tell(searching: Searching, returns: Floats, progress: float, pace: float) -> None:
        weighing, rows = searching.weigh.registers, searching.move.registers
        count, size = searching.offsets.shape
        tied = _rank(returns, weighing)
        for index in range(count):
            weighing[PROGRESS, index], weighing[TIED, index] = progress, tied
        execute(searching.weigh, count)
        for index in range(count):
            weighing[WEIGHT, index] = _tamed(weighing[WEIGHT, index])
        _gather(weighing[WEIGHT], searching.offsets, rows)
        for at in range(size):
            rows[PROGRESS, at], rows[TIED, at], rows[BREVITY, at] = progress, tied, math.sqrt(pace)
        execute(searching.move, size)
        for at in range(size):
            rows[POSITION, at] += rows[STEP, at] * _tamed(rows[MOVE, at])
            step = rows[STEP, at] * math.exp(clip(_tamed(rows[GROW, at]), -1.0, 1.0))
            rows[STEP, at] = clip(step, SMALLEST_STEP, LARGEST_STEP)
            rows[A, at] += _tamed(rows[ADD_A, at])
            rows[B, at] += _tamed(rows[ADD_B, at])

    return tell


class RuleSearch:
    """A rule behind the ask/tell seam. `share()` says how much of the budget is spent."""

    def __init__(
        self, rule: Rule, size: int, generator: np.random.Generator, share: Callable[[], float]
    ) -> None:
        self._searching, self._is_mirrored = searching_of(rule, size), rule.settings["mirrored"]
        self._generator, self._share, self._spent = generator, share, share()
        self._mean = np.zeros(size)

    def ask(self) -> Floats:
        offsets = self._searching.offsets
        self._generator.standard_normal(out=offsets)
        if self._is_mirrored:
            offsets[1::2] = -offsets[::2]
        candidates: Floats = self._mean + self._searching.move.registers[STEP] * offsets
        return candidates

    def tell(self, returns: Floats) -> None:
        before, self._spent = self._spent, self._share()
        teller()(self._searching, returns.mean(axis=1), self._spent, self._spent - before)
        self._mean = self._searching.move.registers[POSITION].copy()

    def best(self) -> Floats:
        return self._mean
