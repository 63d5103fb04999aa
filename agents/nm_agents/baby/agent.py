"""The baby as an agent. ChatBaby's observation holds all that its curiosity needs."""

from typing import Any

from nm_agents.baby.mind import HOPE, promise
from nm_envs.bench.agent import Agent
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import KernelPolicy, Policy
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats, Singles, kernel
from nm_envs.core.simulation import Reference
from nm_envs.envs.chat_baby import BLOCKS, MASK, ONCE, UNTRIED, field_of
from nm_envs.errors import UnsupportedError

_promise = kernel(promise)


@kernel
def be_curious(observation: Singles, phrases: int, memory: Floats, action: Singles) -> None:
    """Say the phrase that is likeliest to draw something new, and the first of equals."""
    choice, best = 0, 0.0
    for phrase in range(phrases):
        if observation[field_of(MASK, phrase, phrases)]:
            untried = observation[field_of(UNTRIED, phrase, phrases)]
            chance = _promise(untried, observation[field_of(ONCE, phrase, phrases)])
            if chance > best:
                choice, best = phrase, chance
    action[0] = choice


class BabyPolicy(KernelPolicy):
    """Learns within each episode, and is born anew in the next."""

    def __init__(self, interface: Interface) -> None:
        phrases, names = interface.choices, [field.name for field in interface.fields]
        blocks = [f"{block}[{phrase}]" for block in BLOCKS for phrase in range(phrases)]
        if not blocks or names[1:] != blocks:
            raise UnsupportedError("baby needs a caregiver to talk to: it plays ChatBaby")
        super().__init__(interface, Reference(be_curious, phrases), {})

    def describe(self) -> str:
        return (
            "Say a phrase that has not been tried. If there is none, say the one with the highest\n"
            f"(replies heard exactly once + {HOPE}) / (tries + 1)."
        )


class BabyAgent(Agent):
    """Says what is likeliest to draw a new reaction; it learns within an episode."""

    def learn(self, task: Task) -> None:
        self._policy = BabyPolicy(task.interface)

    def policy(self) -> Policy:
        return self._policy

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        return BabyPolicy(interface)
