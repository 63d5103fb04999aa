"""What an agent is, and how one is found by name."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import entry_points
from typing import Any

from nm_envs.bench.interface import Interface
from nm_envs.bench.names import parse_name
from nm_envs.bench.policy import Policy
from nm_envs.bench.task import Task
from nm_envs.errors import UsageError, unknown
from nm_envs.options import check_options, construct
from nm_envs.plugins import import_own

AGENTS = "nm_envs.agents"  # the group of entry points


class Agent(ABC):
    """Learns on one task. Its constructor takes its options and does no other work.

    As a dataclass, it has its options checked against their annotations. The first line of its
    docstring is what `nm-envs list` shows.
    """

    def __post_init__(self) -> None:
        check_options(self)

    @abstractmethod
    def learn(self, task: Task) -> None:
        """Learn until the task raises BudgetSpent, or raise UnsupportedError."""

    @abstractmethod
    def policy(self) -> Policy:
        """The best policy so far, which further learning leaves as it is.

        It is asked for in the middle of `learn` too, once that takes steps, and asking must not
        change what is learned. Returning the same object again saves evaluating it again.
        """

    @classmethod
    @abstractmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        """The policy whose `state()` this was. It comes from a file, so check its shapes."""


@dataclass(frozen=True)
class AgentSource:
    """Makes agents."""

    label: str  # as the user typed it
    factory: Callable[..., Agent]
    options: dict[str, Any]

    def make(self) -> Agent:
        """A new agent."""
        if missing := getattr(self.factory, "__abstractmethods__", None):
            raise UsageError(f"{self.label} must define {', '.join(sorted(missing))}")
        agent = construct(self.factory, **self.options)
        if not isinstance(agent, Agent):
            raise UsageError(f"{self.label} is not an nm_envs.Agent")
        return agent


def agent_source(agent: str | AgentSource | Callable[..., Agent]) -> AgentSource:
    """Resolve a name or `module:Class`, with any options, or take a class or a factory."""
    if isinstance(agent, AgentSource):
        return agent
    if callable(agent):
        return AgentSource(getattr(agent, "__name__", repr(agent)), agent, {})
    if not isinstance(agent, str):
        raise UsageError(f"agent must be a name, a class or a factory, not {agent!r}")
    name, options = parse_name(agent)
    module_name, _, member = name.rpartition(":")
    if not module_name:
        return AgentSource(agent, installed_agent(name), options)
    members = vars(import_own(module_name))
    if not callable(members.get(member)):
        raise unknown("agent", member, [key for key in members if inspect.isclass(members[key])])
    return AgentSource(agent, members[member], options)


def installed_agent(name: str) -> type[Agent]:
    """The agent that an entry point gives this name."""
    entries = entry_points(group=AGENTS)
    if name not in entries.names:
        raise unknown("agent", name, sorted(entries.names))
    kind: type[Agent] = entries[name].load()
    return kind


def agent_name(kind: type[Agent]) -> str:
    """An agent's installed name, or else its `module:Class`."""
    place = f"{kind.__module__}:{kind.__qualname__}"
    return next((entry.name for entry in entry_points(group=AGENTS) if entry.value == place), place)
