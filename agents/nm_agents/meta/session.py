"""A master's folder: its checkpoint, its champion and its picture, kept up to date."""

import json
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nm_agents.meta.master import Mapper, Master
from nm_agents.meta.plot import progress_picture
from nm_agents.meta.rule_file import write_rule
from nm_envs.errors import UsageError
from nm_envs.files import write_atomically

CHECKPOINT, CHAMPION, PICTURE, LOCK = "master.json", "champion.json", "progress.png", ".lock"
DEFAULTS: dict[str, Any] = {"kind": "steps", "start": "classics", "seed": 0}


@contextmanager
def opened(folder: Path, given: dict[str, Any], families: Sequence[str]) -> Iterator[Master]:
    """The folder's master, or a new one. What is `given` must agree with a master that exists."""
    master = _master(folder, given)
    master.add_families(families)  # refuses a wrong name before the folder is made
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / LOCK).acquire(timeout=0)
    except Timeout:
        raise UsageError(f"another meta-train is running in {folder}") from None
    with lock:
        master = _master(folder, given)
        master.add_families(families)
        yield master


def _master(folder: Path, given: dict[str, Any]) -> Master:
    path = folder / CHECKPOINT
    if not path.exists():
        if taken := [name for name in (CHAMPION, PICTURE) if (folder / name).exists()]:
            raise UsageError(
                f"{folder} has a {taken[0]} but no {CHECKPOINT}; choose another folder"
            )
        return Master.new(**DEFAULTS | given)
    try:
        master = Master(json.loads(path.read_bytes()))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"cannot resume from {path}: {error}") from error
    for name, value in given.items():
        if master.state[name] != value:
            raise UsageError(
                f"{folder} holds a run with --{name} {master.state[name]}; choose another folder"
            )
    return master


def train(
    master: Master,
    folder: Path,
    run: Mapper,
    rounds: float,
    seconds: float,
    on_round: Callable[[float], None],
) -> None:
    """Play until the master has had so many rounds, or so many seconds have passed."""
    began, shown, state = time.monotonic(), 0, master.state
    while True:
        if len(state["history"]) > shown:  # also mends what a kill left behind the checkpoint
            shown = len(state["history"])
            _publish(master, folder)
        share = max(state["round"] / rounds, (time.monotonic() - began) / seconds)
        if share >= 1:
            return
        master.play_round(run)
        write_atomically(folder / CHECKPOINT, json.dumps(state))
        on_round(max(state["round"] / rounds, (time.monotonic() - began) / seconds))


def _publish(master: Master, folder: Path) -> None:
    state, champion = master.state, master.champion
    assert champion is not None
    words = [f"--{name} {state[name]}" for name in DEFAULTS] + [
        f"--rounds {state['history'][-1][0]}"
    ]
    words += [
        f"--family {name}" for name in state["families"] if name not in master.course.training
    ]
    made_by = " ".join(["nm-envs meta-train", *words])
    write_rule(
        folder / CHAMPION, champion, started_from=state["champion"]["origin"], made_by=made_by
    )
    write_atomically(folder / PICTURE, progress_picture(state))
