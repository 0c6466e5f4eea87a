"""Python's warnings and the number of BLAS threads belong to the whole process, which runs may share.

So the first run to start changes them, the last to end puts them back, and a warning goes to the batch
whose thread raised it.
"""

import sys
import threading
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Any

from threadpoolctl import ThreadpoolController

_counts: ContextVar[Counter[str] | None] = ContextVar("counts", default=None)
_lock, _changes, _holders = threading.RLock(), ExitStack(), 0


@contextmanager
def one_thread() -> Iterator[None]:
    """The number of BLAS threads changes a result's last bits, so it is one everywhere."""
    # The second limit serves OpenMP, which keeps one for each thread, and any library loaded since the first.
    with process_held(), _libraries().limit(limits=1):
        yield


@contextmanager
def process_held() -> Iterator[None]:
    global _holders
    with _lock:
        if not _holders:
            _changes.callback(_libraries().select(user_api="blas").limit(limits=1).restore_original_limits)
            _free_limits()
            _changes.enter_context(warnings.catch_warnings())
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _changes.close()
                _free_limits()


@contextmanager
def counted_warnings() -> Iterator[Counter[str]]:
    """Count this thread's warnings by their first line, in place of showing them."""
    counts: Counter[str] = Counter()
    with process_held():
        with _lock:
            warnings.simplefilter("always", _Counted)
            if getattr(warnings.showwarning, "func", None) is not _count_or_show:
                warnings.showwarning = partial(_count_or_show, warnings.showwarning)
        token = _counts.set(counts)
        try:
            yield counts
        finally:
            _counts.reset(token)


def end_openmp_threads() -> None:
    """Before a fork: a copy would wait for ever on the idle threads of its parent. They restart on demand."""
    for library in _libraries().select(user_api="openmp").lib_controllers:
        if library.prefix == "libgomp" and hasattr(library.dynlib, "omp_pause_resource_all"):
            library.dynlib.omp_pause_resource_all(1)


class _WhileCounting(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _counts.get() is not None


class _Counted(Warning, metaclass=_WhileCounting):
    """As a filter's category, it matches every warning of a thread that counts them, and no other."""


def _count_or_show(show: Any, message: Warning | str, category: type[Warning], *place: Any) -> None:
    if (counts := _counts.get()) is None:
        show(message, category, *place)
    else:
        first_line = str(message).strip().partition("\n")[0][:200]
        counts[f"{category.__name__}: {first_line}"] += 1


def _free_limits() -> None:
    """Once a thread has set OpenBLAS's limit, threadpoolctl heeds no other until that one leaves a block."""
    with _libraries().limit():
        pass


def _libraries() -> ThreadpoolController:
    return _controller(len(sys.modules))


@lru_cache(maxsize=1)
def _controller(n_modules: int) -> ThreadpoolController:
    """Finding the loaded libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()
