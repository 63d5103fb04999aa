import gymnasium as gym
import numpy as np
import pytest

from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.errors import UsageError

ID = "nm_envs/CarDrive-v0"


def drive(env, policy, seed):
    observation, _ = env.reset(seed=seed)
    rewards, ended = [], False
    while not ended:
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        rewards.append(reward)
        ended = terminated or truncated
    return rewards, observation


def test_the_return_is_distance_less_fuel():
    env = gym.make(ID)
    rewards, _ = drive(env, lambda _: [0.2, -0.12], 0)
    distance = env.unwrapped.lane.rig.poses[0].x
    assert distance > 10
    assert sum(rewards) == pytest.approx(distance - len(rewards) * (0.02 * 0.2 + 0.005 * 0.12))


def test_a_parked_car_is_stuck_after_two_seconds():
    rewards, last = drive(gym.make(ID), lambda _: [0, 0], 0)
    assert (len(rewards), last[-1]) == (100, 1)


def test_full_throttle_flips_the_car():
    _, last = drive(gym.make(ID), lambda _: [1, 0], 0)
    assert abs(last[0]) > 1.6


def test_the_best_steady_throttle_gets_under_half_as_far_as_the_reference():
    env, reference = gym.make(ID), Stage(env_source("CarDrive"), 0).reference()
    steady, skilled = (
        np.mean([sum(drive(env, policy, seed)[0]) for seed in range(30)])
        for policy in (lambda _: [0.17, -0.13], reference)
    )
    assert steady < 0.5 * skilled


def test_a_design_changes_the_car():
    env = gym.make(ID, design=[0, 0, 1, 0, 0, 0, 0, 0, 0, 0])
    clearance = env.reset(seed=0)[0][env.unwrapped.observation_names.index("clearance")]
    assert clearance == pytest.approx(1.3)


@pytest.mark.parametrize("design", [[0] * 9, [], [2] + [0] * 9, [np.nan] * 10, "fast", None])
def test_a_bad_design_is_refused(design):
    with pytest.raises(UsageError, match="design"):
        gym.make(ID, design=design)
