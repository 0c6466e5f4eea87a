"""A column of many categories as the target's mean in each: target encoding, cross-fitted."""

import numpy as np

from ..data.dataset import Column, Dataset, Rows
from .preprocess import root_mean_square

FOLDS = 5
#: A category's mean is drawn towards the sample's, as if it had this many more rows with that value.
PRIOR_ROWS = 5
#: With more classes than this, only the commonest get a column.
MAX_CLASSES = 20


class TargetMeans:
    """Each category's mean of the standardised target, or of each class's indicator. Unseen ones get 0."""

    def __init__(self, position: int) -> None:
        self.position = position

    def fit_encode(self, data: Dataset, rows: Rows, y: np.ndarray, fold: Rows) -> np.ndarray:
        """A training row gets the means of the other folds, so that its own target is not among them."""
        codes, size = self._codes(data, rows), len(data.columns[self.position].levels) + 1
        targets = _standardised(y, len(data.classes))
        self.means = _means(codes, targets, size)
        encoded = np.zeros(targets.shape)
        for each in np.unique(fold):
            held = fold == each
            if not held.all():
                encoded[held] = _means(codes[~held], targets[~held], size)[codes[held]]
        return encoded

    def encode(self, data: Dataset, rows: Rows) -> np.ndarray:
        return self.means[self._codes(data, rows)]

    def names(self, column: Column) -> list[str]:
        count = self.means.shape[1]
        return [f"{column.name}: target mean" + (f" {i + 1}" if count > 1 else "") for i in range(count)]

    def _codes(self, data: Dataset, rows: Rows) -> Rows:
        return data.X[rows, self.position].astype(np.intp)


def _standardised(y: np.ndarray, n_classes: int) -> np.ndarray:
    targets = y[:, None]
    if n_classes > 2:
        targets = targets == np.argsort(-np.bincount(y), kind="stable")[:MAX_CLASSES]
    centred = targets - targets.mean(axis=0)
    spread = root_mean_square(centred, np.full(len(y), 1 / len(y)))
    return centred / np.where(spread > 0, spread, 1.0)


def _means(codes: Rows, targets: np.ndarray, size: int) -> np.ndarray:
    sums = np.column_stack([np.bincount(codes, each - each.mean(), size) for each in targets.T])
    return sums / (np.bincount(codes, minlength=size) + PRIOR_ROWS)[:, None]
