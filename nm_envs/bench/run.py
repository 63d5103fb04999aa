"""One run: an agent learns on an environment, and its frozen policies are scored."""

import math
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from threadpoolctl import threadpool_limits

from nm_envs.bench.agent import AgentSource, agent_name, agent_source
from nm_envs.bench.judge import Judge
from nm_envs.bench.meter import Budget, Meter
from nm_envs.bench.policy import Policy
from nm_envs.bench.policy_file import PolicyFile
from nm_envs.bench.seeds import LARGEST_SEED, Purpose
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.bench.task import Task
from nm_envs.core.kernel import Floats
from nm_envs.options import whole_number

CHECKPOINTS = 20
CURVE_SHARE, FEWEST_CURVE_EPISODES = 0.1, 10  # a checkpoint plays the first few judged episodes
DEFAULT_STEPS = 1_000_000


class Checkpoint(NamedTuple):
    """A point on a learning curve."""

    share: float  # of the budget
    steps: int
    cpu_seconds: float
    mean_return: float
    score: float | None


@dataclass(frozen=True)
class Run:
    """What came of a run. CPU time is the learner's: compiling and judging are left out."""

    file: PolicyFile
    steps: int
    cpu_seconds: float
    returns: Floats  # of the last policy, by judged episode
    score: float | None
    curve: list[Checkpoint]

    @property
    def policy(self) -> Policy:
        """The frozen policy."""
        return self.file.policy

    @property
    def mean_return(self) -> float:
        """The policy's mean return on the judged episodes."""
        return float(self.returns.mean())

    @property
    def curve_area(self) -> float | None:
        """The mean score along the learning curve."""
        scores = [point.score for point in self.curve if point.score is not None]
        return sum(scores) / len(scores) if scores else None

    def save(self, path: str | Path) -> None:
        """Write the policy as JSON, or as `.npz` if the path ends so."""
        self.file.write(Path(path))


def run_agent(
    judge: Judge,
    source: AgentSource,
    budget: Budget,
    on_progress: Callable[[float], None] = lambda share: None,
    on_checkpoint: Callable[[Policy, Checkpoint], None] = lambda policy, point: None,
) -> Run:
    """Train a new agent on the judge's stage. One judge can serve many runs."""
    agent, stage = source.make(), judge.stage
    curve: list[Checkpoint] = []
    count = max(FEWEST_CURVE_EPISODES, int(CURVE_SHARE * len(judge.seeds)))
    judged: tuple[Policy, Floats] | None = None

    def checkpoint() -> None:
        nonlocal judged
        policy = agent.policy()
        if judged is None or judged[0] is not policy:
            judged = policy, judge.returns(policy, count)
        returns, share = judged[1][:count], (len(curve) + 1) / CHECKPOINTS
        score = judge.score(returns)
        curve.append(
            Checkpoint(share, meter.steps, meter.cpu_seconds, float(returns.mean()), score)
        )
        on_checkpoint(policy, curve[-1])

    with threadpool_limits(1):  # more threads would change sums, and so what a seed gives
        meter = Meter(budget, CHECKPOINTS, checkpoint, on_progress)
        with closing(Task(stage, meter)) as task, meter.running():
            agent.learn(task)
        policy = agent.policy()
        returns = judge.returns(policy)
    if not math.isfinite(returns.mean()):
        raise ArithmeticError(f"the policy's mean return is {returns.mean()}")
    last = (
        meter.steps,
        meter.cpu_seconds,
        float(returns[:count].mean()),
        judge.score(returns[:count]),
    )
    curve += [Checkpoint((at + 1) / CHECKPOINTS, *last) for at in range(len(curve), CHECKPOINTS)]
    on_progress(1.0)
    file = PolicyFile(policy, agent_name(type(agent)), stage.source.saved_name, stage.seed)
    return Run(file, meter.steps, meter.cpu_seconds, returns, judge.score(returns), curve)


def train(
    env: Any,
    agent: Any = "nodemap",
    *,
    steps: int | None = None,
    cpu_seconds: float | None = None,
    seed: int = 0,
    episodes: int | None = None,
    tuning: bool = False,
    on_progress: Callable[[float], None] = lambda share: None,
    on_checkpoint: Callable[[Policy, Checkpoint], None] = lambda policy, point: None,
) -> Run:
    """Train one agent, and judge its policy on `episodes` held-out episodes.

    `env` and `agent` are names with options, as on the command line, or factories. The budget is
    a million steps unless one is given. `tuning` judges on other episodes than the held-out ones.
    """
    budget = Budget(DEFAULT_STEPS if steps is None and cpu_seconds is None else steps, cpu_seconds)
    source = agent_source(agent)
    stage = Stage(env_source(env), whole_number("seed", seed, 0, LARGEST_SEED))
    judge = Judge(stage, Purpose.TUNING if tuning else Purpose.HELD_OUT, episodes)
    return run_agent(judge, source, budget, on_progress, on_checkpoint)
