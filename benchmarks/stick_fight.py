"""How simple ways to fight, and the reference, fare against each strength of opponent.

python benchmarks/stick_fight.py [POLICY_FILE ...]
"""

import sys
from collections import Counter
from collections.abc import Callable

import gymnasium as gym
import numpy as np

import nm_envs
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.core.kernel import Singles
from nm_envs.envs.stick_fight.boxer import STRENGTHS

BOUTS = 100
POSES = {  # hips, knees, shoulders, elbows
    "standing still": [0, 0, 0, 0, 0, 0, 0, 0],
    "standing braced, arms out": [0.5, -0.5, 0, 0, 0.8, 0.8, -1, -1],
    "lying down": [1, 1, -1, -1, 0, 0, 0, 0],
}


def record(policy: Callable[[Singles], Singles], opponent: str) -> str:
    """Wins, draws and losses."""
    env, outcomes = gym.make("nm_envs/StickFight-v0", opponent=opponent), Counter()
    for seed in range(BOUTS):
        observation, info = env.reset(seed=seed)
        if isinstance(policy, nm_envs.Policy):
            policy.reset()
        while not info:
            observation, _, _, _, info = env.step(policy(observation))
        outcomes[info["outcome"]] += 1
    return f"{outcomes[1]}-{outcomes[0]}-{outcomes[-1]}"


def main(files: list[str]) -> None:
    """Print a row for each player."""
    generator = np.random.default_rng(0)
    players = {name: lambda _, pose=pose: pose for name, pose in POSES.items()}
    players["flailing"] = lambda _: generator.uniform(-1, 1, 8)
    players["the reference"] = Stage(env_source("StickFight"), 0).reference()
    players = {name: nm_envs.load_policy(name) for name in files} or players
    print(f"| Won-drawn-lost, of {BOUTS} |", " | ".join(f"`{name}`" for name in STRENGTHS), "|")
    print("|---" * (len(STRENGTHS) + 1) + "|")
    for name, policy in players.items():
        print(f"| {name} |", " | ".join(record(policy, each) for each in STRENGTHS), "|")


if __name__ == "__main__":
    main(sys.argv[1:])
