"""Signs that rows are not independent, which the names of the columns do not give."""

import numpy as np
from numpy.typing import NDArray

from .dataset import Column, Dataset, Finding, Rows

_ROWS = 4_000
_FEWEST_VALUES = 21
#: The pairs of rows that one value may contribute, so that a common value does not speak for all.
_PAIRS_A_VALUE = 3


def names_clusters(column: Column, values: np.ndarray, data: Dataset) -> bool:
    """Whether a column acts as an identifier of things with several rows each, whatever it is called.

    Then rows that share a value agree on the target, and rows with neighbouring values do not. A measurement
    gives about the same agreement in both. Words have no order, so their rows must all but always agree.
    """
    if column.kind not in ("number", "category") or (values[:64] % 1 > 0).any():
        return False
    x = values[data.pool]
    known = ~np.isnan(x) & (x != len(column.levels) if column.is_coded else True)
    sample = x[known][:: len(x) // _ROWS + 1]
    counts = np.unique(sample, return_counts=True)[1]
    if len(counts) < _FEWEST_VALUES or counts.max() > len(sample) / 5 or (sample % 1 > 0).any():
        return False
    if len(counts) <= len(data.classes):  # the classes under other names are a give-away
        return False
    # All the rows of the lowest values, since a sample of rows would hold few of any one.
    lowest = np.sort(sample)[min(len(sample) * _ROWS // len(x), len(sample) - 1)]
    rows = data.pool[known & (x <= max(lowest, np.unique(sample)[_FEWEST_VALUES - 1]))]
    rows = np.random.default_rng(0).choice(rows, min(len(rows), 4 * _ROWS), replace=False)
    rows = rows[np.argsort(values[rows], kind="stable")]
    within, between, at_random = _disagreements(values[rows], rows, data)
    if min(len(within), len(between)) < _FEWEST_VALUES - 1 or np.count_nonzero(between) < 10:
        return False
    error = np.r_[within, between].std() * np.sqrt(1 / len(within) + 1 / len(between))
    inside, across = within.mean(), between.mean()
    share = 0.1 if column.is_coded else 0.5
    return bool(inside <= share * across and across >= at_random / 2 and across - inside > 5 * error)


def _disagreements(x: np.ndarray, rows: Rows, data: Dataset) -> tuple[np.ndarray, np.ndarray, float]:
    """Of rows sorted by `x`: between neighbours that share a value, that do not, and of any two rows."""
    _, first, level, counts = np.unique(x, return_index=True, return_inverse=True, return_counts=True)
    repeated = counts[level] > 1
    if repeated.mean() < 0.5:
        return np.empty(0), np.empty(0), 0.0
    y, units = data.y[rows], data.units_of(rows)
    if data.classes:
        gaps, at_random = (np.diff(y) != 0) * 1.0, 1 - np.sum((np.bincount(y) / len(y)) ** 2)
    else:
        ranks = np.searchsorted(np.sort(y), y) / len(y)
        gaps, at_random = np.diff(ranks) ** 2, 2 * ranks.var()
    usable = (units[1:] != units[:-1]) & repeated[1:] & repeated[:-1]
    place = (np.arange(len(x)) - first[level])[1:]
    return gaps[usable & (place > 0) & (place <= _PAIRS_A_VALUE)], gaps[usable & (place == 0)], at_random


def alike_neighbours(data: Dataset) -> list[Finding]:
    """A warning where each row all but repeats the one before it, and no sorting explains that."""
    rows = data.pool[:_ROWS]
    numbers = np.flatnonzero([column.kind == "number" for column in data.columns])
    if data.group or data.time or len(rows) < 100 or len(numbers) < 2:
        return []
    X, y = data.X[np.ix_(rows, numbers)], data.y[rows].astype(float)
    apart = np.diff(data.units_of(rows)) != 0
    if not apart.any() or _roughness(y[:, None], apart)[0] > 0.5 or is_sorted(X).any():
        return []
    if data.classes:  # a file that is sorted by class has alike neighbours for that reason
        for label in np.unique(y):
            X[y == label] = _centred(X[y == label])
    elif is_sorted(y[:, None])[0]:
        return []
    if np.mean(_roughness(X, apart) < 0.25) < 0.5:
        return []
    text = (
        "Neighbouring rows are much alike, as in a series or in repeated measurements, so a random split "
        "flatters the scores. Name the time in data.time, or what the rows share in data.group."
    )
    return [Finding("alike_neighbours", text, "warning")]


def is_sorted(X: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which columns rise, or fall, all the way."""
    steps = np.diff(X, axis=0)
    return (steps > 0).any(axis=0) != (steps < 0).any(axis=0)


def _roughness(X: NDArray[np.float64], apart: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Von Neumann's ratio, halved: 1 for rows in random order, and near 0 for a smooth series."""
    centred = _centred(X)
    variance = centred.var(axis=0)
    steps = np.mean(np.diff(centred, axis=0)[apart] ** 2, axis=0) / 2
    return np.divide(steps, variance, out=np.ones_like(steps), where=variance > 0)


def _centred(X: NDArray[np.float64]) -> NDArray[np.float64]:
    """With 0 where a number is missing."""
    known = ~np.isnan(X)
    return np.where(known, X - np.nansum(X, axis=0) / np.maximum(known.sum(axis=0), 1), 0)
