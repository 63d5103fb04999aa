"""One environment on show, and whoever plays it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import gymnasium as gym
import numpy as np

from nm_envs.bench.interface import MASK
from nm_envs.bench.policy import Policy
from nm_envs.bench.stage import Stage
from nm_envs.core.env import SimulationEnv
from nm_envs.core.kernel import Singles
from nm_envs.core.simulation import REPLAY_FPS
from nm_envs.errors import UsageError
from nm_render import palette
from nm_render.page import Frame
from nm_render.scene import Scene, Text

USUAL_FPS = 30  # for an environment that states none
NO_PICTURE = Scene([Text((0, 0), "This environment draws no picture.", palette.MUTED)], (0, 0), 1)


class Seat:
    """An episode in progress. With no policy, a person gives the actions."""

    def __init__(self, title: str, stage: Stage, policy: Policy | None = None) -> None:
        self.title, self.stage, self.policy, self.interface = title, stage, policy, stage.interface
        self.places = {field.name: at for at, field in enumerate(self.interface.fields)}
        self.unmasked = np.flatnonzero([not name.startswith(MASK) for name in self.places])
        self.env = _drawable(stage)
        self.fps: float = self.env.metadata.get("render_fps") or USUAL_FPS
        self._picture: Scene | Frame | None = None
        self._replay: Iterator[Scene] = iter(())
        self._owed = 0.0  # frames of it
        self.restart(0)
        if isinstance(self.native, SimulationEnv):  # compile now, or the window would freeze
            self.step(np.zeros(len(self.interface.controls), np.float32))
            self.restart(0)

    @property
    def native(self) -> Any:
        """The environment inside any wrappers."""
        return self.env.unwrapped

    def observed(self, name: str) -> float:
        """One number of the observation."""
        return float(self.observation[self.places[name]])

    def restart(self, seed: int) -> None:
        """Begin the episode that has this seed."""
        self.steps, self.reward, self.total, self.ending = 0, 0.0, 0.0, ""
        if self.policy is not None:
            self.policy.scene()  # a policy may keep its values only once it has been looked at
            self.policy.reset(seed)
        self.changed_at = np.zeros(len(self.places), np.int64)  # by field: the step
        self._meet(self.env.reset(seed=seed)[0])

    def step(self, controls: Singles | None = None) -> None:
        """Take a person's action, or else the policy's. After the episode's end, do nothing."""
        if self.ending:
            return
        action = self._plan if controls is None else self.interface.action(controls)
        observation, reward, terminated, truncated, _ = self.env.step(action)
        self.steps, self.reward = self.steps + 1, float(reward)
        self.total += self.reward
        self.ending = "terminated" if terminated else "truncated" if truncated else ""
        before = self.observation
        self._meet(observation)
        self.changed_at[self.observation != before] = self.steps
        if isinstance(self.native, SimulationEnv):
            self._replay, self._owed = self.native.replay(), 0.0
            self._next_of_replay()

    def pass_time(self, seconds: float) -> None:
        """Move on through the replay of a long step, if one is on show."""
        self._owed += seconds * REPLAY_FPS
        while self.is_replaying and self._owed >= 1:
            self._owed -= 1
            self._next_of_replay()

    def picture(self) -> Scene | Frame:
        """The environment as it is now."""
        if self._picture is None:
            if isinstance(self.env.unwrapped, SimulationEnv):
                self._picture = self.env.unwrapped.scene()
            elif self.env.render_mode == "rgb_array":
                self._picture = np.asarray(self.env.render(), np.uint8)
            else:
                self._picture = NO_PICTURE
        return self._picture

    def close(self) -> None:
        """Close the environment."""
        self.env.close()

    def _next_of_replay(self) -> None:
        self._picture = next(self._replay, None)
        self.is_replaying = self._picture is not None

    def _meet(self, observation: Any) -> None:
        self.observation = self.interface.row(observation)
        self._picture, self.is_replaying = None, False
        # The policy decides at once, so that its own picture shows the observation on screen.
        if self.policy is not None and not self.ending:
            self._plan = self.policy(observation)


def _drawable(stage: Stage) -> gym.Env[Any, Any]:
    env = stage.make()
    modes = env.metadata.get("render_modes", ())
    if isinstance(env.unwrapped, SimulationEnv) or env.render_mode or "rgb_array" not in modes:
        return env
    with suppress(UsageError):  # a user's factory need not take a render mode
        plain, env = env, stage.source.make(stage.seed, "rgb_array")
        plain.close()
    return env
