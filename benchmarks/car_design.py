"""Search for the best car on three kinds of track, then race each on every kind.

    python benchmarks/car_design.py

CarDesign's reference is made of the flat and the rough car that this prints.
"""

import numpy as np
from constant_actions import ConstantPolicy, holding

from nm_agents.baselines.cma_es import CmaSearch
from nm_envs.bench.judge import Judge
from nm_envs.bench.meter import Budget, Meter
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats
from nm_envs.physics.car import DESIGN, measure

TRACKS = {"flat": (0, 0), "middling": (0.5, 0.5), "rough": (1, 1)}  # hills and bumps
GENERATIONS, POPULATION, RACES, JUDGED_RACES = 50, 20, 12, 200


def one_race(hills: float, bumps: float) -> Stage:
    """CarDesign with a single try."""
    return Stage(env_source(f"CarDesign,hills={hills},bumps={bumps},max_episode_steps=1"), 0)


def best_car(stage: Stage, races: int) -> Floats:
    """The design with the best mean speed on training tracks."""
    task = Task(stage, Meter(Budget(10**12)))
    search = CmaSearch(len(DESIGN), 0.4, POPULATION, task.generator)
    for _ in range(GENERATIONS):
        tried = search.ask()
        cars = tried.clip(-1, 1)
        speeds = task.rollouts(
            lambda members, _, cars=cars: holding(cars[members]), len(cars), task.episodes(races)
        )
        search.tell(speeds - ((tried - cars) ** 2).sum(axis=1, keepdims=True))
    return search.best().clip(-1, 1).round(2)


def main() -> None:
    """Print the cars as designs, then as a table with their speeds."""
    stages = {name: one_race(*sizes) for name, sizes in TRACKS.items()}
    cars = {"default": np.zeros(len(DESIGN))}
    for name, stage in stages.items():
        cars[name] = best_car(stage, RACES if any(TRACKS[name]) else 1)
        print(name, cars[name].tolist())
    print("\n| | Range |", " | ".join(f"{name.capitalize()} car" for name in cars), "|")
    print("|---" * (len(cars) + 2) + "|")
    for part, (name, (low, _, high)) in enumerate(DESIGN.items()):
        sizes = (f"{measure(car.astype(np.float32), part):.3g}" for car in cars.values())
        print(f"| `{name}` | {low:g} to {high:g} |", " | ".join(sizes), "|")
    for name, stage in stages.items():
        judge, speeds = Judge(stage, Purpose.HELD_OUT, JUDGED_RACES), []
        for car in cars.values():
            speeds.append(f"{judge.returns(ConstantPolicy(stage.interface, car)).mean():.1f}")
        print(f"| m/s on {name} tracks | |", " | ".join(speeds), "|")


if __name__ == "__main__":
    main()
