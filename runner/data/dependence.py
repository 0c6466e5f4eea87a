"""Signs that rows are not independent, which the names of the columns do not give."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ..read.finding import Finding
from ..read.identifiers import names_measure
from .dataset import Column, Dataset, Rows, no_rows

_ROWS = 4_000
_FEWEST_VALUES = 21
#: The pairs of rows that one value may contribute, so that a common value does not speak for all.
_PAIRS_A_VALUE = 3


def acts_as(column: Column, values: np.ndarray, data: Dataset) -> Literal["feature", "label", "identifier"]:
    """What a column of many repeated values does, whatever it is called.

    Rows that share a label agree on the target, and rows with neighbouring labels do not, whereas a
    measurement gives about the same agreement in both. A label may be a district's or a patient's. It is
    taken for an identifier if it fixes the target, or if its rows are alike in other measurements too.
    """
    rows = _sorted_sample(column, values, data)
    within, between = _neighbours(values[rows], data.units_of(rows))
    if min(len(within), len(between)) < _FEWEST_VALUES - 1:
        return "feature"
    y = data.y[rows]
    if data.classes:
        gaps, at_random = (np.diff(y) != 0) * 1.0, 1 - np.sum((np.bincount(y) / len(y)) ** 2)
    else:
        ranks = np.searchsorted(np.sort(y), y) / len(y)
        gaps, at_random = np.diff(ranks) ** 2, 2 * ranks.var()
    inside, across = gaps[within].mean(), gaps[between].mean()
    error = gaps[np.r_[within, between]].std() * np.sqrt(1 / len(within) + 1 / len(between))
    if np.count_nonzero(gaps[between]) < 10 or across < max(2 * inside, at_random / 2, inside + 5 * error):
        return "feature"
    others = [j for j in _numbers(data) if data.columns[j] is not column]
    alike = _roughness(data.X[rows][:, others], within) < 0.5
    return "identifier" if inside <= across / 100 or 2 * alike.sum() >= max(len(alike), 1) else "label"


def _sorted_sample(column: Column, values: np.ndarray, data: Dataset) -> Rows:
    """Rows in the order of their values, and else at random; none unless the column could be a label."""
    if column.kind not in ("number", "category") or (values[:64] % 1 > 0).any() or names_measure(column.name):
        return no_rows()
    x = values[data.pool]
    known = x != len(column.levels) if column.is_coded else ~np.isnan(x)
    sample = np.sort(x[known][:: len(x) // _ROWS + 1])
    distinct, counts = np.unique(sample, return_counts=True)
    few = len(distinct) < max(_FEWEST_VALUES, len(data.classes) + 1)  # the classes renamed are a give-away
    if few or counts.max() > len(sample) / 5 or (distinct % 1 > 0).any():
        return no_rows()
    # All the rows of the lowest values, since a sample of rows would hold few of any one.
    highest = max(sample[min(len(sample) * _ROWS // len(x), len(sample) - 1)], distinct[_FEWEST_VALUES - 1])
    rows = data.pool[known & (x <= highest)]
    rows = np.random.default_rng(0).choice(rows, min(len(rows), 4 * _ROWS), replace=False)
    return rows[np.argsort(values[rows], kind="stable")]


def _neighbours(x: np.ndarray, units: Rows) -> tuple[Rows, Rows]:
    """The steps along sorted `x` that stay on a value, and those that lead to the next repeated one."""
    _, first, level, counts = np.unique(x, return_index=True, return_inverse=True, return_counts=True)
    repeated = counts[level] > 1
    if 2 * repeated.sum() <= len(x):
        return no_rows(), no_rows()
    usable = (units[1:] != units[:-1]) & repeated[1:] & repeated[:-1]
    place = (np.arange(len(x)) - first[level])[1:]
    within = usable & (place > 0) & (place <= _PAIRS_A_VALUE)
    return np.flatnonzero(within), np.flatnonzero(usable & (place == 0))


def _numbers(data: Dataset) -> Rows:
    return np.flatnonzero([column.kind == "number" for column in data.columns])


def alike_neighbours(data: Dataset) -> list[Finding]:
    """A warning where each row all but repeats the one before it, and no sorting explains that."""
    rows = data.pool[:_ROWS]
    numbers = _numbers(data)
    if data.group or data.time or len(rows) < 100 or len(numbers) < 2:
        return []
    X, y = data.X[np.ix_(rows, numbers)], data.y[rows].astype(float)
    apart = np.flatnonzero(np.diff(data.units_of(rows)))
    if not len(apart) or _roughness(y[:, None], apart)[0] > 0.5 or is_sorted(X).any():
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


def _roughness(X: NDArray[np.float64], steps: Rows) -> NDArray[np.float64]:
    """Half von Neumann's ratio, over these steps: 1 for rows in random order, near 0 for a smooth series."""
    centred = _centred(X)
    variance = centred.var(axis=0)
    local = np.mean((centred[steps + 1] - centred[steps]) ** 2, axis=0) / 2
    return np.divide(local, variance, out=np.ones_like(local), where=variance > 0)


def _centred(X: NDArray[np.float64]) -> NDArray[np.float64]:
    """With 0 where a number is missing."""
    known = ~np.isnan(X)
    return np.where(known, X - np.nansum(X, axis=0) / np.maximum(known.sum(axis=0), 1), 0)
