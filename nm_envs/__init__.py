"""Small, very fast Gymnasium environments. Importing the package registers them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from nm_envs.registry import register

if TYPE_CHECKING:
    from nm_envs.bench.agent import Agent
    from nm_envs.bench.learner import Learner
    from nm_envs.bench.policy import Policy
    from nm_envs.bench.policy_file import load_policy
    from nm_envs.bench.run import train
    from nm_envs.bench.task import Task
    from nm_envs.report.benchmark import benchmark

__all__ = ["Agent", "Learner", "Policy", "Task", "benchmark", "load_policy", "register", "train"]

# These load numba, so they wait until they are asked for.
_LAZY = {
    "Agent": "bench.agent",
    "Learner": "bench.learner",
    "Policy": "bench.policy",
    "Task": "bench.task",
    "benchmark": "report.benchmark",
    "load_policy": "bench.policy_file",
    "train": "bench.run",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"nm_envs.{_LAZY[name]}"), name)
