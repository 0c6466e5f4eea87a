"""A second process that gets ready for a command's last step while the first is still importing.

Imports use one core and take most of a small run's time. Whatever goes wrong with the second process, the
first does the step itself.
"""

import multiprocessing
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, wraps
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import ParamSpec

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class _Standby:
    process: BaseProcess
    pipe: Connection


#: The process that may still start one. Only the command allows it, since it lives until the program ends.
_allowed: int | None = None
#: By the id of the process that started it, which forked workers do not share.
_started: dict[int, _Standby] = {}


def allow() -> None:
    global _allowed
    _allowed = os.getpid()


def start(get_ready: Callable[[], None]) -> None:
    from .backends import can_fork, fork

    global _allowed
    if _allowed == os.getpid() and can_fork():
        _allowed, (pipe, its_end) = None, multiprocessing.Pipe()
        with its_end:
            _started[os.getpid()] = _Standby(fork(partial(_serve, get_ready, its_end), daemon=True), pipe)


def delegated(step: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Have the second process do this step, if there is one. Doing it twice must do no harm."""

    @wraps(step)
    def call(*args: Arguments.args, **options: Arguments.kwargs) -> None:
        if not _done_there(partial(call, *args, **options)):
            step(*args, **options)

    return call


def _done_there(step: Callable[[], None]) -> bool:
    if (standby := _started.pop(os.getpid(), None)) is None:
        return False
    try:
        with suppress(Exception):
            standby.pipe.send(step)
            standby.pipe.recv()
            _started[os.getpid()] = standby
    finally:
        if not (done := os.getpid() in _started):
            standby.process.kill()
    return done


def _serve(get_ready: Callable[[], None], pipe: Connection) -> None:
    """It ends in silence at the first fault, which the first process then meets and reports."""
    with suppress(Exception):
        get_ready()
        while True:
            pipe.send(pipe.recv()())
