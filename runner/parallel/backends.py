"""Workers on this machine, as joblib back ends: forked where that is safe, else spawned."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, ParallelBackendBase
from joblib.parallel import LokyBackend

from .isolation import end_openmp_threads

_STOPS = {signal.SIGINT, signal.SIGTERM}
#: Arrow's allocator, and a thread of our own in the moment of its ending.
_HARMLESS_THREADS = {b"jemalloc_bg_thd\n", b"errbar\n"}

#: In a forked worker, the job that it was forked with.
_job: Callable[[int], Any]


def can_fork() -> bool:
    """Another thread might hold a lock that the copy would wait on for ever.

    The idle threads of Arrow and OpenBLAS do no harm, as those libraries prepare for a fork. Libraries that
    do not, such as Polars and JAX, give their threads names of their own.
    """
    # A daemon may have no children, which joblib's own back end heeds.
    if sys.platform != "linux" or multiprocessing.current_process().daemon or threading.active_count() > 1:
        return False
    try:
        names = {path.read_bytes() for path in Path("/proc/self/task").glob("*/comm")}
    except OSError:  # a thread has just ended
        return can_fork()
    return len(names - _HARMLESS_THREADS) <= 1


class Spawned(LokyBackend):
    """joblib's own workers. They must import everything anew, so it keeps them between calls."""

    def __init__(self) -> None:
        super().__init__(inner_max_num_threads=1, initializer=_start_worker, initargs=(os.getpid(),))
        self.unfinished: set[Future] = set()

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], Any] | None = None) -> Future:
        self.unfinished.add(future := super().submit(func, callback))
        future.add_done_callback(self.unfinished.discard)
        return future

    def abort_everything(self, ensure_ready: bool = True) -> None:
        # Asked to kill its workers, loky trips over the calls that still wait. It bears their death well.
        for child in multiprocessing.active_children():
            if child.name.startswith("LokyProcess"):
                child.terminate()
        wait(self.unfinished.copy(), timeout=1)
        super().abort_everything(ensure_ready)


class Forked(ParallelBackendBase):
    """Copies of this process, for one call. They hold `job` from birth: see `inherited`."""

    supports_retrieve_callback = True

    def __init__(self, job: Callable[[int], Any]) -> None:
        super().__init__()
        self.job = job
        self.copies: set[BaseProcess] = set()

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(n_jobs, 2)  # told of one worker, joblib would do the work itself

    def configure(self, n_jobs: int, parallel: Parallel, **options: Any) -> int:
        self.parallel = parallel
        context = multiprocessing.get_context("fork")
        self.executor = ProcessPoolExecutor(n_jobs, context, _start_copy, (os.getpid(), self.job))
        return self.effective_n_jobs(n_jobs)

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], Any]) -> Future:
        future = self.executor.submit(func) if self.copies else self._fork_for(func)
        future.add_done_callback(callback)
        return future

    def _fork_for(self, func: Callable[[], Any]) -> Future:
        """The first call forks, and a copy must not answer Ctrl-C as the parent would."""
        end_openmp_threads()
        others = set(multiprocessing.active_children())
        before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
        try:
            return self.executor.submit(func)
        finally:
            self.copies = set(multiprocessing.active_children()) - others
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def retrieve_result_callback(self, future: Future) -> Any:
        return future.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        for copy in self.copies:
            copy.kill()
        self.executor.shutdown(wait=False)  # it may be reading the first half of a result

    def terminate(self) -> None:
        self.executor.shutdown()


def let_threads_leave() -> None:
    """Those that served forked workers take a moment, and the next call must find them gone."""
    deadline = time.monotonic() + 0.5
    while not can_fork() and time.monotonic() < deadline:
        time.sleep(0.001)


def inherited(index: int) -> Any:
    """Run a forked worker's job, so that only a number is sent, and neither data nor code."""
    return _job(index)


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
