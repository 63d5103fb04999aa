import gymnasium as gym
import numpy as np
import pytest

import nm_envs
from nm_envs.errors import UnsupportedError


@pytest.mark.parametrize("env", ["TwentyQuestions", "NumberGuess,size=60,band=4,hints=false"])
def test_it_nears_the_reference_and_its_saved_policy_plays_alike(env, tmp_path):
    run = nm_envs.train(env, "probqa", steps=20_000, episodes=100)
    assert run.score > 0.9
    run.save(tmp_path / "policy.json")
    plain, results = run.file.stage().make(), []
    for policy in (run.policy, nm_envs.load_policy(tmp_path / "policy.json")):
        actions = []
        for seed in range(5):
            policy.reset(seed)
            observation, has_ended = plain.reset(seed=seed)[0], False
            while not has_ended:
                actions.append(policy(observation))
                observation, _, terminated, truncated, _ = plain.step(actions[-1])
                has_ended = terminated or truncated
        results.append(actions)
    assert results[0] == results[1]


def test_it_learns_the_same_through_a_wrapper():
    def wrapped():
        return gym.Wrapper(gym.make("nm_envs/TwentyQuestions-v0"))

    runs = [
        nm_envs.train(env, "probqa", steps=500, episodes=1) for env in (wrapped, "TwentyQuestions")
    ]
    np.testing.assert_equal(runs[0].policy.state(), runs[1].policy.state())


@pytest.mark.parametrize("env", ["CartPole-v1", "NumberGuess,size=20000"])
def test_it_says_where_it_cannot_play(env):
    with pytest.raises(UnsupportedError, match="probqa"):
        nm_envs.train(env, "probqa", steps=10)
