"""Workers on this machine, as joblib back ends: forked where that is safe, else spawned."""

import atexit
import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from multiprocessing.queues import SimpleQueue
from pathlib import Path
from typing import Any, cast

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
        self.gate, self.stopped = threading.RLock(), False

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], Any]) -> Future:
        with self.gate:
            future = Future() if self.stopped else super().submit(func)
            self.unfinished.add(future)
        future.add_done_callback(self.unfinished.discard)
        future.add_done_callback(callback)
        return future

    def abort_everything(self, ensure_ready: bool = True) -> None:
        """loky, killing its workers, trips over calls that are not yet in its queue: let them get there."""
        with self.gate:
            self.stopped, last = True, self.unfinished.copy()
        deadline = time.monotonic() + 0.5
        while not all(each.running() or each.done() for each in last) and time.monotonic() < deadline:
            time.sleep(0.001)
        super().abort_everything(ensure_ready)


class Forked(ParallelBackendBase):
    """Copies of this process, for one call. They hold `job` from birth: see `inherited`.

    Each answers through a pipe of its own. An executor's workers share one, so it waits for ever on a worker
    that is killed in the middle of an answer.
    """

    supports_retrieve_callback = True

    def __init__(self, job: Callable[[int], Any]) -> None:
        super().__init__()
        self.job = job
        self.copies: dict[Connection, BaseProcess] = {}
        self.futures: dict[int, Future] = {}
        self.gate, self.broken = threading.Lock(), False

    def effective_n_jobs(self, n_jobs: int) -> int:
        return max(n_jobs, 2)  # told of one worker, joblib would do the work itself

    def configure(self, n_jobs: int, parallel: Parallel, **options: Any) -> int:
        self.parallel, self.calls = parallel, multiprocessing.get_context("fork").SimpleQueue()
        atexit.register(self.abort_everything)
        for _ in range(n_jobs):
            answers, its_end = multiprocessing.Pipe(duplex=False)
            with its_end:
                self.copies[answers] = fork(partial(_serve, self.job, self.calls, its_end))
        self.listener = threading.Thread(target=self._listen, name="errbar", daemon=True)
        self.listener.start()
        return self.effective_n_jobs(n_jobs)

    def submit(self, func: Callable[[], Any], callback: Callable[[Future], Any]) -> Future:
        future: Future = Future()
        with self.gate:
            if self.broken:
                future.set_exception(BrokenExecutor("a worker has died"))
            else:
                self.futures[id(future)] = future
                self.calls.put((id(future), func))
        future.add_done_callback(callback)
        return future

    def _listen(self) -> None:
        try:
            while True:
                for answers in wait(self.copies):
                    number, value = cast(Connection, answers).recv()
                    self.futures.pop(number).set_result(value)
        except Exception as error:  # the end of a pipe, as a rule
            with self.gate:
                self.broken = True
            for future in self.futures.values():
                future.set_exception(BrokenExecutor(f"a worker has died ({error!r})"))

    def retrieve_result_callback(self, future: Future) -> Any:
        return future.result()

    def abort_everything(self, ensure_ready: bool = True) -> None:
        for copy in self.copies.values():
            copy.kill()

    def terminate(self) -> None:
        self.abort_everything()
        atexit.unregister(self.abort_everything)
        self.listener.join(timeout=1)
        for answers, copy in self.copies.items():
            copy.join()
            answers.close()
        self.calls.close()


def inherited(index: int) -> Any:
    """Run a forked worker's job, so that only a number is sent, and neither data nor code."""
    return _job(index)


def fork(life: Callable[[], None], *, daemon: bool = False) -> BaseProcess:
    """A copy of this process, which leaves Ctrl-C to it and ends when it does."""
    context = multiprocessing.get_context("fork")
    copy = context.Process(target=_start_copy, args=(os.getpid(), life), daemon=daemon)
    end_openmp_threads()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)  # until the copy has handlers of its own
    try:
        copy.start()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
    return copy


def _start_copy(parent: int, life: Callable[[], None]) -> None:
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # what stood in for them serves the parent only
    gc.freeze()  # a collection would write to, and so copy, every page shared with the parent
    np.random.seed()  # noqa: NPY002 (else code that uses the global generator draws alike in every copy)
    _start_worker(parent)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
    life()


def _serve(job: Callable[[int], Any], calls: SimpleQueue, answers: Connection) -> None:
    """The life of a forked worker, until it is killed."""
    global _job
    _job = job
    while True:
        number, call = calls.get()
        value = call()
        with suppress(AttributeError, OSError):
            sys.stdout.flush()
        answers.send((number, value))


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when the parent does, even by kill -9."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    gc.set_threshold(50_000)  # imports make many objects and little garbage
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
