import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linprog
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC

from errbar.engines.interior_point import solve_svm, suits


def sample(seed=0, rows=120, offset=0.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 4))
    y = (2 * X[:, 0] - X[:, 1] + random.logistic(size=rows) > offset).astype(int)
    return X, y, random.integers(1, 4, rows).astype(float)


def reference(X, y, weights, C):
    model = SVC(kernel="linear", C=C, tol=1e-8).fit(X, y, weights)
    return np.append(model.coef_, model.intercept_)


def solve(X, y, weights, C):
    return np.append(*solve_svm(X, y, weights, C))


def hinge(X, y, weights, theta):
    return weights @ np.maximum(0, 1 - (2 * y - 1) * (X @ theta[:-1] + theta[-1]))


@given(st.integers(0, 10**6), st.sampled_from([0.01, 0.1, 1, 10]), st.booleans())
def test_agrees_with_libsvm_wherever_a_support_vector_is_free(seed, C, with_collinear_columns):
    X, y, weights = sample(seed)
    if with_collinear_columns:
        X = np.c_[X, 0 * y, np.full(len(y), 3), X[:, 0], np.eye(3)[np.arange(len(y)) % 3]]
    model = SVC(kernel="linear", C=C, tol=1e-8).fit(X, y, weights)
    solution = solve_svm(X, y, weights, C)
    if solution is None:
        assert_allclose(abs(model.dual_coef_[0]), C * weights[model.support_])
    else:
        assert_allclose(np.append(*solution), np.append(model.coef_, model.intercept_), atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_counts_equal_repeated_rows(seed):
    X, y, weights = sample(seed)
    rows = np.repeat(np.arange(len(y)), weights.astype(int))
    assert_allclose(solve(X, y, weights, 1), solve(X[rows], y[rows], np.ones(len(rows)), 1), atol=1e-6)


@pytest.mark.parametrize("C", [1e4, 1e8])
def test_a_huge_c_minimises_the_hinge_loss_alone(C):
    X, y, weights = sample()
    signed = np.c_[X, np.ones(len(y))] * (2 * y - 1)[:, None]
    bounds = [(None, None)] * 5 + [(0, None)] * len(y)
    best = linprog(
        np.r_[np.zeros(5), weights], -np.c_[signed, np.eye(len(y))], -np.ones(len(y)), bounds=bounds
    )
    assert_allclose(solve(X, y, weights, C), best.x[:5], atol=1e-3)


@pytest.mark.parametrize("C", [1e3, 1e6, 1e10])
def test_separated_classes_get_the_widest_margin(C):
    X, _, weights = sample()
    y = (X[:, 0] > 0).astype(int)
    X[:, 0] += y
    assert_allclose(solve(X, y, weights, C), reference(X, y, weights, C), atol=1e-3)


@pytest.mark.parametrize("C", [1e-4, 1e-3])
def test_a_small_c_keeps_the_direction(C):
    X, y, weights = sample()
    ours, theirs = solve(X, y, weights, C), reference(X, y, weights, C)
    assert_allclose(ours[:-1], theirs[:-1], atol=1e-4 * abs(theirs[:-1]).max())


def test_rare_positives():
    X, y, weights = sample(rows=1000)
    y = (X[:, 0] + y / 2 > 2.8).astype(int)
    assert 0 < y.mean() < 0.02
    assert_allclose(solve(X, y, weights, 1), reference(X, y, weights, 1), atol=1e-3)


def test_unscaled_features():
    X, y, weights = sample()
    units, origins = np.array([10, 0.1, 1, 30]), np.array([0, 2000, 1e4, 0])
    ours, theirs = solve(X * units + origins, y, weights, 0.1), reference(X * units, y, weights, 0.1)
    assert_allclose(np.append(ours[:-1], ours[-1] + ours[:-1] @ origins), theirs, atol=1e-3)


def test_a_large_table_reaches_at_least_liblinears_objective():
    X, y, weights = sample(rows=40_000)
    model = LinearSVC(C=0.01, loss="hinge", max_iter=10**5, random_state=0).fit(X, y, weights)
    ours, theirs = solve(X, y, weights, 0.01), np.append(model.coef_, model.intercept_)
    our_objective, their_objective = (
        t[:-1] @ t[:-1] / 2 + 0.01 * hinge(X, y, weights, t) for t in (ours, theirs)
    )
    assert our_objective <= their_objective
    assert_allclose(ours, theirs, atol=0.01)


def test_a_free_intercept_gives_none():
    # Both rows lie inside the margin, so moving the boundary costs one what it saves the other.
    X, y = np.array([[-1.0], [1.0]]), np.array([0, 1])
    assert solve_svm(X, y, np.ones(2), 0.1) is None
    assert_allclose(solve(X, y, np.ones(2), 10), [1, 0], atol=1e-6)


def test_vanishing_coefficients_give_none():
    X, _, weights = sample()
    y = (np.arange(len(X)) % 10 == 0).astype(int)
    assert_allclose(SVC(kernel="linear", tol=1e-5).fit(X, y, weights).coef_, 0, atol=1e-4)
    assert solve_svm(X, y, weights, 1) is None


def test_ties_give_none_only_where_ignored_columns_would_break_them():
    X, _, weights = sample()
    flag = (np.arange(len(X)) < 20)[:, None] * 1.0
    y = np.maximum(flag[:, 0], np.arange(len(X)) % 10 == 0).astype(int)
    model = SVC(kernel="linear", tol=1e-5).fit(np.c_[flag, X], y, weights)
    assert_allclose(model.coef_[0], [2, 0, 0, 0, 0], atol=1e-4)
    assert solve_svm(np.c_[flag, X], y, weights, 1) is None
    assert_allclose(solve(flag, y, weights, 1), [2, -1], atol=1e-6)


def test_one_class_or_overflow_gives_none():
    X, y, weights = sample()
    assert solve_svm(X, np.zeros_like(y), weights, 1) is None
    assert solve_svm(X * 1e200, y, weights, 1) is None
    assert solve_svm(X, y, weights, np.inf) is None


def test_short_wide_tables_are_left_to_libsvm():
    assert suits(32, 12)
    assert suits(30_000, 108)
    assert not suits(200, 1000)


@pytest.mark.parametrize("size", [200, 2000])
def test_auc_on_higgs_draws(real_data, size):
    table = pd.read_csv(real_data("boson_training_cut_2000.csv"), na_values=[-999]).drop(columns="EventId")
    y = (table.pop("Label") == "s").to_numpy(int)
    X = scale(np.c_[table.fillna(table.mean()), table.isna()].astype(float))
    for seed in range(5):
        rows, counts = np.unique(np.random.default_rng(seed).integers(len(y), size=size), return_counts=True)
        ours, theirs = (fit(X[rows], y[rows], counts * 1.0, 0.1) for fit in (solve, reference))
        assert_allclose(ours, theirs, atol=1e-3)
        assert roc_auc_score(y, X @ ours[:-1]) == pytest.approx(roc_auc_score(y, X @ theirs[:-1]), abs=1e-4)
