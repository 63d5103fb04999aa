"""The `nodemap` agent: the search, with a task to play its trials."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nm_agents.nodemap.graph import Map
from nm_agents.nodemap.language import DECLARED, RECALL, Function
from nm_agents.nodemap.learners import LEARNERS
from nm_agents.nodemap.library import STANDARD
from nm_agents.nodemap.map_file import map_text, named_fields, read_start
from nm_agents.nodemap.policy import MapPolicy
from nm_agents.nodemap.probes import Probes
from nm_agents.nodemap.search import COST_WEIGHT, Search
from nm_agents.nodemap.trials import Trial
from nm_agents.nodemap.vocabulary import MOST_NODES
from nm_agents.nodemap.wiring import Wiring
from nm_agents.nodemap.writing import write_map
from nm_envs.bench.agent import Agent
from nm_envs.bench.interface import Interface
from nm_envs.bench.policy import Actor, Policy
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats, Ints, Singles
from nm_envs.errors import unknown
from nm_envs.options import option
from nm_envs.plugins import import_own

PROBE_ROWS, PROBE_ROWS_AN_EPISODE, WATCHED_LANES = 320, 32, 24
SHOWN_PATTERNS = 8


@dataclass(kw_only=True)
class NodeMapAgent(Agent):
    """Evolves a node map: a small typed program that a person can read.

    Options:
        cost: the price of a unit of cost, as a share of what the best map gains over a random one.
        patterns: whether the scores of patterns guide new designs and edits.
        learners: whether a map may hold a neural network, a genetic algorithm or a nested map.
        max_nodes: the most nodes that a map may have.
        functions: the only functions to build from, besides weighted sums; `memory` allows cells.
        extra: functions of your own, each as `module:name`, to build from as well.
        fields: a name for each number of the observation.
        start: a file with a map's text, or a saved node map, to evolve from.
    """

    cost: float = option(COST_WEIGHT, 0, 1)
    patterns: bool = True
    learners: bool = True
    max_nodes: int = option(500, 2, MOST_NODES // 2)
    functions: tuple[Any, ...] | None = None
    extra: tuple[Any, ...] = ()
    fields: tuple[str, ...] | None = None
    start: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        chosen = [_function(each) for each in self.extra]
        if self.functions is None:
            chosen += [*STANDARD, RECALL, *(LEARNERS if self.learners else ())]
        else:
            chosen += [_function(each) for each in self.functions]
        self._functions = tuple(dict.fromkeys(chosen))
        named_fields(self.fields or ())
        self._start = None if self.start is None else map_text(Path(str(self.start)))

    def learn(self, task: Task) -> None:
        names = self.fields or (self._start and self._start.fields)
        interface = task.interface.renamed(names) if names else task.interface
        limits = {"functions": self._functions, "most_nodes": self.max_nodes}
        wiring = self._wiring = Wiring(interface, task.scaling, **limits)
        samples = task.samples[:: max(1, len(task.samples) // PROBE_ROWS)]
        self._search = search = Search(
            wiring.vocabulary,
            task.generator,
            probes=_probes(wiring, np.array_split(samples, 4)) if len(samples) > 20 else None,
            starts=[read_start(self._start, wiring.vocabulary)] if self._start else [],
            cost_weight=self.cost,
            patterns=self.patterns,
        )
        self._frozen: tuple[Any, Policy] | None = None
        while True:
            returns = self._play(task, search.ask())
            search.tell(returns, task.share)

    def _play(self, task: Task, trial: Trial) -> Floats:
        population, episodes = self._wiring.population(trial.maps), task.episodes(trial.episodes)
        if not trial.is_watched:
            return task.rollouts(population, len(trial.maps), episodes)
        seen: list[list[Singles]] = [[] for _ in range(WATCHED_LANES)]

        def watched(members: Ints, numbers: Ints) -> Actor:
            act = population(members, numbers)

            def act_and_note(observations: Singles, live: Ints, actions: Singles) -> None:
                for lane in live[: len(seen)].tolist():
                    if lane < len(seen):
                        seen[lane].append(observations[lane].copy())
                act(observations, live, actions)

            return act if seen[0] else act_and_note

        returns = task.rollouts(watched, len(trial.maps), episodes)
        self._search.workshop.probes = _probes(self._wiring, [np.array(rows) for rows in seen])
        return returns

    def policy(self) -> Policy:
        search = self._search
        known = search.champion, search.front()
        if self._frozen is None or self._frozen[0] != known:
            ranked = search.workshop.patterns.ranked() if search.workshop.patterns else []
            shown = list(dict.fromkeys(ranked[:SHOWN_PATTERNS] + ranked[-SHOWN_PATTERNS:]))
            sizes = [(e.map.size, e.mean_return, self._text(e.map)) for e in search.front()]
            policy = MapPolicy(self._wiring.interface, self._text(search.champion), shown, sizes)
            self._frozen = known, policy
        return self._frozen[1]

    def _text(self, map: Map) -> str:
        return write_map(map, self._wiring.vocabulary)

    @classmethod
    def restore(cls, interface: Interface, state: dict[str, Any]) -> Policy:
        return MapPolicy(interface, "\n".join(state["map"]), state["patterns"], state["sizes"])


def _probes(wiring: Wiring, episodes: list[Singles]) -> Probes:
    """Probes from an even sample of each episode's observations."""
    parts: list[Floats] = []
    for number, observations in enumerate(episodes):
        if sum(map(len, parts)) < PROBE_ROWS and len(observations):
            clocks = np.arange(0, len(observations), -(-len(observations) // PROBE_ROWS_AN_EPISODE))
            parts.append(wiring.rows(observations[clocks], clocks, number))
    starts = np.concatenate([np.arange(len(part)) == 0 for part in parts])
    return Probes(wiring.vocabulary, np.concatenate(parts), starts)


def _function(named: Any) -> Function:
    if isinstance(named, Function):
        return named
    module, _, name = str(named).rpartition(":")
    if module:
        import_own(module)
    usable = {each.name: each for each in DECLARED.values() if each.form and each.takes}
    usable |= {
        each.form.partition("(")[0]: each for each in usable.values() if each.form[-1] == ")"
    }
    usable |= {each.name: each for each in (RECALL, *LEARNERS)}
    for wiring in ("", "copy", "weighted"):
        usable.pop(wiring, None)
    if name not in usable:
        raise unknown("function", name, usable)
    return usable[name]
