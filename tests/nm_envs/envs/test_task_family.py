import itertools
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nm_envs.bench.judge import Judge
from nm_envs.bench.policy import RandomPolicy
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.envs.families import CHOOSING, SEALED, TRAINING, draw, tabulate
from nm_envs.envs.task_family import TaskFamily
from nm_envs.errors import UsageError

ALL = [*TRAINING, *CHOOSING, *SEALED]


def test_no_family_is_in_two_splits_and_the_default_draws_only_on_training():
    assert len(set(ALL)) == len(ALL)
    assert {TaskFamily(instance=instance).kind for instance in range(40)} == set(TRAINING)


@pytest.mark.parametrize("family", ALL)
def test_play_earns_what_dynamic_programming_expects(family):
    stage = Stage(env_source(f"TaskFamily,family={family}"), 1)
    judge, solution = Judge(stage, Purpose.TUNING, 300), stage.simulation.problem.solution
    for policy, expected in (
        (stage.reference(), solution.best_return),
        (RandomPolicy(stage.interface), solution.random_return),
    ):
        returns = judge.returns(policy)
        gap = solution.best_return - solution.random_return
        assert abs(returns.mean() - expected) <= 4 * returns.std() / 300**0.5 + 0.02 * gap


@given(st.integers(0, 10**6))
def test_the_optimum_is_the_best_of_all_action_sequences(seed):
    generator = np.random.default_rng(seed)
    following, rewards = generator.integers(-1, 4, (4, 2)), generator.normal(size=(4, 2))

    def outcomes(state, action):
        after = following[state[0], action]
        return [(1, None if after < 0 else (after,), rewards[state[0], action])]

    def play(actions):
        state, total = (0,), 0.0
        for action in actions:
            if state is not None:
                ((_, state, reward),) = outcomes(state, action)
                total += reward
        return total

    returns = [play(actions) for actions in itertools.product(range(2), repeat=5)]
    solution = tabulate([(0,)], 2, outcomes, horizon=5, lifetime=10).solution
    assert solution.best_return == pytest.approx(max(returns))
    assert solution.random_return == pytest.approx(np.mean(returns))


def test_an_instance_fixes_the_task_and_instances_differ_in_size_and_units():
    assert (draw("maze", 4).rewards == draw("maze", 4).rewards).all()
    tasks = [draw("maze", instance) for instance in range(20)]
    sizes = [abs(task.rewards).max() for task in tasks]
    assert len({len(task.starts) for task in tasks}) > 5
    assert max(sizes) > 100 * min(sizes)


def test_only_tasks_whose_episodes_are_equally_long_count_as_fixed_length():
    assert draw("delayed", 0).has_fixed_length
    assert draw("river", 0).has_fixed_length
    assert not draw("cliff", 0).has_fixed_length


def test_a_family_of_the_users_is_found_in_the_current_folder(tmp_path, monkeypatch):
    (tmp_path / "own_coins.py").write_text(
        "from nm_envs.envs.families import Problem, tabulate\n"
        "def coins(generator) -> Problem:\n"
        "    return tabulate([(7,)], 2, lambda _, arm: [(1, None, arm)], horizon=1, lifetime=9)\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    env = gym.make("nm_envs/TaskFamily-v0", family="own_coins:coins")
    assert env.reset(seed=0)[0].tolist() == [7, 0, 0, 1, 1, *[0] * 8]
    with pytest.raises(UsageError, match="not a family"):
        TaskFamily(family="own_coins:tabulate_nothing")


def test_an_unknown_family_gets_the_nearest_name():
    with pytest.raises(UsageError, match="did you mean 'maze'"):
        TaskFamily(family="mase")


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        (lambda state, _: [(0.5, None, 0)], "sum to 1"),
        (lambda state, _: [(1, None, np.nan)], "finite"),
        (lambda state, _: [(1, (40,), 0)], "from 0 to 31"),
        (lambda state, _: [(1, (state[0] + 1,), 0)], "at most 4096"),
        (lambda state, _: [(1, "left", 0)], "tuple"),
    ],
)
def test_a_faulty_task_is_refused(outcomes, message):
    with pytest.raises(UsageError, match=message):
        tabulate([(0,)], 2, outcomes, horizon=5, lifetime=50)


def test_a_successor_outside_the_states_is_refused():
    task = draw("maze", 0)
    with pytest.raises(UsageError, match="successors"):
        replace(task, successors=task.successors + 1)


def test_states_that_pay_alike_look_alike():
    env = gym.make("nm_envs/TaskFamily-v0", family="hill", instance=0).unwrapped
    env.reset(seed=0)
    states = env.scene().shapes[: len(env.simulation.problem.starts)]
    assert len({state.colour for state in states}) == 1
