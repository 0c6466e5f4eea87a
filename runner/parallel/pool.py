"""The one joblib map. Small jobs stay in the process; the rest go to local workers or a Dask cluster."""

import time
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import BrokenExecutor
from functools import partial
from typing import Any

from joblib import Parallel, cpu_count, delayed

from ..errors import InputError, WorkerError
from .backends import Forked, Spawned, can_fork, inherited
from .isolation import counted_warnings
from .progress import refreshing
from .signals import attentively
from .worker import Outcome, run_batch

#: Work is worth handing to workers from this many seconds: those that must first import scikit-learn, and
#: those that are already there.
COLD_SECONDS, WARM_SECONDS = 1.6, 0.05
#: The same for each worker that is forked.
FORK_SECONDS = 0.06
#: A batch of this length goes to a worker even alone, since only a process can be stopped in any state.
LONG_SECONDS = 10.0


def cores(n_jobs: int) -> int:
    return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)


class Pool:
    #: joblib keeps spawned workers between calls, so this holds for the whole process.
    _warm = False

    def __init__(self, n_jobs: int = 1, scheduler: str | None = None) -> None:
        self.n_jobs = cores(n_jobs)
        self.cluster = None
        if scheduler is not None:
            try:
                from .cluster import Cluster
            except ImportError:
                raise InputError(
                    "backend: dask is not installed. Install errbar with its 'dask' extra."
                ) from None
            self.cluster = Cluster(scheduler)

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *error: object) -> None:
        if self.cluster is not None:
            self.cluster.close()

    def map(
        self,
        function: Callable[[Any, Any], Any],
        shared: Any,
        batch: Callable[[int], Any],
        seconds: Mapping[int, float],
    ) -> Generator[Outcome, None, None]:
        """`function(shared, batch(i))` for each i in `seconds`, in any order.

        `seconds` are guesses. They order the batches, longest first, and until some have been timed they
        decide whether workers are worth starting.
        """

        def job(index: int) -> Outcome:
            return run_batch(function, shared, batch(index), index)

        waiting = sorted(seconds, key=seconds.__getitem__)
        left, done, spent = sum(seconds.values()), 0.0, 0.0
        away = self.cluster is not None or self._too_long(max(seconds.values(), default=0))
        while waiting and not away and not self._worth_workers(len(waiting), left, done, spent):
            index, started = waiting.pop(), time.perf_counter()
            outcome = attentively(partial(job, index))
            left, done = left - seconds[index], done + seconds[index]
            spent += time.perf_counter() - started
            yield outcome
        if not waiting:
            return
        waiting.reverse()
        if self.cluster is not None:
            batches = ((index, batch(index)) for index in waiting)
            yield from _awaited(self.cluster.map(function, shared, batches))
        elif can_fork():
            calls = (delayed(inherited)(index) for index in waiting)
            yield from _awaited(_parallel(min(self.n_jobs, len(waiting)), Forked(job))(calls))
        else:
            Pool._warm = True
            calls = (delayed(run_batch)(function, shared, batch(index), index) for index in waiting)
            yield from _awaited(_parallel(self.n_jobs, Spawned())(calls))

    def _too_long(self, longest: float) -> bool:
        return longest >= LONG_SECONDS and (self.n_jobs > 1 or can_fork())

    def _worth_workers(self, batches: int, left: float, done: float, spent: float) -> bool:
        expected = left * spent / done if done else left / 2
        if self.n_jobs == 1 or batches == 1 or expected <= WARM_SECONDS:
            return False
        return Pool._warm or expected > COLD_SECONDS or (expected > FORK_SECONDS * self.n_jobs and can_fork())


def _awaited(outcomes: Generator[Outcome, None, None]) -> Generator[Outcome, None, None]:
    try:
        with refreshing():
            for outcome in outcomes:  # noqa: UP028 (`yield from` would close them before the `finally`)
                yield outcome
    except BrokenExecutor as error:
        raise WorkerError(
            "A worker process died. If memory ran out, a lower n_jobs needs less; run.log has the details."
        ) from error
    finally:
        with counted_warnings():  # joblib remarks on the cancelled batches
            outcomes.close()


def _parallel(n_jobs: int, backend: Any) -> Parallel:
    """It hands over no more calls at a time than loky's queue holds: see `Spawned.abort_everything`."""
    return Parallel(n_jobs, backend, return_as="generator_unordered", batch_size=1, pre_dispatch="2*n_jobs")
