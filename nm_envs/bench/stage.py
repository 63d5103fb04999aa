"""One run's environment."""

from contextlib import nullcontext
from typing import Any

import gymnasium as gym

from nm_envs.bench.arena import Arena, CompiledArena, GymArena, Pause
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import KernelPolicy, Policy
from nm_envs.bench.sources import EnvSource, bare_simulation
from nm_envs.core.simulation import Simulation
from nm_envs.errors import UnsupportedError


class Stage:
    """What agents may know of an environment, and the fastest faithful way to play it."""

    def __init__(self, source: EnvSource, seed: int) -> None:
        self.source, self.seed = source, seed
        with self.make() as env:
            self.interface = Interface.of(env)
            source.try_options(env)
            bare = bare_simulation(env)
            self.simulation: Simulation | None = bare[0] if bare else None
            self.limit: int | None = bare[1] if bare else None
            #: The key of `info` under which an episode's end shows what was hidden.
            self.reveals: str | None = getattr(
                getattr(env.unwrapped, "simulation", None), "reveals", None
            )

    def make(self) -> gym.Env[Any, Any]:
        """A new environment."""
        return self.source.make(self.seed)

    def arena(self, pause: Pause = nullcontext) -> Arena:
        """A new arena."""
        if self.simulation is None:
            return GymArena(self.make, self.interface, pause)
        return CompiledArena(self.simulation, self.limit, pause)

    def reference(self) -> Policy:
        """The policy that scores 1."""
        if self.simulation is None:
            raise UnsupportedError("only this suite's environments, unwrapped, have a reference")
        origin = {"env": self.source.label, "seed": self.seed}
        return KernelPolicy(self.interface, self.simulation.reference(), origin)
