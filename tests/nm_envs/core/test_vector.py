"""The vector environment, misused. The contract covers its proper use."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from nm_envs.contract import same
from nm_envs.core.batch import FIRST_HISTORY
from nm_envs.core.env import SimulationEnv
from nm_envs.envs.number_guess import NumberGuess
from nm_envs.errors import UsageError


def started(name="NumberGuess", lanes=3, **settings):
    envs = gym.make_vec(f"nm_envs/{name}-v0", lanes, **settings)
    envs.reset(seed=0)
    return envs


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lanes": 0}, "num_envs must be"),
        ({"lanes": 10**9}, "num_envs must be"),
        ({"threads": 0}, "threads must be"),
        ({"max_episode_steps": 0}, "max_episode_steps must be"),
        ({"autoreset_mode": "samestep"}, "did you mean 'SameStep'"),
        ({"render_mode": "rgb"}, "did you mean 'rgb_array'"),
        ({"sise": 5}, "did you mean 'size'"),
    ],
)
def test_a_wrong_setting_is_named(settings, message):
    with pytest.raises(UsageError, match=message):
        started(**settings)


def test_nothing_works_before_every_lane_is_reset():
    envs = gym.make_vec("nm_envs/NumberGuess-v0", 2, render_mode="ansi")
    partly = {"reset_mask": np.array([True, False])}
    for call in lambda: envs.step([1, 2]), envs.render, lambda: envs.reset(options=partly):
        with pytest.raises(ResetNeeded):
            call()


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda envs: envs.step([1, 2]), "for each of 3 lanes"),
        (lambda envs: envs.step(1), "for each of 3 lanes"),
        (lambda envs: envs.step([[1], [2], [3]]), "for each of 3 lanes"),
        (lambda envs: envs.step([1.0, 2.0, 3.0]), "a whole number"),
        (lambda envs: envs.step([1, 2, 1000]), "from 0 to 999"),
        (lambda envs: envs.step([1, 2, 2**32]), "from 0 to 999"),
        (lambda envs: envs.reset(seed=-1), "seed must be"),
        (lambda envs: envs.reset(seed=[1, 2]), "seed must be"),
        (lambda envs: envs.reset(seed=[1, 2, "3"]), "seed must be"),
        (lambda envs: envs.reset(options={"reset_mask": [1, 0, 1]}), "3 booleans"),
        (lambda envs: envs.reset(options={"mask": []}), "did you mean 'reset_mask'"),
    ],
)
def test_a_refused_call_changes_no_lane(misuse, message):
    envs, twin = started(noise=0.5), started(noise=0.5)
    with pytest.raises(UsageError, match=message):
        misuse(envs)
    for guess in range(0, 1000, 100):
        assert same(envs.step([guess] * 3), twin.step([guess] * 3))


def test_without_autoreset_an_ended_lane_must_be_reset():
    envs = started(autoreset_mode="Disabled", max_episode_steps=1)
    envs.step([1, 2, 3])
    with pytest.raises(ResetNeeded, match="reset_mask"):
        envs.step([1, 2, 3])


def test_changing_a_result_or_an_action_afterwards_changes_no_lane():
    envs, twin, actions = started(), started(), np.array([1, 2, 3])
    twin.step(actions)
    for array in actions, *envs.step(actions)[:4]:
        array[:] = 1
    assert same(envs.step([7, 8, 9]), twin.step([7, 8, 9]))


def test_threads_change_nothing_in_episodes_that_outgrow_the_history():
    alone, shared = (started("ChatBaby", 37, threads=threads) for threads in (1, 3))
    alone.action_space.seed(0)
    for _ in range(2 * FIRST_HISTORY):
        actions = alone.action_space.sample()
        assert same(shared.step(actions), alone.step(actions))
    assert np.array_equal(shared._batch.state.history, alone._batch.state.history)


def test_an_environment_can_be_made_from_a_simulation():
    assert SimulationEnv(NumberGuess(size=7), hints=False).simulation == NumberGuess(
        size=7, hints=False
    )
