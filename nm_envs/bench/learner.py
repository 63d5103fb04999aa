"""A step-by-step learner in plain Python: the shortest way to write an agent."""

import copy
import inspect
from abc import abstractmethod
from collections import defaultdict
from typing import Any

import numpy as np

from nm_envs.bench.agent import Agent
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Actor, Policy
from nm_envs.bench.stepwise import Step, drive
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Ints, Singles
from nm_envs.errors import UsageError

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
        # It is made and set up as usual first, since a file cannot hold a defaultdict's default.
        signature = inspect.signature(cls)
        options = {
            name: state[name]
            for name, parameter in signature.parameters.items()
            if name in state
            and (parameter.default is parameter.empty or not isinstance(state[name], dict))
        }
        try:
            signature.bind(**options)
        except TypeError:
            learner = cls.__new__(cls)
        else:
            learner = cls(**copy.deepcopy(options))
        _refill(vars(learner), copy.deepcopy(state))
        learner.interface, learner.generator = interface, np.random.default_rng(0)
        learner.setup()
        _refill(vars(learner), state)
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
    action, size = learner.act(observation, explore), len(learner.interface.controls)
    try:
        return np.array(action, np.float32).reshape(size)
    except (TypeError, ValueError):
        wanted = "one number" if size == 1 else f"{size} numbers"
        raise UsageError(f"act must return {wanted} here, not {action!r}") from None


def _refill(made: dict[Any, Any], saved: dict[Any, Any]) -> None:
    """Put saved items into a dict, keeping the kinds of the dicts within it."""
    for key, value in saved.items():
        is_made = isinstance(value, dict) and (key in made or isinstance(made, defaultdict))
        if is_made and isinstance(inner := made[key], dict):
            kept = {name: inner[name] for name in value if name in inner}
            inner.clear()
            for name, item in value.items():  # in the saved order, which may break ties
                if name in kept:
                    inner[name] = kept[name]
                _refill(inner, {name: item})
        else:
            made[key] = value
