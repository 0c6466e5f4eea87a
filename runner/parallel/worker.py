"""What surrounds every batch, wherever it runs."""

import pickle
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..errors import WorkerError
from .isolation import counted_warnings, one_thread

#: On a cluster's worker, the last shared object that it unpickled.
_opened: dict[str, Any] = {}
_opening = threading.Lock()


@dataclass(frozen=True)
class Outcome:
    index: int
    value: Any
    warnings: dict[str, int]
    #: The exception's own line and its traceback, if the batch raised.
    error: tuple[str, str] | None = None


def run_batch(function: Callable[[Any, Any], Any], shared: Any, batch: Any, index: int) -> Outcome:
    """Never raises for the batch's own fault, which would make joblib drop the other batches."""
    value = error = None
    with one_thread(), counted_warnings() as counts:
        try:
            value = function(shared, batch)
        except (Exception, SystemExit) as raised:
            error = (f"{type(raised).__name__}: {raised}", traceback.format_exc())
    return Outcome(index, value, dict(counts), error)


def run_sealed(work: bytes, shared: bytes, key: str, index: int) -> Outcome:
    """On a cluster: `work` is a pickled function and batch, and `key` names the pickled `shared`."""
    try:
        function, batch = pickle.loads(work)
        with _opening:
            if key not in _opened:
                _opened.clear()
                _opened[key] = pickle.loads(shared)
            opened = _opened[key]
    except Exception as error:
        raise WorkerError(
            f"A Dask worker cannot load its work ({type(error).__name__}: {error}). "
            "Install there the packages that the study uses here."
        ) from None
    return run_batch(function, opened, batch, index)
