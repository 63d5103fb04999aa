"""How fast the baby finds a caregiver's reactions, and how fast it replies.

python benchmarks/baby.py [DIALOGUES.yml ...]    beside random talk, on each caregiver
python benchmarks/baby.py --speed                a reply, with 100,000 remembered turns
"""

import argparse
import json
import random
import sqlite3
import tempfile
import time
import zlib
from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np

import nm_envs
from nm_agents.baby.agent import BabyPolicy
from nm_agents.baby.chat import Chat
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Policy, RandomPolicy

CHILDHOODS, SEEDS, REMEMBERED = 50, 10, 100_000


def turns_to_find_most(env: gym.Env[np.ndarray, int], policy: Policy, seed: int) -> int:
    """The turns until 90% of the reactions are found."""
    (observation, info), turns = env.reset(seed=seed), 0
    policy.reset(seed)
    while info["found"] < 0.9:
        observation, *_, info = env.step(policy(observation))
        turns += 1
    return turns


def compare(dialogues: Path | None) -> None:
    """Print the median turns to 90%, and the score over several seeds."""
    print(dialogues.name if dialogues else "built-in caregiver")
    for silence in (0.0, 0.1, 0.2):
        env = gym.make("nm_envs/ChatBaby-v0", dialogues=dialogues, silence=silence, turns=10**7)
        baby, chance = (
            np.median([turns_to_find_most(env, policy, seed) for seed in range(CHILDHOODS)])
            for policy in (BabyPolicy(Interface.of(env)), RandomPolicy(Interface.of(env)))
        )
        print(
            f"  silence {silence}: baby {baby:.0f}, random {chance:.0f}, {baby / chance:.2f} of it"
        )
    label = f"ChatBaby,dialogues={dialogues}" if dialogues else "ChatBaby"
    scores = [nm_envs.train(label, "baby", steps=0, seed=seed).score for seed in range(SEEDS)]
    margin = 2.262 * np.std(np.array(scores), ddof=1) / SEEDS**0.5  # Student's t, for 10 seeds
    print(f"  score {np.mean(np.array(scores)):.2f} +- {margin:.2f} (0 is random, 1 the reference)")


def time_replies() -> None:
    """Time whole replies, saving included, on a memory in which a few phrases are very common."""
    chance = random.Random(0)

    def phrase() -> str:
        return f"This is phrase number {int(REMEMBERED ** chance.random())}."

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "baby.db")
        Chat(path).close()
        events = (json.dumps([phrase(), phrase()]).encode() for _ in range(REMEMBERED))
        with closing(sqlite3.connect(path)) as database, database:  # one commit, not 100,000
            rows = ((event, zlib.crc32(event)) for event in events)
            database.executemany("INSERT INTO events (event, crc) VALUES (?, ?)", rows)
        began = time.perf_counter()
        with closing(Chat(path)) as talk:
            loading, times = time.perf_counter() - began, []
            for _ in range(500):
                began = time.perf_counter()
                talk.reply(phrase())
                times.append(1000 * (time.perf_counter() - began))
    median, slow = np.percentile(times, [50, 99])
    print(f"with {REMEMBERED:,} remembered turns, loaded in {loading:.1f} s")
    print(f"  a reply, saved to disk: median {median:.2f} ms, p99 {slow:.2f} ms (target 10 ms)")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dialogues", nargs="*", type=Path)
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    if arguments.speed:
        time_replies()
    else:
        for dialogues in [None, *arguments.dialogues]:
            compare(dialogues)


if __name__ == "__main__":
    main()
