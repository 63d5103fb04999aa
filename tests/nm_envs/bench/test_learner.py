from collections import defaultdict
from dataclasses import dataclass, field

import pytest

import nm_envs
from nm_envs.errors import UsageError

LAKE = "FrozenLake-v1,is_slippery=false"


@dataclass
class Nested(nm_envs.Learner):
    rate: float = 1.0
    values: dict = field(default_factory=lambda: defaultdict(lambda: defaultdict(lambda: 1.0)))

    def act(self, observation, explore):
        return max(range(4), key=self.values[int(observation[0])].__getitem__)

    def observe(self, step):
        following = self.values[int(step.next_observation[0])]
        future = 0 if step.terminated else max(following[action] for action in range(4))
        row, action = self.values[int(step.observation[0])], int(step.action[0])
        row[action] += self.rate * (step.reward + 0.9 * future - row[action])


class Constant(nm_envs.Learner):
    def __init__(self, action):
        self.chosen = action

    def act(self, observation, explore):
        return self.chosen

    def observe(self, step):
        pass


@pytest.mark.parametrize("steps", [3, 1500])
def test_a_saved_learner_acts_as_it_did_even_where_it_has_never_been(tmp_path, steps):
    run = nm_envs.train(LAKE, Nested, steps=steps, episodes=2)
    run.save(tmp_path / "policy.json")
    loaded = nm_envs.load_policy(tmp_path / "policy.json", Nested)
    assert list(map(loaded, range(16))) == list(map(run.policy, range(16)))
    assert run.mean_return == (steps > 3)


def test_a_policy_is_frozen_when_it_is_taken():
    taken = []
    run = nm_envs.train(
        LAKE, Nested, steps=1500, episodes=1, on_checkpoint=lambda at, _: taken.append(at)
    )
    assert taken[0].state()["values"][0] != run.policy.state()["values"][0]


def test_a_learner_whose_constructor_needs_options_is_restored():
    policy = nm_envs.train(LAKE, lambda: Constant(2), steps=5, episodes=1).policy
    assert Constant.restore(policy.interface, policy.state())(0) == 2


def test_a_misshapen_action_is_named():
    with pytest.raises(UsageError, match=r"one number here, not \[1, 2\]"):
        nm_envs.train(LAKE, lambda: Constant([1, 2]), steps=5, episodes=1)
