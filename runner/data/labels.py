"""Columns whose values act as labels or as identifiers, whatever they are called."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from ..read.identifiers import names_measure
from .dataset import Column, Dataset, Rows, no_rows
from .neighbours import roughness
from .quick import are_kind, random_rows, rank_scores, sample_size

Act = Literal["feature", "label", "identifier"]

_ROWS = 4_000
_FEWEST_VALUES = 21
#: The pairs of rows that one value may contribute, so that a common value does not speak for all.
_PAIRS_A_VALUE = 3


def labels_among(data: Dataset) -> Iterator[tuple[Column, Act]]:
    """The features that act as labels or identifiers."""
    for j in _suspects(data):
        if (act := _acts_as(data.columns[j], data.X[:, j], data)) != "feature":
            yield data.columns[j], act


def _suspects(data: Dataset) -> Rows:
    """The columns of many whole values that a sample does not clear."""
    rows = random_rows(data.pool, sample_size(data))
    X = data.X[rows]
    whole = np.flatnonzero(are_kind(data, "number", "category") & ~(X[:64] % 1 > 0).any(axis=0))
    order = np.argsort(X.T[whole])
    moves = np.diff(np.take_along_axis(X.T[whole], order, axis=1))
    same, apart = moves == 0, moves > 0
    y = data.y[rows] if data.classes else rank_scores(data.y[rows])
    gaps = np.diff(y[order]) != 0 if data.classes else np.diff(y[order]) ** 2
    at_random = 1 - np.sum((np.bincount(y) / len(y)) ** 2) if data.classes else 2 * y.var()
    agree = (gaps * same).sum(axis=1) <= 0.75 * at_random * same.sum(axis=1)
    unsettled = (len(rows) < len(data.pool)) & (at_random * same.sum(axis=1) < 50)
    return whole[(apart.sum(axis=1) >= _FEWEST_VALUES - 1) & (agree | unsettled)]


def _acts_as(column: Column, values: np.ndarray, data: Dataset) -> Act:
    """What a column of many repeated values does, whatever it is called.

    Rows that share a label agree on the target, and rows with neighbouring labels do not, whereas a
    measurement gives about the same agreement in both. A label may be a district's or a patient's. It is
    taken for an identifier if it fixes the target, or if its rows are alike in other measurements too.
    """
    rows = _sorted_sample(column, values, data)
    within, between = _neighbours(values[rows], data.clusters_of(rows))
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
    others = [j for j in np.flatnonzero(are_kind(data, "number")) if data.columns[j] is not column]
    alike = roughness(data.X[rows][:, others], within) < 0.5
    return "identifier" if inside <= across / 100 or 2 * alike.sum() >= max(len(alike), 1) else "label"


def _sorted_sample(column: Column, values: np.ndarray, data: Dataset) -> Rows:
    """Rows in the order of their values, and else at random; none unless the column could be a label."""
    if names_measure(column.name):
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


def _neighbours(x: np.ndarray, clusters: Rows) -> tuple[Rows, Rows]:
    """The steps along sorted `x` that stay on a value, and those that lead to the next repeated one."""
    _, first, level, counts = np.unique(x, return_index=True, return_inverse=True, return_counts=True)
    repeated = counts[level] > 1
    if 2 * repeated.sum() <= len(x):
        return no_rows(), no_rows()
    usable = (clusters[1:] != clusters[:-1]) & repeated[1:] & repeated[:-1]
    place = (np.arange(len(x)) - first[level])[1:]
    within = usable & (place > 0) & (place <= _PAIRS_A_VALUE)
    return np.flatnonzero(within), np.flatnonzero(usable & (place == 0))
