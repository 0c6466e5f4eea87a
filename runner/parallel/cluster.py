"""Batches on a Dask cluster. Whatever is sent goes as bytes, which only our own task opens.

A worker that cannot open what Dask itself has packed, for want of a module, stays silent for ever.
"""

import time
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from importlib import metadata
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

import cloudpickle
from distributed import Client, Future, KilledWorker

from ..errors import InputError, WorkerError
from .worker import Outcome, run_sealed

#: How long to wait for the scheduler, and for a worker once there is none.
CONNECT_SECONDS = 10


class Cluster:
    def __init__(self, scheduler: str) -> None:
        try:
            self.client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"scheduler: no Dask scheduler answers at '{scheduler}' ({error}).") from None
        self._shared: Any = None
        self._sent: Future | None = None

    @property
    def threads(self) -> int:
        return sum(self.client.nthreads().values())

    def map(
        self, function: Callable[[Any, Any], Any], shared: Any, batches: Iterable[tuple[int, Any]]
    ) -> Generator[Outcome, None, None]:
        running: set[Future] = set()
        ended: SimpleQueue[Future] = SimpleQueue()
        waiting = ((index, cloudpickle.dumps((function, batch))) for index, batch in batches)
        try:
            threads = self._await_workers()
            sent = self._send(shared)
            while True:
                for index, sealed in islice(waiting, max(3 * threads - len(running), 0)):
                    future = self.client.submit(run_sealed, sealed, sent, sent.key, index, pure=False)
                    future.add_done_callback(ended.put)
                    running.add(future)
                if not running:
                    return
                try:
                    running.remove(future := ended.get(timeout=1))
                except Empty:
                    threads = self._await_workers()
                else:
                    yield future.result(timeout=6 * CONNECT_SECONDS)
        except (KilledWorker, CancelledError, OSError) as error:
            cause = f"{type(error).__name__}: {error}".splitlines()[0]
            raise WorkerError(f"A Dask worker died, or the scheduler is gone ({cause:.200}).") from error
        finally:
            for future in running:
                future.release()

    def _await_workers(self) -> int:
        """The number of threads in the cluster, once it has any."""
        deadline = time.monotonic() + CONNECT_SECONDS
        while self.client.status == "running" and time.monotonic() < deadline:
            if threads := self.threads:
                return threads
            time.sleep(0.2)
        raise WorkerError("The Dask cluster has no worker: they have died, or none was started.")

    def _send(self, shared: Any) -> Future:
        """Give every worker `shared`. It is sent once, however many stages use it."""
        if self._sent is None or shared is not self._shared:
            self._check_versions()
            sealed = cloudpickle.dumps(shared)
            self._shared, self._sent = shared, self.client.scatter(sealed, broadcast=True, hash=False)
        return self._sent

    def _check_versions(self) -> None:
        own = metadata.version("errbar")
        for worker, found in self.client.run(metadata.version, "errbar", on_error="return").items():
            if found != own:
                has = f"errbar {found}" if isinstance(found, str) else "no errbar"
                raise WorkerError(f"The Dask worker at {worker} has {has}. Install errbar {own} there.")

    def close(self) -> None:
        self._sent = None
        self.client.close()
