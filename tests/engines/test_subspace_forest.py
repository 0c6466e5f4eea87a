import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris, load_wine
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from errbar import SubspaceForest

X, y = load_wine(return_X_y=True)


def out_of_bag_rows(forest):
    return [np.flatnonzero(left_out) for left_out in forest.forest_.left_out()]


def one_tree(forest, position, rows=X):
    votes = np.zeros((len(rows), len(forest.classes_)))
    forest.forest_.add_votes(rows, votes, range(position, position + 1))
    return votes


@parametrize_with_checks([SubspaceForest(10)])
def test_estimator_checks(estimator, check):
    check(estimator)


@given(seed=st.integers(0, 2**32 - 1), leaf=st.integers(1, 6), depth=st.none() | st.integers(1, 4))
def test_out_of_bag_error_after_every_tree_equals_brute_force(seed, leaf, depth):
    forest = SubspaceForest(5, min_samples_leaf=leaf, max_depth=depth, random_state=seed).fit(X, y)
    votes = [[] for _ in y]
    for t, left_out in enumerate(out_of_bag_rows(forest)):
        probabilities = one_tree(forest, t)
        for row in left_out:
            votes[row].append(probabilities[row])
        wrong = [np.argmax(sum(vote)) != label for vote, label in zip(votes, y, strict=True) if vote]
        assert forest.oob_covered_[t] == len(wrong)
        assert forest.oob_errors_[t] == pytest.approx(np.mean(wrong))
    assert forest.oob_error_ == forest.oob_errors_[-1]
    assert_allclose(forest.oob_probabilities_, [np.mean(v, axis=0) if v else [np.nan] * 3 for v in votes])


def test_out_of_bag_rows_are_those_a_tree_never_saw():
    random = np.random.default_rng(0)
    noise, labels = random.normal(size=(600, 4)), random.integers(2, size=600)
    forest = SubspaceForest(30, random_state=0).fit(noise, labels)
    assert forest.score(noise, labels) > 0.98
    assert forest.oob_error_ == pytest.approx(0.5, abs=0.07)
    assert np.mean([len(rows) for rows in out_of_bag_rows(forest)]) / 600 == pytest.approx(
        np.exp(-1), abs=0.01
    )


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("leaf", [2, 7, 0.05])
def test_its_trees_are_like_those_grown_on_repeated_rows(leaf, criterion):
    forest = SubspaceForest(400, criterion=criterion, min_samples_leaf=leaf, random_state=1).fit(X, y)
    rng, sizes = np.random.default_rng(0), []
    for _ in range(100):
        rows, columns = rng.integers(len(y), size=len(y)), rng.permutation(13)[:6]
        tree = DecisionTreeClassifier(criterion=criterion, min_samples_leaf=leaf)
        sizes.append(tree.fit(X[rows][:, columns], y[rows]).tree_.node_count)
    ours = sum(len(grove.nodes) for grove in forest.forest_.groves) / 400
    assert ours == pytest.approx(np.mean(sizes), abs=4 * np.std(sizes) / 9)


def test_a_smaller_forest_is_the_start_of_a_larger_one():
    small, large = (SubspaceForest(trees, random_state=3).fit(X, y) for trees in (4, 9))
    assert_array_equal(small.oob_errors_, large.oob_errors_[:4])
    assert_array_equal(one_tree(small, 3), one_tree(large, 3))


@pytest.mark.parametrize(
    ("max_features", "count"), [(1, 1), (1.0, 13), (0.5, 6), (0.01, 1), ("sqrt", 3), ("log2", 3), (None, 13)]
)
def test_each_tree_sees_distinct_features(max_features, count):
    rng = np.random.default_rng(0)
    forest = SubspaceForest(1, max_features=max_features, random_state=0)
    (grove,) = forest.fit(rng.normal(size=(900, 13)), rng.integers(2, size=900)).forest_.groves
    assert len(set(grove.nodes["column"][grove.nodes["child"] > 0])) == count


def test_groups_are_drawn_whole_so_that_they_cannot_leak():
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(150), 4)
    rows, labels = random.normal(size=(150, 4))[groups], random.integers(2, size=150)[groups]
    by_group = SubspaceForest(20, random_state=0).fit(rows, labels, groups=[f"id{g}" for g in groups])
    assert all(set(np.bincount(groups[left_out])) == {0, 4} for left_out in out_of_bag_rows(by_group))
    assert by_group.oob_error_ > 0.35
    assert SubspaceForest(20, random_state=0).fit(rows, labels).oob_error_ < 0.05


def test_a_sample_that_lacks_a_class_keeps_its_column():
    flowers, _ = load_iris(return_X_y=True)
    rows, labels = flowers[np.r_[0:10, 50, 100:110]], np.array(["a"] * 10 + ["b"] + ["c"] * 10)
    forest = SubspaceForest(30, random_state=0).fit(rows, labels)
    assert any(10 in left_out for left_out in out_of_bag_rows(forest))
    assert forest.oob_probabilities_[10, 1] == 0
    assert list(forest.predict(rows[[0, 20]])) == ["a", "c"]


def test_with_no_row_out_of_bag_the_error_is_unknown():
    forest = SubspaceForest(3).fit(X, y, groups=np.zeros(len(y)))
    assert np.isnan(forest.oob_error_)
    assert list(forest.oob_covered_) == [0, 0, 0]


@pytest.mark.parametrize(
    "setting",
    [
        {"n_estimators": 0},
        {"max_features": 14},
        {"criterion": "gain"},
        {"max_depth": 0},
        {"min_samples_leaf": 0},
    ],
)
def test_a_bad_parameter_is_named(setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        SubspaceForest(**setting).fit(X, y)


def test_groups_must_label_every_row():
    with pytest.raises(ValueError, match="inconsistent numbers"):
        SubspaceForest().fit(X, y, groups=[1, 2])


def test_mean_errors_on_the_wine_split_lie_in_the_reference_ranges(real_data):
    train, test = (pd.read_csv(real_data(f"wine_course_{part}.csv")) for part in ("train", "test"))
    train_labels, test_labels = train.pop("label"), test.pop("label")
    forests = [
        SubspaceForest(35, max_features=5, max_depth=25, min_samples_leaf=2, random_state=seed).fit(
            train, train_labels
        )
        for seed in range(10)
    ]
    assert 0.102 <= np.mean([forest.oob_error_ for forest in forests]) <= 0.118
    assert 0.085 <= np.mean([1 - forest.score(test, test_labels) for forest in forests]) <= 0.106
