"""From what a user asks for to a list of runs, with every name and number checked."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import entry_points
from itertools import count
from typing import Any

from nm_envs.bench.agent import AGENTS, AgentSource, agent_source
from nm_envs.bench.fingerprint import Fingerprint
from nm_envs.bench.judge import MOST_EPISODES
from nm_envs.bench.kit import Kit
from nm_envs.bench.meter import Budget
from nm_envs.bench.record import ANCHORS, RunKey, safe_name
from nm_envs.bench.results import SHARED, Settings
from nm_envs.bench.run import DEFAULT_STEPS
from nm_envs.bench.sources import EnvSource, callable_name, env_source, load_plugged_environments
from nm_envs.bench.stage import Stage
from nm_envs.bench.suites import SUITES, Suite, find_suite
from nm_envs.errors import UnsupportedError, UsageError
from nm_envs.options import check_options, whole_number
from nm_envs.registry import environments

HARNESS = ("nm_envs.bench.run", "nm_envs.bench.learner")  # code that any result may depend on
MOST_RUNS = 10**6
FOREIGN_MICROSECONDS = 10  # a guess at a step's time
AGENT_MICROSECONDS = 0.3  # roughly what a quick learner adds to a step


@dataclass(frozen=True, kw_only=True)
class Request:
    """What a user asked for. The suite supplies whatever is None."""

    envs: Any = None
    agents: Any = None
    suite: str = "quick"
    steps: int | None = None
    cpu_seconds: float | None = None
    seeds: int | None = None
    episodes: int | None = None
    tuning: bool = False


class Plan:
    """The runs of a request, and the settings that their results depend on."""

    def __init__(self, request: Request, *, is_remote: bool = False) -> None:
        check_options(request)
        suite = find_suite(request.suite)
        seeds = suite.seeds if request.seeds is None else whole_number("seeds", request.seeds, 1)
        if request.episodes is not None:
            whole_number("episodes", request.episodes, 1, MOST_EPISODES)
        usual_envs, usual_agents = _members(suite)
        envs = _labelled("env", usual_envs if request.envs is None else request.envs)
        agents = _labelled("agent", usual_agents if request.agents is None else request.agents)
        if len(envs) * len(agents) * seeds > MOST_RUNS:
            raise UsageError(f"a benchmark may have {MOST_RUNS:,} runs at most; use fewer seeds")

        self.request = request
        self.command = _command(request, envs, agents)
        self.budgets: dict[str, Budget] = {}
        self._lengths: dict[str, float] = {}  # of a run, roughly, by environment
        self.kit = Kit(is_remote)
        self.settings: Settings = {SHARED: {"tuning": request.tuning}}
        for label, env in envs.items():
            self._add_env(label, env_source(env), suite)
        for label, agent in agents.items():
            self._add_agent(label, _agent_source(agent))
        # Seed by seed, so that an interrupted benchmark has some of everything. In the first,
        # each worker has other kernels to compile; after it, short runs come last and fill gaps.
        pairs = [(env, agent) for agent in agents for env in envs]
        by_length = sorted(pairs, key=lambda at: (at[1] in ANCHORS, -self._lengths.get(at[0], 0)))
        self.keys = [
            RunKey(*pair, seed) for seed in range(seeds) for pair in (by_length if seed else pairs)
        ]

    def _add_env(self, label: str, source: EnvSource, suite: Suite) -> None:
        steps, cpu_seconds = self.request.steps, self.request.cpu_seconds
        if steps is None and cpu_seconds is None:
            name = getattr(source.maker, "name", label)
            steps = (SUITES["full"].steps | suite.steps).get(name, DEFAULT_STEPS)
            cpu_seconds = suite.cpu_seconds
        self.budgets[label] = budget = Budget(steps, cpu_seconds)
        fingerprint = Fingerprint(source.maker, source.options, HARNESS)
        self.kit.add(f"env {label}", source, fingerprint)
        with _trying_out(), source.make():  # and again, to catch a factory that has only one
            simulation = Stage(source, 0).simulation
            pace = simulation.step_microseconds if simulation else FOREIGN_MICROSECONDS
            self._lengths[label] = (pace + AGENT_MICROSECONDS) * (steps or 0)
        judging = {"episodes": self.request.episodes, "reference_return": source.reference_return}
        self.settings[f"env {label}"] = vars(budget) | judging | fingerprint.digests

    def _add_agent(self, label: str, source: AgentSource) -> None:
        fingerprint = Fingerprint(source.factory, source.options)
        self.kit.add(f"agent {label}", source, fingerprint)
        with _trying_out():
            source.make()
        self.settings[f"agent {label}"] = dict(fingerprint.digests)


@contextmanager
def _trying_out() -> Iterator[None]:
    """Refuse a wrong option now. Any other trouble is for the runs to meet, and to record."""
    try:
        yield
    except Exception as error:
        if isinstance(error, UsageError) and not isinstance(error, UnsupportedError):
            raise


def _agent_source(agent: Any) -> AgentSource:
    try:
        return agent_source(agent)
    except ImportError:  # one package's broken agent fails its own runs, and stops no others
        return AgentSource(agent, lambda: agent_source(agent).make(), {})


def _members(suite: Suite) -> tuple[Iterable[str], Iterable[str]]:
    if suite.agents is not None:
        return list(suite.steps), suite.agents
    load_plugged_environments()
    envs = dict.fromkeys([*suite.steps, *environments()])
    return list(envs), sorted(entry_points(group=AGENTS).names)


def _labelled(kind: str, given: Any) -> dict[str, Any]:
    """One thing, several, or a dict of them, by the label that each has in the results."""
    labelled: dict[str, Any] = {}
    if isinstance(given, Mapping):
        labelled = {str(label): item for label, item in given.items()}
    else:
        for item in [given] if isinstance(given, str) or not isinstance(given, Iterable) else given:
            if item not in labelled.values():
                name = _name(item)
                choices = (name if number == 1 else f"{name} {number}" for number in count(1))
                labelled[next(label for label in choices if label not in labelled)] = item
    if not labelled:
        raise UsageError(f"a benchmark needs at least one {kind}")
    if len({safe_name(label).casefold() for label in labelled}) < len(labelled):
        raise UsageError(f"two of {list(labelled)} differ only in case, as their files would")
    return labelled


def _name(item: Any) -> str:
    if callable(item):
        return callable_name(item)
    return str(getattr(item, "label", None) or getattr(item, "id", item))


def _command(request: Request, envs: dict[str, Any], agents: dict[str, Any]) -> str:
    """The request as a command line or, where it has more than names, as a call."""
    given = {
        name: value for name, value in vars(request).items() if value is not getattr(Request, name)
    }
    if given.get("suite") == Request.suite:
        del given["suite"]
    lists = {name: items for name, items in (("envs", envs), ("agents", agents)) if name in given}
    if all(label == item for items in lists.values() for label, item in items.items()):
        words = ["nm-envs", "bench"]
        for name, value in given.items():
            flag = f"--{name.replace('_', '-')}"
            if name in lists:
                words += [word for label in lists[name] for word in (flag[:-1], label)]
            else:
                words += [flag] if value is True else [flag, str(value)]
        return shlex.join(words)
    arguments = {name: repr(value) for name, value in given.items()}
    for name, items in lists.items():
        shown = (repr(item) if isinstance(item, str) else _name(item) for item in items.values())
        arguments[name] = f"{{{', '.join(map('{!r}: {}'.format, items, shown))}}}"
    return f"nm_envs.benchmark({', '.join(map('='.join, arguments.items()))})"
