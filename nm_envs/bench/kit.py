"""What workers need to make a benchmark's agents and environments, with or without our disk."""

import io
import pickle
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from importlib import invalidate_caches
from pathlib import Path, PurePath
from typing import Any

import cloudpickle
import gymnasium as gym

from nm_envs.bench.fingerprint import Fingerprint, own_place
from nm_envs.bench.modules import source_digest, source_of
from nm_envs.bench.reads import ReadWatch, file_name
from nm_envs.errors import UsageError

MOST_BYTES = 2**30  # of files that are sent to a cluster


@dataclass
class Kit:
    """Each agent and environment is pickled apart, so that a broken one harms no other."""

    is_remote: bool
    parcels: dict[str, bytes] = field(default_factory=dict)
    option_files: dict[str, list[str]] = field(default_factory=dict)  # by parcel
    names: dict[str, str] = field(default_factory=dict)  # of data files, by path on a worker
    folders: set[str] = field(default_factory=set)  # where the user's data may lie
    files: dict[str, bytes] = field(default_factory=dict)  # to be written on a remote worker
    installed: dict[str, str] = field(default_factory=dict)  # hashes that it must have, by module

    def add(self, key: str, source: Any, fingerprint: Fingerprint) -> None:
        """Pack something, and all that it depends on."""
        places = {text: self._add_file(text, at) for text, at in fingerprint.named_files.items()}
        self.option_files[key] = [places[text] for text in fingerprint.option_files]
        if self.is_remote:
            for module, path in fingerprint.own_modules.items():
                self.files[own_place(module, path).as_posix()] = path.read_bytes()
            for module, path in fingerprint.installed_modules.items():
                self.installed[module] = source_digest(path)
        else:
            script = getattr(sys.modules["__main__"], "__file__", None)
            own = [
                *fingerprint.own_modules.values(),
                *([Path(script).absolute()] if script else []),
            ]
            self.folders.update(str(path.parent) for path in own)
        moved = {text: place for text, place in places.items() if place.startswith(".data/")}
        try:
            content = source, fingerprint.specs
            self.parcels[key] = _pickle(content, moved, fingerprint.loose_modules)
        except (pickle.PicklingError, TypeError) as error:
            raise UsageError(f"{key} cannot be sent to a worker: {error}") from error

    def _add_file(self, text: str, path: Path) -> str:
        place = str(path)
        if self.is_remote:
            typed = PurePath(text)
            is_inside = not (typed.anchor or ".." in typed.parts or text.startswith("~"))
            place = typed.as_posix() if is_inside else f".data/{len(self.files)}/{typed.name}"
            if path.stat().st_size + sum(map(len, self.files.values())) > MOST_BYTES:
                raise UsageError(f"with {path}, over {MOST_BYTES >> 30} GiB of files would be sent")
            self.files[place] = path.read_bytes()
        self.names[place] = file_name(path, Path.cwd())
        return place

    def open(self, key: str) -> Any:
        """On a worker: what was packed under this key."""
        watch = self.watch()
        for path in self.option_files[key]:
            watch.add(Path(path))
        return _unpickle(self.parcels[key])

    def watch(self) -> ReadWatch:
        """On a worker: the watch over data files. The first call moves in."""
        if not _watches:
            for module, wanted in self.installed.items():
                if (path := source_of(module)) is None or source_digest(path) != wanted:
                    raise UsageError(f"the cluster has other code for {module}; install the same")
            for place, content in self.files.items():
                Path(place).parent.mkdir(parents=True, exist_ok=True)
                Path(place).write_bytes(content)
            if self.is_remote:
                sys.path.insert(0, str(Path.cwd()))
                invalidate_caches()
            names = {Path(path): name for path, name in self.names.items()}
            _watches.append(ReadWatch(map(Path, self.folders), names))
        return _watches[0]


_watches: list[ReadWatch] = []  # a worker serves one kit


def _pickle(content: Any, moved: Mapping[str, str], loose_modules: set[str]) -> bytes:
    """Wherever `content` holds the path of a file that has moved, it gets the new one."""

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: Any) -> Any:
            if isinstance(value, str | PurePath) and str(value) in moved:
                return moved[str(value)], isinstance(value, PurePath)
            return None

    with io.BytesIO() as stream, ExitStack() as undo:
        for name in loose_modules - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        Pickler(stream).dump(content)
        return stream.getvalue()


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, pid: Any) -> str | Path:
        place, is_path = pid
        return Path(place) if is_path else str(place)


@cache
def _unpickle(parcel: bytes) -> Any:
    source, specs = _Unpickler(io.BytesIO(parcel)).load()
    gym.registry.update(specs)
    return source
