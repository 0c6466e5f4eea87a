import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale

from errbar.engines.newton import Design, solve_logistic, suits


def sample(seed=0, rows=300, columns=5, offset=0.0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, columns))
    y = (X[:, 0] - X[:, 1] / 2 + random.logistic(size=rows) > offset).astype(int)
    return X, y, random.integers(1, 4, rows).astype(float)


def collinear(X):
    """Beside X: a zero column, a constant, a copy, a multiple, and a one-hot block that sums to one."""
    return np.c_[X, 0 * X[:, 0], np.full(len(X), 3), X[:, 0], 2 * X[:, 1], np.eye(3)[np.arange(len(X)) % 3]]


def reference(X, y, weights, C, solver="lbfgs"):
    strength = {"alpha": 1 / C} if "alpha" in LogisticRegression().get_params() else {"C": C}
    model = LogisticRegression(**strength, solver=solver, tol=1e-10, max_iter=10_000).fit(X, y, weights)
    return np.append(model.coef_, model.intercept_)


def solve(X, y, weights, C):
    return np.append(*solve_logistic(X, y, weights, C))


@given(st.integers(0, 10**6), st.sampled_from([1e-3, 0.1, 1, 100, np.inf]), st.booleans())
def test_agrees_with_scikit_learn(seed, C, with_collinear_columns):
    X, y, weights = sample(seed)
    X = collinear(X) if with_collinear_columns else X
    # lbfgs stops short along directions that only a weak penalty decides.
    solver = "lbfgs" if np.isinf(C) else "newton-cholesky"
    assert_allclose(solve(X, y, weights, C), reference(X, y, weights, C, solver), atol=1e-4)


@given(st.integers(0, 10**6), st.sampled_from([0.1, np.inf]))
def test_counts_equal_repeated_rows(seed, C):
    X, y, weights = sample(seed)
    rows = np.repeat(np.arange(len(y)), weights.astype(int))
    assert_allclose(solve(X, y, weights, C), solve(X[rows], y[rows], np.ones(len(rows)), C), atol=1e-9)


@pytest.mark.parametrize("C", [1e-9, 1e-5])
def test_a_tiny_c_keeps_the_direction(C):
    X, y, weights = sample()
    assert_allclose(solve(X, y, weights, C), reference(X, y, weights, C, "newton-cholesky"), rtol=1e-4)


@pytest.mark.parametrize("C", [1e6, 1e8, 1e10, 1e15, 1e30])
def test_a_huge_c_fits_as_an_infinite_one(C):
    X, y, weights = sample()
    X = collinear(X)
    ours, theirs = solve(X, y, weights, C), reference(X, y, weights, np.inf)
    assert_allclose(X @ ours[:-1] + ours[-1], X @ theirs[:-1] + theirs[-1], atol=1e-4)
    assert ours[0] == pytest.approx(ours[7], abs=1e-4)


@pytest.mark.parametrize("C", [1, np.inf])
def test_rare_positives(C):
    X, y, weights = sample(rows=3000, offset=6)
    assert 0 < y.mean() < 0.01
    assert_allclose(solve(X, y, weights, C), reference(X, y, weights, C), atol=1e-4)


def test_unscaled_features_give_the_same_model():
    X, y, weights = sample()
    units, origins = np.array([1e-6, 1e6, 1, 1e3, 1]), np.array([0, 5e6, 2000, 0, 0])
    ours, theirs = solve(X * units + origins, y, weights, np.inf), reference(X, y, weights, np.inf)
    assert_allclose(np.append(ours[:-1] * units, ours[-1] + ours[:-1] @ origins), theirs, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_heavy_tails_and_a_weak_penalty_still_converge(seed):
    random = np.random.default_rng(seed)
    X = random.standard_cauchy(size=(60, 4))
    y, weights = (X[:, 0] + X[:, 1] > 3).astype(int), np.ones(60)
    assert_allclose(solve(X, y, weights, 100), reference(X, y, weights, 100, "newton-cg"), atol=1e-3)


def test_separated_classes_have_an_optimum_only_with_a_penalty():
    X, _, weights = sample()
    y = (X[:, 0] + X[:, 1] > 0).astype(int)
    assert solve_logistic(X, y, weights, np.inf) is None
    assert_allclose(solve(X, y, weights, 10), reference(X, y, weights, 10), atol=1e-4)


@pytest.mark.parametrize("encode", [np.asarray, scale])
def test_a_flag_seen_in_one_class_only_has_no_optimum(encode):
    X, y, weights = sample()
    flag = y * (np.arange(len(y)) < 10.0) * 1.0
    assert solve_logistic(np.c_[X, encode(flag)], y, weights, np.inf) is None


@pytest.mark.parametrize("C", [1, np.inf])
def test_one_class_or_overflow_gives_none(C):
    X, y, weights = sample()
    assert solve_logistic(X, np.ones_like(y), weights, C) is None
    assert solve_logistic(X * 1e200, y, weights, C) is None
    assert solve_logistic(X * np.nan, y, weights, C) is None


@pytest.mark.parametrize("rows", [40, 30_000])
def test_design_products_equal_those_of_the_full_matrix(rows):
    X, y, weights = sample(rows=rows)
    design, full = Design(X, y), np.c_[X, np.ones(rows)] * np.where(y, 1, -1)[:, None]
    assert_allclose(design.margins(np.arange(6.0)), full @ np.arange(6.0))
    assert_allclose(design.total(weights), weights @ full)
    assert_allclose(design.gram(weights), full.T @ (full * weights[:, None]))


def test_a_large_table_is_not_copied():
    X, y, weights = sample(rows=40_000, columns=30)
    tracemalloc.start()
    ours = solve(X, y, weights, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert_allclose(ours, reference(X, y, weights, 1), atol=1e-4)


def test_wide_tables_are_left_to_lbfgs():
    assert suits(2000, 12)
    assert not suits(2000, 1000)


@pytest.mark.parametrize("size", [500, 2000])
def test_auc_on_higgs_draws(real_data, size):
    table = pd.read_csv(real_data("boson_training_cut_2000.csv"), na_values=[-999]).drop(columns="EventId")
    y = (table.pop("Label") == "s").to_numpy(int)
    X = scale(np.c_[table.fillna(table.mean()), table.isna()].astype(float))
    for seed in range(5):
        rows, counts = np.unique(np.random.default_rng(seed).integers(len(y), size=size), return_counts=True)
        ours, theirs = (fit(X[rows], y[rows], counts * 1.0, np.inf) for fit in (solve, reference))
        assert_allclose(ours, theirs, atol=1e-4)
        assert roc_auc_score(y, X @ ours[:-1]) == pytest.approx(roc_auc_score(y, X @ theirs[:-1]), abs=1e-4)
