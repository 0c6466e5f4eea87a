"""What surrounds every batch, wherever it runs."""

import sys
import traceback
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from threadpoolctl import ThreadpoolController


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
    with one_thread(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            value = function(shared, batch)
        except (Exception, SystemExit) as raised:
            error = (f"{type(raised).__name__}: {raised}", traceback.format_exc())
    seen = Counter(f"{each.category.__name__}: {_first_line(each.message)}" for each in caught)
    return Outcome(index, value, dict(seen), error)


def one_thread() -> AbstractContextManager[Any]:
    """The number of BLAS threads changes a result's last bits, so it is one everywhere."""
    return _controller(len(sys.modules)).limit(limits=1)


@lru_cache(maxsize=1)
def _controller(n_modules: int) -> ThreadpoolController:
    """Finding the loaded libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def _first_line(message: object) -> str:
    return str(message).strip().partition("\n")[0][:200]
