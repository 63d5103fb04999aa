"""Threads that share out the lanes of a step.

Waking a thread, or handing it the GIL, takes as long as driving fifty cars. So helpers stay in
compiled code between steps that follow closely, and watch a board in shared memory. Each thread
starts on its own share of the lanes, which keeps them in its cache, and then takes what is left of
the others'. A helper that is late or absent therefore delays nobody.
"""

import os
import threading
import time
import weakref
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from nm_envs.core.kernel import Ints, bind, kernel

CHUNKS = 16  # in each share; the last thread to finish is at most one of them behind
GLANCES = 500_000  # at the board before a thread sleeps: 0.1 to 0.2 ms
NAP_SECONDS = 1e-4
CACHE_LINE = 16  # counters lie this far apart, so that writing one leaves the others cached


def usable_cores() -> int:
    """How many cores this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Board(NamedTuple):
    """What the threads share. A counter is the first number of its row, and changes atomically."""

    rounds: Ints  # steps that have been started
    done: Ints  # lanes that have finished this step
    total: Ints  # the sum of what the work has returned in this step
    taken: Ints  # a counter for each share: its lanes that some thread has begun
    bounds: Ints  # where each share begins, and where the last one ends


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return context.make_array(signature.args[0])(context, builder, arguments[0]).data


@intrinsic  # type: ignore[untyped-decorator]
def _read(_: Any, counter: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_address(context, builder, signature, arguments), "acquire", 8)

    return types.int64(counter), generate


def _atomic(operation: str) -> Any:
    """For kernels: change a counter by one of LLVM's operations, and return what it held."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.atomic_rmw(operation, address, arguments[1], "seq_cst")

    return intrinsic(lambda _, counter, number: (types.int64(counter, types.int64), generate))


_add, _swap = _atomic("add"), _atomic("xchg")


@kernel
def _reaches(counter: Ints, goal: int) -> bool:
    """Whether a counter gets to `goal` within a short wait."""
    glances = 0
    while glances < GLANCES and _read(counter) < goal:
        glances += 1
    return glances < GLANCES


@kernel
def _open_round(board: Board) -> None:
    board.done[0] = board.total[0] = 0
    for share in range(len(board.taken)):
        _swap(board.taken[share], 0)
    _add(board.rounds, 1)


@kernel
def _claim(board: Board, thread: int) -> tuple[int, int]:
    """A range of lanes that no thread has begun. It is empty when there is none left."""
    for turn in range(len(board.taken)):
        share = (thread + turn) % len(board.taken)
        start, end = board.bounds[share], board.bounds[share + 1]
        if start + _read(board.taken[share]) < end:
            chunk = max(1, (end - start) // CHUNKS)
            first = start + _add(board.taken[share], chunk)
            if first < end:
                return first, min(first + chunk, end)
    return 0, 0


@cache
def _shared(work: Callable[..., int]) -> Callable[..., bool]:
    @kernel
    def take_part(board: Board, thread: int, arguments: Any) -> bool:
        """Thread 0 starts a step and says if it ended. Helpers serve until steps stop coming."""
        if thread == 0:
            _open_round(board)
        while True:
            served = _read(board.rounds)
            first, last = _claim(board, thread)
            if first < last:
                _add(board.total, work(*arguments, first, last))
                _add(board.done, last - first)
            elif thread == 0:
                return _reaches(board.done, board.bounds[-1])
            elif not _reaches(board.rounds, served + 1):
                return True

    return take_part


class Crew:
    """The calling thread and its helpers, which run the kernel `work(*arguments, first, last)`."""

    def __init__(
        self, threads: int, lanes: int, work: Callable[..., int], arguments: tuple[Any, ...]
    ) -> None:
        rounds, done, total = np.zeros((3, CACHE_LINE), np.int64)
        taken = np.full((threads, CACHE_LINE), lanes, np.int64)
        bounds = lanes * np.arange(threads + 1, dtype=np.int64) // threads
        self._board = Board(rounds, done, total, taken, bounds)
        self._lead, *parts = (
            bind(_shared(work), (self._board, thread, arguments), ()) for thread in range(threads)
        )
        self._errors: list[Exception] = []
        self._helpers: dict[threading.Thread, SimpleQueue[bool]] = {}
        for part in parts:
            bell: SimpleQueue[bool] = SimpleQueue()
            helper = threading.Thread(target=_serve, args=(bell, part, self._errors), daemon=True)
            helper.start()
            self._helpers[helper] = bell
            weakref.finalize(self, bell.put, False)

    def run(self) -> int:
        """Do the work on every lane, and return the sum of its results."""
        board = self._board
        try:
            for bell in self._helpers.values():
                if bell.empty():
                    bell.put(True)
            has_ended = self._lead()
            while not has_ended:
                if self._errors:
                    raise self._errors.pop()
                time.sleep(NAP_SECONDS)
                has_ended = _reaches(board.done, board.bounds[-1])
        except BaseException:
            self.close()  # or a helper could still be moving a lane that the caller resets
            raise
        return int(board.total[0])

    def close(self) -> None:
        """Wait for the helpers to leave. Later steps run on the calling thread alone."""
        while self._helpers:
            helper, bell = self._helpers.popitem()
            bell.put(False)
            helper.join()


def _serve(bell: SimpleQueue[bool], part: Callable[[], bool], errors: list[Exception]) -> None:
    while bell.get():
        try:
            part()
        except Exception as error:
            errors.append(error)
