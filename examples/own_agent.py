"""An agent in 15 lines: Q-learning over rounded observations, for any choice of actions.

nm-envs bench --env CliffWalking-v1 --agent own_agent:QTable --agent random --steps 20k
"""

from collections import defaultdict

import numpy as np

import nm_envs
from nm_envs.errors import UnsupportedError


class QTable(nm_envs.Learner):
    def setup(self):
        if not self.interface.choices:
            raise UnsupportedError("a table needs a choice of actions")
        self.values = defaultdict(lambda: np.zeros(self.interface.choices))

    def row(self, observation):
        return self.values[tuple(observation.round(1).tolist())]

    def act(self, observation, explore):
        if explore and self.generator.random() < 0.1:
            return self.generator.integers(self.interface.choices)
        return self.row(observation).argmax()

    def observe(self, step):
        row, action = self.row(step.observation), int(step.action[0])
        future = 0 if step.terminated else self.row(step.next_observation).max()
        row[action] += 0.5 * (step.reward + 0.99 * future - row[action])
