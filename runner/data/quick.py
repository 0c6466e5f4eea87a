"""Quick models for the checks on loading: NumPy alone, on a bounded sample, all columns at once."""

import numpy as np
from numpy.typing import NDArray

from .dataset import Dataset, Rows

Floats = NDArray[np.float64]

_ROWS, _FEWEST_ROWS, _CELLS = 4_000, 400, 1_000_000
_MOST_COLUMNS = 16


def sample_size(data: Dataset) -> int:
    """How many rows a check may look at. A wide table gets fewer."""
    return int(np.clip(_CELLS // max(len(data.columns), 1), _FEWEST_ROWS, _ROWS))


def random_rows(rows: Rows, count: int) -> Rows:
    return np.random.default_rng(0).choice(rows, min(count, len(rows)), replace=False)


def balanced_rows(data: Dataset, rows: Rows, count: int) -> Rows:
    """Some of these rows, in random order. Classes get equal room, so that a rare one is not lost."""
    if not data.classes:
        return random_rows(rows, count)
    y, room = data.y[rows], max(count // len(data.classes), 20)
    picks = np.concatenate([random_rows(rows[y == label], room) for label in range(len(data.classes))])
    return np.random.default_rng(0).permutation(picks)


def are_kind(data: Dataset, *kinds: str) -> NDArray[np.bool_]:
    return np.array([column.kind in kinds for column in data.columns], dtype=bool)


def standardised(X: Floats) -> Floats:
    """Each column with mean 0 and variance 1, or 0 throughout if it is constant. A gap becomes 0."""
    known = ~np.isnan(X)
    Z = np.where(known, X, 0.0)
    Z /= np.maximum(np.abs(Z).max(axis=0), 1e-300)  # so that squares cannot overflow
    Z -= Z.sum(axis=0) / np.maximum(known.sum(axis=0), 1)
    Z *= known
    spread = np.sqrt(np.einsum("ij,ij->j", Z, Z) / len(Z))
    return Z / np.where(spread > 1e-12, spread, np.inf)


def rank_scores(values: np.ndarray) -> Floats:
    """The values in a bell shape that keeps their order, so that no wild one decides a check."""
    ordered = np.sort(values)
    share = (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (2 * len(values))
    return np.log(share / (1 - share))


def outcomes(data: Dataset, rows: Rows) -> Floats:
    """The target as centred columns: a number's scores, or a flag for each of the commonest classes."""
    y = data.y[rows]
    if data.classes:
        commonest = np.argsort(-np.bincount(y), kind="stable")[: min(len(data.classes) - 1, 3)]
        columns = (y[:, None] == commonest) * 1.0
    else:
        columns = rank_scores(y)[:, None]
    return columns - columns.mean(axis=0)


def level_means(levels: np.ndarray, values: Floats) -> Floats:
    """For each row, the means of `values` over the rows of its level."""
    level = np.unique(levels, return_inverse=True)[1]
    counts = np.bincount(level)
    sums = np.add.reduceat(values[np.argsort(level, kind="stable")], np.cumsum(counts) - counts)
    return (sums / counts[:, None])[level]


def residuals(design: Floats, Y: Floats) -> Floats:
    """What least squares on `design` leaves of `Y`."""
    design, Y = design - design.mean(axis=0), Y - Y.mean(axis=0)
    gram = design.T @ design + 1e-9 * len(Y) * np.eye(design.shape[1])
    return Y - design @ np.linalg.solve(gram, design.T @ Y)


def additive_design(data: Dataset, rows: Rows, usable: NDArray[np.bool_], Y: Floats) -> Floats:
    """The terms of an additive model of `Y`: powers of the numbers, and means for the categories.

    Only the terms that tell most are kept, one for every ten rows at most, so that the model cannot learn
    rows by heart, and its errors are much like held-out ones.
    """
    X = data.X[rows]
    Z = np.clip(standardised(X[:, usable & are_kind(data, "number", "date", "boolean")]), -4, 4)
    Z = Z[:, _telling(Z, Y, 3 * _MOST_COLUMNS)]
    few = np.array([len(column.levels) <= len(rows) / 5 for column in data.columns], dtype=bool)
    categories = np.flatnonzero(usable & few & are_kind(data, "category"))[: 3 * _MOST_COLUMNS]
    means = [level_means(X[:, j], Y) for j in categories]
    terms = standardised(np.column_stack([Z, Z * Z, Z * Z * Z, *means]))
    return terms[:, _telling(terms, Y, min(3 * _MOST_COLUMNS, len(rows) // 10))]


def _telling(Z: Floats, Y: Floats, count: int) -> Rows:
    return np.argsort(-np.square(Z.T @ Y).sum(axis=1), kind="stable")[:count]
