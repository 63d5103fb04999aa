"""The agent that runs a discovered learning rule."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from nm_agents.baselines.menu import menu_for
from nm_agents.baselines.network import Network, NetworkAgent, Search
from nm_agents.baselines.table_policy import TablePolicy
from nm_agents.baselines.tiles import JOINT_FIELDS, fit_tiling
from nm_agents.meta.pupil import Pupil, new_pupil, pupil_kernels
from nm_agents.meta.rule import Rule
from nm_agents.meta.rule_file import read_rule, shipped_path
from nm_agents.meta.search_rule import SEARCH, RuleSearch
from nm_envs.bench.agent import Agent
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Policy
from nm_envs.bench.task import Task
from nm_envs.errors import UnsupportedError, UsageError


@dataclass(kw_only=True)
class MetaAgent(Agent):
    """Runs a learning rule that meta-train discovered.

    Options:
        rule: a rule file, or "steps" or "search" for a shipped rule. By default it is "steps",
            which learns step by step on a table or tiles, where there is one choice to make or one
            control with few fields. Elsewhere it is "search", which moves a network's weights.
    """

    rule: str | Path | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.rule, str | Path | None):
            raise UsageError(f"rule must be the name of a file, not {self.rule!r}")
        self._rule = None if self.rule is None else read_rule(self.rule)

    def learn(self, task: Task) -> None:
        rule = self._rule or read_rule(shipped_path("steps" if _suits_a_table(task) else "search"))
        if rule.form is SEARCH:
            searcher = _Searcher(rule=rule, share=lambda: task.share)
            self._freeze: Callable[[], Policy] = searcher.policy
            searcher.learn(task)
        else:
            self._learn_by_steps(rule, task)

    def _learn_by_steps(self, rule: Rule, task: Task) -> NoReturn:
        menu, tiling = menu_for(task.interface), fit_tiling(task.interface, task.samples)
        pupil = new_pupil(
            rule, tiling, menu, task.budget.steps, int(task.generator.integers(2**63))
        )
        self._freeze = partial(_frozen, task.interface, pupil)
        task.teach(pupil_kernels(), pupil)

    def policy(self) -> Policy:
        return self._freeze()

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        is_network = "weights" in state
        return _Searcher.restore(interface, state) if is_network else TablePolicy(interface, state)


def _suits_a_table(task: Task) -> bool:
    interface = task.interface
    try:
        menu_for(interface)
        fit_tiling(interface, task.samples)
    except UnsupportedError:
        return False
    if all(control.levels for control in interface.controls):
        return True
    return len(interface.controls) == 1 and len(interface.fields) <= JOINT_FIELDS


def _frozen(interface: Interface, pupil: Pupil) -> Policy:
    cells = pupil.memory.cells.reshape(-1, len(pupil.menu.actions))
    return TablePolicy.freeze(interface, pupil.tiles, cells["value"], cells["tries"])


@dataclass(kw_only=True)
class _Searcher(NetworkAgent):
    """The network and the episodes of `cma-es`, with a rule in its place."""

    rule: Rule
    share: Callable[[], float]

    def search(self, network: Network, generator: np.random.Generator) -> Search:
        return RuleSearch(self.rule, network.size, generator, self.share)
