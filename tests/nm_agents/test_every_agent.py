"""What every general agent meets."""

import random
from importlib.util import find_spec

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

import nm_envs
from nm_agents.baselines import extras, neat
from nm_envs.bench.coding import decoding_for, scaling_for
from nm_envs.bench.interface import Interface
from nm_envs.bench.judge import Judge
from nm_envs.bench.policy_file import read_policy_file
from nm_envs.bench.seeds import Purpose
from nm_envs.errors import UsageError

WITH_TORCH = pytest.mark.skipif(not find_spec("stable_baselines3"), reason="needs the ppo extra")
SEARCHES = ["nodemap", "cma-es", "random-search", "neat", pytest.param("ppo", marks=WITH_TORCH)]
STEPS = 2501


class Spaces(gym.Env):
    """Checks each action, and notes its seeds."""

    def __init__(self, observations, actions, log):
        self.observation_space, self.action_space, self.log = observations, actions, log

    def reset(self, *, seed=None, options=None):
        self.log.append(seed)
        self.left = 5
        self.observation_space.seed(0)
        self.seen = self.observation_space.sample()
        return self.seen, {}

    def step(self, action):
        assert action in self.action_space
        if isinstance(self.seen, dict) and self.seen["action_mask"].any():
            assert self.seen["action_mask"][action - 1]
        self.left -= 1
        self.seen = self.observation_space.sample()
        return self.seen, float(np.sum(action) > 1), self.left == 0, False, {}


@pytest.mark.parametrize("agent", [*SEARCHES, "q-learning", "random"])
def test_it_keeps_its_budget_repeats_from_its_seed_and_reloads(agent, tmp_path):
    random.seed(5)
    untouched = random.getstate(), np.random.get_state()[1].tolist()  # noqa: NPY002
    run = nm_envs.train("CartPole-v1", agent, steps=STEPS, seed=3, episodes=4)
    assert untouched == (random.getstate(), np.random.get_state()[1].tolist())  # noqa: NPY002
    assert run.steps == (0 if agent == "random" else STEPS)
    again = nm_envs.train("CartPole-v1", agent, steps=STEPS, seed=3, episodes=4)
    assert again.file.content(packed=False) == run.file.content(packed=False)
    for name in ("policy.json", "policy.npz"):
        run.save(tmp_path / name)
        file = read_policy_file(tmp_path / name)
        judge = Judge(file.stage(), Purpose.HELD_OUT, 4)
        assert judge.returns(file.policy).tolist() == run.returns.tolist()


@pytest.mark.parametrize("agent", SEARCHES)
@pytest.mark.parametrize(
    ("observations", "actions"),
    [
        (Dict(action_mask=MultiBinary(3), at=Discrete(4)), Discrete(3, start=1)),
        (Tuple([Discrete(3), Box(-np.inf, np.inf, (2,))]), MultiDiscrete([2, 3])),
        (Discrete(6), Box(np.float32([0, -np.inf]), np.float32([2, np.inf]))),
    ],
)
def test_it_plays_every_kind_of_space_and_never_trains_on_a_judged_seed(
    agent, observations, actions
):
    log = []
    run = nm_envs.train(lambda: Spaces(observations, actions, log), agent, steps=300, episodes=3)
    assert run.steps == 300
    purposes = [seed >> 20 & 3 for seed in log if seed is not None]
    assert set(purposes) == {Purpose.TRAINING, Purpose.HELD_OUT}
    assert purposes.count(Purpose.HELD_OUT) % 3 == 0


@pytest.mark.parametrize("agent", ["cma-es", "random-search", "neat", "nodemap"])
def test_it_learns_to_drive(agent):
    assert nm_envs.train("CarDrive", agent, steps=250_000, episodes=20, tuning=True).score > 0.3


def test_compiled_neat_networks_equal_the_librarys():
    import neat as library

    random.seed(0)
    config = neat._config(library, 20, 3, 2)
    interface = Interface(Box(-1, 1, (3,)), Box(-1, 1, (2,)))
    scaling = scaling_for(interface, [0] * 3, [1] * 3)
    genomes = list(library.Population(config).population.values())
    for genome in genomes * 15:
        genome.mutate(config.genome_config)
    networks = [library.nn.FeedForwardNetwork.create(genome, config) for genome in genomes]
    lanes = np.arange(len(networks))
    observations = np.random.default_rng(0).uniform(-1, 1, (len(lanes), 3)).astype("f4")
    actions = np.zeros((len(lanes), 2), "f4")
    act = neat.actor_of(neat.wire(networks), scaling, decoding_for(interface), lanes)
    act(observations, lanes, actions)
    expected = [net.activate(row.tolist()) for net, row in zip(networks, observations, strict=True)]
    np.testing.assert_allclose(actions, expected, atol=1e-6)


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match="pip install stable-baselines3"):
        nm_envs.train("CartPole-v1", "ppo")
