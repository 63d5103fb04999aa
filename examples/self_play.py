"""Train boxers by self-play, then rate the generations against each other.

    python self_play.py

Each generation is a node map that starts from the last one and learns to beat it. The first learns
against the easy scripted boxer. The champions are saved in a new folder, for `nm-envs watch`.
"""

import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np

import nm_envs
from nm_agents.nodemap.agent import NodeMapAgent
from nm_envs.envs.stick_fight.parallel import parallel_env


def evolve(folder, generations, steps):
    """The file of each generation's champion."""
    files = []
    for generation in range(generations):
        last = files[-1] if files else None
        env = f"StickFight,opponent={last or 'easy'}"
        agent = partial(NodeMapAgent, start=last)
        run = nm_envs.train(env, agent, steps=steps, seed=generation, episodes=10)
        files.append(str(folder / f"generation_{generation}.json"))
        run.save(files[-1])
        print(f"{files[-1]} earns {run.mean_return:+.2f} against its opponent")
    return files


def blue_wins(env, players, seed):
    """Play a bout: 1 if blue wins, 0 if orange does, and a half for a draw."""
    observations, _ = env.reset(seed=seed)
    for policy in players.values():
        policy.reset()
    while env.agents:
        actions = {name: players[name](observations[name]) for name in env.agents}
        observations, _, _, _, infos = env.step(actions)
    return (infos["blue"]["outcome"] + 1) / 2


def round_robin(policies, bouts):
    """How many bouts the policy of each row wins against that of each column."""
    env, wins = parallel_env(), np.zeros((len(policies), len(policies)))
    for one, other in combinations(range(len(policies)), 2):
        players = {"blue": policies[one], "orange": policies[other]}
        wins[one, other] = sum(blue_wins(env, players, seed) for seed in range(bouts))
        wins[other, one] = bouts - wins[one, other]
    return wins


def ratings(wins):
    """Elo ratings, with the first at 0, from a Bradley-Terry fit to the wins."""
    wins = wins + 0.5 * (1 - np.eye(len(wins)))  # a draw for each pair keeps a clean sweep finite
    strengths = np.ones(len(wins))
    for _ in range(1000):
        strengths = wins.sum(1) / ((wins + wins.T) / np.add.outer(strengths, strengths)).sum(1)
    return 400 * np.log10(strengths / strengths[0])


def main(folder, generations=4, steps=1_000_000, bouts=20):
    """Print and return each generation's rating."""
    files = evolve(folder, generations, steps)
    wins = round_robin([nm_envs.load_policy(file) for file in files], bouts)
    elo = ratings(wins)
    print(f"\ngeneration   Elo   bouts won of {bouts}, against each generation")
    for generation, row in enumerate(wins):
        print(f"{generation:10} {elo[generation]:5.0f}  ", *(f"{won:4g}" for won in row))
    return elo


if __name__ == "__main__":
    main(Path(Path(tempfile.mkdtemp(prefix="self_play_", dir=".")).name))
