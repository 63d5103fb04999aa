"""Tune the settings of CarDrive's and StickWalk's reference policies with CMA-ES.

    python benchmarks/tune_references.py CarDrive
    python benchmarks/tune_references.py StickWalk

The search starts from the settings in the source and plays training episodes only. StickWalk is
tuned on flat and rough ground at once, for staying upright first and for distance second.
"""

import sys

import numpy as np

from nm_agents.baselines.cma_es import CmaSearch
from nm_envs.bench.meter import Budget, Meter
from nm_envs.bench.policy import KernelPolicy
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.bench.task import Task

GENERATIONS, POPULATION = 30, 16
EPISODES = {"CarDrive": 24, "StickWalk": 6}
GROUNDS = {"CarDrive": ["CarDrive"], "StickWalk": ["StickWalk", "StickWalk,rough=true"]}
STEP_BONUS = {"CarDrive": 0.1, "StickWalk": 0.15}  # m; for each step that an episode lasts


def merit(task: Task, policy: KernelPolicy, episodes: np.ndarray, bonus: float) -> float:
    """The mean return, with a bonus for lasting."""
    before = task.steps
    returns = task.rollouts(lambda _, lanes: policy.actor(lanes), 1, episodes)
    return float(returns.mean() + bonus * (task.steps - before) / len(episodes))


def main(name: str) -> None:
    """Print the tuned settings."""
    stages = [Stage(env_source(ground), 0) for ground in GROUNDS[name]]
    tasks = [Task(stage, Meter(Budget(10**12))) for stage in stages]
    reference = stages[0].simulation.reference()
    first = np.array(reference.briefing)
    scales = np.maximum(np.abs(first), 0.3)

    def settings(offsets: np.ndarray) -> tuple:
        return type(reference.briefing)(*(first + scales * offsets).round(3).tolist())

    search = CmaSearch(len(first), 0.2, POPULATION, np.random.default_rng(0))
    for generation in range(GENERATIONS):
        episodes = tasks[0].episodes(EPISODES[name])
        tried = [reference._replace(briefing=settings(offsets)) for offsets in search.ask()]
        policies = [KernelPolicy(stages[0].interface, each, {}) for each in tried]
        merits = np.array(
            [[merit(task, each, episodes, STEP_BONUS[name]) for task in tasks] for each in policies]
        )
        search.tell(merits)
        print(generation, np.median(merits, axis=0).round(1), file=sys.stderr)
    print(settings(search.best()))


if __name__ == "__main__":
    main(sys.argv[1])
