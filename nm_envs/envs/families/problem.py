"""A small task as tables, and how a family writes one down."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nm_envs.core.kernel import Floats, Ints, Singles, kernel
from nm_envs.errors import UsageError
from nm_envs.options import number, whole_number

END = -1  # the successor that terminates an episode
STATE_FIELDS, LARGEST_FIELD = 3, 31
MOST_ACTIONS, MOST_STATES, MOST_STEPS, LONGEST_LIFE = 10, 4096, 2000, 10**7

State = tuple[int, ...]
Outcome = tuple[float, State | None, float]  # chance, next state or None for the end, reward


class Solution(NamedTuple):
    """The best action by step and state, and the expected returns that score 0 and 1."""

    plan: Any
    random_return: float
    best_return: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Problem:
    """A finite decision process. Each state and action has a few outcomes."""

    shown: Singles  # by state: what is observed; fractions mark a sampled continuous space
    starts: Floats  # by state: the chance of beginning there
    successors: Ints  # by state, action and outcome, as is the next
    chances: Floats
    rewards: Floats  # by phase, then as above; phases split an episode's steps evenly
    horizon: int  # the step at which an episode is truncated
    lifetime: int  # how many steps a learner gets
    noise: float = 0.0  # the deviation of the normal noise on each reward

    def __post_init__(self) -> None:
        whole_number("horizon", self.horizon, 1, MOST_STEPS)
        whole_number("lifetime", self.lifetime, 2 * self.horizon, LONGEST_LIFE)
        number("noise", self.noise, 0)
        states, actions, _ = shape = self.successors.shape
        faults = {
            f"1 to {MOST_ACTIONS} actions": not 1 <= actions <= MOST_ACTIONS,
            f"at most {MOST_STATES} states": states > MOST_STATES,
            "tables of matching shapes": (self.chances.shape, self.rewards.shape[1:])
            != (shape,) * 2
            or (self.starts.shape, self.shown.shape) != ((states,), (states, STATE_FIELDS)),
            "successors among its states": (
                (self.successors < END) | (self.successors >= states)
            ).any(),
            "chances that sum to 1": not all(map(_are_chances, (self.chances, self.starts))),
            "finite rewards": not (self.rewards.size and np.isfinite(self.rewards).all()),
            f"states shown from 0 to {LARGEST_FIELD}": not (
                (self.shown >= 0) & (self.shown <= LARGEST_FIELD)
            ).all(),
        }
        for need, is_unmet in faults.items():
            if is_unmet:
                raise UsageError(f"a task must have {need}")

    @property
    def actions(self) -> int:
        """How many actions there are."""
        return int(self.successors.shape[1])

    @cached_property
    def has_fixed_length(self) -> bool:
        """Whether all episodes are equally long, so that an offset leaves the best policy as is."""
        reached = self.starts > 0
        if (self.successors[self.chances > 0] != END).all():
            return True
        for _ in range(self.horizon - 1):
            following = self.successors[reached][self.chances[reached] > 0]
            if (following == END).any():
                return bool((following == END).all())
            reached = np.bincount(following, minlength=len(reached)) > 0
        return True

    @cached_property
    def solution(self) -> Solution:
        """The optimum, by dynamic programming over the steps of an episode."""
        plan = np.zeros((self.horizon, len(self.starts)), np.int8)
        values = np.zeros((2, len(self.starts) + 1, 2))
        _work_back(
            np.where(self.successors == END, len(self.starts), self.successors),
            self.chances,
            self.rewards,
            plan,
            values,
        )
        random_return, best_return = (self.starts[:, None] * values[0, :-1]).sum(axis=0)
        return Solution(plan, float(random_return), float(best_return))

    def score(self, returns: Floats) -> Floats:
        """Returns on a scale from 0 for random play to 1 for the optimum."""
        _, random_return, best_return = self.solution
        return (returns - random_return) / (best_return - random_return)


def _are_chances(table: Floats) -> bool:
    return bool((table >= 0).all() and (abs(table.sum(axis=-1) - 1) < 1e-6).all())


@kernel
def _work_back(
    successors: Ints, chances: Floats, rewards: Floats, plan: Any, values: Floats
) -> None:
    """`values[step % 2, state]` becomes the return to come under random and under best play."""
    states, actions, outcomes = successors.shape
    for step in range(len(plan) - 1, -1, -1):
        later, phase = values[(step + 1) % 2], step * len(rewards) // len(plan)
        for state in range(states):
            random, best = 0.0, -math.inf
            for action in range(actions):
                value = 0.0
                for outcome in range(outcomes):
                    cell = state, action, outcome
                    reward = rewards[phase, state, action, outcome]
                    random += chances[cell] * (reward + later[successors[cell], 0])
                    value += chances[cell] * (reward + later[successors[cell], 1])
                if value > best:
                    best, plan[step, state] = value, action
            values[step % 2, state, 0], values[step % 2, state, 1] = random / actions, best


def tabulate(
    starts: Sequence[State],
    actions: int,
    outcomes: Callable[[Any, int], Iterable[Outcome]],
    *,
    horizon: int,
    lifetime: int,
    noise: float = 0.0,
) -> Problem:
    """The task whose episodes begin at any of `starts`, and go on by `outcomes(state, action)`.

    A state is a tuple of up to three whole numbers from 0 to 31. An outcome is its chance, the next
    state or None if the episode terminates, and the reward.
    """
    states = list(dict.fromkeys(starts))
    numbers: dict[State | None, int] = {None: END} | {state: at for at, state in enumerate(states)}
    beginnings, rows = len(states), []
    for state in states:
        if len(states) > MOST_STATES or not (
            isinstance(state, tuple) and len(state) <= STATE_FIELDS
        ):
            raise UsageError(
                f"a task has at most {MOST_STATES} states, each a tuple of up to {STATE_FIELDS}"
                f" numbers; state {len(states)} is {states[-1]!r}"
            )
        for action in range(whole_number("actions", actions, 1, MOST_ACTIONS)):
            row = [outcome for outcome in outcomes(state, action) if outcome[0]]
            for _, following, _ in row:
                if following is not None and following not in numbers:
                    numbers[following] = len(states)
                    states.append(following)
            rows.append([(chance, numbers[following], reward) for chance, following, reward in row])
    if not any(rows):
        raise UsageError("a task must have a start and an outcome")
    most = max(map(len, rows))
    table = np.array([row + [(0, END, 0)] * (most - len(row)) for row in rows], float)
    chances, successors, rewards = (
        table.T.swapaxes(1, 2).reshape(3, len(states), actions, most).copy()
    )
    return Problem(
        shown=np.array([(*state, 0, 0, 0)[:STATE_FIELDS] for state in states], np.float32),
        starts=(np.arange(len(states)) < beginnings) / beginnings,
        successors=successors.astype(np.int64),
        chances=chances,
        rewards=rewards[None],
        horizon=horizon,
        lifetime=lifetime,
        noise=noise,
    )


def spread(generator: np.random.Generator, low: float, high: float) -> float:
    """A number from `low` to `high`, whose logarithm is uniform."""
    return math.exp(generator.uniform(math.log(low), math.log(high)))


def whole(generator: np.random.Generator, low: int, high: int) -> int:
    """A whole number from `low` to `high`, small ones more often."""
    return int(spread(generator, low, high + 1))
