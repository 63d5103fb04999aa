"""Families of small tasks. A family is a function from a random generator to a `Problem`.

They are split three ways. Learners and their settings are tuned on `TRAINING`, finalists are told
apart on `CHOOSING`, and `SEALED` is run only for a published figure.
"""

import zlib
from collections.abc import Callable
from dataclasses import replace
from typing import get_type_hints

import numpy as np

from nm_envs.envs.families import bandits, chains, control, grids, processes
from nm_envs.envs.families.problem import Problem, spread, tabulate
from nm_envs.errors import UsageError, unknown
from nm_envs.plugins import import_own

__all__ = [
    "CHOOSING",
    "SEALED",
    "TRAINING",
    "Family",
    "Problem",
    "draw",
    "family_named",
    "tabulate",
]

Family = Callable[[np.random.Generator], Problem]

LEAST_MARGIN = 0.05  # of the largest reward: what the best policy must gain over random play
ATTEMPTS = 50


def _by_name(*families: Family) -> dict[str, Family]:
    return {family.__name__.replace("_", "-"): family for family in families}


TRAINING = _by_name(
    bandits.steady_bandit,
    bandits.drifting_bandit,
    bandits.contextual_bandit,
    chains.river,
    chains.delayed,
    processes.random_process,
    grids.maze,
    grids.cliff,
    grids.ice,
    grids.courier,
    control.hill,
    control.balance,
)
CHOOSING = _by_name(chains.lock, processes.repair, grids.trap, control.docking)
SEALED = _by_name(
    chains.number_guess, processes.inventory, grids.key_door, grids.windy, control.swing
)


def family_named(name: str) -> Family:
    """One of ours, or a user's `module:function`, which must be annotated to return a Problem."""
    ours = TRAINING | CHOOSING | SEALED
    if not isinstance(name, str) or ":" not in name:
        if not isinstance(name, str) or name not in ours:
            raise unknown("family", name, ours)
        return ours[name]
    module, _, member = name.rpartition(":")
    family: Family | None = getattr(import_own(module), member, None)
    if not callable(family) or get_type_hints(family).get("return") is not Problem:
        raise UsageError(f"{name} is not a family: a function annotated with `-> Problem`")
    return family


def draw(name: str, instance: int) -> Problem:
    """A family's task of this number, with rewards in random units and, where harmless, shifted."""
    family, generator = (
        family_named(name),
        np.random.default_rng([zlib.crc32(name.encode()), instance]),
    )
    for _ in range(ATTEMPTS):
        problem = family(generator)
        if not isinstance(problem, Problem):
            raise UsageError(f"the family {name} made {problem!r}, not a Problem")
        largest = abs(problem.rewards).max()
        is_shifted = problem.has_fixed_length and generator.random() < 0.5
        offset, scale = (
            is_shifted * generator.uniform(-3, 3) * largest,
            spread(generator, 0.01, 100),
        )
        problem = in_other_units(problem, scale, offset * scale)
        _, random_return, best_return = problem.solution
        if best_return - random_return > LEAST_MARGIN * largest * scale:
            return problem
    raise UsageError(f"in the tasks of {name}, the best policy is hardly better than random play")


def in_other_units(problem: Problem, scale: float, offset: float = 0.0) -> Problem:
    """The same task, with every reward multiplied by `scale` and then moved by `offset`."""
    return replace(problem, rewards=problem.rewards * scale + offset, noise=problem.noise * scale)
