"""Train boxers by self-play, then rate the generations against each other.

    python self_play.py

The first generation learns against the easy scripted boxer. Each later one is a node map that
starts from the last and learns against all before it, since beating only the last goes in circles.
The champions are saved in a new folder, for `nm-envs watch StickFight --policy FILE`.
"""

import tempfile
from functools import partial
from itertools import combinations
from pathlib import Path

import gymnasium as gym
import numpy as np

import nm_envs
from nm_agents.nodemap.agent import NodeMapAgent
from nm_envs.envs.stick_fight.parallel import parallel_env


class League(nm_envs.Policy):
    """Plays each bout as one of its members."""

    def __init__(self, members):
        super().__init__(members[0].interface)
        self.members = members

    def actor(self, episodes):
        return self.members[episodes[0] % len(self.members)].actor(episodes)

    def state(self):
        return {}


def evolve(folder, generations, steps):
    """Each generation's champion."""
    champions, file = [], None
    for generation in range(generations):
        opponent = League(list(champions)) if champions else "easy"
        env = partial(gym.make, "nm_envs/StickFight-v0", opponent=opponent)
        agent = partial(NodeMapAgent, start=file)
        run = nm_envs.train(env, agent, steps=steps, seed=generation, episodes=10)
        champions.append(run.policy)
        run.save(file := folder / f"generation_{generation}.json")
        print(f"{file} earns {run.mean_return:+.2f} against its opponents")
    return champions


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


def main(folder, generations=4, steps=500_000, bouts=20):
    """Print and return each generation's rating."""
    wins = round_robin(evolve(folder, generations, steps), bouts)
    elo = ratings(wins)
    print(f"\ngeneration   Elo   bouts won of {bouts}, against each generation")
    for generation, row in enumerate(wins):
        print(f"{generation:10} {elo[generation]:5.0f}  ", *(f"{won:4g}" for won in row))
    return elo


if __name__ == "__main__":
    main(Path(Path(tempfile.mkdtemp(prefix="self_play_", dir=".")).name))
