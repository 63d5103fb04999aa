"""Jobs shared out among this machine's cores, or among the workers of a Dask cluster."""

import pickle
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing
from functools import partial
from queue import SimpleQueue
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, Self, TypeVar

import cloudpickle

from nm_envs.bench.worker import Failure, Worker
from nm_envs.core.threads import usable_cores
from nm_envs.errors import UsageError
from nm_envs.options import number, whole_number

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, float], None]  # is told an item's index, and the share of it that is done

PATIENCE = 300.0  # seconds without a heartbeat, after which a job counts as hung
CONNECT_SECONDS = 10
MOST_WORKERS = 4096


class Pool:
    """A context in which functions run in other processes, each held to one thread.

    Without `scheduler` there are `workers` local ones, by default one for each core. With it, each
    thread of the cluster tends one, in an empty folder. They last from job to job, and are
    replaced when they die.
    """

    def __init__(
        self, workers: int | None = None, scheduler: str | None = None, patience: float = PATIENCE
    ) -> None:
        if workers is not None and scheduler is not None:
            raise UsageError("a cluster has its own workers: give workers or scheduler, not both")
        wanted = usable_cores() if workers is None else workers
        self._count = whole_number("workers", wanted, 1, MOST_WORKERS)
        self._patience = number("patience", patience, 1, 10**7)
        self._scheduler = scheduler
        self._client: Any = None
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        if self._scheduler is not None:
            self._client = self._opened.enter_context(_connect(self._scheduler))
            self._opened.callback(self._leave_cluster)
            return self
        self._threads = self._opened.enter_context(ThreadPoolExecutor(self._count))
        self._idle: SimpleQueue[Worker] = SimpleQueue()
        for _ in range(self._count):
            self._idle.put(self._opened.enter_context(closing(Worker())))
        return self

    def __exit__(self, *_: object) -> None:
        self._opened.close()

    @property
    def is_remote(self) -> bool:
        """Whether jobs run where this machine's files cannot be seen."""
        return self._scheduler is not None

    @property
    def size(self) -> int:
        """How many jobs can run at once."""
        return sum(self._client.nthreads().values()) if self.is_remote else self._count

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """`function` of each item, in order. The first job that fails raises RuntimeError."""
        results: dict[int, Result] = {}
        for index, outcome in self.outcomes(function, items):
            if isinstance(outcome, Failure):
                raise RuntimeError(f"a job failed: {outcome.reason}\n{outcome.traceback}")
            results[index] = outcome
        return [results[index] for index in range(len(results))]

    def outcomes(
        self,
        function: Callable[[Item], Result],
        items: Iterable[Item],
        on_progress: Progress = lambda index, share: None,
    ) -> Iterator[tuple[int, Result | Failure]]:
        """Each item's index and result, as soon as it is there. Items start in their order.

        `on_progress` hears the heartbeats of local jobs, on another thread.
        """
        shared, pickled = cloudpickle.dumps(function), list(map(cloudpickle.dumps, items))
        if self.is_remote:
            yield from self._on_cluster(shared, pickled)
            return
        futures = {
            self._threads.submit(self._do, shared, item, partial(on_progress, index)): index
            for index, item in enumerate(pickled)
        }
        try:
            for future in as_completed(futures):
                yield futures.pop(future), pickle.loads(future.result())
        finally:
            for future in futures:
                future.cancel()

    def _do(self, function: bytes, item: bytes, on_progress: Callable[[float], None]) -> bytes:
        worker = self._idle.get()
        try:
            return worker.do(function, item, self._patience, on_progress)
        finally:
            self._idle.put(worker)

    def _on_cluster(self, function: bytes, items: list[bytes]) -> Iterator[tuple[int, Any]]:
        import distributed

        submit = partial(self._client.submit, pure=False)
        shared = submit(bytes, function)  # as a task, it outlives the worker that holds it
        futures = {
            submit(_attend, self._client.id, shared, item, self._patience, priority=-index): index
            for index, item in enumerate(items)
        }
        try:
            for future in distributed.as_completed(futures, loop=self._client.loop):
                try:
                    outcome = pickle.loads(future.result())
                except Exception as error:  # Dask has tried other workers already
                    if future.cancelled() or self._client.status != "running":
                        raise UsageError(f"lost the scheduler at {self._scheduler}") from error
                    outcome = Failure.of(error)
                yield futures.pop(future), outcome
        finally:
            if futures and self._client.status == "running":
                self._client.cancel(list(futures))

    def _leave_cluster(self) -> None:
        if self._client.status == "running":
            self._client.run(_dismiss, self._client.id, on_error="ignore")


class _Guest(NamedTuple):
    """The process that one thread of a Dask worker tends, for one client."""

    client: str
    worker: Worker
    folder: TemporaryDirectory[str]

    def dismiss(self) -> None:
        self.worker.close()
        self.folder.cleanup()


_guests: dict[int, _Guest] = {}  # by thread


def _attend(client: str, function: bytes, item: bytes, patience: float) -> bytes:
    """A process of its own keeps a job's crashes and CPU time apart from the Dask worker's.

    No two clients share one, since it keeps the modules that it has imported.
    """
    from distributed import get_worker

    guest = _guests.get(thread := threading.get_ident())
    if guest is None or guest.client != client:
        if guest is not None:
            guest.dismiss()
        folder = TemporaryDirectory(dir=get_worker().local_directory, ignore_cleanup_errors=True)
        guest = _guests[thread] = _Guest(client, Worker(folder.name), folder)
    return guest.worker.do(function, item, patience, lambda share: None)


def _dismiss(client: str) -> None:
    for guest in list(_guests.values()):
        if guest.client == client:
            guest.dismiss()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise UsageError("a scheduler needs Dask: pip install distributed") from error
    if not address.strip():  # Dask would start a cluster of its own
        raise UsageError("scheduler must be an address, such as tcp://head:8786")
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error
