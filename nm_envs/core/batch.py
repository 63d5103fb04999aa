"""The lanes of one simulation: their memory, seeds and snapshots."""

import dataclasses
import pkgutil
import secrets
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from nm_envs.core.drivers import State, drivers, seed_lanes
from nm_envs.core.kernel import Flags, Ints, Singles, records, specialise
from nm_envs.core.simulation import Choice, Simulation
from nm_envs.errors import UsageError
from nm_envs.options import construct, whole_number

NO_LIMIT = 2**62
# Steps; doubled whenever an episode nears it. A power of two would make lanes clash in the cache.
FIRST_HISTORY = 208


def make_simulation(
    simulation: str | type[Simulation] | Simulation, options: dict[str, Any]
) -> Simulation:
    """Apply options to a simulation, to its class, or to its "module:Class"."""
    if isinstance(simulation, Simulation):
        return dataclasses.replace(simulation, **options) if options else simulation
    kind = pkgutil.resolve_name(simulation) if isinstance(simulation, str) else simulation
    made: Simulation = construct(kind, **options)
    return made


class Batch:
    """Some lanes of a simulation.

    A copy of a pymunk space drifts from its original, so a batch is pickled as each lane's
    starting stream and actions so far, and restored by playing them again.
    """

    def __init__(self, simulation: Simulation, count: int, limit: int | None = None) -> None:
        self.simulation = simulation
        self.drivers = drivers(simulation.rules)  # type: ignore[arg-type]
        self.lanes = records(simulation.rules.lane, count)
        self.lanes["index"] = np.arange(count)
        self.world = simulation.world(count)
        self.built = [simulation.build(lane) for lane in self.lanes]
        self.started = np.zeros(count, np.bool_)
        self.observations = np.zeros((count, len(simulation.fields())), np.float32)
        self.actions = np.zeros((count, len(simulation.action_names())), np.float32)
        self.prepares = simulation.has("prepare")
        actions = simulation.actions()
        self.state = State(
            self.lanes,
            self.world,
            self.actions,
            history=np.zeros((count, FIRST_HISTORY, self.actions.shape[1]), np.float32),
            revealing=np.zeros(count, np.bool_),
            revealed=np.zeros(count, np.int64),
            choices=actions.options if isinstance(actions, Choice) else 0,
            limit=limit or NO_LIMIT,
        )
        self._entries: dict[str, Callable[..., Any]] = {}

    def entry(self, driver: str, *examples: Any) -> Callable[..., Any]:
        """The fast entry point of a driver that takes the state, then arguments like these."""
        if driver not in self._entries:
            self._entries[driver] = specialise(getattr(self.drivers, driver), self.state, *examples)
        return self._entries[driver]

    def reset(self, mask: Flags, seeds: Sequence[int | None]) -> Singles:
        """Start the masked lanes, and return an array with their observations in their rows.

        A lane whose seed is None goes on with its stream.
        """
        chosen = {
            index: secrets.randbits(64) if seed is None else whole_number("seed", seed) % 2**64
            for index, seed in enumerate(seeds)
            if mask[index] and (seed is not None or not self.started[index])
        }
        return self.start(mask, np.array([*chosen], np.int64), np.array([*chosen.values()], "u8"))

    def start(self, mask: Flags, seeded: Ints, seeds: Any) -> Singles:
        """`reset`, for seeds that need no checking."""
        seed_lanes(self.lanes, seeded, seeds)
        self.restart(mask)
        self.started |= mask
        return self.observations

    def restart(self, mask: Flags) -> None:
        """Start new episodes in the masked lanes, which go on with their streams."""
        self.entry("reset", mask, self.observations)(self.state, mask, self.observations)

    def prepare(self, indices: Iterable[int]) -> None:
        """Run the simulation's Python hook for lanes about to take accepted actions."""
        for index in indices:
            lane, action = self.lanes[index], self.actions[index]
            self.simulation.prepare(self.built[index], lane, self.world, action)

    def make_room(self) -> int:
        """Grow the history if need be. Returns how many steps can follow before the next call."""
        history, longest = self.state.history, int(self.lanes["steps"].max())
        if 2 * longest > history.shape[1]:
            grown = np.zeros((len(history), 2 * history.shape[1], history.shape[2]), np.float32)
            grown[:, :longest] = history[:, :longest]
            self.state = self.state._replace(history=grown)
        return int(self.state.history.shape[1]) - longest

    def refuse(self, action: Any, lanes: int | None = None) -> UsageError:
        """The error for an action that is not valid, or for the actions of several lanes."""
        if choices := self.state.choices:
            allowed = f"a whole number from 0 to {choices - 1}"
        else:
            allowed = f"{self.actions.shape[1]} numbers in a row, none of them NaN"
        each = "" if lanes is None else f", for each of {lanes} lanes"
        shown = " ".join(repr(action).split())[:200]
        return UsageError(f"action must be {allowed}{each}; got {shown}")

    def __reduce__(self) -> tuple[Any, ...]:
        episodes = {
            index: (lane.first_random, self.state.history[index, : lane.steps].copy())
            for index, lane in enumerate(self.lanes)
            if self.started[index]
        }
        return Batch, (self.simulation, len(self.lanes), self.state.limit), episodes or None

    def __setstate__(self, episodes: dict[int, tuple[np.uint64, Singles]]) -> None:
        for index, (first_random, _) in episodes.items():
            self.lanes[index].random.state = first_random
            self.started[index] = True
        self.restart(self.started)
        count = len(self.lanes)
        results = self.observations, np.empty(count), np.empty(count, bool), np.empty(count, bool)
        room = 0
        for index, (_, actions) in episodes.items():
            for action in actions:
                room = (room or self.make_room()) - 1
                self.actions[index] = action
                if self.prepares:
                    self.prepare([index])
                self.drivers.step_many(self.state, *results, index, index + 1)
