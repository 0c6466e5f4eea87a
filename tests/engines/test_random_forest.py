import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor

from errbar.engines.trees.random_forest import fit_forest, holds_for

PARAMETERS = st.fixed_dictionaries(
    {"n_estimators": st.integers(1, 8), "random_state": st.integers(0, 2**32 - 1)},
    optional={
        "max_depth": st.integers(1, 6),
        "max_features": st.sampled_from([1, 3, 20, 0.4, 1.0, "sqrt", "log2", None]),
        "min_samples_leaf": st.sampled_from([2, 5, 0.07]),
        "min_samples_split": st.sampled_from([3, 12, 0.001, 0.2]),
        "min_impurity_decrease": st.just(0.01),
        "n_jobs": st.just(1),
    },
)


def table(missing):
    """Numbers, tied numbers, flags and a constant; 120 rows to fit and 80 to predict."""
    random = np.random.default_rng(0)
    numbers = random.normal(size=(200, 4))
    X = np.c_[numbers[:, :2], numbers[:, 2:].round(), numbers > 0.5, np.ones(200)]
    X[random.random(X.shape) < missing] = np.nan
    return X[:120], (numbers.sum(axis=1) + random.normal(size=200))[:120], X[120:]


@given(PARAMETERS, st.sampled_from(["gini", "entropy", "log_loss"]), st.sampled_from([0, 0.005, 0.2]))
def test_classifier_predicts_exactly_as_scikit_learn(parameters, criterion, missing):
    X, score, unseen = table(missing)
    y = np.array(["low", "mid", "high"])[np.digitize(score, [-1, 3])]
    estimator = RandomForestClassifier(criterion=criterion, **parameters)
    assert holds_for(estimator)
    ours, theirs = fit_forest(estimator, X, y), clone(estimator).fit(X, y)
    assert_array_equal(ours.classes_, theirs.classes_)
    assert_array_equal(ours.predict_proba(unseen), theirs.predict_proba(unseen))
    assert_array_equal(ours.predict(unseen), theirs.predict(unseen))


@given(PARAMETERS, st.sampled_from([0, 0.005, 0.2]))
def test_regressor_predicts_exactly_as_scikit_learn(parameters, missing):
    X, y, unseen = table(missing)
    estimator = RandomForestRegressor(**parameters)
    assert holds_for(estimator)
    assert_array_equal(
        fit_forest(estimator, X, y).predict(unseen), clone(estimator).fit(X, y).predict(unseen)
    )


def test_a_sample_of_one_class_gives_one_column():
    X, _, unseen = table(0)
    forest = fit_forest(RandomForestClassifier(3), X, np.full(120, 2))
    assert_array_equal(forest.predict_proba(unseen), np.ones((80, 1)))
    assert set(forest.predict(unseen)) == {2}


@pytest.mark.parametrize(
    "estimator",
    [
        ExtraTreesClassifier(),
        RandomForestClassifier(class_weight="balanced"),
        RandomForestClassifier(class_weight={0: 1, 1: 2}),
        RandomForestClassifier(bootstrap=False),
        RandomForestClassifier(max_samples=0.5),
        RandomForestClassifier(max_leaf_nodes=8),
        RandomForestClassifier(ccp_alpha=0.1),
        RandomForestClassifier(min_weight_fraction_leaf=0.1),
        RandomForestClassifier(random_state=np.random.RandomState(0)),
        RandomForestRegressor(monotonic_cst=np.array([1, 0])),
        RandomForestRegressor(criterion="poisson"),
    ],
)
def test_other_forests_are_left_to_scikit_learn(estimator):
    assert not holds_for(estimator)


def test_bad_input_is_refused():
    X, y, unseen = table(0)
    with pytest.raises(ValueError, match="max_depth"):
        fit_forest(RandomForestRegressor(max_depth=0), X, y)
    with pytest.raises(ValueError, match="infinity"):
        fit_forest(RandomForestRegressor(), np.full_like(X, np.inf), y)
    with pytest.raises(ValueError, match="3 features"):
        fit_forest(RandomForestRegressor(2), X, y).predict(unseen[:, :3])
