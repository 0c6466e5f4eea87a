"""Every engine against a plain pipeline, on tables with copies, rare classes, wild cells and any scale."""

import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import plain_pipeline
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import Ridge
from sklearn.preprocessing import StandardScaler

from errbar import engines
from errbar.data.dataset import Column, Dataset
from errbar.engines.plain import seeded
from errbar.engines.predictor import Predictor
from errbar.engines.sample import Sample
from errbar.models.build import build_model
from errbar.models.preprocess import Preprocess

pytestmark = pytest.mark.usefixtures("one_core")

USUAL = Preprocess(scale="standard", impute="mean")
ONE_HOT = USUAL.model_copy(update={"max_categories": 1000})
LOGISTIC = {"kind": "logistic", "tol": 1e-10, "max_iter": 10_000}
TRAIN, TEST = 90, np.arange(90, 130)


@st.composite
def tables(draw, n_classes):
    """A table, the same with its first column in other units, and a training sample."""
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    levels = draw(st.sampled_from([3, 90, 300]))
    X = np.column_stack([rng.normal(size=(130, 3)).round(3), rng.integers(levels + 1, size=130)])
    signal = X[:, 0] - X[:, 1] + X[:, 3] % 2 + rng.normal(size=130)
    X[rng.random(130) < draw(st.sampled_from([0, 0.2])), 1] = np.nan
    X[draw(st.sampled_from([5, TEST[0], TEST[9]])), 2] = draw(st.sampled_from([0, 1e4, -1e9]))
    X[TEST[-10:]] = X[TEST[10:20]]
    y = signal
    if n_classes:
        rare = draw(st.sampled_from([0.04, 0.3]))
        y = np.quantile(signal[:TRAIN], [rare, 0.6][: n_classes - 1]).searchsorted(signal)
    rows = np.arange(TRAIN)
    if draw(st.booleans()):
        rows = np.append(rng.integers(TRAIN, size=TRAIN), [signal[:TRAIN].argmin(), signal[:TRAIN].argmax()])
    columns = (*map(Column, "abc"), Column("d", "category", tuple(map(str, range(levels)))))
    task = {0: "regression", 2: "binary", 3: "multiclass"}[n_classes]
    data = Dataset("made", X, y, columns, "y", task, tuple("uvw"[:n_classes]), np.arange(130))
    factor, shift = draw(st.sampled_from([(1, 0), (1e300, 0), (1e-300, 0), (1000, 1e12)]))
    return data, replace(data, X=np.column_stack([X[:, 0] * factor + shift, X[:, 1:]])), rows


def predictions(spec, data, rows, needs, preprocess=USUAL, without=frozenset()):
    model = replace(build_model("m", spec, preprocess, data), without=without)
    fitted = engines.fit(model, Sample(data, rows, 1), needs)
    return seeded(model.estimator, 1), Predictor(data, TEST).predict(fitted, needs)


def assert_close(data, got, expected, tolerance):
    """A wild cell multiplies a solver's last digits, so its row need only have a number."""
    is_tame = np.abs(data.X[TEST, 2]) < 100
    np.testing.assert_allclose(got[is_tame], expected[is_tame], atol=tolerance, rtol=tolerance)
    assert np.isfinite(got).all()


def by_hand(data, estimator, rows):
    with warnings.catch_warnings(action="ignore"):
        return plain_pipeline(data, estimator).fit(data.X[rows], data.y[rows])


@pytest.mark.parametrize("n_classes", [2, 3])
@given(st.data())
def test_logistic_regression(n_classes, drawn):
    data, rescaled, rows = drawn.draw(tables(n_classes))
    estimator, got = predictions(LOGISTIC, rescaled, rows, {"value", "rank", "proba"})
    plain = by_hand(data, estimator, rows)
    assert_close(data, got.proba, plain.predict_proba(data.X[TEST]), 1e-3)
    np.testing.assert_array_equal(got.value, got.proba.argmax(axis=1))
    np.testing.assert_array_equal(got.rank[-10:], got.rank[10:20])
    if n_classes == 2:
        assert_close(data, got.rank, plain.decision_function(data.X[TEST]), 2e-3)


@pytest.mark.parametrize("kind", ["linear_svm", "svm"])
@given(st.data())
def test_support_vector_classifiers(kind, drawn):
    data, rescaled, rows = drawn.draw(tables(2))
    estimator, got = predictions({"kind": kind, "C": 0.1, "tol": 1e-5}, rescaled, rows, {"rank"}, ONE_HOT)
    expected = by_hand(data, estimator, rows).decision_function(data.X[TEST])
    assert_close(data, got.rank, expected, 2e-3)


@pytest.mark.parametrize(
    "spec", [{"kind": "ridge", "alpha": 2.0}, {"kind": "svm", "tol": 1e-7}, {"kind": "knn"}]
)
@given(st.data(), st.sampled_from([1e-12, 1, 1e12]))
def test_regressors(spec, drawn, unit):
    data, rescaled, rows = drawn.draw(tables(0))
    estimator, got = predictions(spec, replace(rescaled, y=data.y * unit), rows, {"value"}, ONE_HOT)
    plain = Ridge(2.0) if spec["kind"] == "ridge" else clone(estimator)
    expected = by_hand(data, TransformedTargetRegressor(plain, transformer=StandardScaler()), rows)
    assert_close(data, got.value / unit, expected.predict(data.X[TEST]), 1e-4)


@given(tables(0))
def test_least_squares(table):
    data, rescaled, rows = table
    numbers = replace(data, X=data.X[:, :3], columns=data.columns[:3])
    estimator, got = predictions({"kind": "linear"}, rescaled, rows, {"value"}, without=frozenset({3}))
    expected = by_hand(numbers, estimator, rows).predict(numbers.X[TEST])
    np.testing.assert_allclose(got.value, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("n_classes", [0, 3])
@settings(max_examples=10)
@given(st.data())
def test_boosting(n_classes, drawn):
    data, rescaled, rows = drawn.draw(tables(n_classes).filter(lambda t: len(t[0].columns[3].levels) < 100))
    spec = {"kind": "boosting", "max_iter": 3, "min_samples_leaf": 5}
    needs = {"proba"} if n_classes else {"value"}
    estimator, got = predictions(spec, data, rows, needs)
    X = data.X.copy()
    X[X[:, 3] == len(data.columns[3].levels), 3] = np.nan
    plain = estimator.set_params(categorical_features=[3]).fit(X[rows], data.y[rows])
    expected = plain.predict_proba(X[TEST]) if n_classes else plain.predict(X[TEST])
    np.testing.assert_allclose(got.proba if n_classes else got.value, expected)
    again = predictions(spec, rescaled, rows, needs)[1]
    # Rounding may move a test row that lies midway between two training rows.
    assert np.isclose(again.proba if n_classes else again.value, expected).mean() > 0.9


@pytest.mark.parametrize("kind", ["logistic", "svm", "knn", "boosting", "sklearn.naive_bayes.GaussianNB"])
@settings(max_examples=3)
@given(tables(2))
def test_no_bit_depends_on_what_else_is_asked_or_on_a_hidden_column(kind, table):
    data, _, rows = table
    spec = {"kind": kind} | ({"max_iter": 3} if kind == "boosting" else {})
    model = replace(build_model("m", spec, USUAL, data), without=frozenset({1}))
    fitted = engines.fit(model, Sample(data, rows, 1), {"value"})
    together = fitted.predict(data, TEST, fitted.offers)
    other = replace(data, X=data.X * [1, -3, 1, 1])
    refitted = engines.fit(model, Sample(other, rows, 1), {"value"})
    for field in fitted.offers:
        alone = refitted.predict(other, TEST, {field})
        np.testing.assert_array_equal(getattr(alone, field), getattr(together, field))
