"""A results folder: a file for each finished run, and the settings that they all share."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from nm_envs.bench.record import ANCHORS, Exhibit, Record, RunKey
from nm_envs.errors import UsageError
from nm_envs.files import write_atomically

T = TypeVar("T")
#: Under "benchmark", "env LABEL" and "agent LABEL": all that results depend on, by name.
Settings = dict[str, dict[str, Any]]

FORMAT, VERSION = "nm-envs results", 1
MANIFEST, SHARED = "bench.json", "benchmark"
OUTPUTS = ("records", "policies", "exhibits", "figures", "results.csv", "curves.csv", "report.html")
LARGEST_FILE = 2**26  # bytes


class Results:
    """The contents of a folder. One that does not exist yet is empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.settings: Settings = {}
        self.commands: list[str] = []
        self.records: dict[RunKey, Record] = {}
        if not (folder / MANIFEST).exists():
            if taken := [name for name in OUTPUTS if (folder / name).exists()]:
                raise UsageError(
                    f"{folder} has {taken[0]} but no {MANIFEST}, so it is not a results folder"
                )
            return
        self.settings, self.commands = _read(folder / MANIFEST, _parse_manifest)
        for path in (folder / "records").glob("[!.]*.json"):
            record = _read(path, Record.from_json, "; delete it to have that run done again")
            if not set(topics(record.key)) <= self.settings.keys():
                raise UsageError(f"{path} is not a run of the benchmark in {folder / MANIFEST}")
            if path.stem == record.key.stem:  # and not a copy of it
                self.records[record.key] = record

    def labels(self, kind: str) -> list[str]:
        """The labels of each "env" or "agent" that has a run, in the order first asked for."""
        present = {getattr(key, kind) for key in self.records}
        named = (topic.partition(" ") for topic in self.settings)
        return [label for each, _, label in named if each == kind and label in present]

    def rows(self) -> list[Record]:
        """The records, by environment, agent and seed."""
        places = {topic: place for place, topic in enumerate(self.settings)}
        keys = sorted(self.records, key=lambda key: (*map(places.get, topics(key)), key.seed))
        return [self.records[key] for key in keys]

    def finished(self) -> list[Record]:
        """The records whose status is ok."""
        return [record for record in self.rows() if record.status == "ok"]

    def files(self) -> set[tuple[str, str]]:
        """The name and hash of each data file that a finished run may have read."""
        return {item for record in self.finished() for item in record.files.items()}

    def binding_settings(self) -> Settings:
        """The settings that finished runs rest on. The others are free to change."""
        used = {topic for record in self.finished() for topic in topics(record.key)}
        return {topic: values for topic, values in self.settings.items() if topic in used}

    def differences(self, settings: Settings, files: Iterable[tuple[str, str | None]]) -> list[str]:
        """Why runs with these settings and data files cannot join the finished ones here."""
        found = []
        for topic, old in self.binding_settings().items():
            new, where = settings.get(topic, old), "" if topic == SHARED else f" for {topic}"
            for name in (name for name in old | new if old.get(name) != new.get(name)):
                if name.startswith("the "):  # a hash
                    found.append(f"{name}{where * (name == 'the definition')} has changed")
                else:
                    was, now = (json.dumps(values.get(name)) for values in (old, new))
                    found.append(f"{name}{where} was {was} and is now {now}")
        now_at = dict(files)
        stale = {name for name, digest in self.files() if now_at.get(name, digest) != digest}
        return list(dict.fromkeys(found)) + [f"the file {at} has changed" for at in sorted(stale)]

    def adopt(self, settings: Settings, commands: Iterable[str]) -> None:
        """Take on settings that have no `differences`, and note the commands that asked for it."""
        self.settings |= settings
        self.commands = list(dict.fromkeys([*self.commands, *commands]))
        manifest = {"format": FORMAT, "version": VERSION}
        manifest |= {"commands": self.commands, "settings": self.settings}
        write_atomically(self.folder / MANIFEST, json.dumps(manifest, indent=1) + "\n")
        for name in ("records", "policies", "exhibits"):
            (self.folder / name).mkdir(exist_ok=True)

    def add(self, record: Record, policy: bytes | None = None) -> None:
        """Keep a run. Its record is written last, so a run that has one is whole."""
        for path in (self._exhibit_path(record.key), self.film_path(record.key)):
            path.unlink(missing_ok=True)  # of an earlier run, whose record was deleted
        if policy is not None and (name := policy_name(record)):
            write_atomically(self.folder / name, policy)
        write_atomically(self.folder / "records" / f"{record.key.stem}.json", record.to_json())
        self.records[record.key] = record

    def policy(self, record: Record) -> bytes | None:
        """The content of a run's policy file, if there is one."""
        name = policy_name(record)
        return (self.folder / name).read_bytes() if name and (self.folder / name).exists() else None

    def highlights(self) -> dict[RunKey, bool]:
        """The runs that a report shows, and whether each is animated.

        These are each environment's best learned run, and each readable agent's best on it.
        """
        learned = [run for run in self.finished() if run.agent not in ANCHORS and run.policy_format]
        learned.sort(key=lambda record: record.merit)
        readable = {record.key[:2]: record.key for record in learned if record.is_readable}
        best = {record.env: record.key for record in learned}
        return dict.fromkeys(readable.values(), False) | dict.fromkeys(best.values(), True)

    def exhibit(self, key: RunKey) -> Exhibit | None:
        """What has been made of a run for showing it."""
        path = self._exhibit_path(key)
        return _read(path, lambda text: Exhibit(**json.loads(text))) if path.exists() else None

    def add_exhibit(self, key: RunKey, exhibit: Exhibit, film: bytes | None) -> None:
        """Keep an exhibit, and its animation."""
        if film is not None:
            write_atomically(self.film_path(key), film)
        write_atomically(self._exhibit_path(key), json.dumps(vars(exhibit)) + "\n")

    def film_path(self, key: RunKey) -> Path:
        """Where a run's animation is, if it has one."""
        return self._exhibit_path(key).with_suffix(".mp4")

    def _exhibit_path(self, key: RunKey) -> Path:
        return self.folder / "exhibits" / f"{key.stem}.json"

    def absorb(self, other: "Results") -> None:
        """Copy in the runs of a folder with no `differences`. A run that both have counts once."""
        self.adopt(other.settings | self.binding_settings(), other.commands)
        for key, record in other.records.items():
            if key not in self.records or self.records[key].status != "ok":
                self.add(record, other.policy(record))
            if (exhibit := other.exhibit(key)) and self.records[key].merit == record.merit:
                if other.film_path(key).exists():
                    shutil.copyfile(other.film_path(key), self.film_path(key))
                if exhibit.is_filmed or not self.exhibit(key):
                    self.add_exhibit(key, exhibit, None)


def topics(key: RunKey) -> tuple[str, str, str]:
    """Where a run's settings are."""
    return SHARED, f"env {key.env}", f"agent {key.agent}"


def policy_name(record: Record) -> str | None:
    """The path of a run's policy within its results folder."""
    return record.policy_format and f"policies/{record.key.stem}.{record.policy_format}"


@contextmanager
def writing(folder: Path) -> Iterator[Results]:
    """A folder's results, which no other process may write to meanwhile. It is made if need be."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise UsageError(f"another benchmark is at work in {folder}") from None
    try:
        yield Results(folder)
    finally:
        lock.release()


def numbered(folder: Path) -> Iterator[Path]:
    """`folder`, and then the same with -2, -3 and so on."""
    yield folder
    yield from (folder.with_name(f"{folder.name}-{number}") for number in count(2))


def summarise_differences(differences: list[str]) -> str:
    """The first few differences, on one line."""
    more = f"; and {len(differences) - 3} more" if len(differences) > 3 else ""
    return "; ".join(differences[:3]) + more


def _read(path: Path, parse: Callable[[bytes], T], advice: str = "") -> T:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError(f"it is larger than {LARGEST_FILE >> 20} MiB")
        return parse(path.read_bytes())
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise UsageError(f"cannot read {path}: {str(error)[:200]}{advice}") from error


def _parse_manifest(content: bytes) -> tuple[Settings, list[str]]:
    manifest = json.loads(content)
    if not isinstance(manifest, Mapping) or manifest.get("format") != FORMAT:
        raise ValueError("nm-envs did not write it")
    if manifest["version"] != VERSION:
        raise ValueError(f"it has format version {manifest['version']!r}; upgrade nm-envs")
    settings = {topic: dict(values) for topic, values in dict(manifest["settings"]).items()}
    return settings, list(map(str, manifest["commands"]))
