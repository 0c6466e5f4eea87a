"""Workers on this machine, as joblib back ends: forked where that is safe, else spawned."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, ParallelBackendBase
from joblib.externals.loky import ProcessPoolExecutor
from joblib.parallel import LokyBackend

_STOPS = {signal.SIGINT, signal.SIGTERM}

#: In a forked worker, the job that it was forked with.
_job: Callable[[int], Any]


def can_fork() -> bool:
    """Another thread might hold a lock that the copy would wait on for ever.

    The idle threads of Arrow, its allocator and OpenBLAS do no harm, as those libraries prepare for a fork.
    Libraries that do not, such as Polars and JAX, give their threads names of their own.
    """
    # A daemon may have no children, which joblib's own back end heeds.
    if sys.platform != "linux" or multiprocessing.current_process().daemon or threading.active_count() > 1:
        return False
    try:
        names = {path.read_bytes() for path in Path("/proc/self/task").glob("*/comm")}
    except OSError:  # a thread has just ended
        return can_fork()
    return len(names - {b"jemalloc_bg_thd\n"}) == 1


class Spawned(LokyBackend):
    """joblib's own workers. They must import everything anew, so it keeps them between calls."""

    def __init__(self) -> None:
        super().__init__(inner_max_num_threads=1, initializer=_start_worker, initargs=(os.getpid(),))

    def abort_everything(self, ensure_ready: bool = True) -> None:
        _drop_waiting(self._workers, self.parallel)
        super().abort_everything(ensure_ready)


class Forked(ParallelBackendBase):
    """Copies of this process, for one call. They hold `job` from birth: see `inherited`."""

    supports_retrieve_callback = True

    def __init__(self, job: Callable[[int], Any]) -> None:
        super().__init__()
        self.job = job

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def configure(self, n_jobs: int, parallel: Parallel, **options: Any) -> int:
        self.parallel = parallel
        self._workers = ProcessPoolExecutor(
            n_jobs,
            context=multiprocessing.get_context("fork"),
            initializer=_start_copy,
            initargs=(os.getpid(), self.job),
        )
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], Any]) -> Future:
        # The first call forks, and a copy must not answer Ctrl-C as the parent would.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
        try:
            future = self._workers.submit(func)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Future) -> Any:
        return future.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        _drop_waiting(self._workers, self.parallel)
        self._workers.shutdown(kill_workers=True)

    def terminate(self) -> None:
        self._workers.shutdown()
        # The executor's threads take a moment to leave, and the next call must find them gone.
        deadline = time.monotonic() + 0.5
        while not can_fork() and time.monotonic() < deadline:
            time.sleep(0.001)


def inherited(index: int) -> Any:
    """Run a forked worker's job, so that only a number is sent, and neither data nor code."""
    return _job(index)


def _drop_waiting(workers: ProcessPoolExecutor, parallel: Parallel) -> None:
    """loky, killing its workers, drops the waiting calls but not their numbers, and trips over those."""
    with parallel._lock, workers._work_ids.mutex:  # under joblib's lock no further call is on its way in
        workers._work_ids.queue.clear()


def _start_copy(parent: int, job: Callable[[int], Any]) -> None:
    global _job
    _job = job
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # what stood in for them serves the parent only
    gc.freeze()  # a collection would write to, and so copy, every page shared with the parent
    np.random.seed()  # noqa: NPY002 (else code that uses the global generator draws alike in every copy)
    _start_worker(parent)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when the parent does, even by kill -9."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    gc.set_threshold(50_000)  # imports make many objects and little garbage
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
