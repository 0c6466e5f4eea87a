"""A few columns that together predict held-out rows all but perfectly, as the parts of a total do."""

import numpy as np

from ..read.finding import Finding
from ..read.words import listed, quoted
from ..stats.metrics.ranking import auc
from .dataset import Dataset, Rows
from .quick import Floats, are_kind, residuals, standardised

#: The held-out R², and AUC, that count as all but perfect.
_R2, _AUC = 0.995, 0.999
_MOST_TERMS, _MOST_FOR_CLASSES = 20, 5
_FEWEST_ROWS = 15


def perfect_columns(data: Dataset, rows: Rows) -> tuple[list[str], list[Finding]]:
    """The columns, if there are such, and the warning. `rows` are a sample in random order."""
    numbers = np.flatnonzero(are_kind(data, "number", "date", "boolean"))
    if len(rows) < 2 * _FEWEST_ROWS or len(numbers) < 2 or data.task == "multiclass":
        return [], []
    X, y = data.X[rows][:, numbers], data.y[rows].astype(float)
    clusters = np.unique(data.clusters_of(rows), return_inverse=True)[1]
    train = np.random.default_rng(0).permutation(clusters.max() + 1)[clusters] % 2 == 0
    if data.classes:
        chosen, score = _by_a_threshold(X, y, train)
        how = f"a held-out AUC of {score:.3f}"
    else:
        chosen, score = _by_a_sum(X, y, train)
        if not chosen and np.mean(y > 0) > 0.9:  # a product or a ratio is a sum of logarithms
            chosen, score = _by_a_sum(_logarithms(X), _logarithms(y), train)
        how = f"{score:.1%} of the variation in held-out rows"
    names = [data.columns[j].name for j in numbers[sorted(chosen)]]
    if len(names) < 2:  # one column is a give-away
        return [], []
    text = (
        f"{listed(names)} together predict {quoted(data.target)} all but perfectly ({how}), as if it were "
        "worked out from them. If they would not be known when a prediction is needed, add them to data.drop."
    )
    return names, [Finding("near_perfect", text, "warning")]


def _logarithms(values: Floats) -> Floats:
    return np.log(np.where(values > 0, values, np.nan))


def _by_a_sum(X: Floats, y: Floats, train: np.ndarray) -> tuple[list[int], float]:
    known = ~np.isnan(y)
    X, y, train = X[known], standardised(y[known, None])[:, 0], train[known]
    if min(train.sum(), (~train).sum()) < _FEWEST_ROWS:
        return [], 0.0
    chosen = _forward(standardised(X[train]), y[train], min(_MOST_TERMS, train.sum() // 3))
    whole = ~np.isnan(X[:, chosen]).any(axis=1)
    if not chosen or min((whole & train).sum(), (whole & ~train).sum()) < max(_FEWEST_ROWS, len(y) / 8):
        return [], 0.0
    Z, y, train = standardised(X[whole][:, chosen]), y[whole], train[whole]

    def unexplained(columns: list[int]) -> float:
        design = np.column_stack([np.ones(len(y)), Z[:, columns]])
        errors = y[~train] - design[~train] @ np.linalg.lstsq(design[train], y[train])[0]
        return float(np.mean(errors**2) / y[~train].var()) if np.ptp(y[~train]) else 1.0

    kept = list(range(len(chosen)))
    if (least := unexplained(kept)) > 1 - _R2:
        return [], 0.0
    for column in reversed(range(len(chosen))):
        if unexplained(fewer := [j for j in kept if j != column]) <= min(2 * least + 1e-12, 1 - _R2):
            kept = fewer
    return [chosen[j] for j in kept], 1 - unexplained(kept)


def _by_a_threshold(X: Floats, y: Floats, train: np.ndarray) -> tuple[list[int], float]:
    if min(np.count_nonzero(y[side] == label) for side in (train, ~train) for label in (0, 1)) < _FEWEST_ROWS:
        return [], 0.0
    Z = standardised(X)
    chosen = _forward(standardised(Z[train]), y[train], _MOST_FOR_CLASSES)
    if not chosen or residuals(Z[train][:, chosen], y[train, None]).var() > 0.7 * y[train].var():
        return [], 0.0
    for count in range(1, len(chosen) + 1):
        design = np.column_stack([np.ones(len(y)), Z[:, chosen[:count]]])
        whole = ~np.isnan(X[:, chosen[:count]]).any(axis=1)
        fit, held = (whole & side if whole.mean() > 0.8 else side for side in (train, ~train))
        score = auc(y[held] == 1, design[held] @ _logistic(design[fit], y[fit]))
        if score >= _AUC:
            return chosen[:count], score
    return [], 0.0


def _forward(Z: Floats, y: Floats, most: int) -> list[int]:
    """Forward selection for least squares, for as long as a column adds more than chance would."""
    left, chosen = y - y.mean(), list[int]()
    basis, lengths = np.empty((len(y), 0)), np.einsum("ij,ij->j", Z, Z)
    floor = 1e-20 * (left @ left)
    while len(chosen) < most and left @ left > floor:
        gains = (left @ Z) ** 2 / np.where(lengths > 1e-9 * len(y), lengths, np.inf)
        best = int(gains.argmax())
        if gains[best] <= left @ left * np.log(2 * Z.shape[1]) / len(y):
            break
        direction = Z[:, best] - basis @ (Z[:, best] @ basis)
        direction /= np.linalg.norm(direction)
        left, lengths = left - direction * (direction @ left), lengths - (direction @ Z) ** 2
        basis, chosen = np.column_stack([basis, direction]), [*chosen, best]
    return chosen


def _logistic(design: Floats, y: Floats) -> Floats:
    """The weights after ten steps of Newton's method, with the least of penalties."""
    weights, penalty = np.zeros(design.shape[1]), 1e-3
    for _ in range(10):
        p = (1 + np.tanh(design @ weights / 2)) / 2
        hessian = (design.T * (p * (1 - p))) @ design + penalty * np.eye(len(weights))
        weights += np.linalg.solve(hessian, design.T @ (y - p) - penalty * weights)
    return weights
