"""A step-by-step learner in plain Python: the shortest way to write an agent."""

import copy
import dataclasses
from abc import abstractmethod
from typing import Any

import numpy as np

from nm_envs.bench.agent import Agent
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Actor, Policy
from nm_envs.bench.stepwise import Step, drive
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Ints, Singles

GIVEN = ("interface", "generator")  # the attributes that are not the learner's own


class Learner(Agent):
    """Write `act` and `observe`. Its policy is a copy of it that acts without exploring.

    That copy is saved as its attributes, which may be numbers, text, arrays, lists, tuples, sets
    and dicts. A policy plays several episodes at once from shallow copies, so whatever is
    remembered within an episode must be assigned anew in `begin`.
    """

    interface: Interface
    generator: np.random.Generator

    def setup(self) -> None:
        """Make what depends on `self.interface`."""

    def begin(self, observation: Singles) -> None:
        """Start an episode."""

    @abstractmethod
    def act(self, observation: Singles, explore: bool) -> Any:
        """A choice numbered from 0, or a number for each control."""

    @abstractmethod
    def observe(self, step: Step) -> None:
        """Learn from a step."""

    def learn(self, task: Task) -> None:
        self.interface, self.generator = task.interface, task.generator
        self.setup()
        drive(
            task.env(), task.interface, self.begin, lambda row: _row(self, row, True), self.observe
        )

    def policy(self) -> Policy:
        return LearnerPolicy(copy.deepcopy(self, {id(self.interface): self.interface}))

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        learner = cls.__new__(cls)
        if dataclasses.is_dataclass(cls) or cls.__init__ is object.__init__:
            vars(learner).update(copy.deepcopy(state))
        else:
            learner = cls()
        learner.interface, learner.generator = interface, np.random.default_rng(0)
        learner.setup()
        for name, value in state.items():
            if isinstance(made := vars(learner).get(name), dict):  # keeps a defaultdict's default
                made.clear()
                made.update(value)
            else:
                vars(learner)[name] = value
        return LearnerPolicy(learner)


class LearnerPolicy(Policy):
    """A learner that no longer learns."""

    def __init__(self, learner: Learner) -> None:
        super().__init__(learner.interface)
        self._learner = learner

    def actor(self, episodes: Ints) -> Actor:
        players: dict[int, Learner] = {}

        def act(observations: Singles, live: Ints, actions: Singles) -> None:
            for lane in live.tolist():
                observation = observations[lane].copy()
                if lane not in players:
                    players[lane] = copy.copy(self._learner)
                    players[lane].generator = np.random.default_rng(episodes[lane])
                    players[lane].begin(observation)
                actions[lane] = _row(players[lane], observation, False)

        return act

    def state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self._learner).items() if name not in GIVEN}


def _row(learner: Learner, observation: Singles, explore: bool) -> Singles:
    action = np.array(learner.act(observation, explore), np.float32)
    return action.reshape(len(learner.interface.controls))
