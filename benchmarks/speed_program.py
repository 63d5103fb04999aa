"""The tables of `speed.py` that time start-up, commands and readers."""

import os
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from timing import duration, race, table, time_once, times

import nm_envs
from nm_envs.envs.catalogue import read_catalogue
from nm_envs.envs.circle_data import read_points
from nm_envs.envs.dialogues import read_dialogues
from nm_envs.registry import environments
from nm_envs.tables import read_table

PROGRAM = Path(sysconfig.get_path("scripts"), "nm-envs")
COLD = ("NumberGuess", "CarDrive", "StickWalk", "StickFight")  # the last compiles the most
IMPORT = """import time, gymnasium
began = time.perf_counter()
import nm_envs
print(time.perf_counter() - began)"""
FIRST_STEP = """import sys, gymnasium, nm_envs
env = gymnasium.make(sys.argv[1])
env.reset(seed=0)
env.step(env.action_space.sample())"""
SCALES = (1, 10)


def run(scratch: Path, *command: object, typed: str = "", **settings: str) -> str:
    """What a process prints. It keeps Python's bytecode, as one does unless it is told not to."""
    settings = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(scratch), **settings}
    words = [str(word) for word in command]
    ended = subprocess.run(
        words, input=typed, env=os.environ | settings, cwd=scratch, capture_output=True, text=True
    )
    if ended.returncode:
        raise ChildProcessError(f"{' '.join(words)} failed:\n{ended.stderr}")
    return ended.stdout


def wall_time(scratch: Path, *command: object, **settings: str) -> float:
    """The seconds from a process's start to its end."""
    return time_once(partial(run, scratch, *command, **settings), time.perf_counter)


def start_up(scratch: Path) -> str:
    """Imports, `--help`, and the first step of each environment."""

    def warm(*command: object) -> float:
        return min(wall_time(scratch, *command) for _ in range(2))

    added = min(float(run(scratch, sys.executable, "-c", IMPORT)) for _ in range(2))
    rows = [
        ("`import nm_envs`, after Gymnasium", duration(added, 0.05), ""),
        ("`nm-envs --help`", duration(warm(PROGRAM, "--help"), 0.3), ""),
    ]
    for name, env_id in environments().items():
        command, cold = (sys.executable, "-c", FIRST_STEP, env_id), "-"
        seconds = warm(*command)
        if name in COLD:
            cold = duration(wall_time(scratch, *command, NM_ENVS_CACHE=str(scratch / name)), 10)
        rows.append((f"{name}'s first step", duration(seconds, 1), cold))
    return table(("", "Warm", "Cold"), rows)


def write_points(path: Path, rows: int) -> Path:
    """A table of labelled points."""
    points = np.random.default_rng(0).random((rows, 2))
    lines = (f"{x:.5f},{y:.5f},{'above' if y > x * x else 'below'}\n" for x, y in points)
    path.write_text("x,y,side\n" + "".join(lines))
    return path


def write_catalogue(path: Path, things: int, questions: int = 50) -> Path:
    """A table of things and their answers."""
    answers = np.random.default_rng(0).choice(["yes", "no", "maybe"], (things, questions))
    header = ["name", *(f"Is it of kind {number}?" for number in range(questions))]
    rows = [header, *([f"thing {number}", *row] for number, row in enumerate(answers))]
    path.write_text("".join(",".join(row) + "\n" for row in rows))
    return path


def write_dialogues(path: Path, count: int) -> Path:
    """Dialogues of two lines."""
    path.write_text("".join(f"- - What is {at}?\n  - It is {at + 1}.\n" for at in range(count)))
    return path


def write_policy(path: Path, weights: int) -> Path:
    """A neural policy with about so many weights."""
    agent = f"random-search,hidden={weights // 16}"
    nm_envs.train("CarDrive", agent, steps=0, episodes=2).save(path)
    return path


def _growth(label: str, size: str, usual: float, tenfold: float) -> tuple[str, ...]:
    return label, size, duration(usual), duration(tenfold), times(tenfold / usual)


GROWTH_HEADER = "Usual size", "Time", "At ten times", "Ratio"


def commands(scratch: Path) -> str:
    """Each command that needs no window, as a whole process."""
    train = "train --env NumberGuess --agent nodemap --steps {size} --out map{tag}.json"
    bench = "bench --env NumberGuess --agent cma-es --steps 200k --seeds {size} --out runs{tag}"
    lines = (
        (train, 200_000, "steps"),
        ("evaluate map{tag}.json --episodes {size}", 1000, "episodes"),
        ("explain map{tag}.json", None, ""),
        (bench, 2, "runs"),
        ("report runs{tag}", 2, "runs"),
        ("watch NumberGuess --record quiz{tag}.gif", None, ""),
        ("grow points{size}.csv --out grown{tag}.png", 500, "points"),
        ("ask things{size}.csv --memory things{tag}.db", 100, "things"),
        ("chat --memory baby{tag}.db", 20, "lines"),
        ("list", None, ""),
    )
    for scale in SCALES:
        write_points(scratch / f"points{500 * scale}.csv", 500 * scale)
        write_catalogue(scratch / f"things{100 * scale}.csv", 100 * scale)
    rows = []
    for line, usual, unit in lines:
        name, seconds = line.split()[0], []
        # The first run, which is not reported, fills the caches.
        for tag, scale in enumerate((1, *SCALES) if usual else (1, 1)):
            size = (usual or 0) * scale
            typed = "".join(f"Hi {at}.\n" for at in range(size)) if name == "chat" else "y\nn\nq\n"
            words = line.format(size=size, tag=tag).split()
            seconds.append(wall_time(scratch, PROGRAM, *words, typed=typed))
        if usual:
            rows.append(_growth(f"`{name}`", f"{usual:,} {unit}", *seconds[1:]))
        else:
            rows.append((f"`{name}`", "", duration(seconds[1]), "", ""))
    return table(("Command", *GROWTH_HEADER), rows, words=2)


def readers(scratch: Path) -> str:
    """Each reader of users' files."""
    points = partial(read_points, x=None, y=None, label=None)
    kinds = (
        ("Table", read_table, write_points, ".csv", 10_000, "rows"),
        ("Labelled points", points, write_points, ".csv", 10_000, "rows"),
        ("Catalogue", read_catalogue, write_catalogue, ".csv", 500, "things"),
        ("Dialogues", read_dialogues, write_dialogues, ".yml", 1000, "dialogues"),
        ("Policy, JSON", nm_envs.load_policy, write_policy, ".json", 1600, "weights"),
        ("Policy, npz", nm_envs.load_policy, write_policy, ".npz", 1600, "weights"),
    )

    def once(read: Callable[[Path], Any], path: Path) -> int:
        read(path)
        return 1

    rows = []
    for label, read, write, suffix, size, unit in kinds:
        paths = (write(scratch / f"{label}{scale}{suffix}", size * scale) for scale in SCALES)
        rates = race({path: partial(once, read, path) for path in paths}, 0.15)
        rows.append(_growth(label, f"{size:,} {unit}", *(1 / rate for rate in rates.values())))
    return table(("File", *GROWTH_HEADER), rows, words=2)
