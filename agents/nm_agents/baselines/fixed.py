"""The two agents that learn nothing, and mark the ends of the scale."""

from typing import Any

from nm_envs.bench.agent import Agent
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Policy, RandomPolicy
from nm_envs.bench.policy_file import saved_env_source
from nm_envs.bench.stage import Stage
from nm_envs.bench.task import Task
from nm_envs.errors import UsageError


class Random(Agent):
    """Acts at random, and scores 0."""

    def learn(self, task: Task) -> None:
        self._policy = RandomPolicy(task.interface)

    def policy(self) -> Policy:
        return self._policy

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        return RandomPolicy(interface)


class Reference(Agent):
    """Each environment's own good policy, which scores 1."""

    def learn(self, task: Task) -> None:
        self._policy = task.reference()

    def policy(self) -> Policy:
        return self._policy

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        try:
            stage = Stage(saved_env_source(state["env"]), state["seed"])
        except UsageError as error:  # its advice to pass --env would not help here
            raise UsageError(
                f"it stands for the reference of {state['env']}, which cannot be made from a file;"
                " use `train --agent reference` or `watch --policy reference` on that environment"
            ) from error
        if not stage.interface.fits(interface):
            raise UsageError(f"the spaces of {state['env']} are no longer those that were saved")
        return stage.reference()
