"""What a task promises: an exact budget, seeds of its own, and the same results by every path."""

import time
from contextlib import closing
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Text, Tuple
from hypothesis import given
from hypothesis import strategies as st

from nm_envs.bench.coding import decode, decoding_for, encode, fit_scaling
from nm_envs.bench.interface import Interface
from nm_envs.bench.meter import Budget, Meter
from nm_envs.bench.policy import RandomPolicy
from nm_envs.bench.seeds import LARGEST_SEED, Purpose, episode_seeds
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.bench.stepwise import Kernels
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats, kernel
from nm_envs.errors import UnsupportedError, UsageError


class Counting(gym.Wrapper):
    steps = 0

    def step(self, action):
        Counting.steps += 1
        return super().step(action)


def counted():
    Counting.steps = 0
    return lambda: Counting(gym.make("nm_envs/NumberGuess-v0", size=12, band=1))


def spend(env, steps, use):
    meter = Meter(Budget(steps))
    with closing(Task(Stage(env_source(env), 0), meter)) as task, meter.running():
        use(task)
    return meter.steps


def by_rollouts(task):
    policy = RandomPolicy(task.interface)
    while True:
        task.rollouts(lambda _, episodes: policy.actor(episodes), 3, task.episodes(5))


def by_env(task):
    env = task.env()
    while True:
        env.reset()
        while not any(env.step(0)[2:4]):
            pass


@given(st.integers(0, 400), st.sampled_from([by_rollouts, by_env]))
def test_exactly_the_budget_is_spent(budget, use):
    assert spend(counted(), budget, use) == Counting.steps == budget


def test_a_vector_env_counts_only_lanes_that_step_and_never_passes_the_budget():
    def use(task):
        envs = task.vector_env(4)
        envs.reset()
        while True:
            envs.step(np.arange(4))

    assert 997 <= spend(counted(), 1000, use) == Counting.steps <= 1000
    assert spend("NumberGuess,size=12,band=1", 1000, use) == Counting.steps


def test_an_agent_cannot_catch_the_end_of_its_budget_by_accident():
    def careless(task):
        try:
            by_env(task)
        except Exception:
            pytest.fail("the end of the budget was swallowed")

    assert spend("CartPole-v1", 30, careless) == 30


def test_a_budget_of_time_ends_a_run():
    meter = Meter(Budget(cpu_seconds=0.05))
    with meter.running():
        by_rollouts(Task(Stage(env_source("CartPole-v1"), 0), meter))
    assert meter.steps > 0
    assert 0.05 <= meter.cpu_seconds < 0.5


def test_a_wrapped_environment_is_played_through_its_wrappers_to_the_same_returns():
    def play(env):
        task = Task(Stage(env_source(env), 3), Meter(Budget(10**6)))
        policy = RandomPolicy(task.interface)
        return task.rollouts(lambda _, lanes: policy.actor(lanes), 2, task.episodes(40)).tolist()

    assert play(counted()) == play("NumberGuess,size=12,band=1")
    assert Counting.steps > 0


class Diary(NamedTuple):
    totals: Floats


@kernel
def begin(diary, observation):
    diary.totals[0] += 1


@kernel
def guess(diary, observation, action):
    action[0] = round(observation[2] * 11)


@kernel
def note(diary, action, reward, observation, ending, secret):
    diary.totals[1] += reward * action[0] + observation[3]
    diary.totals[2] += ending * (secret + 1)


def test_a_compiled_learner_is_told_the_same_in_the_kernel_as_from_python():
    diaries = [Diary(np.zeros(3)), Diary(np.zeros(3))]
    for env, diary in zip([counted(), "NumberGuess,size=12,band=1"], diaries, strict=True):
        spend(env, 500, lambda task, mind=diary: task.teach(Kernels(begin, guess, note), mind))
    assert diaries[0].totals.tolist() == diaries[1].totals.tolist()
    assert diaries[0].totals.all()


episodes = st.tuples(
    st.integers(0, LARGEST_SEED), st.sampled_from(Purpose), st.integers(0, 2**31 - 1)
)


@given(episodes)
def test_a_seed_names_its_run_purpose_and_episode_so_none_is_shared(episode):
    run, purpose, number = episode
    seed = int(episode_seeds(run, purpose, [number])[0])
    assert (
        seed >> 22 & LARGEST_SEED,
        seed >> 20 & 3,
        seed >> 52 << 20 | seed & 2**20 - 1,
    ) == episode


SPACES = [
    Box(-2, 3, (2, 2)),
    Box(0, 9, (2,), np.int64),
    Discrete(4, start=-2),
    MultiDiscrete([[2, 3]], start=[[1, -1]]),
    MultiBinary(3),
    Dict({"a b": Discrete(2), "c": Tuple([Box(0, 1, ()), Discrete(3, start=5)])}),
]


@pytest.mark.parametrize("space", SPACES, ids=str)
def test_any_value_survives_being_a_row_and_any_space_being_saved(space):
    interface = Interface(space, space)
    assert Interface.from_json(interface.to_json()).fits(interface)
    space.seed(0)
    for _ in range(20):
        row = interface.row(space.sample())
        starts = [field.low if field.levels else 0 for field in interface.controls]
        action = interface.action(row - np.float32(starts))
        assert action in space
        assert interface.row(action).tolist() == row.tolist()


@pytest.mark.parametrize("space", [Discrete(3), Box(-1, 1, (1,)), MultiDiscrete([3])], ids=str)
def test_a_nan_action_is_refused(space):
    with pytest.raises(UsageError, match="not valid"):
        Interface(space, space).action(np.float32([np.nan]))


def test_an_environments_own_names_become_ones_that_a_formula_can_hold():
    interface = Interface(Box(0, 1, (3,)), Discrete(2), ["cart speed", "legs[1]", "if"])
    assert [field.name for field in interface.fields] == ["cart_speed", "legs[1]", "_if"]


def test_a_space_that_is_not_numbers_is_unsupported():
    with pytest.raises(UnsupportedError, match="Text"):
        Interface(Text(5), Discrete(2))


def test_one_output_names_an_ordered_choice_and_masks_are_obeyed():
    def choice(interface, outputs, observation):
        action = np.zeros(1, np.float32)
        decode(np.float32(outputs), np.float32(observation), decoding_for(interface), action)
        return action[0]

    ordered = Stage(env_source("NumberGuess"), 0).interface
    assert [choice(ordered, [value], [0] * 4) for value in (-5, -1, 0.5, 1)] == [0, 0, 749, 999]
    masked = Interface(Dict(action_mask=MultiBinary(3)), Discrete(3))
    assert choice(masked, [1, 9, 2], [1, 0, 1]) == 2


def test_features_are_of_a_useful_size_whatever_the_units():
    space = Tuple([Box(-np.inf, np.inf, (1,)), Box(-0.07, 0.07, (1,)), Discrete(3, start=4)])
    generator = np.random.default_rng(0)
    columns = generator.normal(5e4, 300, 500), generator.uniform(-0.07, 0.07, 500), np.full(500, 5)
    samples = np.column_stack(columns).astype(np.float32)
    scaling = fit_scaling(Interface(space, Discrete(2)), samples)
    features = np.zeros((len(samples), scaling.features), np.float32)
    for sample, row in zip(samples, features, strict=True):
        encode(sample, scaling, row)
    assert np.abs(features[:, :2].mean(axis=0)).max() < 0.2
    assert features[:, :2].std(axis=0) == pytest.approx([0.5, 0.55], abs=0.1)
    assert (features[:, 2:] == [0, 1, 0]).all()


@pytest.mark.parametrize(
    "use", [lambda task: task.samples, Task.env, lambda task: task.vector_env(2)]
)
def test_making_environments_is_not_the_agents_time(use, monkeypatch):
    made = []
    monkeypatch.setattr(time, "process_time", lambda: float(len(made)))  # a second for each

    def make():
        made.append(gym.make("CartPole-v1"))
        return made[-1]

    stage, meter = Stage(env_source(make), 0), Meter(Budget(1000))
    with closing(Task(stage, meter)) as task, meter.running():
        use(task)
    assert len(made) > 1
    assert meter.cpu_seconds == 0


@pytest.mark.parametrize("order", [(2, 1, 0), (0, 2, 1), (3, 1, 2)])
def test_a_mask_that_kernels_would_read_beyond_is_refused(order):
    with pytest.raises(UsageError, match="follow one another"):
        Interface(MultiBinary(3), Discrete(3), [f"action_mask[{at}]" for at in order])
