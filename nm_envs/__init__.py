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
    from nm_envs.bench.runner import benchmark
    from nm_envs.bench.task import Task

__all__ = ["Agent", "Learner", "Policy", "Task", "benchmark", "load_policy", "register", "train"]

# These load numba, so they wait until they are asked for.
_LAZY = {
    "Agent": "agent",
    "Learner": "learner",
    "Policy": "policy",
    "Task": "task",
    "benchmark": "runner",
    "load_policy": "policy_file",
    "train": "run",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"nm_envs.bench.{_LAZY[name]}"), name)
