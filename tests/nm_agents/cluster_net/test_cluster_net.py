import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import dijkstra

import nm_envs
from nm_agents.cluster_net import lessons
from nm_agents.cluster_net.agent import ClusterNetAgent
from nm_agents.cluster_net.network import (
    SETTLED,
    UNREACHED,
    Activity,
    reinforce,
    resolve,
    synapse_count,
    walk_back,
    wire,
)
from nm_envs.errors import UnsupportedError, UsageError

SEEDS = st.integers(0, 9999)


def solved(seed, extreme=False):
    """A network of 3 inputs and 2 outputs, resolved for a random stimulus."""
    (wiring, weights), generator = wire(3, 2, 4, seed), np.random.default_rng(seed)
    if extreme:
        weights = wiring.limits * generator.choice([-1, -0.2, 0.2, 1], len(weights))
    stimulus, activity = generator.uniform(0.3, 1, 3), Activity.of(wiring)
    resolve(wiring, weights, stimulus, activity)
    return wiring, weights, stimulus, activity


def matrix(wiring, values):
    dense = np.zeros((len(wiring.first_out) - 1,) * 2)
    dense[wiring.targets, wiring.sources] = values
    return dense


def test_the_wiring_has_cycles_and_nothing_feeds_an_input():
    wiring, weights = wire(3, 2, 4, 0)
    assert len(weights) == synapse_count(3, 2, 4)
    assert wiring.targets.min() == 3
    assert np.trace(np.linalg.matrix_power(matrix(wiring, 1), 4)) == 5 * 4  # five rings of four


@given(SEEDS)
def test_resolving_settles_on_the_fixed_point_whatever_the_weights(seed):
    wiring, weights, stimulus, activity = solved(seed, extreme=True)
    totals = matrix(wiring, weights) @ activity.activations
    totals[:3] = stimulus
    np.testing.assert_allclose(activity.activations, totals.clip(0, 1), atol=SETTLED * 1.001)


@given(SEEDS)
def test_the_walk_back_finds_the_cheapest_paths(seed):
    wiring, weights, _, activity = solved(seed, extreme=True)
    answer, active = len(activity.costs) - 1, activity.activations[wiring.sources]
    walk_back(wiring, weights, activity, answer)
    steps = (1 + 1e-6 - active * np.minimum(abs(weights), 1)) * (active > SETTLED)
    expected = dijkstra(matrix(wiring, steps), indices=answer).clip(None, UNREACHED)
    np.testing.assert_allclose(activity.costs, expected, atol=1e-4)


@pytest.mark.parametrize("reward", [0.2, -0.2])
def test_a_reward_moves_the_answer_its_way_and_spares_the_other_output(reward):
    for seed in range(30):
        wiring, weights, stimulus, activity = solved(seed)
        before, old = activity.totals[-1], weights.copy()
        reinforce(wiring, weights, activity, 1, reward)
        resolve(wiring, weights, stimulus, activity)
        assert (activity.totals[-1] - before) * reward > 0
        assert len(activity.totals) - 2 not in wiring.targets[weights != old]


@pytest.mark.parametrize(
    ("lesson", "cases"), [(lessons.sums, lessons.SUMS), (lessons.xor, lessons.XOR)]
)
def test_it_learns_the_lessons_and_a_saved_policy_keeps_them(lesson, cases, tmp_path):
    nm_envs.train(lesson, "cluster-net", steps=10_000, episodes=1).save(tmp_path / "net.json")
    policy = nm_envs.load_policy(tmp_path / "net.json")
    assert {case: policy(case) for case in cases} == cases


def test_it_crosses_the_lake_and_balances_the_pole():
    lake = nm_envs.train("FrozenLake-v1,is_slippery=false", "cluster-net", steps=30_000, episodes=1)
    assert lake.mean_return == 1
    assert nm_envs.train("CartPole-v1", "cluster-net", steps=20_000, episodes=3).mean_return > 80


class Dial(gym.Env):
    """Two continuous controls, which should be at 1 and at -2."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Box(-2, 2, (2,))

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return 0, -float(abs(action - [1, -2]).sum()), True, False, {}


def test_it_sets_continuous_controls_and_repeats_from_its_seed():
    first, second = (nm_envs.train(Dial, "cluster-net", steps=1500, episodes=1) for _ in range(2))
    assert first.policy(0).tolist() == [1, -2]
    np.testing.assert_equal(first.policy.state(), second.policy.state())


def test_weights_that_might_never_settle_are_refused():
    policy = nm_envs.train(lessons.xor, "cluster-net", steps=10, episodes=1).policy
    state = policy.state() | {"weights": np.ones_like(policy.state()["weights"])}
    with pytest.raises(UsageError, match="bounds"):
        ClusterNetAgent.restore(policy.interface, state)


def test_a_network_that_would_be_too_large_is_refused():
    with pytest.raises(UnsupportedError, match="synapses"):
        nm_envs.train("Taxi-v4", "cluster-net,cloud=256", steps=10)


@pytest.mark.parametrize("env", ["NumberGuess", "TwentyQuestions"])
def test_a_task_too_large_to_learn_is_refused_by_default(env):
    with pytest.raises(UnsupportedError, match="too slow"):
        nm_envs.train(env, "cluster-net", steps=10)
