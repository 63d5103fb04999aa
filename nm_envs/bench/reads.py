"""The data files that runs read, so that results from before an edit are never handed back."""

import hashlib
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from nm_envs.bench.modules import is_installed

WRITING = os.O_WRONLY | os.O_RDWR
NOT_DATA = (".py", ".pyc", ".pth", ".nbi", ".nbc")
SYSTEM_FOLDERS = tuple(map(Path, ("/dev", "/etc", "/proc", "/run", "/sys")))


def file_digest(path: str | Path) -> str | None:
    """A hash of a file, or None if it cannot be read."""
    try:
        with Path(path).expanduser().open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    except (OSError, ValueError):
        return None


def file_name(path: Path, home: Path) -> str:
    """A file's path from `home` if it lies there, so that a project can be moved."""
    path = _absolute(path)
    return path.relative_to(home).as_posix() if path.is_relative_to(home) else str(path)


class ReadWatch:
    """Notes what this process opens from now on: in `folders`, or among `names` anywhere.

    What it also writes, such as a log, is no data. Nothing is forgotten between runs, since a
    later one may use what an earlier one has loaded.
    """

    def __init__(self, folders: Iterable[Path], names: dict[Path, str]) -> None:
        cache = os.environ.get("NM_ENVS_CACHE") or user_cache_path("nm-envs")
        self._home = Path.cwd()
        self._folders = [self._home, *folders]
        self._names = {_absolute(path): name for path, name in names.items()}
        self._skipped = [_absolute(cache), *SYSTEM_FOLDERS]
        self._digests: dict[Path, str | None] = {}
        self._written: set[Path] = set()
        sys.addaudithook(self._notice)

    def add(self, path: Path) -> None:
        """Count a file as read now."""
        if (path := _absolute(path)) not in self._digests and path.is_file():
            self._digests[path] = None  # hashing opens it again
            self._digests[path] = file_digest(path)

    def files(self) -> dict[str, str]:
        """Each file's hash when it was first read, by its path from the current folder."""
        return {
            self._names.get(path) or file_name(path, self._home): digest
            for path, digest in self._digests.items()
            if digest and path not in self._written
        }

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if isinstance(arguments[0], int):
                return
            path = _absolute(arguments[0])
            if arguments[2] & WRITING:
                self._written.add(path)
            elif path in self._names or self._is_data(path):
                self.add(path)
        elif event == "os.rename":
            self._written.add(_absolute(arguments[1]))

    def _is_data(self, path: Path) -> bool:
        if path.suffix in NOT_DATA or is_installed(path):
            return False
        if any(map(path.is_relative_to, self._skipped)):
            return False
        inside = (path.relative_to(at) for at in self._folders if path.is_relative_to(at))
        return not all(map(_is_hidden, inside))


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def _absolute(path: Any) -> Path:
    return Path(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100 (it drops `..` and keeps links)
