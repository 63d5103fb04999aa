"""Libraries that are installed only on request."""

from importlib.util import find_spec

from nm_envs.errors import UnsupportedError


def need(module: str, library: str, extra: str) -> None:
    """Say how to install a library that is missing, without importing it."""
    if find_spec(module) is None:
        raise UnsupportedError(
            f"{extra} needs a library: pip install {library}, or uv sync --extra {extra}"
        )
