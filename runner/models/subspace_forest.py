"""A bagged forest whose every tree sees one random subset of the features (Ho, 1998)."""

import math
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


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
    estimators_, estimators_features_ : list
        The trees, and the columns that each one sees.
    oob_rows_ : list of arrays
        For each tree, the training rows that it did not draw.
    oob_errors_, oob_covered_ : arrays of length n_estimators
        After each tree: the out-of-bag error, and the number of rows it is measured on. Rows that
        every tree so far drew are left out; while that is all of them, the error is NaN.
    oob_error_ : float
        The out-of-bag error of the whole forest.
    oob_probabilities_ : array of shape (rows, classes)
        Each training row's probabilities from the trees that did not draw it; NaN if there are none.
    """

    _parameter_constraints: ClassVar[dict[str, list]] = {
        name: RandomForestClassifier._parameter_constraints[name]
        for name in (
            "n_estimators",
            "max_features",
            "criterion",
            "max_depth",
            "min_samples_leaf",
            "random_state",
        )
    }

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

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Grow the trees. With `groups`, a label for each row, the bootstrap draws whole groups."""
        self._validate_params()
        table, labels = validate_data(self, X, y, dtype=np.float32, order="F")
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        check_consistent_length(codes, groups)
        units = (
            np.arange(len(codes))
            if groups is None
            else np.unique(column_or_1d(groups), return_inverse=True)[1]
        )
        subset_size = feature_count(self.max_features, self.n_features_in_)
        if subset_size > self.n_features_in_:
            raise ValueError(f"max_features is {subset_size}, but X has only {self.n_features_in_} features.")

        self.estimators_: list[DecisionTreeClassifier] = []
        self.estimators_features_: list[np.ndarray] = []
        self.oob_rows_: list[np.ndarray] = []
        stream = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        ties = np.random.RandomState()
        n_units = units.max() + 1
        with config_context(skip_parameter_validation=True, assume_finite=True):
            for _ in range(self.n_estimators):
                counts = np.bincount(stream.integers(n_units, size=n_units), minlength=n_units)[units]
                features = np.sort(stream.permutation(self.n_features_in_)[:subset_size])
                seed = int(stream.integers(2**31 - 1))
                ties.seed(seed)  # many times cheaper than the new generator that a tree makes from a seed
                tree = self._grow(table[:, features], codes, counts, ties)
                tree.random_state = seed
                self.estimators_.append(tree)
                self.estimators_features_.append(features)
                self.oob_rows_.append(np.flatnonzero(counts == 0))
        self._score_out_of_bag(table, codes)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """The mean of the trees' probabilities, one column for each of `classes_`."""
        check_is_fitted(self)
        table = validate_data(self, X, dtype=np.float32, reset=False)
        total = np.zeros((len(table), len(self.classes_)))
        for tree, features in zip(self.estimators_, self.estimators_features_, strict=True):
            total += tree.tree_.predict(table[:, features])
        return total / len(self.estimators_)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class of each row; of tied classes, the first."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _grow(
        self, X: np.ndarray, codes: np.ndarray, counts: np.ndarray, ties: np.random.RandomState
    ) -> DecisionTreeClassifier:
        """One tree on `counts` copies of each row. Undrawn rows stay, weightless, so it knows every class."""
        tree = DecisionTreeClassifier(
            criterion=self.criterion,
            max_depth=self.max_depth,
            min_samples_leaf=self.min_samples_leaf,
            random_state=ties,
        )
        if self.min_samples_leaf != 1:
            # min_samples_leaf counts rows whatever their weight, so state it as the weight of a leaf.
            drawn = counts.sum()
            leaf = row_count(self.min_samples_leaf, drawn)
            tree.min_samples_leaf, tree.min_weight_fraction_leaf = 1, (leaf - 0.25) / drawn
        return tree.fit(X, codes, sample_weight=counts.astype(float), check_input=False)

    def _score_out_of_bag(self, X: np.ndarray, codes: np.ndarray) -> None:
        sums = np.zeros((len(codes), len(self.classes_)))
        voters = np.zeros(len(codes), dtype=int)
        wrong = np.zeros(len(codes), dtype=bool)
        errors, covered = [], []
        for tree, features, rows in zip(
            self.estimators_, self.estimators_features_, self.oob_rows_, strict=True
        ):
            sums[rows] = updated = sums[rows] + tree.tree_.predict(X[:, features][rows])
            voters[rows] += 1
            wrong[rows] = (updated / voters[rows, None]).argmax(axis=1) != codes[rows]
            errors.append(np.count_nonzero(wrong))
            covered.append(np.count_nonzero(voters))
        self.oob_covered_ = np.array(covered)
        with np.errstate(invalid="ignore"):
            self.oob_errors_ = errors / self.oob_covered_
            self.oob_probabilities_ = sums / voters[:, None]
        self.oob_error_ = float(self.oob_errors_[-1])


def feature_count(max_features: float | str | None, n_features: int) -> int:
    """The number of features that scikit-learn means by `max_features`."""
    if max_features is None:
        return n_features
    if isinstance(max_features, str):
        return max(1, int({"sqrt": np.sqrt, "log2": np.log2}[max_features](n_features)))
    is_count = isinstance(max_features, int | np.integer)
    return max(1, int(max_features if is_count else max_features * n_features))


def row_count(count_or_share: float, n_rows: int) -> int:
    """The number of rows that scikit-learn means by `min_samples_leaf` or `min_samples_split`."""
    is_count = isinstance(count_or_share, int | np.integer)
    return math.ceil(count_or_share if is_count else count_or_share * n_rows)
