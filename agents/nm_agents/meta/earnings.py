"""The return that a step-by-step agent earns while it learns, as a curve over its lifetime."""

from contextlib import closing
from functools import cache
from typing import Annotated, Any, NoReturn

import numpy as np

from nm_envs.bench.agent import agent_source
from nm_envs.bench.meter import Budget, Meter
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.bench.stepwise import Kernels
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats, Record, Singles, kernel, records
from nm_envs.core.simulation import RUNNING
from nm_envs.envs.task_family import TaskFamily
from nm_envs.errors import UnsupportedError, UsageError

WINDOWS = 10  # equal parts of a lifetime


class Ledger(Record):
    """An episode's return counts in each window by the share of its steps that fall there."""

    lifetime: int
    steps: int
    episode_start: int
    episode_return: float
    returns: Annotated[Floats, WINDOWS]
    episodes: Annotated[Floats, WINDOWS]


@kernel
def book(ledger: Ledger, reward: float, ending: int) -> None:
    """Enter a step."""
    ledger.steps += 1
    ledger.episode_return += reward
    if ending != RUNNING:
        pace = WINDOWS / ledger.lifetime
        first, last = ledger.episode_start * pace, ledger.steps * pace
        for window in range(int(first), min(int(last) + 1, WINDOWS)):
            share = (min(last, window + 1) - max(first, window)) / (last - first)
            ledger.returns[window] += share * ledger.episode_return
            ledger.episodes[window] += share
        ledger.episode_start, ledger.episode_return = ledger.steps, 0.0


def curves(ledgers: Any) -> Floats:
    """The mean return by ledger and window. An unfinished last episode is left out."""
    is_known = ledgers["episodes"] > 1e-9
    means = ledgers["returns"] / np.where(is_known, ledgers["episodes"], np.nan)
    latest = np.maximum.accumulate(is_known * np.arange(WINDOWS), axis=1)
    return np.take_along_axis(means, latest, axis=1)


@cache
def _booked(kernels: Kernels) -> Kernels:
    begin, act, observe = kernels

    @kernel
    def begin_booked(both: Any, observation: Singles) -> None:
        begin(both[0], observation)

    @kernel
    def act_booked(both: Any, observation: Singles, action: Singles) -> None:
        act(both[0], observation, action)

    @kernel
    def observe_booked(
        both: Any, action: Singles, reward: float, observation: Singles, ending: int, secret: int
    ) -> None:
        book(both[1][0], reward, ending)
        observe(both[0], action, reward, observation, ending, secret)

    return Kernels(begin_booked, act_booked, observe_booked)


class _BookedTask(Task):
    ledgers: Any = None

    def teach(self, kernels: Kernels, mind: Any) -> NoReturn:
        self.ledgers = records(Ledger, 1)
        self.ledgers["lifetime"] = (self.budget.steps or 0) - self.steps
        super().teach(_booked(kernels), (mind, self.ledgers))


def earned(env: Any, agent: Any, steps: int | None = None, seed: int = 0) -> Floats:
    """The mean return of an agent's training episodes, in each tenth of its lifetime.

    `env` and `agent` are as for `nm_envs.train`, and `env` may be a `Stage`. The agent is one that
    learns through `Task.teach`. On TaskFamily, `steps` is the task's own lifetime unless given,
    and the curve is of scores: 0 for random play and 1 for the optimal policy.
    """
    stage = env if isinstance(env, Stage) else Stage(env_source(env), seed)
    problem = stage.simulation.problem if isinstance(stage.simulation, TaskFamily) else None
    if steps is None and problem is None:
        raise UsageError("steps must be given, except on TaskFamily")
    meter = Meter(Budget(problem.lifetime if problem and steps is None else steps))
    with closing(_BookedTask(stage, meter)) as task, meter.running():
        agent_source(agent).make().learn(task)
    if task.ledgers is None:
        raise UnsupportedError(f"{agent} does not learn step by step here")
    curve: Floats = curves(task.ledgers)[0]
    return problem.score(curve) if problem else curve
