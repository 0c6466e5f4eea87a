"""Progress and time left on stderr: a bar on a terminal, and a line now and then in a log."""

import multiprocessing
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

BAR_SECONDS, LINE_SECONDS = 0.1, 10.0

Advance = Callable[[float], None]


@contextmanager
def progress(label: str, total: float, *, show: bool = True) -> Iterator[Advance]:
    if not show or total <= 0:
        yield lambda amount: None
    elif sys.stderr.isatty() and multiprocessing.parent_process() is None:  # workers would fight over the bar
        with _bar(label, total) as advance:
            yield advance
    else:
        yield _lines(label, total)


@contextmanager
def _bar(label: str, total: float) -> Iterator[Advance]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    name = TextColumn("{task.description}", markup=False)
    columns = (name, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left")
    # Its own refreshing would take a thread, and a process with threads cannot fork its workers.
    bar = Progress(
        *columns, console=Console(stderr=True), transient=True, speed_estimate_period=600, auto_refresh=False
    )
    shown = time.monotonic()

    def advance(amount: float) -> None:
        nonlocal shown
        if refresh := time.monotonic() - shown >= BAR_SECONDS:
            shown = time.monotonic()
        bar.update(task, advance=amount, refresh=refresh)

    with bar:
        task = bar.add_task(label, total=total)
        yield advance


def _lines(label: str, total: float) -> Advance:
    started = shown = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, shown
        done, now = done + amount, time.monotonic()
        if now - shown >= LINE_SECONDS:
            shown, left = now, timedelta(seconds=round((now - started) * max(total - done, 0) / done))
            print(f"{label}: {done / total:.0%}, {left} left", file=sys.stderr)

    return advance
