"""A window on a training run's best policy so far.

It lives in a process of its own, so that drawing is never charged to the run's budget and cannot
change its result.
"""

import multiprocessing
import os
import pickle
import queue
import signal
import threading
from contextlib import closing, suppress
from typing import Any

import cloudpickle

from nm_envs.bench.policy import Policy
from nm_envs.bench.sources import env_source
from nm_envs.bench.stage import Stage
from nm_envs.viewer.playback import WINDOW_FPS, Playback, show
from nm_envs.viewer.seat import Seat
from nm_render.page import Input

TURN_SECONDS = 5.0  # a champion has the stage for this long before a newer one may take it


class ChampionWindow:
    """Shows each policy that it is given, on the same seed. Closing it does not stop training."""

    def __init__(self, env: str, seed: int) -> None:
        context = multiprocessing.get_context("spawn")
        self._champions: Any = context.Queue()
        self._champions.cancel_join_thread()  # nobody reads once the window is closed
        arguments = env, seed, self._champions
        self._process = context.Process(target=_watch, args=arguments, daemon=True)
        self._process.start()

    def offer(self, title: str, policy: Policy) -> None:
        """Show this policy next, unless a newer one arrives first."""
        if self._process.is_alive():
            self._champions.put((title, cloudpickle.dumps(policy)))

    def wait(self) -> None:
        """Return when the user has closed the window."""
        self._process.join()

    def close(self) -> None:
        """Close the window, if the user has not."""
        self._process.terminate()
        self._process.join()


class Succession:
    """Plays the newest champion, once the last has had its turn."""

    def __init__(self, seat: Seat, seed: int, champions: Any) -> None:
        self.playback, self._seat, self._champions = Playback([seat], seed), seat, champions
        self._heir: tuple[str, bytes] | None = None
        self._reigned = 0.0

    def update(self, given: Input) -> None:
        """Move on by one frame of the window."""
        playback = self.playback
        with suppress(queue.Empty):
            while True:
                self._heir = self._champions.get_nowait()
        self._reigned += 1 / WINDOW_FPS
        is_due = self._reigned >= TURN_SECONDS or playback.rested > 0.5
        if self._heir and is_due and not playback.pace.is_paused:
            self._seat.title, self._seat.policy = self._heir[0], pickle.loads(self._heir[1])
            self._heir, self._reigned = None, 0.0
            playback.restart(playback.seed)
        playback.update(given)


def _end_with_trainer() -> None:
    """Leave no process behind if the trainer is killed."""
    if trainer := multiprocessing.parent_process():
        trainer.join()
        os._exit(0)


def _watch(env: str, seed: int, champions: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the trainer answers Ctrl-C, and closes this
    threading.Thread(target=_end_with_trainer, daemon=True).start()
    title, first = champions.get()
    stage = Stage(env_source(env), seed)
    with closing(Seat(title, stage, pickle.loads(first))) as seat:
        succession = Succession(seat, seed, champions)
        show(f"Training on {env}", succession.playback.page, succession.update)
