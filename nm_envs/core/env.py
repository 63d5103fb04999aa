"""A simulation as a `gymnasium.Env`."""

import operator
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from nm_envs.core.batch import Batch, make_simulation
from nm_envs.core.display import Display
from nm_envs.core.drivers import REFUSED, accept
from nm_envs.core.kernel import Singles
from nm_envs.core.simulation import REPLAY_FPS, TERMINATED, TRUNCATED, Choice, Simulation
from nm_envs.errors import unknown
from nm_envs.options import whole_number
from nm_render.scene import Scene


class SimulationEnv(gym.Env[Singles, Any]):
    """One lane. `observation_names` and `action_names` say what each number means."""

    metadata = {"render_modes": ["human", "rgb_array", "ansi"]}  # noqa: RUF012

    def __init__(
        self,
        simulation: str | type[Simulation] | Simulation,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.simulation = make_simulation(simulation, options)
        self.observation_space = self.simulation.observation_space()
        self.action_space = self.simulation.action_space()
        self.observation_names = tuple(self.simulation.fields())
        self.action_names = self.simulation.action_names()
        actions = self.simulation.actions()
        self.ordered_actions = isinstance(actions, Choice) and actions.ordered
        self.render_mode = render_mode
        self._display = Display(self.simulation, render_mode)
        self.metadata = self._display.metadata
        self._batch = Batch(self.simulation, 1)
        self._informs = self.simulation.has("info")
        self._room = 0  # steps until `_make_ready` is needed again

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Singles, dict[str, Any]]:
        """Start an episode. Options belong in `gym.make`, where autoresets cannot lose them."""
        if options:
            raise unknown("reset option", next(iter(options)), [])
        batch = self._batch
        if seed is None and batch.started[0]:
            batch.restart(batch.started)
        else:
            super().reset(seed=None if seed is None else whole_number("seed", seed))
            seed = int(self.np_random.integers(2**63)) if seed is None else seed
            batch.reset(np.ones(1, np.bool_), [seed])
        if self.render_mode == "human":
            self.render()
        return batch.observations[0].copy(), self._info() if self._informs else {}

    def step(self, action: Any) -> tuple[Singles, float, bool, bool, dict[str, Any]]:
        """Take one action. One that is not valid raises an error and changes nothing."""
        if not self._room:
            self._make_ready()
        batch = self._batch
        try:
            if batch.state.choices:
                self._action[0] = operator.index(action)
            elif np.shape(action) == self._action.shape:
                self._action[:] = action
            else:
                raise ValueError
        except (TypeError, ValueError, OverflowError):
            raise batch.refuse(action) from None
        if batch.prepares and accept(batch.actions, batch.state.choices):
            batch.prepare([0])
        reward, ending = self._step_one(batch.state, self._observation)
        if ending == REFUSED:
            raise batch.refuse(action)
        self._room -= 1
        info = self._info() if self._informs else {}
        if ending and self.simulation.reveals:
            info[self.simulation.reveals] = int(self._secret[0])
        if self.render_mode == "human":
            self.render()
        return self._observation.copy(), reward, ending == TERMINATED, ending == TRUNCATED, info

    def render(self) -> Any:
        """The current state, in the environment's render mode."""
        return self._display.render(self._batch, 0)

    @property
    def lane(self) -> Any:
        """The episode's record, hidden state included. It is for viewers and tests, not agents."""
        return self._batch.lanes[0]

    def scene(self) -> Scene:
        """The current state as shapes, whatever the render mode."""
        return self.simulation.scene(self.lane, self._batch.world)

    def replay(self) -> Iterator[Scene]:
        """The last step as it happened, if steps are long enough to watch."""
        return self.simulation.replay(self.lane, self._batch.world)

    def close(self) -> None:
        """Close the window, if there is one."""
        self._display.close()

    def _info(self) -> dict[str, Any]:
        return self.simulation.info(self._batch.lanes[0], self._batch.world)

    def _make_ready(self) -> None:
        """Do, once in many steps, what would be too slow in each."""
        batch = self._batch
        if not batch.started[0]:
            raise ResetNeeded("call reset() before step()")
        self._room = batch.make_room()
        self._action, self._observation = batch.actions[0], batch.observations[0]
        self._secret = batch.lanes["secret"]
        self._step_one = batch.entry("step_one", self._observation)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_room": 0, "_step_one": None}


def replay_fps(env: gym.Env[Any, Any]) -> int:
    """The frames a second at which an environment replays its steps, or 0 if it does not."""
    inner = env.unwrapped
    return REPLAY_FPS * (isinstance(inner, SimulationEnv) and inner.simulation.has("replay"))
