"""Tune the settings of a reference policy with CMA-ES.

    python benchmarks/tune_references.py CarDrive|StickWalk|StickFight

The search starts from the settings in the source and plays training episodes only. A bonus for
each step that an episode lasts puts staying upright before distance or points.
"""

import sys
from functools import partial
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from nm_agents.baselines.cma_es import CmaSearch
from nm_envs.bench.meter import Budget, Meter
from nm_envs.bench.policy import KernelPolicy
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.bench.task import Task
from nm_envs.envs.stick_fight.boxer import Boxer
from nm_envs.envs.stick_walk import ROUGH, StickWalk
from nm_envs.physics.terrain import Landscape

GENERATIONS, POPULATION = 30, 16


class Plan(NamedTuple):
    """Where a reference is tuned."""

    environments: list[Any]
    episodes: int  # in each, for each candidate
    step_bonus: float
    fixed: tuple[str, ...] = ()  # settings to leave alone


class RougherWalk(StickWalk):
    """Ground on which falls are common enough to learn from."""

    def world(self, lanes: int) -> Landscape:
        return ROUGH._replace(hill_height=0.35, bump_height=0.06, full_at=4.0)


ROUGHER = partial(gym.make, "nm_envs/StickWalk-v0", simulation=RougherWalk)
JABBER = Boxer(guard_shoulder=1.7, guard_elbow=0.5, punch_shoulder=0.6, punch_elbow=0.5, hold=-1)
FENDER = Boxer(guard_shoulder=1.5, guard_elbow=0.2, vigour=0, eagerness=0)
SPARRING = ("hard", JABBER, FENDER)
RINGS = [partial(gym.make, "nm_envs/StickFight-v0", opponent=each) for each in SPARRING]
PLANS = {
    "CarDrive": Plan(["CarDrive"], 24, 0.1),
    "StickWalk": Plan([ROUGHER], 20, 0.15),
    "StickFight": Plan(RINGS, 4, 0.002, fixed=("vigour",)),
}


def merit(task: Task, policy: KernelPolicy, episodes: np.ndarray, bonus: float) -> float:
    """The mean return, with a bonus for lasting."""
    before = task.steps
    returns = task.rollouts(lambda _, lanes: policy.actor(lanes), 1, episodes)
    return float(returns.mean() + bonus * (task.steps - before) / len(episodes))


def main(plan: Plan) -> None:
    """Print the tuned settings."""
    stages = [Stage(env_source(each), 0) for each in plan.environments]
    tasks = [Task(stage, Meter(Budget(10**12))) for stage in stages]
    reference = stages[0].simulation.reference()
    first = np.array(reference.briefing)
    scales = np.maximum(np.abs(first), 0.3) * ~np.isin(reference.briefing._fields, plan.fixed)

    def settings(offsets: np.ndarray) -> tuple:
        return type(reference.briefing)(*(first + scales * offsets).round(3).tolist())

    search = CmaSearch(len(first), 0.2, POPULATION, np.random.default_rng(0))
    for generation in range(GENERATIONS):
        episodes = tasks[0].episodes(plan.episodes)
        tried = [reference._replace(briefing=settings(offsets)) for offsets in search.ask()]
        policies = [KernelPolicy(stages[0].interface, each, {}) for each in tried]
        merits = np.array(
            [[merit(task, each, episodes, plan.step_bonus) for task in tasks] for each in policies]
        )
        search.tell(merits)
        print(generation, np.median(merits, axis=0).round(1), file=sys.stderr)
    print(settings(search.best()))


if __name__ == "__main__":
    main(PLANS[sys.argv[1]])
