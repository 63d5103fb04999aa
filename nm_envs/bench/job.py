"""One run of a benchmark, as a worker does it."""

import dataclasses
import math
import platform
import random
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from typing import Literal, NamedTuple

import numpy as np

from nm_envs.bench.judge import Judge
from nm_envs.bench.kit import Kit
from nm_envs.bench.meter import Budget
from nm_envs.bench.plain import Arrays, to_plain
from nm_envs.bench.policy import Policy
from nm_envs.bench.policy_file import PolicyFile
from nm_envs.bench.record import Record, RunKey
from nm_envs.bench.run import run_agent
from nm_envs.bench.seeds import Purpose
from nm_envs.bench.stage import Stage
from nm_envs.bench.worker import heartbeat
from nm_envs.errors import UnsupportedError, UsageError

KEPT_JUDGES = 12  # a judge remembers what random play and the reference earn
LARGEST_JSON_POLICY = 20_000  # numbers in arrays
PACKAGES = (
    *("nm-envs", "gymnasium", "numpy", "numba", "pymunk", "scipy"),
    *("cma", "neat-python", "stable-baselines3", "torch"),
)

_judges: dict[tuple[str, int], Judge] = {}


class Job(NamedTuple):
    """A run to do."""

    key: RunKey
    budget: Budget
    purpose: Purpose
    episodes: int | None


def do_run(kit: Kit, job: Job) -> tuple[Record, bytes | None]:
    """A run's record and its policy's file. An exception makes it a failed run."""
    key, started = job.key, time.perf_counter()
    try:
        agent, env = kit.open(f"agent {key.agent}"), kit.open(f"env {key.env}")
        seed_global_generators(key.seed)
        judge = _judges.pop((key.env, key.seed), None)  # a run that fails may leave it unsound
        judge = judge or Judge(Stage(env, key.seed), job.purpose, job.episodes)
        run = run_agent(judge, agent, job.budget, heartbeat)
    except UnsupportedError as error:
        return Record(*key, "unsupported", " ".join(str(error).split())), None
    # Others' environments may draw on the global generators, which a kept judge would not advance.
    if judge.stage.simulation is not None:
        _judges[key.env, key.seed] = judge
        if len(_judges) > KEPT_JUDGES:
            del _judges[next(iter(_judges))]
    if not all(math.isfinite(number or 0) for point in run.curve for number in point):
        raise ArithmeticError("a return on the learning curve is not a finite number")
    record = Record(
        *key,
        "ok",
        steps=int(run.steps),
        cpu_seconds=round(run.cpu_seconds, 6),
        episodes=len(run.returns),
        mean_return=run.mean_return,
        score=run.score,
        curve_area=run.curve_area,
        curve=[[at.share, int(at.steps), round(at.cpu_seconds, 6), *at[3:]] for at in run.curve],
        is_readable=_is_readable(run.policy),
        files=kit.watch().files(),
        machine=_machine(),
    )
    try:
        policy_format, content = _pack(run.file)
        record = dataclasses.replace(record, policy_format=policy_format)
    except UsageError as error:  # the result stands
        content, record = None, dataclasses.replace(record, reason=f"no policy was kept: {error}")
    return dataclasses.replace(
        record, wall_seconds=round(time.perf_counter() - started, 3)
    ), content


def seed_global_generators(seed: int) -> None:
    """Code that draws on them must still not depend on what its worker did before."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def _is_readable(policy: Policy) -> bool:
    kind = type(policy)
    return kind.describe is not Policy.describe or kind.scene is not Policy.scene


def _pack(file: PolicyFile) -> tuple[Literal["json", "npz"], bytes]:
    arrays: Arrays = {}
    to_plain(file.policy.state(), arrays)
    is_large = sum(array.size for array in arrays.values()) > LARGEST_JSON_POLICY
    return "npz" if is_large else "json", file.content(packed=is_large)


@cache
def _machine() -> dict[str, str]:
    machine = {"platform": platform.platform(), "python": platform.python_version()}
    for package in PACKAGES:
        with suppress(PackageNotFoundError):
            machine[package] = version(package)
    return machine
