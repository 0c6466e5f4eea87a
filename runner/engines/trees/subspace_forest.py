"""A bagged forest whose every tree sees one random subset of the features (Ho, 1998)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from .parameters import SERVED


class SubspaceForest(ClassifierMixin, BaseEstimator):
    """Decision trees, each on a bootstrap sample and on one random subset of the features.

    The forest averages its trees' probabilities. A tree's sample and features depend only on
    `random_state` and its place in the forest, so a smaller forest is the start of a larger one.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    max_features : int, float, "sqrt", "log2" or None
        The features a tree sees: a count, a share, a function of their number, or all of them.
    criterion, max_depth, min_samples_leaf
        As in `DecisionTreeClassifier`. A row that was drawn twice counts twice in a leaf.
    random_state : int, RandomState or None
        The seed of the samples, the feature subsets and the choice among tied splits.

    Attributes
    ----------
    oob_errors_, oob_covered_ : arrays of length n_estimators
        After each tree: the out-of-bag error, and the number of rows it is measured on. Rows that
        every tree so far drew are left out; while that is all of them, the error is NaN.
    oob_error_ : float
        The out-of-bag error of the whole forest.
    oob_probabilities_ : array of shape (rows, classes)
        Each training row's probabilities from the trees that did not draw it; NaN if there are none.
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: int | float | str | None = 0.5,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_leaf: int | float = 1,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state

    def check_parameters(self) -> None:
        for name in ("n_estimators", "max_features", "criterion", "max_depth", "min_samples_leaf"):
            is_right, expected = SERVED[name]
            if not is_right(value := getattr(self, name)):
                raise ValueError(
                    f"The '{name}' parameter of SubspaceForest must be {expected}. Got {value!r} instead."
                )

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Grow the trees. With `groups`, a label for each row, the bootstrap draws whole groups."""
        self.check_parameters()
        table, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        check_consistent_length(labels, groups)
        from .growing import grow_subspace
        from .inputs import rank_matrix

        self.classes_, codes = np.unique(labels, return_inverse=True)
        clusters = None if groups is None else column_or_1d(groups)
        self.forest_ = grow_subspace(self, rank_matrix(table), codes, len(self.classes_), clusters)
        errors, covered = [], []
        for shares in self.forest_.running_votes(table, range(1, self.n_estimators + 1), out_of_bag=True):
            error, rows = out_of_bag_error(shares, codes)
            errors.append(error)
            covered.append(rows)
        self.oob_errors_, self.oob_covered_ = np.array(errors), np.array(covered)
        self.oob_error_, self.oob_probabilities_ = errors[-1], shares
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The mean of the trees' probabilities, one column for each of `classes_`."""
        check_is_fitted(self)
        return self.forest_.predict(validate_data(self, X, dtype=np.float64, reset=False))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class of each row; of tied classes, the first."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def out_of_bag_error(shares: np.ndarray, y: np.ndarray) -> tuple[float, int]:
    """The error on the rows whose probabilities are not NaN, and how many those are."""
    covered = ~np.isnan(shares[:, 0])
    wrong, rows = np.count_nonzero(covered & (shares.argmax(axis=1) != y)), int(covered.sum())
    return (wrong / rows if rows else np.nan), rows
