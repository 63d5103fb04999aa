"""A user's policy as the opponent."""

import copy
import os
from pathlib import Path
from typing import Any

import numpy as np
import pymunk
from gymnasium.spaces import Box

from nm_envs.core.drivers import accept
from nm_envs.envs.stick_fight.boxer import STRENGTHS
from nm_envs.errors import UsageError, unknown

FIRST_ROW = np.zeros(1, np.int64)


def opposing_policy(opponent: Any, observation_space: Box, action_space: Any) -> Any:
    """The policy that the `opponent` option gives or names."""
    if isinstance(opponent, str) and not (Path(opponent).suffix or os.path.isfile(opponent)):  # noqa: PTH113
        raise unknown("opponent", opponent, STRENGTHS)
    policy: Any = opponent
    if isinstance(opponent, str | os.PathLike):
        from nm_envs.bench.policy_file import load_policy

        policy = load_policy(Path(opponent))
    if not callable(policy):
        kinds = f"{', '.join(STRENGTHS)}, a policy file or a function of an observation"
        raise UsageError(f"opponent must be {kinds}, not {opponent!r}")
    if hasattr(policy, "interface"):
        spaces = policy.interface.observation_space, policy.interface.action_space
        if spaces != (observation_space, action_space):
            name = opponent if policy is not opponent else type(policy).__name__
            raise UsageError(f"opponent {name} is a policy for another environment")
    return policy


class Corner:
    """Plays side 1 in one lane. No two lanes share what a policy remembers."""

    def __init__(self, space: pymunk.Space, lane: Any, policy: Any) -> None:
        self.space = space
        self._observations, self._actions = lane.foe_observation[None], lane.foe_action[None]
        self._is_ours = hasattr(policy, "actor") and hasattr(policy, "interface")
        self._remembers = hasattr(policy, "reset") and not self._is_ours
        self._policy = copy.deepcopy(policy) if self._remembers else policy

    def choose(self, lane: Any) -> None:
        """Put the policy's action in the lane."""
        is_first = lane["steps"] == 0
        if self._is_ours:
            if is_first:  # numbered from the lane's stream, so a seed fixes the policy's chance too
                self._act = self._policy.actor(np.array([int(lane.first_random) >> 1]))
            self._act(self._observations, FIRST_ROW, self._actions)
            action = self._actions[0]
        else:
            if is_first and self._remembers:
                self._policy.reset()
            action = self._policy(self._observations[0].copy())
        try:
            if np.shape(action) == self._actions.shape[1:]:
                self._actions[0] = action
                if accept(self._actions, 0):
                    return
        except (TypeError, ValueError, OverflowError):
            pass
        wanted = f"{self._actions.size} numbers in a row, none of them NaN"
        shown = " ".join(repr(action).split())[:200]
        raise UsageError(f"the opponent's action must be {wanted}; got {shown}")
