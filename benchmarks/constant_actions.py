"""Search for the best constant action, and score it on held-out episodes.

    python benchmarks/constant_actions.py [ENV ...]

A task that rewards skill leaves it under 0.5. Every choice of a discrete action is tried. For a
continuous one, each corner of its box is tried, and then CMA-ES searches inside.
"""

import sys
from itertools import product
from typing import Any

import numpy as np

from nm_agents.baselines.cma_es import CmaSearch
from nm_envs.bench.interface import Interface
from nm_envs.bench.judge import Judge
from nm_envs.bench.meter import Budget, Meter
from nm_envs.bench.policy import Actor, Policy
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats, Ints, Singles

ENVIRONMENTS = ("NumberGuess", "CarDrive", "StickWalk")
GENERATIONS, POPULATION, FINALISTS = 20, 16, 8
EPISODES, FINAL_EPISODES, CHOICE_EPISODES = 6, 60, 2000


def holding(rows: Floats) -> Actor:
    """An actor that holds a row of controls in each lane."""

    def act(observations: Singles, live: Ints, actions: Singles) -> None:
        actions[: len(rows)] = rows

    return act


class ConstantPolicy(Policy):
    """The same action, whatever it sees."""

    def __init__(self, interface: Interface, row: Floats) -> None:
        super().__init__(interface)
        self.row = row

    def actor(self, episodes: Ints) -> Actor:
        return holding(np.tile(self.row, (len(episodes), 1)))

    def state(self) -> dict[str, Any]:
        return {"row": self.row}


def best_constant(stage: Stage) -> Floats:
    """The constant action that does best on training episodes."""
    task = Task(stage, Meter(Budget(10**12)))

    def returns(rows: Floats, episodes: Ints) -> Floats:
        return task.rollouts(lambda members, _: holding(rows[members]), len(rows), episodes)

    def ranked(rows: Floats, episodes: int) -> Floats:
        return rows[np.argsort(-returns(rows, task.episodes(episodes)).mean(axis=1))]

    if choices := task.interface.choices:
        return ranked(ranked(np.arange(choices)[:, None], 100)[:50], CHOICE_EPISODES)[0]
    size = len(task.interface.controls)
    corners = ranked(np.array(list(product((-1.0, 1.0), repeat=size))), EPISODES)
    search, means = CmaSearch(size, 0.5, POPULATION, task.generator), []
    for _ in range(GENERATIONS):
        search.tell(returns(search.ask().clip(-1, 1), task.episodes(EPISODES)))
        means.append(search.best().clip(-1, 1))
    return ranked(np.vstack([corners[:FINALISTS], means[-FINALISTS:]]), FINAL_EPISODES)[0]


def main(names: list[str]) -> None:
    """Print a row for each environment."""
    print("| Environment | Best constant action | Return | Reference's return | Score |")
    print("|---|---|---|---|---|")
    for name in names:
        stage = Stage(env_source(name), 0)
        policy = ConstantPolicy(stage.interface, best_constant(stage))
        judge = Judge(stage, Purpose.HELD_OUT)
        returns, reference = judge.returns(policy), judge.returns(stage.reference()).mean()
        action = ", ".join(f"{value:g}" for value in policy.row.round(2))
        score = judge.score(returns)
        print(f"| {name} | {action} | {returns.mean():.1f} | {reference:.1f} | {score:.2f} |")


if __name__ == "__main__":
    main(sys.argv[1:] or list(ENVIRONMENTS))
