"""The engine for linear models.

They are fitted on distinct rows with counts as weights, by our own solvers where the optimum is unique.
"""

from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import SVC

from ..data.dataset import Dataset
from ..models.model import Model
from ..models.preprocess import Layout, layout_of
from ..models.ridge import Ridge, solve_ridge
from . import conjugate, interior_point, newton
from .fitted import Fitted, Needs
from .linear_scoring import FittedLinear, FoldedLinear, Linear
from .plain import seeded
from .sample import Encoded, Sample

#: Each estimator with the parameters that may differ from these. `class_weight`, for one, may not.
_HOLDS_FOR = {
    LogisticRegression: (vars(LogisticRegression()), {"C", "alpha", "tol", "max_iter", "random_state"}),
    SVC: (vars(SVC(kernel="linear")), {"C", "tol", "random_state", "cache_size", "gamma", "degree", "coef0"}),
    LinearRegression: (vars(LinearRegression()), set()),
    Ridge: ({}, {"alpha"}),
}
#: With a weaker penalty than this, conjugate gradients take too many steps.
_MAX_CONJUGATE_C = 1e3

Solution = tuple[np.ndarray, Any]


def holds_for(model: Model, data: Dataset, needs: Needs) -> bool:
    kind = type(model.estimator)
    if kind not in _HOLDS_FOR or model.transformer is not None or model.preprocess.impute == "none":
        return False
    if kind is SVC and ("proba" in needs or data.task == "multiclass"):
        return False
    usual, free = _HOLDS_FOR[kind]
    return all(name in free or value == usual.get(name) for name, value in vars(model.estimator).items())


def family(model: Model) -> None:
    return None


def seconds(model: Model, data: Dataset, rows: float) -> float:
    kind, layout = type(model.estimator), layout_of(data)
    width = layout.width(model.preprocess)
    if kind is SVC:
        return 1e-3 + rows * (1e-6 + 2e-9 * width**2) if layout.is_plain else 5e-3 + 3e-8 * rows**2
    if _is_sparse(model, layout):
        entries = rows * (len(data.columns) + 15 * len(layout.text))
        return (2e-3 + 1e-7 * entries) * (len(data.classes) - 1 if data.classes else 8)
    if kind is not LogisticRegression:
        return 4e-4 + rows * width * (2e-8 + 3e-10 * min(width, rows))
    if data.task == "multiclass":
        return 1e-3 + rows * len(data.classes) * (3e-7 + 1e-8 * width)
    return 4e-4 + rows * (1e-7 + 2e-8 * width)


def fit(model: Model, sample: Sample, needs: Needs, shares: bool) -> Fitted:
    data, kind = sample.data, type(model.estimator)
    form: Any = "sparse" if _is_sparse(model, sample.layout) else "dense"
    encoded = sample.encode(model.preprocess, counted=True, form=form)
    classes = np.flatnonzero(np.bincount(encoded.y)) if data.classes else None
    if kind is Ridge:
        clusters = data.clusters_of(encoded.rows)
        solution = solve_ridge(encoded.X, encoded.y, encoded.counts, model.estimator.alpha, clusters)[:2]
    else:
        solution = _solve(model, encoded, classes) or _by_scikit_learn(model, encoded)
    coef, intercept = np.atleast_2d(solution[0]), np.ravel(solution[1])
    if len(coef) == 1:
        coef, intercept = coef[0], intercept[0]
    linear = Linear(coef, intercept, classes, kind is LogisticRegression)
    has_usual_scales = (np.abs(np.log10(encoded.encoder.scale)) < 100).all()  # or folding could overflow
    folds = data.task != "multiclass" and not len(sample.layout.text) and has_usual_scales
    return (FoldedLinear if folds else FittedLinear)(encoded.encoder, linear, n_classes=len(data.classes))


def _is_sparse(model: Model, layout: Layout) -> bool:
    """Logistic regression is also the faster for it where most of a wide table is zeros."""
    if not layout.is_plain:
        return True
    width = len(layout.numeric) + layout.offsets[-1]
    mostly_zeros = width > 80 and width > 4 * (len(layout.numeric) + len(layout.coded))
    is_logistic = type(model.estimator) is LogisticRegression
    return mostly_zeros and is_logistic and _inverse_penalty(model.estimator) <= _MAX_CONJUGATE_C


def _inverse_penalty(logistic: LogisticRegression) -> float:
    """C, which scikit-learn calls 1 / alpha from 1.10 on."""
    if not isinstance(logistic.C, str):
        return logistic.C
    return 1 / logistic.alpha if logistic.alpha else np.inf


def _solve(model: Model, sample: Encoded, classes: np.ndarray | None) -> Solution | None:
    """Our solvers reach the optimum, so they stand in only where scikit-learn's is asked to, and would."""
    estimator, kind, X = model.estimator, type(model.estimator), sample.X
    if classes is None or estimator.tol > _HOLDS_FOR[kind][0]["tol"]:
        return None
    is_dense = isinstance(X, np.ndarray)
    if kind is SVC:
        suits = is_dense and interior_point.suits(*X.shape) and np.isfinite(estimator.C)
        return interior_point.solve_svm(X, sample.y, sample.counts, estimator.C) if suits else None
    if model.preprocess.scale != "standard" or estimator.max_iter < 100:
        return None
    if is_dense and not newton.suits(*X.shape):
        return None
    y, C = classes.searchsorted(sample.y), _inverse_penalty(estimator)
    if is_dense and len(classes) == 2:
        return newton.solve_logistic(X, y, sample.counts, C)
    return conjugate.solve_logistic(X, y, sample.counts, C) if C <= _MAX_CONJUGATE_C else None


def _by_scikit_learn(model: Model, sample: Encoded) -> Solution:
    fitted = seeded(model.estimator, 0).fit(sample.X, sample.y, sample_weight=sample.counts)
    coef = fitted.coef_
    return (coef if isinstance(coef, np.ndarray) else coef.toarray()), fitted.intercept_
