"""What the master's guidance is worth.

    python benchmarks/meta_master.py steps|search [SEEDS]   candidates to a goal, from nothing
    python benchmarks/meta_master.py FOLDER                 the picks of a trained master

The goal is a fixed score on fixed tasks. Heats are half their usual length, to save time.
"""

import json
import statistics
import sys
from pathlib import Path

import numpy as np
from meta_results import interval

from nm_agents.meta import islands
from nm_agents.meta.courses import Sample, try_rule
from nm_agents.meta.guide import Guide
from nm_agents.meta.master import Master
from nm_agents.meta.rule import Rule
from nm_agents.meta.session import CHECKPOINT

GOALS = {"steps": 0.5, "search": 0.65}
MOST_CANDIDATES = 3000
HEATS = 80


def candidates_needed(kind: str, seed: int, is_guided: bool) -> float:
    master = Master.new(kind, "nothing", seed, is_guided)
    state, course = master.state, master.course
    master.course = course._replace(heat=course.heat // 2)
    state["baselines"] = {"none are needed": []}
    test = Sample(kind, course.training, 0, 3 * course.heat)
    while state["candidates"] < MOST_CANDIDATES:
        master.play_round()
        best = max(state["islands"], key=lambda island: island["fitness"])
        if try_rule((test, best["rule"])).curves.mean() >= GOALS[kind]:
            return state["candidates"]
    return float("inf")


def from_nothing(kind: str, seeds: int) -> None:
    needed: dict[str, list[float]] = {"guided": [], "unguided": []}
    for seed in range(seeds):
        for name, counts in needed.items():
            counts.append(candidates_needed(kind, seed, name == "guided"))
        print(f"seed {seed}:", {name: counts[-1] for name, counts in needed.items()}, flush=True)
    guided, unguided = map(statistics.median, needed.values())
    print(f"median candidates to {GOALS[kind]}: guided {guided}, unguided {unguided}")


def picks(folder: Path) -> None:
    """How often the guide's favourites beat their parent, beside edits taken as they come."""
    master = Master(json.loads((folder / CHECKPOINT).read_bytes()))
    state, course, generator = master.state, master.course, np.random.default_rng(0)
    rules = [Rule.from_json(course.form, island["rule"]) for island in state["islands"]]
    shares = []
    for heat in range(HEATS):
        sample = Sample(state["kind"], course.training, heat * course.heat, course.heat)
        parent, *others = rules = [*rules[1:], rules[0]]
        shares.append([])
        for guide in (Guide(state["guide"]), None):
            trials = next(islands.edit(parent, others, False, guide, generator))
            fitness = [
                try_rule((sample, rule.to_json())).fitness.mean() - islands.PRICE * rule.cost
                for rule, _ in trials[: 1 + islands.FAVOURITES]
            ]
            shares[-1].append(np.mean(np.array(fitness[1:]) > fitness[0]))
    guided, unguided = np.transpose(shares)
    print(f"beat their parent: guided {interval(guided)}, unguided {interval(unguided)}")


if __name__ == "__main__":
    if sys.argv[1] in GOALS:
        from_nothing(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 5)
    else:
        picks(Path(sys.argv[1]))
