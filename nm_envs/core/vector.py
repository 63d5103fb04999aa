"""A simulation as a native `VectorEnv`, equal bit for bit to `SyncVectorEnv`."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from nm_envs.core.batch import Batch, make_simulation
from nm_envs.core.display import Display
from nm_envs.core.drivers import State, accept
from nm_envs.core.kernel import Flags, Floats, Singles, bind
from nm_envs.core.simulation import RUNNING, Simulation
from nm_envs.core.threads import Crew, usable_cores
from nm_envs.errors import UsageError, unknown
from nm_envs.options import whole_number

MOST_LANES = 2**20
THREAD_SHARE = 100.0  # microseconds; a smaller share of a step is not worth waking a thread for

Info = dict[str, Any]
Results = tuple[Singles, Floats, Flags, Flags]


class SimulationVectorEnv(VectorEnv[Singles, Any, Any]):
    """Many lanes, stepped in one compiled call. `threads` defaults to as many as would pay."""

    def __init__(
        self,
        simulation: str | type[Simulation] | Simulation,
        num_envs: int = 1,
        *,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        threads: int | None = None,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.simulation = make_simulation(simulation, options)
        self.num_envs = whole_number("num_envs", num_envs, 1, MOST_LANES)
        limit = None
        if max_episode_steps not in (None, -1):  # -1 is Gymnasium's word for no limit
            limit = whole_number("max_episode_steps", max_episode_steps, 1)
        if threads is None:
            shares = int(num_envs * self.simulation.step_microseconds / THREAD_SHARE)
            threads = max(1, min(usable_cores(), shares))
        self.threads = min(whole_number("threads", threads, 1), self.num_envs)
        modes = [mode.value for mode in AutoresetMode]
        if not isinstance(autoreset_mode, AutoresetMode) and autoreset_mode not in modes:
            raise unknown("autoreset_mode", autoreset_mode, modes)
        self.autoreset_mode = AutoresetMode(autoreset_mode)

        self.single_observation_space = self.simulation.observation_space()
        self.single_action_space = self.simulation.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_names = tuple(self.simulation.fields())
        self.action_names = self.simulation.action_names()
        self.render_mode = render_mode
        self._display = Display(self.simulation, render_mode)
        self.metadata = self._display.metadata | {"autoreset_mode": self.autoreset_mode}
        self._batch = Batch(self.simulation, self.num_envs, limit)
        self._informs = self.simulation.has("info")
        self._crew: Crew | None = None
        self._state: State | None = None  # the one that `_step_all` is bound to
        self._room = 0  # steps until `_make_ready` is needed again

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Singles, Info]:
        """Start all lanes, or those in `options["reset_mask"]`. Lane i gets `seed + i`."""
        mask = self._reset_mask(options or {})
        seeds: Any = seed
        if seed is None:
            seeds = [None] * self.num_envs
        elif isinstance(seed, Integral):
            seeds = range(whole_number("seed", seed), int(seed) + self.num_envs)
        elif np.shape(seeds) != (self.num_envs,):
            raise UsageError(f"seed must be a whole number or {self.num_envs} of them, not {seed}")
        observations = self._batch.reset(mask, seeds).copy()
        if isinstance(seed, Integral):
            super().reset(seed=int(seed))
        if self.render_mode == "human":
            self.render()
        return observations, self._lane_infos(mask)

    def step(self, actions: Any) -> tuple[Singles, Floats, Flags, Flags, Info]:
        """Take one action in each lane. If any is not valid, no lane changes."""
        if not self._room:
            self._make_ready()
        batch = self._batch
        self._read(actions)
        if self._is_manual and batch.lanes["ending"].any():
            raise ResetNeeded('a lane has ended: call reset(options={"reset_mask": ended})')
        if batch.prepares:
            batch.prepare(np.flatnonzero(batch.lanes["ending"] == RUNNING).tolist())
        reveals = self._step_all()
        self._room -= 1

        observations, rewards, terminated, truncated = self._results
        info = self._lane_infos(batch.started) if self._informs else {}
        if reveals and (name := self.simulation.reveals):
            info[name], info["_" + name] = batch.state.revealed.copy(), batch.state.revealing.copy()
        if self._is_same_step and (ended := terminated | truncated).any():
            info = self._restart(ended, info)
        if self.render_mode == "human":
            self.render()
        return observations.copy(), rewards.copy(), terminated.copy(), truncated.copy(), info

    def render(self) -> Any:
        """Each lane's picture or text. The `human` window shows the first lane."""
        if self.render_mode in (None, "human"):
            return self._display.render(self._batch, 0)
        return tuple(self._display.render(self._batch, index) for index in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        """Close the window and let the threads go."""
        self._display.close()
        self._dismiss_crew()
        self._room = 0

    def _reset_mask(self, options: Info) -> Flags:
        for name in options.keys() - {"reset_mask"}:
            raise unknown("reset option", name, ["reset_mask"])
        mask = np.array(options.get("reset_mask", np.ones(self.num_envs, np.bool_)))
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise UsageError(f"reset_mask must be {self.num_envs} booleans, not {mask!r}")
        if not (mask | self._batch.started).all():
            raise ResetNeeded("the first reset() must start every lane")
        return mask

    def _read(self, actions: Any) -> None:
        batch = self._batch
        try:
            given = np.asarray(actions)
        except ValueError:
            raise batch.refuse(actions, self.num_envs) from None
        if given.shape != self._actions.shape or given.dtype.kind not in self._action_kinds:
            raise batch.refuse(actions, self.num_envs)
        self._actions[...] = given
        if not self._accept():
            raise batch.refuse(actions, self.num_envs)

    def _lane_infos(self, mask: Flags) -> Info:
        infos: Info = {}
        if self._informs and self.simulation.has("infos") and mask.all():
            for name, values in self.simulation.infos(self._batch.lanes, self._batch.world).items():
                infos[name], infos["_" + name] = values, mask.copy()
            return infos
        for index in np.flatnonzero(mask) if self._informs else ():
            info = self.simulation.info(self._batch.lanes[index], self._batch.world)
            infos = self._add_info(infos, info, int(index))
        return infos

    def _restart(self, ended: Flags, info: Info) -> Info:
        """Reset the lanes that just ended, and move what they last showed into `info`."""
        batch = self._batch
        final_observations = np.full(self.num_envs, None, object)
        for index in np.flatnonzero(ended):
            final_observations[index] = batch.observations[index].copy()
        final_info = self._lane_infos(ended)
        if (name := self.simulation.reveals) and name in info:
            final_info |= {name: info[name], "_" + name: info["_" + name]}
        batch.restart(ended)
        return self._lane_infos(batch.started) | {
            "final_obs": final_observations,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }

    def _make_ready(self) -> None:
        """Do, once in many steps, what would be too slow in each."""
        batch, count = self._batch, self.num_envs
        if not batch.started.all():
            raise ResetNeeded("call reset() before step()")
        self._room = batch.make_room()
        if batch.state is not self._state:
            self._dismiss_crew()
            flags = np.empty(count, np.bool_), np.empty(count, np.bool_)
            self._results: Results = (batch.observations, np.empty(count), *flags)
            arguments, step_many = (batch.state, *self._results), batch.drivers.step_many
            if self.threads > 1:
                self._crew = Crew(self.threads, count, step_many, arguments)
            self._step_all = (
                self._crew.run if self._crew else bind(step_many, (*arguments, 0, count), ())
            )
            self._state = batch.state
        self._accept = bind(accept, (batch.actions, batch.state.choices), ())
        self._actions = batch.actions[:, 0] if batch.state.choices else batch.actions
        self._action_kinds = "iub" if batch.state.choices else "iubf"
        self._is_manual = self.autoreset_mode is AutoresetMode.DISABLED
        self._is_same_step = self.autoreset_mode is AutoresetMode.SAME_STEP

    def _dismiss_crew(self) -> None:
        if self._crew:
            self._crew.close()
        self._crew, self._state = None, None

    def __getstate__(self) -> Info:
        return (
            vars(self) | dict.fromkeys(["_step_all", "_accept", "_crew", "_state"]) | {"_room": 0}
        )
