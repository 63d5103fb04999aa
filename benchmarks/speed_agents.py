"""The tables of `speed.py` that time training."""

from importlib.metadata import entry_points

from speed_environments import CARTPOLE, LANES, MATCHES
from speed_play import make, make_vec, random_play, vector_play
from timing import race, settle, short, table, times

import nm_envs
from nm_envs.bench.agent import AGENTS
from nm_envs.errors import UnsupportedError

SEARCHES = ("nodemap", "cma-es", "random-search")
HOMES = {"probqa": "NumberGuess", "baby": "ChatBaby"}  # for those that cannot drive


def training_rate(env: str, agent: str, seconds: float) -> float | None:
    """Steps a CPU-second, or None if the agent cannot play or takes no steps to learn."""
    try:
        nm_envs.train(env, agent, steps=100, episodes=2, tuning=True)  # imports what it needs
        settle()
        run = nm_envs.train(env, agent, cpu_seconds=seconds, episodes=2, tuning=True)
    except UnsupportedError:
        return None
    return run.steps / run.cpu_seconds if run.steps else None


def training() -> str:
    """The searches' rates as shares of the batched rate."""
    rows = []
    for name in (match.name for match in MATCHES):
        bare = race({name: vector_play(make_vec(name, LANES))})[name]
        rates = (training_rate(name, agent, 1.0) or 0 for agent in SEARCHES)
        cells = (f"{short(rate)}, {times(rate / bare, 0.5)}" for rate in rates)
        rows.append((name, short(bare), *cells))
    return table(("Environment", "`make_vec`", *(f"`{agent}`" for agent in SEARCHES)), rows)


def agents() -> str:
    """Every agent on one of ours, and on a foreign environment."""
    bare = race({name: random_play(make(name)) for name in ("CarDrive", CARTPOLE)})
    rows = [("none: `gym.make`", "CarDrive", *map(short, bare.values()))]
    for agent in sorted(entry_points(group=AGENTS).names):
        home = HOMES.get(agent, "CarDrive")
        rates = [training_rate(env, agent, 0.4) for env in (home, CARTPOLE)]
        if any(rates):
            rows.append((f"`{agent}`", home, *map(short, rates)))
    return table(("Agent", "Ours", "There", f"On {CARTPOLE}"), rows, words=2)
