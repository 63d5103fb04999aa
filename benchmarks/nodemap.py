"""The published comparisons of `nodemap`, on held-out episodes. Each prints Markdown.

    python benchmarks/nodemap.py [baselines] [memory] [classics] [others] [ablations]

Runs are kept in `runs/nodemap`, so the command goes on where it stopped. All of it takes about an
hour of CPU time, and `baselines` needs the `neat` and `ppo` extras.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from constant_actions import ConstantPolicy
from scipy import stats

import nm_envs
from nm_envs.bench.judge import Judge
from nm_envs.bench.policy_file import read_policy_file
from nm_envs.bench.seeds import Purpose

FOLDER = Path("runs/nodemap")
SEEDS = 5
RIVALS = ["cma-es", "cma-es,hidden=[]", "random-search", "neat"]
MAIN = {"NumberGuess,hints=false": 20_000_000, "CarDrive": 3_000_000, "StickWalk": 3_000_000}
CLASSICS = {"MountainCar-v0": (1_000_000, -110), "LunarLander-v3": (3_000_000, 200)}
OTHERS = {"CircleGrowth": 3_000_000, "CarDesign": 20_000, "StickFight": 3_000_000}
CHEAP = {"NumberGuess": 20_000_000, "NumberGuess,hints=false": 20_000_000, "CarDrive": 3_000_000}
VARIANTS = ["nodemap,patterns=false", "nodemap,cost=0", "nodemap,learners=false"]
WANTED_SCORE = 0.8


def results(env: str, agents: list[str], seeds: int = SEEDS, **budget: float) -> pd.DataFrame:
    """A row for each run, with its policy's file and its folder."""
    folder = FOLDER / "-".join([env.replace(",", "-").replace("=", "-"), *budget])
    frame = nm_envs.benchmark(env, agents, seeds=seeds, out=folder, **budget)
    frame = frame[frame.agent.isin(agents) & (frame.seed < seeds)].sort_values("seed")
    if (frame.status != "ok").any():
        raise RuntimeError(frame[frame.status != "ok"].to_string())
    return frame.assign(folder=folder)


def lead(ours: pd.Series, theirs: pd.Series) -> str:
    """The mean difference, with its 95% interval from Student's t over paired seeds."""
    gaps = np.asarray(ours) - np.asarray(theirs)
    reach = stats.t.ppf(0.975, len(gaps) - 1) * stats.sem(gaps)
    return f"{gaps.mean():+.2f} ({gaps.mean() - reach:+.2f} to {gaps.mean() + reach:+.2f})"


def nodes(runs: pd.DataFrame) -> str:
    """The median size of the champions."""
    return f"{np.median([nm_envs.load_policy(file).map.size for file in runs.policy]):g}"


def header(*titles: str) -> None:
    print(f"\n| {' | '.join(titles)} |\n{'|---' * len(titles)}|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(f'{c:.4g}' if isinstance(c, float) else str(c) for c in cells)} |")


def baselines() -> None:
    header("Environment", "Agent", "Return", "Score", "CPU s", "Lead of `nodemap`")
    for env, steps in MAIN.items():
        frame = results(env, ["nodemap", *RIVALS], steps=steps)
        ours = frame[frame.agent == "nodemap"]
        timed = results(env, ["ppo"], cpu_seconds=float(np.ceil(ours.cpu_seconds.mean())))
        for agent in ["nodemap", *RIVALS, "ppo"]:
            runs = timed if agent == "ppo" else frame[frame.agent == agent]
            means = (
                runs["return"].mean(),
                f"{runs.score.mean():.2f}",
                f"{runs.cpu_seconds.mean():.1f}",
            )
            gap = f"{nodes(ours)} nodes" if agent == "nodemap" else lead(ours.score, runs.score)
            row(f"`{env}`", f"`{agent}`", *means, gap)


def memory() -> None:
    """Guessing without hints, on more seeds, since a run either invents a search or does not."""
    env = "NumberGuess,hints=false"
    runs = results(env, ["nodemap"], seeds=20, steps=MAIN[env])
    questions, texts = -runs["return"], [nm_envs.load_policy(file).text for file in runs.policy]
    header("Seeds", "Mean questions", "Median", "At most 12", "With a memory cell", "By seed")
    counts = (questions <= 12).sum(), sum("memory(" in text for text in texts)
    by_seed = ", ".join(f"{value:.1f}" for value in questions)
    row(len(runs), questions.mean(), questions.median(), *counts, by_seed)
    print(f"\nThe best:\n\n```text\n{texts[questions.argmin()]}\n```")


def classics() -> None:
    header("Environment", "Mark", "Seeds that reach it", "Returns", "Median nodes", "CPU s")
    for env, (steps, mark) in CLASSICS.items():
        runs = results(env, ["nodemap"], seeds=10, steps=steps)
        returns = ", ".join(f"{value:.0f}" for value in sorted(runs["return"]))
        reached = f"{(runs['return'] >= mark).sum()} of {len(runs)}"
        row(env, mark, reached, returns, nodes(runs), f"{runs.cpu_seconds.mean():.0f}")


def others() -> None:
    header("Environment", "Return", "Score", "Median nodes", "CPU s", "Against")
    for env, steps in OTHERS.items():
        runs = results(env, ["nodemap"], steps=steps)
        files = [read_policy_file(file) for file in runs.policy]
        if env == "StickFight":
            against = f"`medium`: wins {', '.join(str(wins(file)) for file in files)} of 100"
        else:
            against = f"the zero action: {lead(runs['return'], [at_zero(file) for file in files])}"
        means = runs["return"].mean(), f"{runs.score.mean():.2f}"
        row(env, *means, nodes(runs), f"{runs.cpu_seconds.mean():.0f}", against)


def at_zero(file) -> float:
    """The return of uniform growth, or of the default car, on a run's held-out episodes."""
    stage = file.stage()
    zero = ConstantPolicy(stage.interface, np.zeros(len(stage.interface.controls)))
    return Judge(stage, Purpose.HELD_OUT).returns(zero).mean()


def wins(file) -> int:
    stage, won = file.stage(), 0
    env = stage.make()
    for seed in Judge(stage, Purpose.HELD_OUT).seeds.tolist():
        observation, info = env.reset(seed=seed)
        file.policy.reset()
        while not info:
            observation, *_, info = env.step(file.policy(observation))
        won += info["outcome"] == 1
    return won


def ablations() -> None:
    reach = f"Median steps to a score of {WANTED_SCORE}"
    header("Environment", "Agent", "Return", "Median nodes", reach, "Default's lead in curve area")
    for env, steps in CHEAP.items():
        frame = results(env, ["nodemap", *VARIANTS], steps=steps)
        curves = pd.read_csv(frame.folder.iloc[0] / "curves.csv")
        for agent in ["nodemap", *VARIANTS]:
            runs, points = frame[frame.agent == agent], curves[curves.agent == agent]
            first = points[points.score >= WANTED_SCORE].groupby("seed").steps.min()
            needed = first.reindex(range(SEEDS), fill_value=np.inf).median()
            gap = lead(frame[frame.agent == "nodemap"].curve_area, runs.curve_area)
            shown = f"{needed / 1e6:.2g}M" if np.isfinite(needed) else "never"
            row(
                f"`{env}`",
                f"`{agent}`",
                runs["return"].mean(),
                nodes(runs),
                shown,
                gap * (agent != "nodemap"),
            )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (baselines, memory, classics, others, ablations)}
    for name in sys.argv[1:] or parts:
        parts[name]()
