"""Counting a run's steps and CPU time against its budget."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from numba.core import event

from nm_envs.errors import UsageError
from nm_envs.options import check_options, option

GLANCE_SECONDS = 0.01  # the clock is read about this often


class BudgetSpent(BaseException):
    """Ends `Agent.learn`. Like KeyboardInterrupt, it passes through `except Exception`."""


@dataclass(frozen=True)
class Budget:
    """How much an agent may learn from. With both limits, the first one reached counts."""

    steps: int | None = option(None, 0, 10**15)
    cpu_seconds: float | None = option(None, 0.001, 10**9)

    def __post_init__(self) -> None:
        check_options(self)
        if self.steps is None and self.cpu_seconds is None:
            raise UsageError("a budget needs steps or cpu_seconds")


class Stopwatch(event.Listener):  # type: ignore[misc]
    """The process's CPU time, less pauses and the compiling of kernels."""

    def __init__(self) -> None:
        self._origin = time.process_time()
        self._pauses = 0
        self._paused_at = 0.0

    def seconds(self) -> float:
        """The time so far."""
        return (self._paused_at if self._pauses else time.process_time()) - self._origin

    def on_start(self, _: Any = None) -> None:
        """Begin a pause. Pauses nest."""
        if not self._pauses:
            self._paused_at = time.process_time()
        self._pauses += 1

    def on_end(self, _: Any = None) -> None:
        """End a pause."""
        self._pauses -= 1
        if not self._pauses:
            self._origin += time.process_time() - self._paused_at


class Meter:
    """Grants steps until the budget is spent.

    `on_checkpoint` is called off the clock, just before the run passes each of `checkpoints`
    equal parts of the budget but the last. `on_progress` gets the share spent.
    """

    def __init__(
        self,
        budget: Budget,
        checkpoints: int = 1,
        on_checkpoint: Callable[[], None] = lambda: None,
        on_progress: Callable[[float], None] = lambda share: None,
    ) -> None:
        self.budget = budget
        self.steps = 0
        self._most_steps = 2**62 if budget.steps is None else budget.steps
        self._checkpoints, self._passed = checkpoints, 0
        self._on_checkpoint, self._on_progress = on_checkpoint, on_progress
        self._stopwatch = Stopwatch()
        self._next_glance = 0  # steps up to this one are granted without a look at the clock
        self._stride, self._glanced_at = 1, 0.0

    @property
    def cpu_seconds(self) -> float:
        """The CPU time that the agent has used."""
        return self._stopwatch.seconds()

    @property
    def share(self) -> float:
        """How much of the budget is spent, from 0 to 1."""
        by_time = self.cpu_seconds / (self.budget.cpu_seconds or math.inf)
        return min(1.0, max(by_time, self.steps / self._most_steps if self._most_steps else 1))

    @contextmanager
    def running(self) -> Iterator[None]:
        """Time a block, which ends quietly when the budget is spent."""
        try:
            with event.install_listener("numba:compiler_lock", self._stopwatch):
                yield
        except BudgetSpent:
            pass
        finally:
            self._stopwatch.on_start()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave a block's CPU time uncounted."""
        self._stopwatch.on_start()
        try:
            yield
        finally:
            self._stopwatch.on_end()

    def take(self, wanted: int, *, at_least: int = 1) -> int:
        """Count as many of the wanted steps as are left, and return how many that is."""
        if self.steps + wanted > self._next_glance:
            wanted = min(wanted, self._most_steps - self.steps)
            self._glance(wanted, at_least)
        self.steps += wanted
        return wanted

    def take_batch(self) -> int:
        """Count as many steps as a compiled loop should run before it asks again."""
        return self.take(max(1, self._next_glance - self.steps))

    def _mark(self) -> int:
        return self._most_steps * (self._passed + 1) // self._checkpoints

    def _glance(self, wanted: int, at_least: int) -> None:
        share, now = self.share, self.cpu_seconds
        if wanted < at_least or share >= 1:
            raise BudgetSpent
        with self.paused():
            while self._passed + 1 < self._checkpoints and (
                self.steps + wanted > self._mark() or share * self._checkpoints > self._passed + 1
            ):
                self._passed += 1
                self._on_checkpoint()
            self._on_progress(share)
        is_early = now - self._glanced_at < GLANCE_SECONDS
        self._stride = self._stride * 2 if is_early else max(1, self._stride // 2)
        self._glanced_at = now
        self._next_glance = min(self.steps + wanted + self._stride, self._mark())
