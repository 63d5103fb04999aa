"""The tables of docs/meta.md: `meta` beside its baselines, with 95% intervals.

    python benchmarks/meta_results.py training choosing classics units
    python benchmarks/meta_results.py FILE.json...                 # to choose among champions
    python benchmarks/meta_results.py sealed gymnasium control     # only for a published figure

None of these figures depends on timing. Both agents meet the same tasks and seeds.
"""

import sys
from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy import stats

import nm_envs
from nm_agents.meta.courses import COURSES, EPSILON_GREEDY, Sample, try_rule
from nm_agents.meta.earnings import earned
from nm_agents.meta.islands import PRICE
from nm_agents.meta.rule_file import read_rule
from nm_envs.bench.agent import agent_source
from nm_envs.bench.judge import Judge
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.envs import families

TASKS = 100  # of each family
CHOOSING_TASKS = 2400  # of each split
GYMNASIUM = (
    "FrozenLake-v1",
    "CliffWalking-v1,reference_return=-13",
    "CartPole-v1",
    "MountainCar-v0",
)
GYMNASIUM_STEPS, GYMNASIUM_SEEDS = 30_000, 12
CONTROL_STEPS, CONTROL_SEEDS = 500_000, 10
TABULAR = {"q-learning": "q-learning", "epsilon-greedy": EPSILON_GREEDY}
FIXED_LENGTH = ("steady-bandit", "drifting-bandit", "contextual-bandit", "river", "delayed")


def interval(values: np.ndarray, sign: str = "") -> str:
    """The mean, and the half-width of its interval."""
    reach = stats.t.ppf(0.975, values.size - 1) * stats.sem(values, axis=None)
    return f"{values.mean():{sign}.3f} ± {reach:.3f}"


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def compare(name: str, ours: np.ndarray, theirs: np.ndarray, *others: np.ndarray) -> None:
    means = (f"{scores.mean():.3f}" for scores in (ours, theirs, *others))
    row(name, *means, interval(ours - theirs, "+"))


def on_families(names: Sequence[str]) -> None:
    """The area under the curve of what is earned while learning."""
    row("Family", "meta", *TABULAR, "meta less q-learning")
    agents, found = [agent_source(name) for name in ("meta", *TABULAR.values())], []
    for name in names:
        stages = [Stage(env_source(f"TaskFamily,family={name}"), seed) for seed in range(TASKS)]
        found.append([[earned(stage, agent).mean() for stage in stages] for agent in agents])
        compare(name, *np.array(found[-1]))
    scores = np.hstack(found)
    compare("**all**", *scores)
    draws = np.random.default_rng(0).integers(scores.shape[1], size=(2000, scores.shape[1]))
    ratios = (1 - scores[0][draws].mean(axis=1)) / (1 - scores[1][draws].mean(axis=1))
    low, high = np.quantile(ratios, [0.025, 0.975])
    ratio = (1 - scores[0].mean()) / (1 - scores[1].mean())
    print(f"regret, as a share of q-learning's: {ratio:.2f} ({low:.2f} to {high:.2f})")


def classics() -> None:
    """What each shipped rule gains over the rules that its search started from."""
    for kind, course in COURSES.items():
        for split in (course.training, course.choosing):
            row(f"{kind}: {', '.join(split)}", "shipped", "start", "gain")
            sample = Sample(kind, split, 0, TASKS * len(split))
            shipped = try_rule((sample, read_rule(kind).to_json())).curves.mean(axis=1)
            for name, rule in course.classics.items():
                compare(name, shipped, try_rule((sample, rule)).curves.mean(axis=1))


def choose(files: Sequence[str]) -> None:
    """Rules by the master's own measure for a champion, on tasks that no other table has."""
    row("Rule", "training", "choosing", "their mean, less cost")
    for file in files:
        rule = read_rule(file)
        course = COURSES[rule.form.kind]
        splits = course.training, course.choosing
        samples = [Sample(rule.form.kind, split, 10**6, CHOOSING_TASKS) for split in splits]
        means = [try_rule((sample, rule.to_json())).fitness.mean() for sample in samples]
        row(file, *(f"{mean:.3f}" for mean in (*means, np.mean(means) - PRICE * rule.cost)))


def units() -> None:
    """How far the score moves when rewards are scaled, or shifted on tasks of fixed length."""
    row("Rewards", "changed", "as they were", "move")
    course, rule = COURSES["steps"], read_rule("steps")
    for label, names, scale, offset in (
        ("x 0.01", course.training, 0.01, 0),
        ("x 100", course.training, 100, 0),
        ("+ 100", FIXED_LENGTH, 1, 100),
        ("- 100", FIXED_LENGTH, 1, -100),
    ):
        tasks = [families.draw(name, instance) for name in names for instance in range(TASKS // 2)]
        changed = [families.in_other_units(task, scale, offset) for task in tasks]
        compare(
            label, *(course.trial(it, 0).run(rule).curves.mean(axis=1) for it in (changed, tasks))
        )


def frozen_area(env: str, agent: str, steps: int, seed: int) -> float:
    """What `bench` calls `curve_area`."""
    return nm_envs.train(env, agent, steps=steps, seed=seed, episodes=10).curve_area


def earned_area(env: str, agent: str, steps: int, seed: int) -> float:
    """The score of what is earned while learning, on the scale of `bench`."""
    stage = Stage(env_source(env), seed)
    return Judge(stage, Purpose.HELD_OUT, 20).score(np.full(20, earned(stage, agent, steps).mean()))


def on_envs(
    envs: Sequence[str], baselines: dict[str, str], areas: Sequence, steps: int, seeds: int
) -> None:
    agents = ["meta", *baselines.values()]
    for area in areas:
        row(area.__name__, "meta", *baselines, "meta less the first")
        for env in envs:
            scores = [[area(env, agent, steps, seed) for seed in range(seeds)] for agent in agents]
            compare(env, *np.array(scores))


TABLES = {
    "training": partial(on_families, families.TRAINING),
    "choosing": partial(on_families, families.CHOOSING),
    "classics": classics,
    "units": units,
    "sealed": partial(on_families, families.SEALED),
    "gymnasium": partial(
        on_envs,
        GYMNASIUM,
        TABULAR,
        (earned_area, frozen_area),
        GYMNASIUM_STEPS,
        GYMNASIUM_SEEDS,
    ),
    "control": partial(
        on_envs,
        ("CarDrive", "StickWalk"),
        {"cma-es": "cma-es"},
        (frozen_area,),
        CONTROL_STEPS,
        CONTROL_SEEDS,
    ),
}

if __name__ == "__main__":
    words = sys.argv[1:]
    if words and TABLES.keys() >= set(words):
        for table in words:
            print(f"\n{table}")
            TABLES[table]()
    elif words and all(word.endswith(".json") for word in words):
        choose(words)
    else:
        sys.exit(f"name files of rules, or some of: {', '.join(TABLES)}")
