"""How many candidates a search from nothing needs, with the master's guidance and without it.

    python benchmarks/meta_master.py steps|search [SEEDS]

The goal is a fixed score on fixed tasks. Heats are half their usual length, to save time.
"""

import statistics
import sys

from nm_agents.meta.courses import Sample, try_rule
from nm_agents.meta.master import Master

GOALS = {"steps": 0.5, "search": 0.65}
MOST_CANDIDATES = 3000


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


if __name__ == "__main__":
    kind, seeds = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 5
    needed: dict[str, list[float]] = {"guided": [], "unguided": []}
    for seed in range(seeds):
        for name, counts in needed.items():
            counts.append(candidates_needed(kind, seed, name == "guided"))
        print(f"seed {seed}:", {name: counts[-1] for name, counts in needed.items()}, flush=True)
    guided, unguided = map(statistics.median, needed.values())
    print(f"median candidates to {GOALS[kind]}: guided {guided}, unguided {unguided}")
