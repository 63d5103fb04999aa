"""A process that does jobs one at a time, and may crash or hang without harm to its parent.

It is a plain subprocess, not one of `multiprocessing`: so a script that starts it needs no
`__main__` guard, and a Dask worker, which is a daemon, may start one too.
"""

import contextlib
import faulthandler
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import IO, Any

import cloudpickle

BEAT_SECONDS = 0.25  # heartbeats are passed on this often at most
THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
SETTINGS = {f"{name}_NUM_THREADS": "1" for name in THREAD_POOLS} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "0",  # the order of a set must not depend on which worker has the job
    "PYTHONUNBUFFERED": "1",
    "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    "SDL_AUDIODRIVER": "dummy",
    "SDL_VIDEODRIVER": "dummy",
}
# The pipes move out of the way first, so that nothing which a job prints or reads can reach them.
# Ctrl-C is for the parent to answer.
BOOTSTRAP = """
import os, signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
pipes = os.dup(0), os.dup(1)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
os.dup2(2, 1)
sys.path[:] = sys.argv[2:]
from nm_envs.bench.worker import serve
serve(*pipes, sys.argv[1])
"""

_on_beat: Callable[[float | None], None] | None = None
_next_beat = 0.0


@dataclass(frozen=True)
class Failure:
    """What became of a job that gave no result."""

    reason: str  # one line
    traceback: str

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        """The failure that an exception describes."""
        reason = " ".join(f"{type(error).__name__}: {error}".split()).removesuffix(":")
        return cls(reason[:500], "".join(traceback.format_exception(error)))


def heartbeat(share: float | None = None) -> None:
    """Say that the current job is not hung, and how far it is. Outside a worker it does nothing."""
    global _next_beat
    if _on_beat is not None and (now := time.monotonic()) >= _next_beat:
        _next_beat = now + BEAT_SECONDS
        _on_beat(share)


class Worker:
    """The parent's end. The process starts with the first job, and again after it has died.

    It works in `folder`, or else in the current one.
    """

    def __init__(self, folder: str | None = None) -> None:
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._is_closed = False

    def do(
        self, function: bytes, item: bytes, patience: float, on_progress: Callable[[float], None]
    ) -> bytes:
        """Call a pickled function on a pickled item, and return a pickled result or `Failure`.

        A process that dies without a word may have been killed from outside, so the job is then
        tried once more.
        """
        for _ in range(2):
            process = self._started()
            assert process.stdin is not None
            assert process.stdout is not None
            with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
                _send(process.stdin, (function, item, patience))
                while not isinstance(message := pickle.load(process.stdout), bytes):
                    on_progress(message)
                return message
            if last_words := self._bury():
                break
        if last_words.startswith("Timeout"):
            reason = f"it hung: no progress for {patience:g} s (see --patience)"
        else:
            reason = f"its process died with status {process.returncode}"
        return pickle.dumps(Failure(reason, last_words or reason))

    def close(self) -> None:
        """End the process, even in the middle of a job."""
        with self._lock:
            self._is_closed = True
            if self._process is not None:
                self._process.kill()
        self._bury()

    def _started(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise RuntimeError("the worker is closed")
            if self._process is None:
                handle, self._trace = tempfile.mkstemp(prefix="nm-envs-trace-")
                self._last_words = os.fdopen(handle, errors="replace")
                paths = [*map(os.path.abspath, sys.path), self._folder or os.getcwd()]  # noqa: PTH109
                self._process = subprocess.Popen(
                    [sys.executable, "-c", BOOTSTRAP, self._trace, *paths],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    cwd=self._folder,
                    env=os.environ | SETTINGS,
                )
            return self._process

    def _bury(self) -> str:
        with self._lock:
            process, self._process = self._process, None
            if process is None:
                return ""
            with contextlib.suppress(OSError), process:  # closes the pipes, and waits
                pass
            with self._last_words:
                last_words = self._last_words.read()
            _remove(self._trace)
            return last_words


def serve(jobs_pipe: int, results_pipe: int, trace_path: str) -> None:
    """The child's end. It lasts as long as its parent does."""
    global _on_beat
    results, trace = os.fdopen(results_pipe, "wb"), os.open(trace_path, os.O_WRONLY)
    _remove(trace_path)  # both ends have it open, and nothing is left behind if both are killed
    faulthandler.enable(trace, all_threads=False)
    if hasattr(os, "register_at_fork"):  # a job's own children must not hide its death
        os.register_at_fork(after_in_child=lambda: os.dup2(0, results_pipe))
    jobs: SimpleQueue[tuple[bytes, bytes, float]] = SimpleQueue()
    threading.Thread(target=_listen, args=(jobs_pipe, jobs), daemon=True).start()

    def on_beat(share: float | None) -> None:
        # This watchdog is a thread of C, so it also ends a hang that holds the GIL.
        faulthandler.dump_traceback_later(patience + BEAT_SECONDS, exit=True, file=trace)
        if share is not None:
            _send(results, float(share))

    _on_beat = on_beat
    while True:
        function, item, patience = jobs.get()
        on_beat(None)
        try:
            result = cloudpickle.dumps(pickle.loads(function)(pickle.loads(item)))
        except BaseException as error:
            result = pickle.dumps(Failure.of(error))
        faulthandler.cancel_dump_traceback_later()
        _send(results, result)


def _listen(pipe: int, jobs: SimpleQueue[Any]) -> None:
    with os.fdopen(pipe, "rb") as stream, contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            jobs.put(pickle.load(stream))
    os._exit(0)


def _send(stream: IO[bytes], message: Any) -> None:
    pickle.dump(message, stream)
    stream.flush()


def _remove(path: str) -> None:
    with contextlib.suppress(OSError):  # Windows refuses while the file is open
        os.remove(path)  # noqa: PTH107
