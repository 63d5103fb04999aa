import pickle
import runpy
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from pettingzoo.test import parallel_api_test, parallel_seed_test

import nm_envs
from nm_envs import contract
from nm_envs.bench.judge import Judge
from nm_envs.bench.policy import KernelPolicy, RandomPolicy
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.envs.stick_fight.boxer import STRENGTHS, Boxer
from nm_envs.envs.stick_fight.parallel import parallel_env
from nm_envs.errors import UsageError
from nm_envs.physics.figure import BODIES, HEAD, LEFT_FOREARM, RIGHT_FOREARM, TORSO

ID = "nm_envs/StickFight-v0"
STILL = np.zeros(8, np.float32)
SELF_PLAY = Path(__file__).parents[3] / "examples/self_play.py"


@pytest.fixture(scope="module")
def stage():
    return Stage(env_source("StickFight"), 0)


def bout(env, policy, seed=0):
    """The rewards and the outcome."""
    (observation, info), rewards = env.reset(seed=seed), []
    while not info:
        observation, reward, _, _, info = env.step(policy(observation))
        rewards.append(reward)
    return rewards, info["outcome"]


def share_won(stage, strength, opponent, bouts):
    """A win's reward outweighs any lead on points that a loser has here."""
    reference = stage.simulation.reference()._replace(briefing=STRENGTHS[strength])
    judge = Judge(Stage(env_source(f"StickFight,opponent={opponent}"), 0), Purpose.TUNING, bouts)
    return (judge.returns(KernelPolicy(stage.interface, reference, {})) > 0).mean()


def test_a_policy_against_itself_wins_half(stage):
    assert share_won(stage, "hard", "hard", 200) == pytest.approx(0.5, abs=0.09)


@pytest.mark.parametrize(("stronger", "weaker"), [("hard", "medium"), ("medium", "easy")])
def test_each_strength_beats_the_one_below(stage, stronger, weaker):
    assert share_won(stage, stronger, weaker, 40) > 0.7


@pytest.mark.parametrize("pose", [STILL, [1, 1, -1, -1, 0, 0, 0, 0], None])
def test_standing_still_lying_down_and_flailing_lose_to_the_reference(stage, pose):
    env = gym.make(ID, opponent="hard")
    policy = RandomPolicy(stage.interface) if pose is None else lambda _: pose
    assert [bout(env, policy, seed)[1] for seed in range(10)] == [-1] * 10


def test_the_return_is_the_lead_on_points_and_the_outcome(stage):
    env = gym.make(ID)
    rewards, outcome = bout(env, stage.reference())
    scored, conceded = env.unwrapped.lane.points
    assert scored > 0
    assert sum(rewards) == pytest.approx((scored - conceded) / 200 + outcome)


def test_a_blow_scores_the_impulse_that_pymunk_reports_and_twice_that_on_the_head(stage):
    env, policy = gym.make(ID, opponent=lambda _: STILL).unwrapped, stage.reference()
    space, landed = env._batch.built[0].space, []
    bodies = list(space.bodies)
    worth = {bodies[BODIES + TORSO]: 1, bodies[BODIES + HEAD]: 2}

    def note(arbiter, *_):
        pair = set(arbiter.bodies)
        if arbiter.is_first_contact and pair & {bodies[LEFT_FOREARM], bodies[RIGHT_FOREARM]}:
            landed.extend((body, arbiter.total_impulse.length) for body in pair & set(worth))

    space.on_collision(post_solve=note)
    observation, _ = env.reset(seed=0)
    targets = []
    for _ in range(2000):
        landed.clear()
        before = env.lane.points[0]
        observation, _, ended, _, _ = env.step(policy(observation))
        if (points := env.lane.points[0] - before) and len(landed) == 1:
            ((target, impulse),) = landed
            assert points == worth[target] * round(impulse)
            targets.append(target)
        if ended:
            observation, _ = env.reset()
    assert set(targets) == set(worth)


def test_an_arm_that_is_held_out_scores_nothing():
    env = gym.make(ID, opponent=STRENGTHS["hard"]._replace(vigour=0, distance=0))
    for seed in range(3):
        bout(env, lambda _: [0.5, -0.5, 0, 0, 0.8, 0.8, -1, -1], seed)
        assert env.unwrapped.lane.points[0] == 0


def test_backing_out_of_the_ring_loses(stage):
    retreat = stage.simulation.reference()._replace(briefing=Boxer(distance=9))
    env = gym.make(ID, opponent=Boxer(eagerness=0))
    rewards, outcome = bout(env, KernelPolicy(stage.interface, retreat, {}))
    torso = env.unwrapped.lane.ring.rig.poses[TORSO]
    assert (outcome, len(rewards) < 500) == (-1, True)
    assert torso.x < -1.9
    assert torso.y > 0.9


def test_the_reference_as_a_policy_a_function_or_a_file_is_the_hard_opponent(stage, tmp_path):
    nm_envs.train("StickFight", "reference", steps=1, episodes=1).save(path := tmp_path / "r.json")
    policy = stage.reference()
    expected = bout(gym.make(ID, opponent="Hard"), policy)
    for opponent in (policy, lambda seen: policy(seen).tolist(), path, str(path)):
        assert bout(gym.make(ID, opponent=opponent), policy) == expected


class Counting:
    """A policy with a memory, of the kind that a user might write."""

    def reset(self):
        self.steps = 0

    def __call__(self, observation):
        self.steps += 1
        return np.sin(self.steps * np.arange(8) / 20)


@pytest.mark.parametrize("kind", ["remembers", "draws at random"])
def test_each_lane_has_its_own_opponent_which_a_seed_and_a_copy_repeat(stage, kind):
    opponent = Counting() if kind == "remembers" else RandomPolicy(stage.interface)
    native = gym.make_vec(ID, 2, opponent=opponent)
    sync = gym.make_vec(ID, 2, "sync", opponent=opponent)
    assert contract.same(native.reset(seed=1), sync.reset(seed=1))
    for step in range(150):
        native = pickle.loads(pickle.dumps(native)) if step == 20 else native
        assert contract.same(native.step([STILL, STILL]), sync.step([STILL, STILL]))


@pytest.mark.parametrize(
    ("opponent", "message"),
    [("meduim", "did you mean 'medium'"), ("missing.json", "cannot read"), (3, "opponent must be")],
)
def test_a_bad_opponent_is_refused(opponent, message):
    with pytest.raises(UsageError, match=message):
        gym.make(ID, opponent=opponent)


def test_a_policy_for_another_environment_is_refused():
    with pytest.raises(UsageError, match="another environment"):
        gym.make(ID, opponent=Stage(env_source("StickWalk"), 0).reference())


@pytest.mark.parametrize("action", [None, 0.5, "jab", [np.nan] * 8, [0] * 7])
def test_a_bad_action_by_either_side_is_named(action):
    env = gym.make(ID, opponent=lambda _: action)
    env.reset(seed=0)
    with pytest.raises(UsageError, match="opponent's action"):
        env.step(STILL)
    both = parallel_env()
    both.reset(seed=0)
    with pytest.raises(UsageError, match="blue and orange"):
        both.step({"blue": STILL, "orange": action})


@pytest.mark.filterwarnings("error")
def test_pettingzoo_accepts_the_game_for_two():
    parallel_api_test(parallel_env(), num_cycles=200)
    parallel_seed_test(parallel_env)


def test_the_game_for_two_has_the_same_rules_and_sums_to_zero(stage):
    env, policy, rewards = parallel_env("rgb_array"), stage.reference(), []
    observations, _ = env.reset(seed=4)
    while env.agents:
        actions = {player: policy(observations[player]) for player in env.agents}
        observations, reward, _, _, infos = env.step(actions)
        assert reward["blue"] == -reward["orange"]
        rewards.append(reward["blue"])
    assert infos["blue"]["outcome"] == -infos["orange"]["outcome"]
    assert (rewards, infos["blue"]["outcome"]) == bout(gym.make(ID, opponent="hard"), policy, 4)
    assert env.render().shape == (400, 600, 3)
    with pytest.raises(ResetNeeded):
        env.step({})


def test_the_self_play_example_trains_and_rates_generations(tmp_path):
    example = runpy.run_path(SELF_PLAY)
    assert len(example["main"](tmp_path, generations=2, steps=120_000, bouts=2)) == 2
    assert len(list(tmp_path.iterdir())) == 2
    ten_to_one = np.array([[0, 0.5], [9.5, 0]])  # with the draw that it adds
    assert example["ratings"](ten_to_one) == pytest.approx([0, 400])
