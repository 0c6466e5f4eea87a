"""Ctrl-C, and SIGTERM as schedulers and `kill` send it, end a run at once and cleanly."""

import contextvars
import ctypes
import multiprocessing
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import TypeVar

from . import progress

Value = TypeVar("Value")


@contextmanager
def sigterm_interrupts() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def attentively(work: Callable[[], Value]) -> Value:
    """`work()`, on a thread of its own, so that this one can show progress and answer a signal.

    Python handles signals only between its own instructions, and one compiled fit may take many minutes.
    """
    # A worker leaves signals to its parent, and a debugger or profiler follows only the thread it began in.
    if multiprocessing.parent_process() or sys.gettrace() or sys.getprofile():
        return work()
    result: Future[Value] = Future()

    def deliver() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    thread = threading.Thread(
        target=contextvars.copy_context().run, args=[deliver], name="errbar", daemon=True
    )
    try:
        thread.start()
        while not _settled(result, progress.REFRESH_SECONDS):
            progress.refresh()
    except BaseException:
        # The work ends at its next Python instruction. A compiled call runs on unheeded until it returns.
        stop = ctypes.py_object(KeyboardInterrupt)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), stop)
        if not _settled(result, 0.3):
            _exit_without_unloading()
        raise
    thread.join()
    return result.result()


def _exit_without_unloading() -> None:
    """Python's own exit ends in the unloading of OpenBLAS, which would crash a fit that still runs."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "on_exit"):
        libc.on_exit(libc["_exit"], None)


def _settled(future: Future, seconds: float) -> bool:
    return bool(wait([future], seconds).done)
