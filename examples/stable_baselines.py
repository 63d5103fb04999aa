"""Stable-Baselines3 on one of our environments: `python stable_baselines.py [STEPS]`."""

import sys

from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.evaluation import evaluate_policy

ENV = "nm_envs:nm_envs/CarDrive-v0"


def main(steps=100_000):
    model = PPO("MlpPolicy", make_vec_env(ENV, n_envs=8, seed=0), n_steps=128, seed=0)
    model.learn(steps)
    mean_return, _ = evaluate_policy(model, make_vec_env(ENV, n_envs=5, seed=1000), 5)
    return mean_return


if __name__ == "__main__":
    print(f"mean return {main(*map(int, sys.argv[1:])):.1f}")
