"""What the cluster network learns, over many seeds.

python benchmarks/cluster_net.py [--first-seed N]
"""

import argparse

import numpy as np
from scipy import stats

import nm_envs
from nm_agents.cluster_net import lessons
from nm_envs.bench.run import Run

LESSON_STEPS, LAKE_STEPS, POLE_STEPS = 10_000, 30_000, 30_000


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--agent", default="cluster-net", help="with any ,option=value")
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + 20)

    def train(env: object, agent: str, steps: int, seed: int, episodes: int) -> Run:
        return nm_envs.train(
            env, agent, steps=steps, seed=seed, episodes=episodes, tuning=arguments.tuning
        )

    for lesson, cases in ((lessons.sums, lessons.SUMS), (lessons.xor, lessons.XOR)):
        policies = (train(lesson, arguments.agent, LESSON_STEPS, seed, 1).policy for seed in seeds)
        learned = sum(all(policy(case) == cases[case] for case in cases) for policy in policies)
        print(
            f"{lesson.__name__}: every case right in {learned} of 20 seeds, {LESSON_STEPS:,} steps"
        )

    lake = "FrozenLake-v1,is_slippery=false"
    goals = sum(
        train(lake, arguments.agent, LAKE_STEPS, seed, 1).mean_return for seed in seeds[:10]
    )
    print(f"{lake}: the goal reached in {goals:.0f} of 10 seeds, {LAKE_STEPS:,} steps")

    ours, chance = (
        np.array(
            [train("CartPole-v1", agent, POLE_STEPS, seed, 20).mean_return for seed in seeds[:10]]
        )
        for agent in (arguments.agent, "random")
    )
    low, high = stats.ttest_rel(ours, chance).confidence_interval()
    print(
        f"CartPole-v1: {ours.mean():.0f} (worst seed {ours.min():.0f}) against {chance.mean():.0f}"
        f" at random, {POLE_STEPS:,} steps; 95% interval of the lead: {low:.0f} to {high:.0f}"
    )


if __name__ == "__main__":
    main()
