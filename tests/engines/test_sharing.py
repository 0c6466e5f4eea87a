"""Models that share a kernel matrix or trees, against scikit-learn fitted afresh for each."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import BaggingClassifier, RandomForestClassifier
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC, SVR, NuSVC

import errbar
from errbar.data.dataset import Column
from errbar.data.splits import folds
from errbar.engines import families, fit
from errbar.engines import kernel as kernel_svm
from errbar.engines.plain import seeded
from errbar.engines.sample import Sample
from errbar.evaluation.cutting import cut
from errbar.evaluation.design import on_splits
from errbar.models.preprocess import Preprocess
from errbar.stats.metrics import get_metric

RAW = Preprocess(scale="none", impute="mean", max_categories=10)
TRAIN, TEST = np.arange(150), np.arange(150, 250)
KERNELS = [
    {"kernel": "rbf"},
    {"kernel": "rbf", "gamma": "auto"},
    {"kernel": "poly", "degree": 2, "coef0": 1.0, "gamma": 0.1},
    {"kernel": "sigmoid", "gamma": 0.01},
]


def table(n_classes, rows=250, noise=0.1):
    if n_classes:
        X, y = make_classification(
            rows, 6, n_informative=4, n_classes=n_classes, flip_y=noise, random_state=0
        )
    else:
        X, y = make_regression(rows, 6, noise=1, random_state=0)
        y = y / y.std()
    task = {0: "regression", 2: "binary"}.get(n_classes, "multiclass")
    columns = tuple(Column(str(j)) for j in range(6))
    return errbar.Dataset("made", X, y, columns, "y", task, tuple("abcd"[:n_classes]), np.arange(rows))


def model(estimator, **options):
    return errbar.Model("m", "svm", estimator, RAW, **options)


def fitted_together(data, estimators, rows=TRAIN):
    sample, models = Sample(data, rows, 3), [model(each) for each in estimators]
    return {
        i: fit(models[i], sample, ["value"], len(family) > 1)
        for family in families(models, data, ["value"])
        for i in family
    }


def spy(monkeypatch, owner, name):
    calls, original = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: calls.append(args) or original(*args))
    return calls


@pytest.mark.parametrize("kernel", [*KERNELS, {"kernel": "linear", "class_weight": "balanced"}])
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("values", [[1], [0.1, 1, 10]])
def test_classifiers_predict_as_libsvm(kernel, n_classes, values):
    data, estimators = table(n_classes), [SVC(C=C, **kernel) for C in values]
    for i, fitted in fitted_together(data, estimators).items():
        assert isinstance(fitted.estimator, kernel_svm.KernelClassifier)
        plain = clone(estimators[i]).fit(data.X[TRAIN], data.y[TRAIN])
        np.testing.assert_array_equal(fitted.predict(data, TEST).value, plain.predict(data.X[TEST]))
        if n_classes == 2:
            rank = fitted.predict(data, TEST, ["rank"]).rank
            np.testing.assert_allclose(rank, plain.decision_function(data.X[TEST]), atol=1e-6)


@pytest.mark.parametrize("kernel", [*KERNELS, {"kernel": "linear"}])
def test_regressors_predict_as_libsvm_even_without_support_vectors(kernel):
    data, estimators = table(0), [SVR(C=2, epsilon=epsilon, **kernel) for epsilon in (0.2, 0.5, 100)]
    for i, fitted in fitted_together(data, estimators).items():
        plain = clone(estimators[i]).fit(data.X[TRAIN], data.y[TRAIN])
        np.testing.assert_allclose(fitted.predict(data, TEST).value, plain.predict(data.X[TEST]), atol=1e-6)


def test_a_sample_that_lacks_a_class_predicts_the_others():
    data = table(4)
    rows = TRAIN[data.y[TRAIN] != 1]
    expected = SVC().fit(data.X[rows], data.y[rows]).predict(data.X[TEST])
    np.testing.assert_array_equal(fitted_together(data, [SVC()], rows)[0].predict(data, TEST).value, expected)


def test_equal_rows_tie():
    data = table(2)
    rank = fitted_together(data, [SVC()])[0].predict(data, np.tile(TEST[:7], 33), ["rank"]).rank
    assert len(np.unique(rank)) == 7


@given(st.sampled_from(["linear", "poly", "rbf", "sigmoid"]), st.integers(1, 40), st.floats(1e-3, 2))
def test_kernel_values_are_scikit_learns(name, rows, gamma):
    A, B = np.split(np.random.default_rng(rows).normal(size=(rows + 9, 3)), [rows])
    expected = pairwise_kernels(A, B, name, filter_params=True, gamma=gamma, degree=3, coef0=0.5)
    np.testing.assert_allclose(kernel_svm.Kernel(name, gamma, 3, 0.5).matrix(A, B), expected, atol=1e-9)


@pytest.mark.parametrize(("bound", "matrices"), [(8 * 150**2, 2), (8 * 150**2 - 1, 0)])
def test_one_matrix_serves_all_values_of_c_if_it_fits(monkeypatch, bound, matrices):
    monkeypatch.setattr(kernel_svm, "MAX_MATRIX_BYTES", bound)
    calls = spy(monkeypatch, kernel_svm.Kernel, "matrix")
    fitted_together(table(2), [SVC(C=C, gamma=gamma) for C in (1, 2, 3) for gamma in (0.1, 1)])
    assert len(calls) == matrices


@pytest.mark.parametrize(("gamma", "matrices"), [(2.0, 1), (0.05, 0)])
def test_a_lone_svm_gets_a_matrix_only_if_many_rows_support_it(monkeypatch, gamma, matrices):
    data, estimator = table(2, 1000, noise=0), SVC(C=100, gamma=gamma)
    calls = spy(monkeypatch, kernel_svm.Kernel, "matrix")
    fitted = fitted_together(data, [estimator], data.pool)[0]
    assert len(calls) == matrices
    expected = estimator.fit(data.X, data.y).decision_function(data.X)
    np.testing.assert_allclose(fitted.predict(data, data.pool, ["rank"]).rank, expected, atol=1e-6)


@pytest.mark.parametrize("estimator", [NuSVC(), SVC(break_ties=True), SVC(kernel=np.inner)])
def test_other_svms_take_the_plain_path(estimator):
    assert type(fitted_together(table(2), [estimator])[0].estimator) is type(estimator)


def test_batches_keep_a_family_together():
    data = table(2, 20_000)
    models = [model(SVC(C=C, gamma=gamma)) for C in range(1, 9) for gamma in (0.1, 1)]
    cuts = cut(data, models, on_splits(data, 0, [errbar.Split(data.pool[100:], data.pool[:100])]), ["value"])
    assert [each.procedures for each in cuts] == [list(range(0, 16, 2)), list(range(1, 16, 2))]


def test_tuning_inside_a_sample_picks_what_grid_search_picks():
    data, grid = table(3), {"C": [0.1, 1, 10], "gamma": [0.01, 0.1, 1]}
    cv = [(each.train, each.test) for each in folds(data, TRAIN, 5, errbar.stream(0, "tuning"))]
    # Two settings tie here. Left to itself, GridSearchCV lets rounding choose between them.
    plain = GridSearchCV(SVC(), grid, cv=cv, refit=lambda found: found["mean_test_score"].round(9).argmax())
    plain.fit(data.X[TRAIN], data.y[TRAIN])
    fitted = errbar.fit(model(SVC(), grid=grid), data, TRAIN, get_metric("accuracy"), 0)
    np.testing.assert_array_equal(fitted.predict(data, TEST).value, plain.predict(data.X[TEST]))


def test_a_grid_that_cannot_be_tuned_says_why():
    with pytest.raises(ValueError, match="cannot be tuned: specified nu is infeasible"):
        errbar.fit(model(NuSVC(), grid={"nu": [1.0]}), table(3), TRAIN, get_metric("accuracy"), 0)


def test_seeding_fills_open_seeds_in_a_copy():
    plain, nested = RandomForestClassifier(), BaggingClassifier(SVC(), random_state=1)
    assert (seeded(plain, 7).random_state, plain.random_state) == (7, None)
    assert (seeded(nested, 7).random_state, seeded(nested, 7).estimator.random_state) == (1, 7)
    assert nested.estimator.random_state is None
