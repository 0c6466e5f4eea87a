"""Defaults that must be sound: the linear model's penalty, the target's units, and crowded categories."""

from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up import context_of, customers, plain_pipeline
from model_checks import held_out
from scipy import sparse
from sklearn import linear_model
from sklearn.compose import TransformedTargetRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import TargetEncoder
from sklearn.svm import SVR

import errbar
from errbar.engines.sample import Sample
from errbar.models import ridge
from errbar.models.ridge import PENALTIES, Ridge
from errbar.models.target_means import PRIOR_ROWS, TargetMeans

pytestmark = pytest.mark.usefixtures("one_core")


def linear_table(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return X, X @ rng.normal(size=columns) / np.sqrt(columns) + rng.normal(size=rows)


@given(st.integers(5, 40), st.integers(1, 60), st.integers(0, 1000))
def test_ridge_leaves_one_out_as_scikit_learn_does(rows, columns, seed):
    X, y = linear_table(rows, columns, seed)
    weights = np.random.default_rng(seed).integers(1, 4, rows)
    with mock.patch.object(ridge, "CAUTION", 0):
        ours = Ridge().fit(X, y, weights)
    plain = linear_model.RidgeCV(PENALTIES).fit(X, y, weights)
    np.testing.assert_allclose(ours.predict(X + 1), plain.predict(X + 1), atol=1e-3)


def test_ridge_on_a_large_sparse_table_is_as_good_as_the_exact_one(monkeypatch):
    rng = np.random.default_rng(0)
    X = sparse.random(400, 150, density=0.04, format="csr", rng=rng)
    y = X @ rng.normal(size=150) + rng.normal(size=400)
    exact = Ridge().fit(X, y, groups=np.arange(400) // 2)
    monkeypatch.setattr(ridge, "MAX_EXACT_WORK", 0)
    iterative = Ridge().fit(X, y, groups=np.arange(400) // 2)
    assert iterative.alpha_ == exact.alpha_
    expected = linear_model.Ridge(exact.alpha_).fit(X.toarray(), y).predict(X)
    np.testing.assert_allclose(iterative.predict(X), expected, atol=1e-5)


@pytest.mark.parametrize("copies", ["bootstrap", "groups"])
def test_copies_do_not_talk_ridge_out_of_its_penalty(copies):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(260, 61)), columns=[*(f"x{j}" for j in range(60)), "y"])
    rows, overrides = np.repeat(np.arange(60), 3), []
    if copies == "groups":
        frame = frame.assign(g=np.arange(260)).iloc[[*rows, *range(60, 260)]]
        frame["x0"] += rng.normal(0, 0.01, len(frame))
        rows, overrides = np.arange(180), ["data.group=g"]
    context = context_of(frame, *overrides, models=["ridge"])
    data, test = context.data, context.data.pool[-200:]
    predicted = errbar.fit(context.models[0], data, rows, context.metric, 0).predict(data, test).value
    assert r2_score(data.y[test], predicted) > -0.2  # least squares gives less than -5


def test_the_default_linear_model_has_no_spike_where_rows_meet_columns():
    X, y = linear_table(300, 40)
    frame = pd.DataFrame(X).add_prefix("x").assign(y=y)
    study = {"experiment": "learning_curve", "data": {"target": "y"}, "report": False}
    quick = ["experiment.sizes=[15,41,200]", "experiment.repeats=10", "n_jobs=1"]
    curve = errbar.run(study, [*quick, "~models.forest"], frame).tables["curve"]
    assert set(curve["model"]) == {"ridge"}
    assert curve["mean"].is_monotonic_decreasing


def waves(unit=1.0, shift=0.0, n=300):
    x = np.random.default_rng(0).normal(size=(n, 2))
    return pd.DataFrame({"a": x[:, 0], "b": x[:, 1], "y": unit * (np.sin(2 * x[:, 0]) + x[:, 1]) + shift})


@pytest.mark.parametrize(
    "spec",
    [
        {"kind": "svm"},
        {"kind": "linear_svm"},
        {"kind": "ridge"},
        {"kind": "tree"},
        {"kind": "sklearn.tree.DecisionTreeRegressor"},
        {"kind": "sklearn.linear_model.SGDRegressor"},
        {"kind": "boosting", "early_stopping": True, "max_iter": 20},
        {"kind": "lightgbm", "n_estimators": 20},
    ],
    ids=lambda spec: spec["kind"],
)
def test_the_units_of_the_target_change_no_score(spec):
    usual = r2_score(*held_out(waves(), spec))
    assert usual > 0.5
    for unit, shift in ((2e-9, 0), (3e5, 0), (1, 1e9)):
        assert r2_score(*held_out(waves(unit, shift), spec)) == pytest.approx(usual, abs=0.02)


def test_parameters_that_the_user_set_are_in_the_targets_units():
    frame = waves(100)
    data = context_of(frame).data
    for own in ({"C": 1.0}, {"C": 50, "epsilon": 3}):
        plain = plain_pipeline(data, SVR(**own)).fit(data.X[:225], data.y[:225])
        np.testing.assert_allclose(held_out(frame, {"kind": "svm", **own})[1], plain.predict(data.X[225:]))
    # Setting one of the two leaves the other suited to the target.
    assert r2_score(*held_out(waves(1e-3), {"kind": "svm", "C": 1e-3})) > 0.9
    assert r2_score(*held_out(waves(1e5), {"kind": "svm", "epsilon": 1e3})) > 0.9


def shops(n=6000, levels=1200, effect=2.0):
    rng = np.random.default_rng(0)
    shop = rng.integers(levels, size=n)
    truth = effect * rng.normal(size=levels)[shop]
    y = (truth + rng.logistic(size=n) > 0).astype(int)
    return pd.DataFrame({"shop": [f"s{code}" for code in shop], "x": rng.normal(size=n), "y": y})


@pytest.mark.parametrize(
    "spec",
    [
        {"kind": "logistic"},
        {"kind": "logistic", "class_weight": "balanced"},
        {"kind": "forest", "n_estimators": 20, "min_samples_leaf": 20},
        {"kind": "boosting", "max_iter": 10},
        {"kind": "knn", "n_neighbors": 50},
    ],
    ids=lambda spec: spec["kind"],
)
def test_a_thousand_categories_keep_their_information(spec):
    frame = shops()
    means = frame[:4500].groupby("shop")["y"].mean()
    reachable = roc_auc_score(frame["y"][4500:], frame["shop"][4500:].map(means).fillna(0.5))
    assert roc_auc_score(*held_out(frame, spec, "data.keep=[shop]", needs="rank")) > reachable - 0.02 > 0.7


def test_target_means_are_scikit_learns_and_never_hold_a_rows_own_target():
    data = context_of(shops(900, 300), "data.keep=[shop]").data
    rows, fold, ours = np.arange(600), np.arange(600) % 5, TargetMeans(0)
    y = (data.y[rows] - data.y[rows].mean()) / data.y[rows].std()
    plain = TargetEncoder(smooth=PRIOR_ROWS, target_type="continuous", cv=PredefinedSplit(fold))
    others = np.array([y[fold != each].mean() for each in fold])[:, None]
    expected = plain.fit_transform(data.X[rows, :1], y) - others
    np.testing.assert_allclose(ours.fit_encode(data, rows, data.y[rows], fold), expected, atol=1e-12)
    np.testing.assert_allclose(ours.encode(data, data.pool), plain.transform(data.X[:, :1]), atol=1e-12)


def test_a_bootstrap_copy_does_not_lend_its_target_to_its_twin():
    context = context_of(shops(1500, 500, effect=0), "data.keep=[shop]")
    rows = np.random.default_rng(0).integers(1500, size=1500)
    encoded = Sample(context.data, rows, 0).encode(context.config.preprocess)
    assert encoded.encoder.names() == ["x", "shop: target mean"]
    assert roc_auc_score(encoded.y, encoded.X[:, 1]) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("kind", ["linear", "knn", "tree"])
def test_a_logged_target_is_predicted_in_its_own_units(kind):
    frame = customers(task="regression").eval("y = 100 * exp(y / 10)")
    logged = held_out(frame.eval("y = log1p(y)"), {"kind": kind})[1]
    y, predicted = held_out(frame, {"kind": kind}, "data.transform=log")
    np.testing.assert_allclose(y, frame["y"][225:])
    np.testing.assert_allclose(predicted, np.expm1(logged))


def test_a_run_on_a_logged_target_scores_as_scikit_learn_would():
    frame = customers(task="regression").eval("y = 100 * exp(y / 10)")
    context = context_of(frame, "data.transform=log", "metric=rmsle", models=["linear"])
    data, split = context.data, context.holdout()
    plain = TransformedTargetRegressor(linear_model.LinearRegression(), func=np.log1p, inverse_func=np.expm1)
    expected = plain_pipeline(data, plain).fit(data.X[split.train], data.y[split.train])
    error = np.log1p(expected.predict(data.X[split.test])) - np.log1p(data.y[split.test])
    score = context.evaluate("s", context.models, [split]).score("linear")
    assert score.estimate == pytest.approx(np.sqrt(np.mean(error**2)))


def test_a_logarithm_needs_numbers_above_minus_one():
    with pytest.raises(errbar.InputError, match="above -1, but 'y' holds -"):
        context_of(customers(task="regression"), "data.transform=log")
    with pytest.raises(errbar.InputError, match="read as classes"):
        context_of(customers(), "data.transform=log")
