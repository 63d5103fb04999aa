"""PPO from Stable-Baselines3. Its frozen policy is plain NumPy, and loads without PyTorch."""

import random
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, MultiDiscrete

from nm_agents.baselines.extras import need
from nm_envs.bench.agent import Agent
from nm_envs.bench.coding import Scaling, decode, decoding_for, encode, nearest_open, scaling_for
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Actor, Policy
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Ints, Singles
from nm_envs.errors import UsageError
from nm_envs.options import option

LANES, ROLLOUT = 8, 2048  # the rollout is the library's default, shared among the lanes
CLIP = 10.0  # VecNormalize's default


class Coded(gym.Env[Singles, Any]):
    """An environment with features for observations, and choices or unit numbers for actions."""

    def __init__(self, task: Task) -> None:
        self._env, self._interface, self._scaling = task.env(), task.interface, task.scaling
        self._decoding = decoding = decoding_for(task.interface)
        self._is_choices = bool(decoding.levels.all()) and not decoding.ordered
        self.observation_space = Box(-CLIP, CLIP, (self._scaling.features,))
        if self._is_choices:
            self.action_space = MultiDiscrete(decoding.levels)
        else:
            reach = 1.0 if (decoding.high - decoding.low <= 2 * decoding.reach).all() else CLIP
            self.action_space = Box(-reach, reach, (decoding.outputs,))
        self._row = np.zeros(len(task.interface.fields), np.float32)

    def _features(self, observation: Any) -> Singles:
        features = np.empty(self._scaling.features, np.float32)
        self._interface.read(observation, self._row)
        encode(self._row, self._scaling, features)
        return features

    def reset(self, **_: Any) -> tuple[Singles, dict[str, Any]]:
        return self._features(self._env.reset()[0]), {}

    def step(self, action: Any) -> Any:
        row, interface = np.empty(len(self._interface.controls), np.float32), self._interface
        if not self._is_choices:
            decode(action, self._row, self._decoding, row)
        elif interface.mask_at >= 0:
            row[0] = nearest_open(self._row, interface.mask_at, action[0], interface.choices)
        else:
            row[:] = action
        observation, reward, terminated, truncated, _ = self._env.step(interface.action(row))
        return self._features(observation), reward, terminated, truncated, {}


class PpoPolicy(Policy):
    """The actor network, taking its likeliest action."""

    def __init__(self, interface: Interface, state: dict[str, Any]) -> None:
        super().__init__(interface)
        self._state = state
        self._scaling: Scaling = scaling_for(interface, state["centre"], state["scale"])
        self._decoding = decoding_for(interface)
        if self._outputs(np.zeros((1, self._scaling.features))).shape != (
            1,
            self._decoding.outputs,
        ):
            raise UsageError(f"the network must have {self._decoding.outputs} outputs")

    def _outputs(self, features: Any) -> Any:
        state = self._state
        values = ((features - state["mean"]) / state["spread"]).clip(-CLIP, CLIP)
        for depth, (weights, biases) in enumerate(state["layers"]):
            # Unlike a matrix product, einsum sums alike however many lanes there are.
            values = np.einsum("li,oi->lo", np.tanh(values) if depth else values, weights) + biases
        return values

    def actor(self, episodes: Ints) -> Actor:
        def act(observations: Singles, live: Ints, actions: Singles) -> None:
            features = np.empty((len(live), self._scaling.features), np.float32)
            for lane, row in zip(live, features, strict=True):
                encode(observations[lane], self._scaling, row)
            for lane, outputs in zip(live, self._outputs(features).astype("f4"), strict=True):
                decode(outputs, observations[lane], self._decoding, actions[lane])

        return act

    def state(self) -> dict[str, Any]:
        return self._state


@dataclass(kw_only=True)
class Ppo(Agent):
    """PPO, from Stable-Baselines3. It needs the `ppo` extra.

    The settings are the library's defaults, with observations and rewards normalised. An ordered
    choice is treated as a quantity, and a masked option as the nearest open one.

    Options:
        hidden: the width of each hidden layer.
        learning_rate: Adam's step size.
    """

    hidden: tuple[int, ...] = option((64, 64), 1, 4096)
    learning_rate: float = option(3e-4, 0, 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        need("stable_baselines3", "stable-baselines3", "ppo")

    def learn(self, task: Task) -> None:
        with task.off_the_clock():
            import torch
            import torch._dynamo  # which Adam would load later, for seconds
            from stable_baselines3 import PPO
            from stable_baselines3.common.logger import Logger
            from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

        self._task = task
        self._envs = VecNormalize(DummyVecEnv([lambda: Coded(task)] * LANES))
        # The library seeds and draws on the global generators, so they are put back afterwards.
        kept, threads = (random.getstate(), np.random.get_state()), torch.get_num_threads()  # noqa: NPY002
        torch.set_num_threads(1)
        try:
            with torch.random.fork_rng(devices=[]):
                self._model = PPO(
                    "MlpPolicy",
                    self._envs,
                    self.learning_rate,
                    ROLLOUT // LANES,
                    policy_kwargs={"net_arch": list(self.hidden)},
                    seed=int(task.generator.integers(2**31)),
                    device="cpu",
                )
                self._model.set_logger(Logger(None, []))
                self._model.learn(2**62)
        finally:
            torch.set_num_threads(threads)
            random.setstate(kept[0])
            np.random.set_state(kept[1])  # noqa: NPY002

    def policy(self) -> Policy:
        network, moments = self._model.policy, self._envs.obs_rms
        linear = [*list(network.mlp_extractor.policy_net)[::2], network.action_net]
        layers = [[each.detach().numpy().copy() for each in layer.parameters()] for layer in linear]
        centre, scale, _ = self._task.scaling
        spread = np.sqrt(moments.var + self._envs.epsilon)
        state = {"centre": centre, "scale": scale, "mean": moments.mean.copy(), "spread": spread}
        return PpoPolicy(self._task.interface, state | {"layers": layers})

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        return PpoPolicy(interface, state)
