import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.physics import figure


def walk(env, policy, seed=0):
    """Each field's values by name, the rewards, and whether the walk lasted to the end."""
    rows, rewards, terminated, truncated = [env.reset(seed=seed)[0]], [], False, False
    while not (terminated or truncated):
        observation, reward, terminated, truncated, _ = env.step(policy(rows[-1]))
        rows.append(observation)
        rewards.append(reward)
    seen = dict(zip(env.unwrapped.observation_names, np.transpose(rows), strict=True))
    return seen, np.array(rewards), truncated


@pytest.fixture(scope="module")
def env():
    return gym.make("nm_envs/StickWalk-v0")


@pytest.mark.parametrize("name", ["StickWalk", "StickWalk,rough=true"])
def test_the_reference_walks_upright_to_the_end_with_real_strides(name):
    stage = Stage(env_source(name), 0)
    env, reference = stage.make(), stage.reference()
    walks = [walk(env, reference, seed) for seed in range(10)]
    finished = [(seen, rewards) for seen, rewards, lasted in walks if lasted]
    assert len(finished) >= 9
    for seen, rewards in finished:
        apart = seen["left_foot"] - seen["right_foot"]
        strides = np.count_nonzero(np.diff(np.sign(apart[np.abs(apart) > 0.2])))
        assert strides >= 40
        assert rewards.sum() / strides > 0.5
        assert np.abs(seen["angle"]).mean() < 0.15
        assert seen["hip_height"].mean() > 0.75


@given(pose=st.lists(st.floats(-1, 1), min_size=8, max_size=8))
def test_holding_a_pose_or_diving_gains_next_to_nothing(env, pose):
    _, rewards, lasted = walk(env, lambda _: pose)
    assert not lasted
    assert rewards.sum() < 1.5


def test_shuffling_along_with_one_foot_ahead_stops_paying_and_then_ends(env):
    def shuffle(_):
        turn = math.sin(env.unwrapped.lane.steps / 3.5)
        lift = math.sin(env.unwrapped.lane.steps / 3.5 + 0.7)
        places.append(figure.root(env.unwrapped.lane.rig, 0, figure.TORSO)[0])
        return [0.45 + 0.3 * turn, -0.5 - 0.3 * turn, -0.6 * lift, 0.6 * lift, 0, 0, 0, 0]

    places = []
    _, rewards, _ = walk(env, shuffle)
    assert len(rewards) == 100
    assert places[-1] - places[50] > 0.1
    assert rewards[50:].max() <= 0
