"""Tune q-learning on TaskFamily's training families, for the return earned while learning.

    python benchmarks/meta_tune_q_learning.py            # every option: the defaults of q-learning
    python benchmarks/meta_tune_q_learning.py --greedy   # plain epsilon-greedy Q-learning

CMA-ES, on fresh tasks in every generation. It prints the options as `--agent` takes them.
"""

import sys

import numpy as np

from nm_agents.baselines.cma_es import CmaSearch
from nm_agents.meta.earnings import earned
from nm_envs.bench.agent import agent_source
from nm_envs.bench.names import write_name
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.envs.families import TRAINING

POPULATION, TASKS = 12, 5 * len(TRAINING)
FIRST_INSTANCE = 10**6  # published figures use instances below this

# An option's value, from a searched number that starts at 0 and is about 1 wide.
GREEDY = {
    "rate": lambda x: min(0.15 * np.exp(x), 1),
    "discount": lambda x: np.clip(1 - 0.03 * np.exp(x), 0, 0.999),
    "epsilon": lambda x: min(0.03 * np.exp(1.5 * x), 1),
    "anneal": lambda x: np.clip(0.8 + 0.3 * x, 0, 1),
}
EXTRAS = {
    "rate_decay": lambda x: 0.5 * np.exp(0.5 * x),
    "trace": lambda x: np.clip(0.6 + 0.25 * x, 0, 1),
    "optimism": lambda x: 0.5 * np.sinh(1 + x),
    "zero_start": lambda x: np.clip(0.5 + 0.4 * x, 0, 1),
    "bonus": lambda x: 0.1 * np.exp(1.5 * x),
}
PLAIN = {"rate_decay": 10, "trace": 0, "optimism": 0, "zero_start": 1, "bonus": 0}


def main(is_greedy: bool) -> None:
    shapes, fixed = (GREEDY, PLAIN) if is_greedy else (GREEDY | EXTRAS, {})

    def agent(point: np.ndarray) -> str:
        values = {
            name: float(f"{shapes[name](x):.3g}") for name, x in zip(shapes, point, strict=True)
        }
        return write_name("q-learning", values | fixed)

    search = CmaSearch(len(shapes), 0.8, POPULATION, np.random.default_rng(0))
    source, means = env_source("TaskFamily"), []
    for generation in range(12 if is_greedy else 32):
        stages = [Stage(source, FIRST_INSTANCE + generation * TASKS + at) for at in range(TASKS)]
        learners = [agent_source(agent(point)) for point in search.ask()]
        scores = np.array([[earned(stage, it).mean() for stage in stages] for it in learners])
        search.tell(scores)
        means.append(search.best())
        print(f"{generation:3} {scores.mean():.3f} {agent(means[-1])}", flush=True)
    print(agent(np.mean(means[-len(means) // 4 :], axis=0)))


if __name__ == "__main__":
    main("--greedy" in sys.argv)
