"""Importing the modules that users name."""

import os
import sys
from importlib import import_module, invalidate_caches
from pathlib import Path, PureWindowsPath
from typing import Any

from nm_envs.errors import UsageError


def import_own(name: str) -> Any:
    """Import a module of the user's, which may lie in the current folder or be a path from it."""
    if name.endswith(".py"):
        path = PureWindowsPath(name)
        if path.anchor or ".." in path.parts:
            raise UsageError(f"cannot import {name}: give a path down from the current folder")
        name = ".".join(path.parts).removesuffix(".py")
    invalidate_caches()  # the file may be newer than this process
    if (folder := os.getcwd()) not in sys.path:  # noqa: PTH109
        sys.path.append(folder)
    try:
        module = import_module(name)
    except (ImportError, SyntaxError, TypeError, ValueError) as error:
        raise UsageError(f"cannot import {name!r}: {error}") from error
    own, found = Path(f"{name}.py"), Path(getattr(module, "__file__", None) or "")
    is_installed = any(map(found.is_relative_to, (sys.prefix, sys.base_prefix)))
    if is_installed and own.is_file() and not own.samefile(found):
        raise UsageError(f"{name}.py has the name of the installed {found}; rename it")
    return module
