"""scikit-learn's random forests, tree for tree, without the cloning and validation around each tree.

That overhead is most of a fit on a few hundred rows. Avoiding it takes scikit-learn's private tree
builder and its way of seeding trees, which is one reason why pyproject.toml pins its release.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import _classes as internals
from sklearn.utils import check_array, check_X_y

from ...models.subspace_forest import feature_count, row_count

INT32_MAX = 2**31 - 1
FREE_PARAMETERS = {
    "n_estimators",
    "max_depth",
    "max_features",
    "min_samples_leaf",
    "min_samples_split",
    "min_impurity_decrease",
    "random_state",
}
ALSO_ALLOWED = {"criterion": ("entropy", "log_loss"), "n_jobs": (1,)}
DEFAULTS = {kind: kind().get_params() for kind in (RandomForestClassifier, RandomForestRegressor)}


@dataclass(frozen=True)
class RegressionForest:
    trees: list[Any]

    def predict(self, X: np.ndarray) -> np.ndarray:
        return _mean_leaf_value(self.trees, X)[:, 0]


@dataclass(frozen=True)
class ClassificationForest:
    trees: list[Any]
    classes_: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return _mean_leaf_value(self.trees, X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def holds_for(estimator: Any) -> bool:
    """Whether `fit_forest` reproduces this estimator: a random forest with no other parameters changed."""
    kind = type(estimator)
    if kind not in DEFAULTS:
        return False
    if isinstance(estimator.random_state, np.random.RandomState) or estimator.monotonic_cst is not None:
        return False
    return all(
        name in FREE_PARAMETERS or getattr(estimator, name) in (default, *ALSO_ALLOWED.get(name, ()))
        for name, default in DEFAULTS[kind].items()
    )


def fit_forest(estimator: Any, X: np.ndarray, y: np.ndarray) -> ClassificationForest | RegressionForest:
    """A model that predicts exactly as `clone(estimator).fit(X, y)`, where `holds_for(estimator)`."""
    estimator._validate_params()
    X, y = check_X_y(X, y, dtype=np.float32, ensure_all_finite="allow-nan")
    if is_classifier(estimator):
        classes, codes = np.unique(y, return_inverse=True)
        n_values = np.array([len(classes)], dtype=np.intp)
        criterion = internals.CRITERIA_CLF[estimator.criterion](1, n_values)
        return ClassificationForest(_grow_trees(estimator, X, codes, criterion, n_values), classes)
    criterion = internals.CRITERIA_REG[estimator.criterion](1, len(X))
    return RegressionForest(_grow_trees(estimator, X, y, criterion, np.ones(1, dtype=np.intp)))


def _grow_trees(
    estimator: Any, X: np.ndarray, y: np.ndarray, criterion: Any, n_values: np.ndarray
) -> list[Any]:
    n_rows, n_features = X.shape
    target = np.ascontiguousarray(y, dtype=np.float64).reshape(-1, 1)
    has_missing = np.isnan(X).any(axis=0)
    leaf = row_count(estimator.min_samples_leaf, n_rows)
    split = max(row_count(estimator.min_samples_split, n_rows), 2 * leaf)
    candidates = feature_count(estimator.max_features, n_features)

    # One generator, reseeded: making one costs more than growing a small tree.
    random = np.random.RandomState(estimator.random_state)
    splitter = internals.DENSE_SPLITTERS["best"](criterion, candidates, leaf, 0.0, random, None)
    builder = internals.DepthFirstTreeBuilder(
        splitter, split, leaf, 0.0, estimator.max_depth or INT32_MAX, estimator.min_impurity_decrease
    )
    trees = []
    for seed in random.randint(INT32_MAX, size=estimator.n_estimators).tolist():
        random.seed(seed)
        counts = np.bincount(random.randint(0, n_rows, n_rows), minlength=n_rows)
        random.seed(seed)
        trees.append(internals.Tree(n_features, n_values, 1))
        builder.build(trees[-1], X, target, counts.astype(np.float64), has_missing)
    return trees


def _mean_leaf_value(trees: list[Any], X: np.ndarray) -> np.ndarray:
    X = check_array(X, dtype=np.float32, ensure_all_finite="allow-nan")
    if X.shape[1] != trees[0].n_features:
        raise ValueError(f"X has {X.shape[1]} features, but the forest was fitted on {trees[0].n_features}.")
    # Rows that share a leaf of one tree take like paths in the others, which the processor then foresees.
    order = trees[0].apply(X).argsort()
    X = X[order]
    total = trees[0].predict(X)
    for tree in trees[1:]:
        total += tree.predict(X)
    mean = np.empty_like(total)
    mean[order] = total / len(trees)
    return mean
