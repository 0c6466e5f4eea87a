"""Out-of-bag search over subspace forests, reading small and shallow forests off one large, deep one.

Fewer trees are exactly the first trees of a larger forest. A tree cut at a depth differs from one
grown to that depth only in which of several equally good splits it takes.
"""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from ..models.subspace_forest import SubspaceForest

Setting = Mapping[str, Any]
SHARED = ("n_estimators", "max_depth")
LEAF, UNDEFINED = -1, -2  # how scikit-learn marks a leaf's children, and its feature and threshold


def families(settings: Sequence[Setting]) -> list[list[int]]:
    """The settings' positions, grouped so that a group's settings differ only in trees and depth."""
    groups: dict[str, list[int]] = {}
    for position, setting in enumerate(settings):
        # By repr, because max_features=1 and max_features=1.0 are equal but mean different things.
        rest = repr(sorted(item for item in setting.items() if item[0] not in SHARED))
        groups.setdefault(rest, []).append(position)
    return list(groups.values())


def search_forests(
    X: np.ndarray, y: np.ndarray, groups: np.ndarray | None, base: SubspaceForest, settings: Sequence[Setting]
) -> list[np.ndarray]:
    """For each setting, each row's out-of-bag probabilities of the sorted labels; NaN if uncovered."""
    predictions: dict[int, np.ndarray] = {}
    for family in families(settings):
        members = [settings[position] for position in family]
        shapes = [_shape(base, setting) for setting in members]
        by_shape = _read_predictions(_grow(X, y, groups, base, members), np.asarray(X, np.float32), shapes)
        predictions.update(zip(family, by_shape, strict=True))
    return [predictions[position] for position in range(len(settings))]


def searched_forest(
    X: np.ndarray,
    y: np.ndarray,
    groups: np.ndarray | None,
    base: SubspaceForest,
    settings: Sequence[Setting],
    position: int,
) -> SubspaceForest:
    """The very forest that `search_forests` scored for `settings[position]`, given an integer seed."""
    family = next(family for family in families(settings) if position in family)
    trees, depth = _shape(base, settings[position])
    members = [{**settings[member], "n_estimators": trees} for member in family]
    forest = _grow(X, y, groups, base, members).set_params(max_depth=depth)
    if depth is not None:
        forest.estimators_ = [_cut(tree, depth) for tree in forest.estimators_]
        forest._score_out_of_bag(np.asarray(X, np.float32), forest.classes_.searchsorted(y))
    return forest


def _shape(base: SubspaceForest, setting: Setting) -> tuple[int, int | None]:
    """A setting's number of trees and depth, checked here because most settings are never fitted."""
    forest = copy.copy(base).set_params(**setting)
    forest._validate_params()
    return forest.n_estimators, forest.max_depth


def _grow(
    X: np.ndarray, y: np.ndarray, groups: np.ndarray | None, base: SubspaceForest, family: Sequence[Setting]
) -> SubspaceForest:
    """The forest with the most and the deepest trees of a family."""
    trees = max(setting.get("n_estimators", base.n_estimators) for setting in family)
    depths = [setting.get("max_depth", base.max_depth) for setting in family]
    largest = {**family[0], "n_estimators": trees, "max_depth": None if None in depths else max(depths)}
    return clone(base).set_params(**largest).fit(X, y, groups)


def _read_predictions(
    forest: SubspaceForest, X: np.ndarray, shapes: Sequence[tuple[int, int | None]]
) -> list[np.ndarray]:
    """The out-of-bag probabilities of each (trees, depth) within `forest`."""
    depths = list(dict.fromkeys(depth for _, depth in shapes))
    limits = np.array([len(X) if depth is None else depth for depth in depths])
    wanted_trees = {trees for trees, _ in shapes}
    sums = np.zeros((len(X), len(depths), len(forest.classes_)))
    voters, shares = np.zeros(len(X)), {}
    parts = zip(forest.estimators_, forest.estimators_features_, forest.oob_rows_, strict=True)
    for trees, (tree, features, rows) in enumerate(parts, start=1):
        # A row's path lists its nodes from the root down: a cut tree stops `depth` steps along it.
        paths = tree.tree_.decision_path(X[:, features][rows])
        stops = np.minimum(paths.indptr[:-1, None] + limits, paths.indptr[1:, None] - 1)
        sums[rows] += tree.tree_.value[:, 0].take(paths.indices[stops], axis=0)
        voters[rows] += 1
        if trees in wanted_trees:
            shares[trees] = sums / np.where(voters, voters, np.nan)[:, None, None]
    return [shares[trees][:, depths.index(depth)] for trees, depth in shapes]


def _cut(tree: DecisionTreeClassifier, depth: int) -> DecisionTreeClassifier:
    """Remove, in place, the nodes of `tree` below `depth`."""
    state = tree.tree_.__getstate__()
    levels = tree.tree_.compute_node_depths() - 1
    kept = levels <= depth
    nodes, new_number = state["nodes"][kept], kept.cumsum() - 1
    leaves = (levels[kept] == depth) | (nodes["left_child"] == LEAF)
    for child in ("left_child", "right_child"):
        nodes[child] = np.where(leaves, LEAF, new_number[nodes[child]])
    nodes["feature"][leaves] = nodes["threshold"][leaves] = UNDEFINED
    tree.tree_.__setstate__(
        {
            "max_depth": min(depth, state["max_depth"]),
            "node_count": len(nodes),
            "nodes": nodes,
            "values": state["values"][kept],
        }
    )
    return tree.set_params(max_depth=depth)
