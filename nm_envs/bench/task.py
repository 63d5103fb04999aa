"""What an agent learns on: any environment, behind a meter."""

from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from typing import Any, NoReturn

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv

from nm_envs.bench.arena import Population
from nm_envs.bench.coding import Scaling, fit_scaling
from nm_envs.bench.meter import Budget, Meter
from nm_envs.bench.metered import MeteredEnv, MeteredVectorEnv
from nm_envs.bench.policy import Policy, RandomPolicy
from nm_envs.bench.seeds import Purpose, episode_seeds
from nm_envs.bench.stage import Stage
from nm_envs.bench.stepwise import Kernels, drive_compiled, drive_kernels
from nm_envs.core.batch import Batch
from nm_envs.core.kernel import Floats, Ints, Singles
from nm_envs.core.vector import SimulationVectorEnv

SAMPLE_STEPS, SAMPLE_SHARE = 1000, 0.02  # the most that `samples` spends, and of the budget


class Task:
    """Every step taken through a task counts. The first beyond the budget raises BudgetSpent.

    An agent draws all of its chance from `generator`.
    """

    def __init__(self, stage: Stage, meter: Meter) -> None:
        self.interface = stage.interface
        self.reveals = stage.reveals
        self.generator = np.random.default_rng(stage.seed)
        self._stage, self._meter = stage, meter
        self._opened = ExitStack()
        self._arena = stage.arena(meter.paused)
        self._opened.callback(self._arena.close)
        self._episodes = 0

    @property
    def budget(self) -> Budget:
        """All that may be spent."""
        return self._meter.budget

    @property
    def steps(self) -> int:
        """The steps taken so far."""
        return self._meter.steps

    @property
    def share(self) -> float:
        """How much of the budget is spent, from 0 to 1."""
        return self._meter.share

    def episodes(self, count: int) -> Ints:
        """The numbers of some training episodes that have not been played yet."""
        self._episodes += count
        return np.arange(self._episodes - count, self._episodes)

    def rollouts(self, population: Population, size: int, episodes: Ints) -> Floats:
        """The returns, by member and episode, when `size` members all play the same episodes."""
        members, numbers = np.repeat(np.arange(size), len(episodes)), np.tile(episodes, size)
        seeds = np.tile(episode_seeds(self._stage.seed, Purpose.TRAINING, episodes), size)
        returns = self._arena.play(population, members, numbers, seeds, self._meter)
        return returns.reshape(size, len(episodes))

    def env(self) -> gym.Env[Any, Any]:
        """A Gymnasium environment, with the original spaces."""
        with self.off_the_clock():
            env = self._stage.make()
        return self._opened.enter_context(MeteredEnv(env, self._meter, self._seeds))

    def vector_env(
        self, lanes: int, autoreset_mode: AutoresetMode = AutoresetMode.NEXT_STEP
    ) -> VectorEnv[Any, Any, Any]:
        """A Gymnasium vector environment, with the original spaces."""
        stage = self._stage
        envs: VectorEnv[Any, Any, Any]
        with self.off_the_clock():
            if stage.simulation is None:
                envs = SyncVectorEnv([stage.make] * lanes, autoreset_mode=autoreset_mode)
            else:
                envs = SimulationVectorEnv(
                    stage.simulation,
                    lanes,
                    max_episode_steps=stage.limit,
                    autoreset_mode=autoreset_mode,
                    threads=1,
                )
        self._opened.callback(envs.close)
        return MeteredVectorEnv(envs, self._meter, self._seeds)

    def teach(self, kernels: Kernels, mind: Any) -> NoReturn:
        """Spend the rest of the budget on a compiled step-by-step learner."""
        simulation = self._stage.simulation
        if simulation is None or simulation.has("prepare"):
            drive_kernels(self.env(), self.interface, self.reveals, kernels, mind)
        with self.off_the_clock():
            batch = Batch(simulation, 1, self._stage.limit)
        batch.reset(np.ones(1, np.bool_), self._seeds(1))
        drive_compiled(batch, self._meter, kernels, mind)

    def reference(self) -> Policy:
        """The environment's own good policy. It is there for the `reference` agent alone."""
        return self._stage.reference()

    @cached_property
    def samples(self) -> Singles:
        """Observations from a little random play, which counts against the budget."""
        share = SAMPLE_SHARE * (SAMPLE_STEPS**2 if self.budget.steps is None else self.budget.steps)
        left = SAMPLE_STEPS if self.budget.steps is None else self.budget.steps - self.steps
        rows = np.zeros((min(SAMPLE_STEPS, int(share), left), len(self.interface.fields)), "f4")
        arena, policy, running = self._arena, RandomPolicy(self.interface), 0
        live, returns = np.zeros(1, np.int64), np.zeros(1)
        for row in rows:
            if not running:
                episode = self.episodes(1)
                arena.start(episode_seeds(self._stage.seed, Purpose.TRAINING, episode))
                act = policy.actor(episode)
            row[:] = arena.observations[0]
            act(arena.observations, live, arena.actions)
            running = arena.step(live, returns)
        self._meter.steps += len(rows)  # too few to reach a checkpoint, which would want a policy
        return rows

    @cached_property
    def scaling(self) -> Scaling:
        """How to bring observations to a size that suits a network, judged from `samples`."""
        return fit_scaling(self.interface, self.samples)

    def off_the_clock(self) -> AbstractContextManager[None]:
        """A block for importing a library. Like compiling or making lanes, it is not learning."""
        return self._meter.paused()

    def close(self) -> None:
        """Close every environment that the task has made."""
        self._opened.close()

    def _seeds(self, count: int) -> list[int]:
        seeds = episode_seeds(self._stage.seed, Purpose.TRAINING, self.episodes(count))
        return list(map(int, seeds))
