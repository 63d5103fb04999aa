import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete
from hypothesis import given
from hypothesis import strategies as st

import nm_envs
from nm_agents.baselines.gauge import Gauge, measure
from nm_agents.baselines.q_learning import QLearning
from nm_agents.baselines.table_policy import TablePolicy
from nm_agents.baselines.tiles import TILINGS, fit_tiling, locate, new_index
from nm_envs.bench.interface import Interface
from nm_envs.core.kernel import records
from nm_envs.errors import UnsupportedError, UsageError

MAZE = "TaskFamily,family=maze,instance=2"


def train(env, agent="q-learning", steps=8000, **settings):
    return nm_envs.train(env, agent, steps=steps, tuning=True, episodes=10, **settings)


class Corridor(gym.Env):
    """Four steps to the right pay 1. Any other action ends it with nothing."""

    observation_space, action_space = Discrete(4, start=10), Discrete(2, start=5)

    def reset(self, *, seed=None, options=None):
        self.place = 0
        return 10, {}

    def step(self, action):
        self.place += 1
        has_won = action == 6 and self.place == 4
        return 10 + self.place % 4, float(has_won), has_won or action == 5, False, {}


def test_values_converge_to_the_discounted_returns():
    agent = "q-learning,discount=0.5,optimism=0,epsilon=1,anneal=0,trace=0"
    run = train(Corridor, agent, 3000)
    assert run.mean_return == 1
    assert sorted(run.policy.state()["values"][:, 1]) == pytest.approx(
        [1 / 8, 1 / 4, 1 / 2, 1], 1e-2
    )


def test_it_solves_a_maze_and_its_saved_policy_does_too(tmp_path):
    run = train(MAZE)
    run.save(tmp_path / "maze.json")
    policy = nm_envs.load_policy(tmp_path / "maze.json")
    assert run.score > 0.9
    assert (policy.state()["values"] == run.policy.state()["values"]).all()


def test_it_repeats_from_its_seed_and_never_takes_a_masked_action():
    first, second, other = (train(MAZE, seed=seed).policy.state() for seed in (1, 1, 2))
    assert np.array_equal(first["values"], second["values"])
    assert not np.array_equal(first["values"], other["values"])
    assert first["tried"][:, :4].any()
    assert not first["tried"][:, 4:].any()


def test_it_learns_on_tiles():
    assert train("TaskFamily,family=balance,instance=0").score > 0.6


def test_it_finds_a_number_among_a_thousand():
    assert train("NumberGuess", steps=200_000).score > 0.7


def test_it_refuses_many_controls():
    class Octopus(Corridor):
        action_space = Box(-1, 1, (8,))

    with pytest.raises(UnsupportedError, match="columns"):
        train(Octopus)


@given(st.floats(0, 0.8), st.floats(0, 0.2))
def test_points_share_tiles_in_proportion_to_their_nearness(place, distance):
    samples = np.linspace(0, 1, 200, dtype=np.float32)[:, None]
    index = new_index(fit_tiling(Interface(Box(0, 1, (1,)), Discrete(2)), samples), 64)
    rows = np.zeros((2, TILINGS), np.int64)
    for own, value in zip(rows, (place, place + distance), strict=True):
        locate(index, np.array([value], np.float32), own)
    assert abs((rows[0] == rows[1]).sum() - TILINGS * max(1 - 6 * distance, 0)) < 1.01


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=40), st.integers(-99, 99))
def test_gauged_rewards_do_not_depend_on_units_while_episodes_are_equally_long(rewards, offset):
    plain, changed = records(Gauge, 2)
    for reward in rewards:
        measure(plain, float(reward), 1)
        measure(changed, 8.0 * reward + offset, 1)
        seen = (8.0 * reward + offset - changed.usual) / changed.scale
        assert seen == pytest.approx((reward - plain.usual) / plain.scale)
    assert changed.afterlife == 0


def test_a_saved_table_that_does_not_fit_is_refused():
    policy = train(MAZE, steps=500).policy
    for name, wrong in (("fields", [[0, 1, 99]]), ("values", np.zeros((1, 1)))):
        with pytest.raises(UsageError, match="does not fit"):
            QLearning.restore(policy.interface, policy.state() | {name: wrong})
    assert isinstance(QLearning.restore(policy.interface, policy.state()), TablePolicy)
