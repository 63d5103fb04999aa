"""The tables of `speed.py` that time environments."""

import json
import subprocess
import time
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from speed_play import (
    OURS,
    frames,
    make,
    make_vec,
    random_play,
    reference_play,
    resets,
    step_cost,
    two_player_play,
    vector_play,
    vector_reference_play,
)
from timing import Work, race, short, table, times

from nm_envs.bench.meter import Stopwatch
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage

LANES = 256
WIDTHS = (1, 16, LANES, 4096)
LONGEST_STEP = 1e6  # microseconds; a vector that would take longer is left out
CARTPOLE, WALKER = "CartPole-v1", "BipedalWalker-v3"


class Match(NamedTuple):
    """One of ours, its peer, and the multiples of the peer's rate that it aims at."""

    name: str
    peer: str
    single: float
    batched: float
    pooled: float | None
    steps: int  # of reference play in a vector: past the end of the first episodes


MATCHES = (
    Match("NumberGuess", "FrozenLake-v1", 3, 8, None, 4000),
    Match("CarDrive", "LunarLander-v3", 4, 9, 5, 1001),
    Match("StickWalk", WALKER, 6, 8, 5, 1001),
)


def targets() -> str:
    """The three main environments beside their peers."""
    rows = []
    for name, peer, single, batched, _, steps in MATCHES:
        works = {
            ("random", "peer"): random_play(make(peer)),
            ("random", "single"): random_play(make(name)),
            ("random", "batched"): vector_play(make_vec(name, LANES)),
            ("reference", "peer"): reference_play(peer),
            ("reference", "single"): reference_play(name),
            ("reference", "batched"): vector_reference_play(name, LANES, steps),
        }
        if name == "NumberGuess":
            works["random", CARTPOLE] = vector_play(make_vec(CARTPOLE, LANES))
        rates = race(works, 0.45)
        for play in "random", "reference":
            theirs, one, many = (rates[play, way] for way in ("peer", "single", "batched"))
            bar = rates.get(("random", CARTPOLE), theirs)
            singly = short(theirs), short(one), times(one / theirs, single)
            rows.append((name, peer, play, *singly, short(many), times(many / bar, batched)))
    header = "Ours", "Peer", "Play", "The peer's", "`gym.make`", "Ratio", "`make_vec`", "Ratio"
    return table(header, rows, words=3)


def variants() -> str:
    """The other environments that have a target."""
    design = make("CarDesign")
    lane, boxer = design.get_wrapper_attr("lane"), Stage(env_source("StickFight"), 0).reference()
    ticks, driving = "CarDesign's ticks", f"CarDrive's reference, {LANES} lanes"
    ours = {
        "CircleGrowth": random_play(make("CircleGrowth")),
        "StickFight": random_play(make("StickFight")),
        "StickFight against a policy": random_play(make("StickFight", opponent=boxer)),
        "StickFight for two players": two_player_play(),
        ticks: random_play(design, lambda: int(lane["ticks"])),
    }
    peers = {
        WALKER: random_play(make(WALKER)),
        driving: vector_reference_play("CarDrive", LANES, 500),
    }
    rates, rows = race(ours | peers), []
    for name in ours:
        peer, target = (driving, 1) if name == ticks else (WALKER, 3)
        ratio = times(rates[name] / rates[peer], target)
        rows.append((name, peer, short(rates[peer]), short(rates[name]), ratio))
    return table(("Ours", "Peer", "The peer's", "Ours", "Ratio"), rows, words=2)


def _pool(peer: str) -> Work:
    import envpool

    pool = envpool.make_gymnasium(peer, num_envs=LANES, num_threads=1, seed=0)
    return vector_play(pool, seed=None)


def batched(gymnax_python: Path | None) -> str:
    """`make_vec` beside other libraries' vectors."""
    has_pool, rows = find_spec("envpool") is not None, []
    for name, peer, _, native_target, target, _ in MATCHES:
        works = {name: vector_play(make_vec(name, LANES))}
        if has_pool:
            works[f"EnvPool {peer}"] = _pool(peer)
        native = f"Gymnasium {CARTPOLE}"
        if name == "NumberGuess":
            works[native] = vector_play(make_vec(CARTPOLE, LANES))
        rates = race(works, 0.6)
        if name == "NumberGuess" and gymnax_python:
            command = gymnax_python, Path(__file__).with_name("speed_gymnax.py"), str(LANES)
            theirs = json.loads(subprocess.check_output(command))
            rates |= {f"gymnax {CARTPOLE}, {way}": rate for way, rate in theirs.items()}
        ours = rates.pop(name)
        for other, rate in rates.items():
            ratio = times(ours / rate, native_target if other == native else target)
            rows.append((name, other, short(rate), short(ours), ratio))
    notes = [] if has_pool else ["EnvPool was left out: it is not installed."]
    notes += [] if gymnax_python else ["gymnax was left out: `--gymnax` was not given."]
    return "\n\n".join([table(("Ours", "Peer", "The peer's", "Ours", "Ratio"), rows, 2), *notes])


def everything() -> str:
    """Every environment through every interface."""
    rows = []
    for name in (*OURS, CARTPOLE, *(match.peer for match in MATCHES)):
        env = make(name)
        works: dict[object, Work] = {
            "reset": resets(make(name)),
            "random": random_play(env),
            "reference": reference_play(name),
        }
        for lanes in WIDTHS if name in (*OURS, CARTPOLE) else ():
            if lanes * step_cost(env) <= LONGEST_STEP:
                works[lanes] = vector_play(make_vec(name, lanes))
        rates = race(works, 0.12)
        columns = "reset", "random", "reference", *WIDTHS
        rows.append((name, *(short(rates.get(column)) for column in columns)))
    widths = "1 lane", *(f"{lanes:,}" for lanes in WIDTHS[1:])
    return table(("Environment", "Resets", "Random", "Reference", *widths), rows)


def threads() -> str:
    """Two threads against one, by the wall clock."""
    rows = []
    for name in "CarDrive", "StickWalk", "StickFight":
        works = {count: vector_play(make_vec(name, LANES, count)) for count in (1, 2)}
        one, two = race(works, 0.6, time.perf_counter).values()
        rows.append((name, short(one), short(two), times(two / one, 1.7)))
    return table(("Environment", "One thread", "Two", "Ratio"), rows)


def rendering() -> str:
    """`rgb_array` beside BipedalWalker's."""
    stopwatch = Stopwatch()
    works = {name: frames(name, stopwatch) for name in (WALKER, *OURS)}
    rates = race(works, clock=stopwatch.seconds)
    peer = rates.pop(WALKER)
    rows = [(name, short(rate), times(rate / peer, 2)) for name, rate in rates.items()]
    return table(("Environment", "Frames", "Ratio"), [(WALKER, short(peer), ""), *rows])
