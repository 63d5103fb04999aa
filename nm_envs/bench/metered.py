"""Environments that count their steps and choose their own seeds."""

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from nm_envs.bench.meter import Meter

Seeds = Callable[[int], list[int]]  # gives that many training seeds, never used before


class MeteredEnv(gym.Env[Any, Any]):
    """A task's environment. Asking for any seed gets the next training seed."""

    def __init__(self, env: gym.Env[Any, Any], meter: Meter, seeds: Seeds) -> None:
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self._env, self._meter, self._seeds = env, meter, seeds
        self._is_seeded = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        if self._is_seeded and seed is None:
            return self._env.reset()
        self._is_seeded = True
        return self._env.reset(seed=self._seeds(1)[0])

    def step(self, action: Any) -> Any:
        self._meter.take(1)
        return self._env.step(action)

    def close(self) -> None:
        self._env.close()


class MeteredVectorEnv(VectorEnv[Any, Any, Any]):
    """A task's vector environment. A lane that only resets is free, and no step is half taken."""

    def __init__(self, envs: VectorEnv[Any, Any, Any], meter: Meter, seeds: Seeds) -> None:
        self.num_envs, self.metadata = envs.num_envs, envs.metadata
        self.single_observation_space = envs.single_observation_space
        self.single_action_space = envs.single_action_space
        self.observation_space, self.action_space = envs.observation_space, envs.action_space
        self._envs, self._meter, self._seeds = envs, meter, seeds
        self._resets_take_a_step = envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
        self._resetting = np.zeros(self.num_envs, np.bool_)

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> Any:
        self._resetting[(options or {}).get("reset_mask", ...)] = False
        seeds: Any = self._seeds(self.num_envs)
        return self._envs.reset(seed=seeds, options=options)

    def step(self, actions: Any) -> Any:
        if stepping := self.num_envs - int(np.count_nonzero(self._resetting)):
            self._meter.take(stepping, at_least=stepping)
        result = self._envs.step(actions)
        if self._resets_take_a_step:
            self._resetting = result[2] | result[3]
        return result

    def close_extras(self, **kwargs: Any) -> None:
        self._envs.close()
