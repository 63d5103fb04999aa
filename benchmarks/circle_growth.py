"""Circle growth beside its peers.

python benchmarks/circle_growth.py           # speed, in CPU time
python benchmarks/circle_growth.py accuracy  # the tables of docs/circle-growth.md
"""

import sys
import time
from typing import Any

import numpy as np
from sklearn.datasets import make_moons
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from timing import duration, table, times

from nm_agents import CircleGrowthClassifier
from nm_envs.bench.policy import Policy
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.envs.circle_data import PATTERNS

POINTS, EPISODES = 20_000, 200
NOISE, LOW_NOISES = 0.2, (0.1, 0.05)  # of the moons; with less, a margin opens between them


def classify(model: Any, count: int, noise: float = NOISE) -> tuple[float, float]:
    """The CPU seconds to fit `count` moons points and predict as many others, and the accuracy."""
    train, (points, labels) = (make_moons(count, noise=noise, random_state=seed) for seed in (0, 1))
    began = time.process_time()
    guesses = model.fit(*train).predict(points)
    return time.process_time() - began, 100 * float(np.mean(guesses == labels))


def speed() -> None:
    """Print the time to fit and predict, with the accuracy."""
    circles, rows = CircleGrowthClassifier(), []
    classify(circles, 100)  # compiles
    for noise in (NOISE, *LOW_NOISES):
        ours = min(classify(circles, POINTS, noise) for _ in range(3))
        nearest, svc = (classify(peer, POINTS, noise) for peer in (KNeighborsClassifier(1), SVC()))
        larger, _ = classify(circles, 10 * POINTS, noise)
        cells = [f"{duration(seconds)}, {right:.1f}%" for seconds, right in (ours, nearest, svc)]
        lead = times(svc[0] / ours[0], 10 if noise == NOISE else None)
        rows.append((str(noise), *cells, lead, times(larger / ours[0])))
    header = "Noise", "Circle growth", "1-NN", "RBF SVC", "SVC's time", "Ten times the points"
    print(table(header, rows))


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
    for data, scores in (tables | {"all": np.hstack(list(tables.values()))}).items():
        (nearest, uniform, reference), lead = scores.mean(axis=1), scores[2] - scores[1]
        interval = f"{lead.mean():.1f} +- {1.96 * lead.std(ddof=1) / len(lead) ** 0.5:.1f}"
        print(f"{data:8}{nearest:6.1f}{uniform:9.1f}{reference:11.1f}  {interval}")
    for model in CircleGrowthClassifier(), KNeighborsClassifier(1), SVC():
        print(f"{type(model).__name__} on moons: {classify(model, POINTS)[1]:.1f}%")


if __name__ == "__main__":
    accuracy() if sys.argv[1:] == ["accuracy"] else speed()
