"""Playing whole episodes side by side. Lanes that have finished cost nothing."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import gymnasium as gym
import numpy as np

from nm_envs.bench.interface import Interface
from nm_envs.bench.meter import Meter
from nm_envs.bench.policy import LIVE, Actor
from nm_envs.core.batch import Batch
from nm_envs.core.drivers import REFUSED, accept
from nm_envs.core.kernel import Floats, Ints, Singles
from nm_envs.core.simulation import Simulation

#: Makes an actor from the member and the episode number of each lane. Each member's lanes adjoin.
Population = Callable[[Ints, Ints], Actor]
#: Gives a block whose CPU time is not the agent's. Lanes are made in one.
Pause = Callable[[], AbstractContextManager[None]]

FOREIGN_LANES = 32
FEWEST_LANES, MOST_LANES = 128, 4096
CALL_MICROSECONDS = 100.0  # a call this long makes Python's share of it small


class Arena(ABC):
    """Lanes of one environment, made as they are first needed."""

    width: int  # the most lanes that play at once
    observations: Singles
    actions: Singles

    @abstractmethod
    def start(self, seeds: Any) -> None:
        """Begin an episode in each of the first few lanes."""

    @abstractmethod
    def step(self, live: Ints, returns: Floats) -> int:
        """Step the lanes in `live`, move those still running to its front, and count them."""

    @abstractmethod
    def close(self) -> None:
        """Let the lanes go."""

    def play(
        self,
        population: Population,
        members: Ints,
        episodes: Ints,
        seeds: Any,
        meter: Meter | None = None,
    ) -> Floats:
        """The return of each member in its episode."""
        returns = np.zeros(len(members))
        for first in range(0, len(members), self.width):
            part = slice(first, first + self.width)
            self.start(seeds[part])
            act, totals = population(members[part], episodes[part]), returns[part]
            live = np.arange(len(totals))
            while count := len(live):
                if meter and (granted := meter.take(count)) < count:
                    live = live[:granted]
                    act(self.observations, live, self.actions)
                    self.step(live, totals)
                    meter.take(1)  # there is none left, so this raises
                act(self.observations, live, self.actions)
                if (running := self.step(live, totals)) < count:
                    live = live[:running]
        return returns


class CompiledArena(Arena):
    """Lanes of a simulation, stepped by one kernel."""

    def __init__(self, simulation: Simulation, limit: int | None, pause: Pause) -> None:
        lanes = CALL_MICROSECONDS / simulation.step_microseconds
        self.width = int(min(max(lanes, FEWEST_LANES), MOST_LANES))
        self._simulation, self._limit, self._pause = simulation, limit, pause
        self._lanes = 0

    def start(self, seeds: Any) -> None:
        if len(seeds) > self._lanes:
            self._lanes = min(self.width, max(len(seeds), 4 * self._lanes))
            with self._pause():
                batch = self._batch = Batch(self._simulation, self._lanes, self._limit)
            self.observations, self.actions = batch.observations, batch.actions
            self._step_live = batch.entry("step_live", LIVE, self.observations, np.zeros(1))
        lanes = np.arange(self._lanes)
        self._batch.start(lanes < len(seeds), lanes[: len(seeds)], seeds)

    def step(self, live: Ints, returns: Floats) -> int:
        batch = self._batch
        if batch.prepares and accept(batch.actions, batch.state.choices):
            batch.prepare(live.tolist())
        running: int = self._step_live(batch.state, live, self.observations, returns)
        if running == REFUSED:
            raise batch.refuse(
                next(row for row in self.actions if not accept(row, batch.state.choices))
            )
        return running

    def close(self) -> None:
        self._lanes = 0


class GymArena(Arena):
    """Copies of any Gymnasium environment, stepped one by one through all their wrappers."""

    width = FOREIGN_LANES

    def __init__(
        self, make: Callable[[], gym.Env[Any, Any]], interface: Interface, pause: Pause
    ) -> None:
        self._make, self._interface, self._pause = make, interface, pause
        self._envs: list[gym.Env[Any, Any]] = []
        self.observations = np.zeros((self.width, len(interface.fields)), np.float32)
        self.actions = np.zeros((self.width, len(interface.controls)), np.float32)
        self._rows = list(zip(self.observations, self.actions, strict=True))

    def start(self, seeds: Any) -> None:
        if len(seeds) > len(self._envs):
            with self._pause():
                self._envs += [self._make() for _ in range(len(seeds) - len(self._envs))]
        for env, seed, row in zip(self._envs, seeds.tolist(), self.observations, strict=False):
            self._interface.read(env.reset(seed=seed)[0], row)

    def step(self, live: Ints, returns: Floats) -> int:
        read, to_action = self._interface.read, self._interface.action
        running = []
        for lane in live.tolist():
            seen, chosen = self._rows[lane]
            observation, reward, terminated, truncated, _ = self._envs[lane].step(to_action(chosen))
            read(observation, seen)
            returns[lane] += reward
            if not (terminated or truncated):
                running.append(lane)
        live[: len(running)] = running
        return len(running)

    def close(self) -> None:
        while self._envs:
            self._envs.pop().close()
