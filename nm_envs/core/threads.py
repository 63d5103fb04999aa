"""Threads that share out the lanes of a step."""

import os
import threading
import weakref
from collections.abc import Callable
from itertools import pairwise
from queue import SimpleQueue
from typing import Any


def usable_cores() -> int:
    """How many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Crew:
    """The calling thread and its helpers, each with a fixed range of lanes.

    A `ThreadPoolExecutor` would take longer to hand out a step than a car takes to drive it.
    """

    def __init__(self, threads: int, lanes: int) -> None:
        self._own, *self._others = pairwise(lanes * part // threads for part in range(threads + 1))
        self._jobs: list[SimpleQueue[Any]] = [SimpleQueue() for _ in self._others]
        self._process = os.getpid()
        for jobs in self._jobs:
            threading.Thread(target=_serve, args=(jobs,), daemon=True).start()
            weakref.finalize(self, jobs.put, None)

    def run(self, work: Callable[..., int], *arguments: Any) -> int:
        """The sum of `work(*arguments, first, last)` over all ranges."""
        if self._process != os.getpid():  # a forked child has none of the helpers
            return sum(work(*arguments, *lanes) for lanes in [self._own, *self._others])
        results: SimpleQueue[int | Exception] = SimpleQueue()
        for jobs, lanes in zip(self._jobs, self._others, strict=True):
            jobs.put((results, work, arguments + lanes))
        total = work(*arguments, *self._own)
        for result in [results.get() for _ in self._others]:
            if isinstance(result, Exception):
                raise result
            total += result
        return total


def _serve(jobs: SimpleQueue[Any]) -> None:
    for results, work, arguments in iter(jobs.get, None):
        try:
            results.put(work(*arguments))
        except Exception as error:
            results.put(error)
