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

from ...models.subspace_forest import SubspaceForest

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


class GrownFamily:
    """The forest with the most and the deepest trees of one family of settings."""

    def __init__(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None,
        base: SubspaceForest,
        family: Sequence[Setting],
    ) -> None:
        self._X, self._y = np.asarray(X, np.float32), y
        self._shapes = [_shape(base, setting) for setting in family]
        trees, depths = zip(*self._shapes, strict=True)
        largest = {"n_estimators": max(trees), "max_depth": None if None in depths else max(depths)}
        self._largest = clone(base).set_params(**{**family[0], **largest}).fit(self._X, y, groups)

    def probabilities(self) -> list[np.ndarray]:
        """For each setting, each row's out-of-bag probabilities of the sorted labels; NaN if uncovered."""
        return _read_predictions(self._largest, self._X, self._shapes)

    def cut_to(self, position: int) -> SubspaceForest:
        """The very forest that was scored for this setting. The others are gone afterwards."""
        forest, (trees, depth) = self._largest, self._shapes[position]
        del self._largest
        for parts in (forest.estimators_, forest.estimators_features_, forest.oob_rows_):
            del parts[trees:]
        if depth is not None:
            forest.estimators_ = [_cut(tree, depth) for tree in forest.estimators_]
        forest._score_out_of_bag(self._X, forest.classes_.searchsorted(self._y))
        return forest.set_params(n_estimators=trees, max_depth=depth)


def _shape(base: SubspaceForest, setting: Setting) -> tuple[int, int | None]:
    """A setting's number of trees and depth, checked here because most settings are never fitted."""
    forest = copy.copy(base).set_params(**setting)
    forest._validate_params()
    return forest.n_estimators, forest.max_depth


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
