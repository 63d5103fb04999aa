"""Agents for nm-envs. They plug into the suite through entry points, as a stranger's would."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nm_agents.circles.classifier import CircleGrowthClassifier
    from nm_agents.probqa.engine import ProbQa

__all__ = ["CircleGrowthClassifier", "ProbQa"]

# These load numba, so they wait until they are asked for.
_LAZY = {"CircleGrowthClassifier": "circles.classifier", "ProbQa": "probqa.engine"}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"nm_agents.{_LAZY[name]}"), name)
