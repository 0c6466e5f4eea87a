import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.model_selection import ParameterGrid

from errbar.engines.trees.forest_grid import GrownFamily, families
from errbar.models.subspace_forest import SubspaceForest

X, y = make_classification(150, 8, n_informative=5, n_classes=3, flip_y=0.1, random_state=0)
BASE = SubspaceForest(max_features=4, random_state=0)
GRID = list(
    ParameterGrid({"n_estimators": [2, 6], "max_depth": [1, 3, 40, None], "min_samples_leaf": [1, 4]})
)


def walk(tree, row, depth):
    node = steps = 0
    while tree.children_left[node] != -1 and steps != depth:
        goes_left = np.float32(row[tree.feature[node]]) <= tree.threshold[node]
        node = (tree.children_left if goes_left else tree.children_right)[node]
        steps += 1
    return tree.value[node, 0]


def oob_classes(X, y, groups, base, settings):
    classes = {}
    for family in families(settings):
        found = GrownFamily(X, y, groups, base, [settings[i] for i in family]).probabilities()
        classes |= {
            i: np.where(np.isnan(p[:, 0]), -1, p.argmax(axis=1)) for i, p in zip(family, found, strict=True)
        }
    return [classes[i] for i in range(len(settings))]


def searched_forest(X, y, groups, base, settings, position):
    family = next(family for family in families(settings) if position in family)
    return GrownFamily(X, y, groups, base, [settings[i] for i in family]).cut_to(family.index(position))


def error(classes, truth):
    return np.mean((classes != truth)[classes >= 0])


@pytest.mark.parametrize("groups", [None, np.arange(150) // 3])
def test_predictions_equal_a_walk_down_the_deep_trees(groups):
    for setting, found in zip(GRID, oob_classes(X, y, groups, BASE, GRID), strict=True):
        deep = clone(BASE).set_params(**{**setting, "max_depth": None}).fit(X, y, groups)
        votes = [[] for _ in y]
        for tree, features, rows in zip(
            deep.estimators_, deep.estimators_features_, deep.oob_rows_, strict=True
        ):
            for row in rows:
                votes[row].append(walk(tree.tree_, X[row, features], setting["max_depth"]))
        assert_array_equal(found, [np.argmax(sum(vote)) if vote else -1 for vote in votes])


def test_the_searched_forest_is_the_one_that_was_scored():
    names = np.array(["a", "b", "c"])[y]
    unseen = np.random.default_rng(0).normal(size=(20, 8))
    for position, found in enumerate(oob_classes(X, names, None, BASE, GRID)):
        setting = GRID[position]
        forest = searched_forest(X, names, None, BASE, GRID, position)
        assert forest.get_params() == BASE.get_params() | setting
        assert len(forest.oob_errors_) == setting["n_estimators"]
        assert forest.oob_error_ == error(found, y)
        assert forest.oob_covered_[-1] == np.sum(found >= 0)

        deep = clone(BASE).set_params(**{**setting, "max_depth": None}).fit(X, y)
        walked = [
            [walk(tree.tree_, row[features], setting["max_depth"]) for row in unseen]
            for tree, features in zip(deep.estimators_, deep.estimators_features_, strict=True)
        ]
        assert_allclose(forest.predict_proba(unseen), np.mean(walked, axis=0))
        for tree in forest.estimators_:
            assert tree.get_depth() <= (setting["max_depth"] or np.inf)
            assert tree.tree_.node_count == 2 * tree.get_n_leaves() - 1


def test_errors_equal_those_of_refitted_forests_but_for_ties():
    rows, labels = make_classification(2000, 10, n_informative=6, random_state=0)
    grid = list(ParameterGrid({"n_estimators": [10, 25], "max_depth": [2, 5, 8]}))
    for setting, found in zip(grid, oob_classes(rows, labels, None, BASE, grid), strict=True):
        refitted = clone(BASE).set_params(**setting).fit(rows, labels)
        assert error(found, labels) == pytest.approx(refitted.oob_error_, abs=0.005)


def test_families_differ_in_something_other_than_trees_and_depth():
    settings = [
        {"max_features": 1, "max_depth": 2},
        {"max_features": 1.0, "max_depth": 2},
        {"n_estimators": 5, "max_features": 1},
        {},
    ]
    assert families(settings) == [[0, 2], [1], [3]]


def test_a_bad_setting_is_refused_though_it_would_not_be_fitted():
    with pytest.raises(ValueError, match="max_depth"):
        oob_classes(X, y, None, BASE, [{"max_depth": 0}, {"max_depth": 3}])
