"""StickFight's and CarDesign's speed, beside their targets. It needs the `peers` group.

python benchmarks/physics_speed.py
"""

import time
from collections.abc import Callable

import gymnasium as gym
import numpy as np

from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.envs.stick_fight.parallel import parallel_env

SECONDS = 1.5  # of CPU, for each figure
LANES = 256


def rate(work: Callable[[], int]) -> float:
    """Units a CPU-second, where each call of `work` returns the units that it did."""
    work()
    units, began = 0, time.process_time()
    while (spent := time.process_time() - began) < SECONDS:
        units += work()
    return units / spent


def steps_of(env: gym.Env, count: Callable[[], int] = lambda: 1) -> Callable[[], int]:
    """Random play, resets included."""
    env.reset(seed=0)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(200)]

    def work() -> int:
        units = 0
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            units += count()
            if terminated or truncated:
                env.reset()
        return units

    return work


def two_player_steps() -> Callable[[], int]:
    """Random play by both sides of the `ParallelEnv`."""
    env, rows = parallel_env(), np.random.default_rng(0).uniform(-1, 1, (200, 2, 8))
    actions = [dict(zip(env.possible_agents, row, strict=True)) for row in rows]

    def work() -> int:
        for action in actions:
            if not env.agents:
                env.reset()
            env.step(action)
        return len(actions)

    return work


def batched_driving() -> Callable[[], int]:
    """CarDrive's vector environment under its reference, which is what drives in CarDesign."""
    envs, live = gym.make_vec("nm_envs/CarDrive-v0", LANES, threads=1), np.arange(LANES)
    act = Stage(env_source("CarDrive"), 0).reference().actor(live)
    observations, actions = envs.reset(seed=0)[0], np.zeros((LANES, 2), np.float32)

    def work() -> int:
        for _ in range(100):
            act(observations, live, actions)
            observations[:] = envs.step(actions)[0]
        return 100 * LANES

    return work


def main() -> None:
    """Print each rate as a multiple of its peer's."""
    walker, driving = rate(steps_of(gym.make("BipedalWalker-v3"))), rate(batched_driving())
    reference = Stage(env_source("StickFight"), 0).reference()
    scripted = gym.make("nm_envs/StickFight-v0")
    against_policy = gym.make("nm_envs/StickFight-v0", opponent=reference)
    design = gym.make("nm_envs/CarDesign-v0")
    lane = design.unwrapped.lane
    bipedal = ("BipedalWalker-v3", walker, "3x")
    print("| Ours | A CPU-second | Peer | A CPU-second | Ratio | Target |\n" + "|---" * 6 + "|")
    for name, work, (peer, theirs, target) in (
        ("StickFight", steps_of(scripted), bipedal),
        ("StickFight against a policy", steps_of(against_policy), bipedal),
        ("StickFight for two players", two_player_steps(), bipedal),
        (
            "CarDesign's ticks",
            steps_of(design, lambda: int(lane.ticks)),
            (f"CarDrive, {LANES} lanes", driving, "1x"),
        ),
    ):
        ours = rate(work)
        print(
            f"| {name} | {ours:,.0f} | {peer} | {theirs:,.0f} | {ours / theirs:.2f}x | {target} |"
        )


if __name__ == "__main__":
    main()
