"""Showing a saved policy: it is reloaded, replayed on its judged episodes, filmed and described."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from nm_envs.bench.job import seed_global_generators
from nm_envs.bench.kit import Kit
from nm_envs.bench.policy import Policy
from nm_envs.bench.policy_file import load_policy
from nm_envs.bench.record import Exhibit, RunKey
from nm_envs.bench.seeds import Purpose, episode_seeds
from nm_envs.bench.sources import EnvSource
from nm_envs.bench.worker import Failure, heartbeat
from nm_envs.core.env import SimulationEnv, replay_fps
from nm_envs.errors import UsageError
from nm_render.recorder import record
from nm_render.svg import svg

SHORTEST_FILM, LONGEST_FILM = 6, 12  # seconds; short episodes follow one another
FASTEST_FPS = 25
MOST_EPISODES = 8


class Showing(NamedTuple):
    """An exhibit to make."""

    key: RunKey
    policy: bytes
    purpose: Purpose
    episodes: int  # that it was judged on
    is_filmed: bool


def make_exhibit(kit: Kit, showing: Showing) -> tuple[Exhibit, bytes | None]:
    """An exhibit, and its animation as MP4."""
    key = showing.key
    agent, source = kit.open(f"agent {key.agent}"), kit.open(f"env {key.env}")
    seed_global_generators(key.seed)
    film, words, picture, problems, returns = None, "", "", list[str](), list[float]()

    @contextmanager
    def trying() -> Iterator[None]:  # not everything can draw itself
        try:
            yield
        except Exception as error:
            problems.append(Failure.of(error).reason)

    with TemporaryDirectory() as folder:
        (path := Path(folder, "policy")).write_bytes(showing.policy)
        policy = load_policy(path, agent)
        if showing.is_filmed:
            with trying():
                with _for_filming(source, key.seed) as env:
                    fps = replay_fps(env) or env.metadata.get("render_fps") or FASTEST_FPS
                frames = _frames(source, policy, showing, fps, returns)
                record(frames, path := Path(folder, "film.mp4"), fps / _stride(fps))
                film = path.read_bytes()
    with trying(), source.make(key.seed) as env:
        words = policy.describe() or ""
        policy.reset(0)  # a picture shows the values of the policy's last call
        policy(env.reset(seed=int(episode_seeds(key.seed, showing.purpose, 0)))[0])
        picture = svg(scene) if (scene := policy.scene()) else ""
    return Exhibit(words, picture, showing.is_filmed, tuple(returns), "; ".join(problems)), film


def _stride(fps: float) -> int:
    return math.ceil(fps / FASTEST_FPS)


def _frames(
    source: EnvSource, policy: Policy, showing: Showing, fps: float, returns: list[float]
) -> Iterator[NDArray[np.uint8]]:
    """Each episode is played to its end for `returns`, even if the film ends sooner."""
    tick = 0
    for episode in range(min(showing.episodes, MOST_EPISODES)):
        seed = int(episode_seeds(showing.key.seed, showing.purpose, episode))
        with _for_filming(source, showing.key.seed) as env:
            moments = _play(env, policy, episode, seed, returns)
            for camera in (camera for _ in moments for camera in _cameras(env)):
                if tick % _stride(fps) == 0 and tick < LONGEST_FILM * fps:
                    yield camera()
                tick += 1
        if tick >= SHORTEST_FILM * fps:
            return


def _play(
    env: gym.Env[Any, Any], policy: Policy, episode: int, seed: int, returns: list[float]
) -> Iterator[None]:
    observation, total, has_ended = env.reset(seed=seed)[0], 0.0, False
    policy.reset(episode)
    yield
    while not has_ended:
        heartbeat()
        observation, reward, terminated, truncated, _ = env.step(policy(observation))
        total, has_ended = total + float(reward), terminated or truncated
        yield
    returns.append(total)


def _for_filming(source: EnvSource, seed: int) -> gym.Env[Any, Any]:
    try:
        return source.make(seed, "rgb_array")
    except UsageError:  # a factory need not take a render_mode
        env = source.make(seed)
        env.unwrapped.render_mode = "rgb_array"
        return env


def _cameras(env: gym.Env[Any, Any]) -> list[Callable[[], NDArray[np.uint8]]]:
    """What takes each picture of the last step."""
    if isinstance(inner := env.unwrapped, SimulationEnv):
        from nm_render.canvas import pixels

        replayed = [partial(pixels, scene) for scene in inner.replay()]
        return [*replayed, lambda: pixels(inner.scene())]

    def camera() -> NDArray[np.uint8]:
        frame: Any = env.render()
        if getattr(frame, "ndim", 0) != 3:
            raise UsageError("the environment renders no rgb_array")
        return frame  # type: ignore[no-any-return]

    return [camera]
