"""Save a policy of each agent that has no sample yet, and note the returns that it earned.

    python tests/policies/add_samples.py

Samples stand for users' files, so those of a released format are never made again.
"""

import json
from pathlib import Path

import nm_envs
from nm_envs.bench.policy_file import VERSION

FOLDER = Path(__file__).with_name(f"v{VERSION}")
RUNS = {
    "baby": ("ChatBaby", "baby"),
    "cluster-net": ("CartPole-v1", "cluster-net,cloud=2"),
    "cma-es": ("CartPole-v1", "cma-es"),
    "meta-search": ("CartPole-v1", "meta,rule=search"),
    "meta-steps": ("CliffWalking-v1", "meta,rule=steps"),
    "neat": ("CartPole-v1", "neat,population=30"),
    "nodemap": ("NumberGuess", "nodemap"),
    "ppo": ("CartPole-v1", "ppo,hidden=[8]"),
    "probqa": ("NumberGuess,size=8,band=1", "probqa"),
    "q-learning": ("FrozenLake-v1,is_slippery=false", "q-learning"),
    "random": ("CartPole-v1", "random"),
    "random-search": ("CartPole-v1", "random-search"),
    "reference": ("NumberGuess", "reference"),
}

if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name, (env, agent) in RUNS.items():
        if not (FOLDER / f"{name}.json").exists():
            steps = 2_000_000 if agent == "nodemap" else 8000
            run = nm_envs.train(env, agent, steps=steps, episodes=3)
            for suffix in ("json", "npz"):
                run.save(FOLDER / f"{name}.{suffix}")
            (FOLDER / f"{name}.returns").write_text(json.dumps(run.returns.tolist()) + "\n")
