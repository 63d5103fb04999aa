"""Two small lessons, as environments of one step: the post's three sums, and XOR."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Box, Discrete

Cases = dict[tuple[int, ...], int]

# The inputs are the symbols 0, 1, 2 and +, and the outputs are the numbers from 0 to 3.
SUMS: Cases = {(1, 1, 0, 1): 1, (1, 0, 1, 1): 2, (0, 1, 1, 1): 3}
XOR: Cases = {(0, 0): 0, (0, 1): 1, (1, 0): 1, (1, 1): 0}


class Lesson(gym.Env[Any, Any]):
    """Shows one of its cases, and gives 1 for the right answer and -1 for any other."""

    def __init__(self, cases: Cases) -> None:
        self._cases = list(cases.items())
        self.observation_space = Box(0, 1, (len(self._cases[0][0]),), np.float32)
        self.action_space = Discrete(max(cases.values()) + 1)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self._shown, self._right = self._cases[self.np_random.integers(len(self._cases))]
        return np.array(self._shown, np.float32), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        reward = 1.0 if action == self._right else -1.0
        return np.array(self._shown, np.float32), reward, True, False, {}


def sums() -> Lesson:
    """0 + 1, 0 + 2 and 1 + 2."""
    return Lesson(SUMS)


def xor() -> Lesson:
    """Whether exactly one of two inputs is on."""
    return Lesson(XOR)
