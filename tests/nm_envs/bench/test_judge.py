import gymnasium as gym
import numpy as np
import pytest

from nm_envs.bench.judge import Judge
from nm_envs.bench.policy import RandomPolicy
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage


def judge_of(env, episodes=12, purpose=Purpose.HELD_OUT, seed=0):
    return Judge(Stage(env_source(env), seed), purpose, episodes)


def test_random_play_scores_0_and_the_reference_1_on_any_first_few_episodes():
    judge = judge_of("NumberGuess")
    for count in (5, None):
        assert judge.score(judge.returns(RandomPolicy(judge.stage.interface), count)) == 0
        assert judge.score(judge.returns(judge.stage.reference(), count)) == 1


def test_returns_are_those_of_a_plain_gymnasium_loop():
    judge, env, expected = judge_of("CartPole-v1"), gym.make("CartPole-v1"), []
    policy = RandomPolicy(judge.stage.interface)
    for seed in judge.seeds.tolist():
        policy.reset()
        observation, has_ended, total = env.reset(seed=seed)[0], False, 0
        while not has_ended:
            observation, reward, has_ended, _, _ = env.step(policy(observation))
            total += reward
        expected.append(total)
    assert judge.returns(policy).tolist() == expected
    assert judge.score(np.full(12, 475.0)) == pytest.approx(1)


def test_a_wrappers_memory_does_not_pass_from_one_policy_to_the_next():
    judge = judge_of(lambda: gym.wrappers.NormalizeReward(gym.make("CartPole-v1")))
    policy = RandomPolicy(judge.stage.interface)
    assert judge.returns(policy).tolist() == judge.returns(policy).tolist()
    assert judge.score(judge.returns(policy)) is None


def test_tuning_and_other_seeds_have_episodes_of_their_own():
    judges = [judge_of("CartPole-v1", 500, purpose, seed) for purpose in Purpose for seed in (0, 1)]
    seeds = np.concatenate([judge.seeds for judge in judges])
    assert len(set(seeds.tolist())) == len(seeds)
