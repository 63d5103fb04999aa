"""Frozen policies: used in a plain Gymnasium loop, or over many lanes at once."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from nm_envs.bench.coding import Decoding, decoding_for, random_action
from nm_envs.bench.interface import Interface
from nm_envs.core.kernel import Floats, Ints, Singles, bind, kernel
from nm_envs.core.simulation import Reference
from nm_envs.core.streams import streams_for
from nm_render.scene import Scene

#: `act(observations, live, actions)` fills the rows of `actions` that `live` lists, in rising
#: order. An actor plays one episode in each lane, and keeps whatever it must remember of them.
Actor = Callable[[Singles, Ints, Singles], None]
LIVE = np.zeros(1, np.int64)
ROWS = np.zeros((1, 1), np.float32)


def bind_actor(act: Callable[..., None], *given: Any) -> Actor:
    """An actor from a kernel whose last three arguments are an actor's."""
    actor: Actor = bind(act, given, (ROWS, LIVE, ROWS))
    return actor


class Policy(ABC):
    """Call `reset()` when an episode starts, then `action = policy(observation)`."""

    _episodes = 0
    _act: Actor | None = None

    def __init__(self, interface: Interface) -> None:
        self.interface = interface

    @abstractmethod
    def actor(self, episodes: Ints) -> Actor:
        """An actor with a lane for each episode number. Any chance in it follows from these."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """What the agent's `restore` needs: numbers, text, lists, dicts and arrays."""

    def describe(self) -> str | None:
        """The policy in words or formulas, if it can be read."""
        return None

    def scene(self) -> Scene | None:
        """A picture of the policy, with the values of its last call, if it has one."""
        return None

    def reset(self, episode: int | None = None) -> None:
        """Forget the last episode. Episodes are numbered from 0 unless `episode` says otherwise."""
        number = self._episodes if episode is None else episode
        self._act, self._episodes = self.actor(np.array([number], np.int64)), number + 1

    def __call__(self, observation: Any) -> Any:
        """The action for an observation, both as the environment has them."""
        if self._act is None:
            self.reset()
        assert self._act is not None
        actions = np.zeros((1, len(self.interface.controls)), np.float32)
        self._act(self.interface.row(observation)[None], LIVE, actions)
        return self.interface.action(actions[0])

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_act": None}


class KernelPolicy(Policy):
    """A policy written as a simulation's reference is: one kernel for one lane."""

    def __init__(self, interface: Interface, reference: Reference, state: dict[str, Any]) -> None:
        super().__init__(interface)
        self.reference, self._state = reference, state

    def first_memory(self, episodes: Ints) -> Floats:
        """What each lane remembers when its episode begins."""
        return np.zeros((len(episodes), self.reference.memory))

    def actor(self, episodes: Ints) -> Actor:
        act, briefing, _ = self.reference
        return bind_actor(_over_lanes(act), briefing, self.first_memory(episodes))

    def state(self) -> dict[str, Any]:
        return self._state


@cache
def _over_lanes(act: Callable[..., None]) -> Callable[..., None]:
    @kernel
    def act_all(
        briefing: Any, memory: Floats, observations: Singles, live: Ints, actions: Singles
    ) -> None:
        for lane in live:
            act(observations[lane], briefing, memory[lane], actions[lane])

    return act_all


class RandomPolicy(Policy):
    """Uniform play among the open choices. It scores 0."""

    def actor(self, episodes: Ints) -> Actor:
        return bind_actor(_act_at_random, decoding_for(self.interface), streams_for(episodes))

    def state(self) -> dict[str, Any]:
        return {}


@kernel
def _act_at_random(
    decoding: Decoding, streams: Any, observations: Singles, live: Ints, actions: Singles
) -> None:
    for lane in live:
        random_action(streams[lane], observations[lane], decoding, actions[lane])
