"""Rows that all but repeat others, as where a class was oversampled before the table was saved."""

import numpy as np

from ..read.finding import Finding
from ..read.words import quoted
from .dataset import Dataset, Rows
from .quick import Floats, are_kind, balanced_rows, random_rows, standardised

_ASKED, _KNOWN, _COLUMNS = 200, 8_000, 40
#: A near-copy is this much nearer than the nearest row would be, if rows were drawn independently.
_NEAR = 1 / 3
#: Near-copies are a leak if their labels differ at most this share as much as those of random rows.
_AGREE = 0.1


def near_copies(data: Dataset, rows: Rows) -> list[Finding]:
    """A warning where held-out rows are predicted all but perfectly by a training row right beside them.

    The rows that are held out come from the test set or, without one, from the sample `rows`.
    """
    columns = np.flatnonzero(are_kind(data, "number", "boolean", "category"))
    if len(data.pool) < 50 or len(columns) < 3 or len(data.classes) > 20:
        return []
    known = random_rows(data.pool, _KNOWN)
    asked = balanced_rows(data, rows if data.test is None else data.test, _ASKED)
    points = _points(data, np.r_[asked, known], random_rows(columns, _COLUMNS))
    here, there = points[: len(asked)], points[len(asked) :]
    nearest, distance = _nearest(here, there, data.clusters_of(asked)[:, None] == data.clusters_of(known))
    y, y_known = data.y[asked], data.y[known]
    for label in range(len(data.classes)) or [None]:
        ask, own = (np.full(len(each), True) if label is None else each == label for each in (y, y_known))
        if min(ask.sum(), own.sum()) < 20:
            continue
        if label is None:
            scale = max(np.abs(y_known).max(), 1e-300)
            differs, by_chance = ((y - y_known[nearest]) / scale) ** 2, 2 * (y_known / scale).var()
        else:
            differs, by_chance = (y != y_known[nearest]) * 1.0, 1 - own.mean()
        closer = ask & (distance <= np.median(distance[ask]))
        if not differs[closer].mean() < _AGREE * by_chance or by_chance * closer.sum() < 5:
            continue
        near = ask & (distance < _NEAR * _usual_distance(there[own]))
        if near.sum() >= ask.sum() / 2 and differs[near].mean() < _AGREE * by_chance:
            return [_warning(data, label, near.sum() / ask.sum())]
    return []


def _warning(data: Dataset, label: int | None, share: float) -> Finding:
    rows = "the rows" if label is None else f"the rows of class {quoted(data.classes[label])}"
    text = (
        f"The scores are suspect: about {share:.0%} of {rows} are near-copies of other rows with the same "
        "label, so a model can score all but perfectly by remembering them. If rows were made from others "
        "(oversampling, SMOTE, augmentation), use the table from before that. If they are repeated "
        "measurements, name what they share in data.group."
    )
    return Finding("near_copies", text, "warning")


def _points(data: Dataset, rows: Rows, columns: Rows) -> Floats:
    """The rows on one scale. A category's levels get random places, since they have no order."""
    X = data.X[np.ix_(rows, columns)]
    rng = np.random.default_rng(0)
    for j in np.flatnonzero(are_kind(data, "category")[columns]):
        X[:, j] = rng.permutation(len(data.columns[columns[j]].levels) + 1)[X[:, j].astype(np.intp)]
    return np.clip(standardised(X), -6, 6)


def _nearest(here: Floats, there: Floats, barred: np.ndarray | bool = False) -> tuple[Rows, Floats]:
    """Each row's nearest other row, and how far that is. Identical rows are judged elsewhere."""
    squares = (-2 * here) @ there.T
    squares += np.einsum("ij,ij->i", there, there)
    squares += np.einsum("ij,ij->i", here, here)[:, None]
    squares[barred | (squares < 1e-12)] = np.inf
    nearest = squares.argmin(axis=1)
    return nearest, np.sqrt(squares[np.arange(len(here)), nearest])


def _usual_distance(points: Floats) -> float:
    """How far the nearest row is among as many independent rows of the same shape.

    Those are made by shuffling each column, which keeps its values, and by shuffling each principal
    component, which keeps the correlations. The nearer of the two counts.
    """
    rng = np.random.default_rng(0)
    centred = points - points.mean(axis=0)
    components = centred @ np.linalg.eigh(centred.T @ centred)[1]
    shuffled = (rng.permuted(each, axis=0) for each in (centred, components))
    return min(float(np.median(_nearest(each[:60], each)[1])) for each in shuffled)
