from functools import partial

import gymnasium as gym
import pytest

from nm_envs.bench.agent import Agent, agent_source
from nm_envs.bench.sources import EPISODE_CAP, bare_simulation, env_source
from nm_envs.bench.stage import Stage
from nm_envs.envs.number_guess import NumberGuess
from nm_envs.errors import UsageError


@pytest.mark.parametrize(
    "name", ["NumberGuess", "NumberGuess-v0", "nm_envs:nm_envs/NumberGuess-v0", NumberGuess]
)
def test_every_way_to_name_an_environment_finds_it(name):
    assert env_source(name).maker.id == "nm_envs/NumberGuess-v0"


def test_a_wrong_name_or_option_gets_the_nearest():
    with pytest.raises(UsageError, match="did you mean 'CarDrive'"):
        env_source("cardrive")
    with pytest.raises(UsageError, match="did you mean 'size'"):
        env_source("NumberGuess,sise=10").make()


def test_an_option_that_a_foreign_environment_does_not_check_is_named_before_any_work():
    with pytest.raises(UsageError, match="g=abc fails at its first step: TypeError"):
        Stage(env_source("Pendulum,g=abc"), 0)


def test_an_unfinished_agent_is_told_what_it_lacks():
    with pytest.raises(UsageError, match="Idle must define learn, policy, restore"):
        agent_source(type("Idle", (Agent,), {})).make()


def test_a_threshold_marks_the_score_only_of_the_unaltered_environment():
    assert env_source("CartPole-v1").reference_return == 475
    assert env_source("CartPole-v1,max_episode_steps=20").reference_return is None
    assert env_source("CartPole-v1,max_episode_steps=20,reference_return=19").reference_return == 19


def test_an_endless_environment_is_capped():
    env = env_source("CliffWalking-v1").make()
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(EPISODE_CAP)] == [False] * (EPISODE_CAP - 1) + [True]


def test_a_wrapper_closes_the_fast_path():
    env = gym.make("nm_envs/NumberGuess-v0", max_episode_steps=7)
    assert bare_simulation(env) == (env.unwrapped.simulation, 7)
    assert bare_simulation(gym.wrappers.TransformReward(env, abs)) is None


def test_a_factory_must_make_a_new_environment_each_time():
    only = gym.make("FrozenLake-v1")
    source = env_source(lambda: gym.Wrapper(only))
    source.make()
    with pytest.raises(UsageError, match="new environment"):
        source.make()
    with pytest.raises(UsageError, match="not a Gymnasium environment"):
        env_source(lambda: 3).make()


def test_a_partial_is_named_without_its_address():
    source = env_source(partial(gym.make, "FrozenLake-v1", is_slippery=False))
    assert source.label == "make FrozenLake-v1,is_slippery=false"
