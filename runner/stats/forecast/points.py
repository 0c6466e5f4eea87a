"""Check the points of a learning curve, and put them in order."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError
from ..metrics import Metric

#: Noise may carry a score a little out of its range; this share of the range is let through.
SLACK = 0.1


def tidy_points(
    sizes: ArrayLike, scores: ArrayLike, errors: ArrayLike | None, metric: Metric
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """The distinct sizes in rising order, the mean score at each, and the standard error of that mean."""
    sizes = _column("sizes", sizes)
    _refuse("sizes", sizes, sizes <= 0, "is not positive. Give the number of training rows or groups.")
    scores = _column("scores", scores, len(sizes))
    span = metric.high - metric.low
    slack = SLACK * (span if math.isfinite(span) else np.median(np.abs(scores)))
    _refuse(
        "scores",
        scores,
        (scores < metric.low - slack) | (scores > metric.high + slack),
        f"is outside the range of {metric.name}, {metric.low:g} to {metric.high:g}. "
        "Set metric to what the scores measure, and give shares, not percentages.",
    )
    distinct, index, counts = np.unique(sizes, return_inverse=True, return_counts=True)
    if errors is not None:
        errors = _column("errors", errors, len(sizes))
        _refuse("errors", errors, errors < 0, "is negative. Give standard errors.")
        errors = np.sqrt(np.bincount(index, errors**2)) / counts
    return distinct, (np.bincount(index, scores) / counts).clip(metric.low, metric.high), errors


def check_size(name: str, size: object) -> float:
    if not isinstance(size, Real) or not 0 < float(size) < math.inf:
        raise InputError(f"{name}: {size!r} is not a training size. Give one positive number.")
    return float(size)


def check_level(level: object) -> None:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise InputError(f"level: {level!r} is not between 0 and 1. For a 95% band, give 0.95.")


def _column(name: str, values: ArrayLike, length: int | None = None) -> np.ndarray:
    try:
        column = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: {error}. Give a list of numbers.") from None
    if column.ndim != 1 or not column.size:
        raise InputError(f"{name}: got shape {column.shape}. Give a flat list with a number for each point.")
    if length not in (None, len(column)):
        raise InputError(f"{name}: there are {len(column)} for {length} sizes. Give one for each size.")
    _refuse(name, column, ~np.isfinite(column), "is not a finite number. Leave that point out.")
    return column


def _refuse(name: str, column: np.ndarray, wrong: np.ndarray, complaint: str) -> None:
    if wrong.any():
        first = wrong.argmax()
        raise InputError(f"{name}[{first}]: {column[first]:g} {complaint}")
