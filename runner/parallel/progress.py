"""Progress and time left on stderr: a bar on a terminal, and a line now and then in a log."""

import math
import multiprocessing
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from datetime import timedelta

from ..errors import notify

REFRESH_SECONDS = 0.1
#: In a log, the wait for a run's first line, and for each later one.
FIRST_SECONDS, LINE_SECONDS = 1.0, 10.0

Advance = Callable[[float], None]

_shown: ContextVar[Advance] = ContextVar("shown", default=lambda amount: None)


class Pace:
    """When a log's next line is due. A run's stages share one, so that many short ones are not silent."""

    def __init__(self) -> None:
        self._due = time.monotonic() + FIRST_SECONDS

    def is_due(self, delay: float) -> bool:
        if due := time.monotonic() >= self._due + delay:
            self._due = time.monotonic() + LINE_SECONDS
        return due


@contextmanager
def progress(label: str, total: float, *, show: bool = True, pace: Pace | None = None) -> Iterator[Advance]:
    if not show or total <= 0:
        yield lambda amount: None
        return
    with (
        _bar(label, total) if _on_terminal() else nullcontext(_lines(label, total, pace or Pace())) as advance
    ):
        outer = _shown.get()
        _shown.set(advance)
        try:
            yield advance
        finally:
            _shown.set(outer)


def refresh() -> None:
    """Show that time passes, although no batch has ended."""
    _shown.get()(0)


@contextmanager
def refreshing() -> Iterator[None]:
    """Refresh while this thread waits for workers. Start those first: a process with threads cannot fork."""
    advance, ended = _shown.get(), threading.Event()

    def tick() -> None:
        while not ended.wait(REFRESH_SECONDS * 5):
            advance(0)

    thread = threading.Thread(target=tick, name="errbar", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def roughly(seconds: float) -> str:
    """An estimated time in words, no more exact than it is."""
    for unit, length, below in (("seconds", 1, 90), ("minutes", 60, 90), ("hours", 3600, 48)):
        if (count := seconds / length) < below:
            rounded = round(count) if count < 15 else 5 * round(count / 5)
            return f"about {rounded} {unit}" if rounded > 1 else "a second or so"
    return f"about {seconds / 86400:,.0f} days"


def _on_terminal() -> bool:
    with suppress(AttributeError, ValueError):  # stderr may be closed
        return (
            sys.stderr.isatty() and not multiprocessing.parent_process()
        )  # workers would fight over the bar
    return False


@contextmanager
def _bar(label: str, total: float) -> Iterator[Advance]:
    from rich import progress as bars
    from rich.console import Console

    name = bars.TextColumn("{task.description}", markup=False)
    times = (bars.TimeElapsedColumn(), "so far,", bars.TimeRemainingColumn(), "left")
    columns = (name, bars.BarColumn(), bars.TaskProgressColumn(), *times)
    # Its own refreshing would take a thread, and a process with threads cannot fork its workers.
    bar = bars.Progress(
        *columns, console=Console(stderr=True), transient=True, speed_estimate_period=600, auto_refresh=False
    )
    shown = time.monotonic()

    def advance(amount: float) -> None:
        nonlocal shown
        if refresh := time.monotonic() - shown >= REFRESH_SECONDS:
            shown = time.monotonic()
        bar.update(task, advance=amount, refresh=refresh)

    with bar:
        task = bar.add_task(label, total=total)
        yield advance


def _lines(label: str, total: float, pace: Pace) -> Advance:
    started, done, lock = time.monotonic(), 0.0, threading.Lock()

    def advance(amount: float) -> None:
        nonlocal done
        with lock:
            done, spent = done + amount, time.monotonic() - started
            left = spent * max(total - done, 0) / done if done else math.inf
            # A stage that has just begun, or is about to end, speaks only if the silence has grown long.
            if pace.is_due(delay=0 if spent >= 0.5 and left >= 2 else 2):
                rest = f", {_clock(left)} left" if done else ""
                notify(f"{label}: {done / total:.0%}, {_clock(spent)} so far{rest}")

    return advance


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
