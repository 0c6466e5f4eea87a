"""From an estimator's parameters to the grower's rules, and so to a forest."""

from typing import Any

import numpy as np
from sklearn.utils import check_random_state
from sklearn.utils.class_weight import compute_sample_weight

from .forest import NO_LIMIT, Forest, grow_forest
from .parameters import feature_count, is_count, row_count
from .ranks import Ranked
from .work import Rules, Target

_EQUAL_CHANCES = np.empty(0)


def grow_like(estimator: Any, table: Ranked, y: np.ndarray, n_classes: int) -> Forest:
    """By the algorithm of this scikit-learn tree or random forest, on another stream of random numbers."""
    n_rows, n_features = len(y), len(table.feature_column)
    class_weight = getattr(estimator, "class_weight", None)
    rebalance = class_weight == "balanced_subsample"
    weighted = class_weight is not None and not rebalance
    weights = _class_weights(class_weight, y) if weighted else np.ones(n_rows)
    entropy, draws = estimator.criterion in ("entropy", "log_loss"), _draws(estimator, weights)
    leaf = row_count(estimator.min_samples_leaf, n_rows)
    rules = Rules(
        n_classes=n_classes,
        entropy=entropy,
        max_depth=_depth(estimator),
        min_split_rows=max(row_count(estimator.min_samples_split, n_rows), 2 * leaf),
        min_leaf_rows=leaf,
        min_leaf_weight=0.0,
        min_leaf_share=float(estimator.min_weight_fraction_leaf),
        min_decrease=float(estimator.min_impurity_decrease),
        tree_features=n_features,
        node_features=min(feature_count(estimator.max_features, n_features), n_features),
        draws=draws,
        rebalance=rebalance,
        packs=not (entropy or rebalance or (weighted and not draws)),
    )
    # As in scikit-learn, a forest's weights are its rows' chances of being drawn.
    chances = weights.cumsum() if weighted else _EQUAL_CHANCES
    target = Target(y.astype(float), weights, np.arange(n_rows, dtype=np.uint32), chances)
    return grow_forest(table, target, rules, getattr(estimator, "n_estimators", 1), _seed(estimator))


def grow_subspace(
    estimator: Any, table: Ranked, y: np.ndarray, n_classes: int, groups: np.ndarray | None
) -> Forest:
    """The trees of a `SubspaceForest`, which know the rows that they left out."""
    n_rows, n_features = len(y), len(table.feature_column)
    subset = feature_count(estimator.max_features, n_features)
    if subset > n_features:
        raise ValueError(f"max_features is {subset}, but X has only {n_features} features.")
    clusters = np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1]
    leaf = estimator.min_samples_leaf
    rules = Rules(
        n_classes=n_classes,
        entropy=estimator.criterion != "gini",
        max_depth=_depth(estimator),
        min_split_rows=2,
        min_leaf_rows=1,
        min_leaf_weight=float(leaf) if is_count(leaf) else 0.0,
        min_leaf_share=0.0 if is_count(leaf) else float(leaf),
        min_decrease=0.0,
        tree_features=subset,
        node_features=subset,
        draws=int(clusters.max()) + 1,
        rebalance=False,
        packs=estimator.criterion == "gini",
    )
    target = Target(y.astype(float), np.ones(n_rows), clusters.astype(np.uint32), _EQUAL_CHANCES)
    return grow_forest(table, target, rules, estimator.n_estimators, _seed(estimator), out_of_bag=True)


def _class_weights(class_weight: Any, y: np.ndarray) -> np.ndarray:
    if isinstance(class_weight, dict):  # the sample may lack a class that it names
        return np.array([float(class_weight.get(code, 1)) for code in range(y.max() + 1)])[y]
    return compute_sample_weight(class_weight, y)


def _draws(estimator: Any, weights: np.ndarray) -> int:
    if not getattr(estimator, "bootstrap", False):
        return 0
    size = estimator.max_samples
    if size is None:
        return len(weights)
    return int(size) if is_count(size) else max(1, int(size * weights.sum()))


def _depth(estimator: Any) -> int:
    return min(int(estimator.max_depth or NO_LIMIT), NO_LIMIT)


def _seed(estimator: Any) -> int:
    state = estimator.random_state
    return int(state if is_count(state, 0) else check_random_state(state).randint(2**31 - 1))
