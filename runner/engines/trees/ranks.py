"""Columns as ranks, which is how the grower reads them. A table is sorted once, for all its samples."""

import weakref
from typing import NamedTuple

import numpy as np

from ...data.dataset import Rows
from .compiling import compiled

#: A sample with less than this share of a table that has not been sorted yet is sorted by itself.
_WORTH_SORTING = 1 / 16


class Sorted(NamedTuple):
    """Each cell's position among its column's distinct values. NaN comes last."""

    #: Columns by rows.
    ranks: np.ndarray
    #: The columns' distinct values, end to end, and where each column's start.
    values: np.ndarray
    first_value: np.ndarray


class Ranked(NamedTuple):
    """A training sample: the fields of `Sorted`, and the features that a tree draws from."""

    ranks: np.ndarray
    values: np.ndarray
    first_value: np.ndarray
    is_category: np.ndarray
    #: A number is one feature. A category is one for each of its levels, as it is when one-hot encoded.
    feature_column: np.ndarray
    feature_level: np.ndarray


_tables: dict[int, Sorted] = {}


def sort(X: np.ndarray) -> Sorted:
    columns = np.ascontiguousarray(X.T, dtype=np.float64)
    ranks, first_value = np.empty(columns.shape, np.uint32), np.zeros(len(columns) + 1, np.int64)
    values = np.empty(columns.size)
    _number_values(_frozen(columns), np.argsort(columns, axis=1), Sorted(ranks, values, first_value))
    return Sorted(ranks, values[: first_value[-1]].copy(), first_value)


def sort_table(X: np.ndarray) -> Sorted:
    """`sort(X)`, remembered for as long as X lives. X becomes read-only, so that the two cannot part."""
    if id(X) not in _tables:
        X.flags.writeable = False
        _tables[id(X)] = sort(X)
        weakref.finalize(X, _tables.pop, id(X), None)
    return _tables[id(X)]


def sort_sample(X: np.ndarray, rows: Rows, columns: np.ndarray, fills: np.ndarray) -> Sorted:
    """What `sort` gives for these rows and columns of a table, with `fills` in place of NaN."""
    if id(X) in _tables or len(rows) >= _WORTH_SORTING * len(X):
        table = sort_table(X)
    else:
        table, rows = sort(X[rows]), np.arange(len(rows))
    ranks, first_value = np.empty((len(columns), len(rows)), np.uint32), np.zeros(len(columns) + 1, np.int64)
    values, room = np.empty(ranks.size), np.empty(table.ranks.shape[1], np.uint32)
    _narrow(table, rows.astype(np.uint32), columns, fills, room, Sorted(ranks, values, first_value))
    return Sorted(ranks, values[: first_value[-1]], first_value)


def join(left: Sorted, right: Sorted) -> Sorted:
    first_value = np.concatenate([left.first_value[:-1], len(left.values) + right.first_value])
    return Sorted(np.vstack([left.ranks, right.ranks]), np.hstack([left.values, right.values]), first_value)


def with_features(sample: Sorted, is_category: np.ndarray) -> Ranked:
    counts = np.where(is_category, np.diff(sample.first_value), 1)
    column = np.repeat(np.arange(len(counts)), counts)
    level = np.arange(len(column)) - (np.cumsum(counts) - counts)[column]
    return Ranked(*sample, is_category, column.astype(np.uint32), level.astype(np.uint32))


def _frozen(array: np.ndarray) -> np.ndarray:
    """numba would compile once more for an array that can be written."""
    view = array.view()
    view.flags.writeable = False
    return view


@compiled
def _number_values(columns: np.ndarray, order: np.ndarray, out: Sorted) -> None:
    count = 0
    for column in range(len(columns)):
        for i in range(order.shape[1]):
            value = columns[column, order[column, i]]
            if i == 0 or not (value == out.values[count - 1] or np.isnan(out.values[count - 1])):
                out.values[count] = value
                count += 1
            out.ranks[column, order[column, i]] = count - 1 - out.first_value[column]
        out.first_value[column + 1] = count


@compiled
def _narrow(
    table: Sorted, rows: np.ndarray, columns: np.ndarray, fills: np.ndarray, new_rank: np.ndarray, out: Sorted
) -> None:
    """Number anew the values that these rows hold."""
    for j in range(len(columns)):
        ranks = table.ranks[columns[j]]
        values = table.values[table.first_value[columns[j]] : table.first_value[columns[j] + 1]]
        for rank in range(len(values)):
            new_rank[rank] = 0
        for row in rows:
            new_rank[ranks[row]] = 1
        held, count, last = out.values[out.first_value[j] :], 0, len(values) - 1
        has_gaps = np.isnan(values[last]) and new_rank[last] == 1
        fill_rank = -1
        for rank in range(len(values)):
            if has_gaps and fill_rank < 0 and new_rank[rank] and not values[rank] < fills[j]:
                held[count], fill_rank = fills[j], count
                count += values[rank] != fills[j]
            if new_rank[rank] and not np.isnan(values[rank]):
                held[count], new_rank[rank] = values[rank], count
                count += 1
        if has_gaps:
            new_rank[last] = fill_rank
        for i in range(len(rows)):
            out.ranks[j, i] = new_rank[ranks[rows[i]]]
        out.first_value[j + 1] = out.first_value[j] + count
