"""Circle growth beside its peers.

python benchmarks/circle_growth.py           # speed, in CPU time
python benchmarks/circle_growth.py accuracy  # the tables of docs/circle-growth.md
"""

import sys
import time
from typing import Any

import gymnasium as gym
import numpy as np
from sklearn.datasets import make_moons
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from nm_agents import CircleGrowthClassifier
from nm_envs.bench.policy import Policy
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.envs.circle_data import PATTERNS

POINTS, STEPS, EPISODES = 20_000, 20_000, 200
NOISE, LOW_NOISES = 0.2, (0.1, 0.05)  # of the moons; with less, a margin opens between them


def step_rate(env_id: str) -> float:
    """Steps a CPU-second through `gym.make`, with random actions and resets."""
    env = gym.make(env_id)
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(STEPS)]
    env.reset(seed=0)
    env.step(actions[0])
    began = time.process_time()
    for action in actions:
        *_, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return STEPS / (time.process_time() - began)


def classify(model: Any, count: int, noise: float = NOISE) -> tuple[float, float]:
    """The CPU seconds to fit `count` moons points and predict as many others, and the accuracy."""
    train, (points, labels) = (make_moons(count, noise=noise, random_state=seed) for seed in (0, 1))
    began = time.process_time()
    guesses = model.fit(*train).predict(points)
    return time.process_time() - began, 100 * float(np.mean(guesses == labels))


def speed() -> None:
    """Print the timings."""
    ours, peer = step_rate("nm_envs/CircleGrowth-v0"), step_rate("BipedalWalker-v3")
    print(f"steps/s: CircleGrowth {ours:,.0f}, BipedalWalker-v3 {peer:,.0f}: {ours / peer:.1f}x")
    circles = CircleGrowthClassifier()
    classify(circles, 100)  # compiles
    for noise in (NOISE, *LOW_NOISES):
        print(f"fit and predict on {POINTS:,} moons points, noise {noise}")
        seconds, right = min(classify(circles, POINTS, noise) for _ in range(3))
        print(f"  circle growth {seconds:7.3f} s {right:6.2f}%")
        for name, model in ("1-NN", KNeighborsClassifier(1)), ("RBF SVC", SVC()):
            theirs, right = classify(model, POINTS, noise)
            print(f"  {name:13} {theirs:7.3f} s {right:6.2f}%  {theirs / seconds:.1f}x our time")
        larger, _ = classify(circles, 10 * POINTS, noise)
        print(f"  10x the points take {larger / seconds:.1f}x the time")


def last_accuracy(env: Any, policy: Policy | None, seed: int) -> tuple[float, float]:
    """An episode's accuracy before and after growth. With no policy, growth is uniform."""
    observation, _ = env.reset(seed=seed)
    has_ended = False
    while not has_ended:
        observation, _, *endings, _ = env.step(policy(observation) if policy else [0.0])
        has_ended = any(endings)
    return env.unwrapped.lane.first_accuracy, env.unwrapped.lane.accuracy


def accuracy() -> None:
    """Print the accuracies, which do not depend on timing."""
    print("data      1-NN  uniform  reference  lead")
    tables = {}
    for number, data in enumerate(PATTERNS):
        stage = Stage(env_source(f"CircleGrowth,data={data}"), 0)
        env, policies = stage.make(), (None, stage.reference())
        seeds = range(number * EPISODES, (number + 1) * EPISODES)
        runs = np.array([[last_accuracy(env, each, seed) for seed in seeds] for each in policies])
        tables[data] = np.array([runs[0, :, 0], runs[0, :, 1], runs[1, :, 1]])
    for data, table in (tables | {"all": np.hstack(list(tables.values()))}).items():
        (nearest, uniform, reference), lead = table.mean(axis=1), table[2] - table[1]
        interval = f"{lead.mean():.1f} +- {1.96 * lead.std(ddof=1) / len(lead) ** 0.5:.1f}"
        print(f"{data:8}{nearest:6.1f}{uniform:9.1f}{reference:11.1f}  {interval}")
    for model in CircleGrowthClassifier(), KNeighborsClassifier(1), SVC():
        print(f"{type(model).__name__} on moons: {classify(model, POINTS)[1]:.1f}%")


if __name__ == "__main__":
    accuracy() if sys.argv[1:] == ["accuracy"] else speed()
