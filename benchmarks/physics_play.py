"""Joint drift and outcomes under random, reference and learned play.

    python benchmarks/physics_play.py [ENV ...]

The learned policy is what `cma-es` finds in a million steps. Drift is the widest gap at any joint
after a step.
"""

import sys

import numpy as np

import nm_envs
from nm_envs.bench.judge import Judge
from nm_envs.bench.policy import Policy, RandomPolicy
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.envs.stick_fight.bout import BOUT_STEPS
from nm_envs.physics.drift import play_for_drift

ENVIRONMENTS = ("CarDrive", "StickWalk", "StickWalk,rough=true", "StickFight")
DRIFT_STEPS = 5000


def outcome(stage: Stage, policy: Policy) -> tuple[float, int]:
    """The mean return on 100 held-out episodes, and how many of them run their full time."""
    env, total, lasted = stage.make(), 0.0, 0
    seeds = Judge(stage, Purpose.HELD_OUT).seeds
    for seed in seeds.tolist():
        observation, _ = env.reset(seed=seed)
        policy.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            observation, reward, terminated, truncated, _ = env.step(policy(observation))
            total += float(reward)
        lasted += env.unwrapped.lane.steps == (stage.limit or BOUT_STEPS)
    return total / len(seeds), lasted


def main(names: list[str]) -> None:
    """Print a row for each environment and kind of play."""
    print("| Environment | Play | Return | Last to the end, of 100 | Drift p99 (cm) | Worst (cm) |")
    print("|---|---|---|---|---|---|")
    for name in names:
        stage = Stage(env_source(name), 0)
        for play, policy in (
            ("random", RandomPolicy(stage.interface)),
            ("reference", stage.reference()),
            ("`cma-es`", nm_envs.train(name, "cma-es", steps=1_000_000).policy),
        ):
            mean_return, lasted = outcome(stage, policy)
            drift = 100 * play_for_drift(stage.simulation, policy, DRIFT_STEPS)
            figures = f"{np.percentile(drift, 99):.2f} | {drift.max():.2f}"
            print(f"| {name} | {play} | {mean_return:.1f} | {lasted} | {figures} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or list(ENVIRONMENTS))
