"""The fight for two players, as a PettingZoo `ParallelEnv`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pymunk
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box
from pettingzoo import ParallelEnv

from nm_envs.core.env import SimulationEnv
from nm_envs.core.kernel import Singles, kernel
from nm_envs.core.simulation import Reference, Rules, Simulation
from nm_envs.envs.stick_fight.bout import FIELDS, Bout, fight, open_bout, sense
from nm_envs.envs.stick_fight.picture import bout_scene
from nm_envs.envs.stick_fight.simulation import StickFight
from nm_envs.errors import UsageError
from nm_envs.physics.figure import CONTROL_NAMES, CONTROLS
from nm_envs.physics.ring import build_ring
from nm_render.scene import Scene

PLAYERS = ("blue", "orange")
SEEN = len(FIELDS)


@kernel
def start(lane: Bout, world: tuple[()]) -> None:
    """Open a bout."""
    open_bout(lane)


@kernel
def step(lane: Bout, world: tuple[()], action: Singles) -> tuple[float, int]:
    """Box, with both sides' controls in a row."""
    return fight(lane, action[:CONTROLS], action[CONTROLS:])


@kernel
def observe(lane: Bout, world: tuple[()], observation: Singles) -> None:
    """Sense the bout from both sides, in a row."""
    sense(lane, 0, observation[:SEEN])
    sense(lane, 1, observation[SEEN:])


@dataclass(frozen=True, kw_only=True)
class Duel(Simulation):
    """Both sides as one player, whose reward is blue's."""

    rules = Rules(Bout, start, step, observe)
    reveals = StickFight.reveals

    def fields(self) -> dict[str, tuple[float, float]]:
        return {f"{player}_{name}": FIELDS[name] for player in PLAYERS for name in FIELDS}

    def actions(self) -> tuple[str, ...]:
        return tuple(f"{player}_{name}" for player in PLAYERS for name in CONTROL_NAMES)

    def world(self, lanes: int) -> tuple[()]:
        return ()

    def build(self, lane: Bout) -> pymunk.Space:
        return build_ring(lane.ring)

    def reference(self) -> Reference:
        raise UsageError("a game for two has no reference; each side can play StickFight's")

    def scene(self, lane: Bout, world: tuple[()]) -> Scene:
        return bout_scene(lane)


class StickFightParallelEnv(ParallelEnv):  # type: ignore[misc]
    """StickFight for `blue` and `orange`. Each has its spaces, and the rewards sum to zero."""

    def __init__(self, render_mode: str | None = None) -> None:
        self._env, one_side = SimulationEnv(Duel, render_mode), StickFight()
        self.metadata = self._env.metadata | {"name": "StickFight-v0"}
        self.render_mode = render_mode
        self.possible_agents = list(PLAYERS)
        self.agents: list[str] = []
        self.observation_names, self.action_names = tuple(FIELDS), CONTROL_NAMES
        self.observation_spaces = {player: one_side.observation_space() for player in PLAYERS}
        self.action_spaces = {player: one_side.action_space() for player in PLAYERS}

    def observation_space(self, agent: str) -> Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Singles], dict[str, dict[str, Any]]]:
        """Open a bout. There are no options."""
        observation, _ = self._env.reset(seed=seed)
        self.agents = list(PLAYERS)
        return _each(observation[:SEEN], observation[SEEN:]), _each({}, {})

    def step(self, actions: dict[str, Any]) -> tuple[dict[str, Any], ...]:
        """Take both players' actions. If either is not valid, nothing changes."""
        if not self.agents:
            raise ResetNeeded("no bout is under way: call reset() before step()")
        observation, reward, ended, _, info = self._env.step(_joined(actions))
        if ended:
            self.agents = []
        return (
            _each(observation[:SEEN], observation[SEEN:]),
            _each(reward, 0.0 - reward),
            _each(ended, ended),
            _each(False, False),
            _each(info, {name: -outcome for name, outcome in info.items()}),
        )

    def render(self) -> Any:
        """The bout, in the environment's render mode."""
        return self._env.render()

    def close(self) -> None:
        """Close the window, if there is one."""
        self._env.close()


parallel_env = StickFightParallelEnv  # the name by which PettingZoo's own games are made


def _each(blue: Any, orange: Any) -> dict[str, Any]:
    return {PLAYERS[0]: blue, PLAYERS[1]: orange}


def _joined(actions: dict[str, Any]) -> Singles:
    try:
        both = np.array([actions[player] for player in PLAYERS], np.float32)
        if both.shape == (2, CONTROLS) and len(actions) == 2 and not np.isnan(both).any():
            return both.ravel()
    except (LookupError, TypeError, ValueError, OverflowError):
        pass
    wanted = f"{CONTROLS} numbers, none of them NaN, for each of {' and '.join(PLAYERS)}"
    raise UsageError(f"actions must be {wanted}; got {' '.join(repr(actions).split())[:200]}")
