"""The one joblib map. Small jobs stay in the process; the rest go to local workers or a Dask cluster."""

import time
import warnings
from collections.abc import Callable, Generator, Mapping
from typing import Any

from joblib import Parallel, cpu_count, delayed

from ..errors import InputError
from .backends import Forked, Spawned, can_fork, inherited
from .worker import Outcome, run_batch

#: Work is worth handing to workers from this many seconds: those that must first import scikit-learn, and
#: those that are already there.
COLD_SECONDS, WARM_SECONDS = 1.6, 0.05
#: The same for each worker that is forked.
FORK_SECONDS = 0.06


class Pool:
    #: joblib keeps spawned workers between calls, so this holds for the whole process.
    _warm = False

    def __init__(self, n_jobs: int = 1, scheduler: str | None = None) -> None:
        self.n_jobs = n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)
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
        while waiting and self.cluster is None and not self._worth_workers(len(waiting), left, done, spent):
            index, started = waiting.pop(), time.perf_counter()
            outcome = job(index)
            left, done, spent = (
                left - seconds[index],
                done + seconds[index],
                spent + time.perf_counter() - started,
            )
            yield outcome
        if not waiting:
            return
        waiting.reverse()
        calls = (delayed(run_batch)(function, shared, batch(index), index) for index in waiting)
        if self.cluster is not None:
            parallel = _parallel(-1, self.cluster.backend(shared))
        elif can_fork():
            calls = (delayed(inherited)(index) for index in waiting)
            parallel = _parallel(min(self.n_jobs, len(waiting)), Forked(job))
        else:
            Pool._warm, parallel = True, _parallel(self.n_jobs, Spawned())
        outcomes = parallel(calls)
        try:
            for outcome in outcomes:
                yield outcome
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib remarks on the cancelled batches
                outcomes.close()

    def _worth_workers(self, batches: int, left: float, done: float, spent: float) -> bool:
        expected = left * spent / done if done else left / 2
        if self.n_jobs == 1 or batches == 1 or expected <= WARM_SECONDS:
            return False
        return Pool._warm or expected > COLD_SECONDS or (expected > FORK_SECONDS * self.n_jobs and can_fork())


def _parallel(n_jobs: int, backend: Any) -> Parallel:
    return Parallel(n_jobs, backend, return_as="generator_unordered", batch_size=1, pre_dispatch="3*n_jobs")
