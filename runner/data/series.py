"""Tell a series from independent rows by how it behaves, since a random split would flatter it.

The sign of a series is that a quick model's errors are alike from one row to the next, along a date or in the
order of the file.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from .dataset import Dataset, Rows
from .neighbours import Steps, correlation, find_sorting, goes_one_way, roughness
from .quick import (
    Floats,
    additive_design,
    are_kind,
    level_means,
    outcomes,
    rank_scores,
    residuals,
    sample_size,
    standardised,
)

_FEWEST_ROWS, _FEWEST_DATES = 40, 5
_STRETCHES = 8
#: The correlation of neighbours' errors that marks a series along a date, and in the order of the file. The
#: second is higher: it stops the run, and tables that were collected in batches show a little.
_ALONG_DATE, _IN_ORDER = 0.15, 0.45
#: Classes show less of the same dependence than a number does.
_IN_ORDER_CLASSES = 0.25
#: Errors with less than this share of the target's variance are rounding, or the quick model's own stiffness.
_TRACE = 1e-3
#: The latest rows, in which several series side by side are looked for.
_PANEL_ROWS = 30_000


@dataclass(frozen=True)
class RowOrder:
    """What the order of the file shows."""

    is_series: bool = False
    #: The columns that the file is sorted by, in blocks.
    keys: tuple[str, ...] = ()


def in_row_order(data: Dataset, ignored: Collection[str], others: dict[str, np.ndarray]) -> RowOrder:
    """The quick model does not see `ignored`. `others` are columns that the file may be sorted by."""
    if len(data.pool) < _FEWEST_ROWS:
        return RowOrder()
    rows, joined = _stretches(data.pool, sample_size(data))
    steps = joined & (np.diff(data.clusters_of(rows)) != 0)
    Y = outcomes(data, rows)
    design = additive_design(data, rows, _usable(data, ignored), Y)
    least = _IN_ORDER_CLASSES if data.classes else _IN_ORDER
    if _correlation(residuals(design, Y), Y, steps) < least:
        return RowOrder()

    names = [*(column.name for column in data.columns), *others]
    X = np.column_stack([data.X[rows], *(values[rows] for values in others.values())])
    numeric = np.r_[are_kind(data, "number", "date"), np.ones(len(others), dtype=bool)]
    sorting = find_sorting(X, numeric, data.y[rows], joined)
    keys, steps = tuple(names[j] for j in sorting.keys), steps & sorting.inside
    if not sorting.by_target:
        errors = residuals(sorting.take_out(design), sorting.take_out(Y))
        local = Y - level_means(np.r_[0, np.cumsum(~joined)], Y)
        return RowOrder(sorting.has_clock or _correlation(errors, local, steps) >= least / 3, keys)
    # A series of classes may stand in a few long runs, as a sorted file does. Then the features show it.
    numbers = standardised(data.X[rows][:, are_kind(data, "number")])
    if not data.classes or sorting.number is not None or numbers.shape[1] < 2 or steps.sum() < _FEWEST_ROWS:
        return RowOrder(False, keys)
    return RowOrder(bool(np.mean(roughness(sorting.take_out(numbers), steps) < 0.25) >= 0.5), keys)


def along_date(data: Dataset, dates: Floats, ignored: Collection[str]) -> float:
    """How strongly the rows with these dates form a series, or several side by side; 0 if they do not."""
    pool = data.pool[~np.isnan(dates[data.pool])]
    if (
        len(pool) < _FEWEST_ROWS
        or len(np.unique(dates[pool[:: len(pool) // _PANEL_ROWS + 1]])) < _FEWEST_DATES
    ):
        return 0.0
    # In a file that is not in the date's order, it may be a date of birth, and its trend is then no sign.
    trend_counts = goes_one_way(dates[pool], 0.1)
    rng = np.random.default_rng(0)
    pool = rng.permutation(pool[-10 * _PANEL_ROWS :])  # so that the file's order cannot speak for the date
    pool = pool[np.argsort(dates[pool])]
    orders = [(pool, None), *_side_by_side(data, pool[-_PANEL_ROWS:], dates)]
    usable = _usable(data, ignored) & ~are_kind(data, "date")
    best = max(_along(data, rows, key, dates, usable, trend_counts) for rows, key in orders)
    return best if best >= _ALONG_DATE else 0.0


def _along(
    data: Dataset, rows: Rows, key: int | None, dates: Floats, usable: np.ndarray, trend_counts: bool
) -> float:
    rows, steps = _stretches(rows, sample_size(data))
    steps &= np.diff(data.clusters_of(rows)) != 0
    Y = outcomes(data, rows)
    if key is not None:
        steps &= np.diff(data.X[rows, key]) == 0
    days = standardised(dates[rows, None])
    trend = np.column_stack([days, days**2, rank_scores(dates[rows])])
    design = additive_design(data, rows, usable, Y)
    if key is not None:
        Y, design, trend = (each - level_means(data.X[rows, key], each) for each in (Y, design, trend))
    errors = residuals(design if trend_counts else np.column_stack([design, trend]), Y)
    # Features that drift with the target, such as yesterday's value, leave no trace in the errors.
    return max(_correlation(errors, Y, steps), _correlation(residuals(trend, Y), Y, steps))


def _side_by_side(data: Dataset, rows: Rows, dates: Floats) -> list[tuple[Rows, int]]:
    """The rows by a column, such as the shop, and then by date, where the two together name a row."""
    day = np.cumsum(np.r_[False, np.diff(dates[rows]) != 0])
    if day[-1] > len(rows) / 2:
        return []
    head = data.X[rows[:2_000]]
    orders = []
    for j in np.flatnonzero(~are_kind(data, "date", "text") & (head % 1 == 0).all(axis=0))[:30]:
        if len(np.unique(day[:2_000] + 1j * head[:, j])) >= 0.9 * len(head):
            values = data.X[rows, j]
            if len(np.unique(values)) <= len(rows) / _FEWEST_DATES:
                orders.append((rows[np.argsort(values, kind="stable")], int(j)))
    return orders[:3]


def _stretches(rows: Rows, count: int) -> tuple[Rows, Steps]:
    """A sample in a few unbroken stretches, and which of its steps join true neighbours."""
    places = np.arange(min(len(rows), count))
    if len(rows) > count:
        length = count // _STRETCHES
        starts = np.linspace(0, len(rows) - length, _STRETCHES).astype(np.intp)
        places = (starts[:, None] + np.arange(length)).ravel()
    return rows[places], np.diff(places) == 1


def _usable(data: Dataset, ignored: Collection[str]) -> np.ndarray:
    return np.array([column.name not in ignored for column in data.columns], dtype=bool)


def _correlation(errors: Floats, Y: Floats, steps: Steps) -> float:
    return correlation(errors, steps) if np.square(errors).sum() > _TRACE * np.square(Y).sum() else 0.0
