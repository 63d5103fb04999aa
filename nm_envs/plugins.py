"""Importing the modules that users name."""

import os
import sys
from importlib import import_module, invalidate_caches
from pathlib import PureWindowsPath
from typing import Any

from nm_envs.errors import UsageError


def import_own(name: str) -> Any:
    """Import a module of the user's, which may lie in the current folder or be a path from it."""
    if name.endswith(".py"):
        name = ".".join(PureWindowsPath(name).with_suffix("").parts)
    invalidate_caches()  # the file may be newer than this process
    if (folder := os.getcwd()) not in sys.path:  # noqa: PTH109
        sys.path.append(folder)
    try:
        return import_module(name)
    except (ImportError, SyntaxError, TypeError, ValueError) as error:
        raise UsageError(f"cannot import {name!r}: {error}") from error
