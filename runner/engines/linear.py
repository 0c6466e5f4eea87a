"""The shortcut for linear models of two classes or of a number.

They are fitted on distinct rows with counts as weights, by our own solvers where the optimum is unique.
Preprocessing is then folded into the coefficients, so that many fitted models are scored on the raw test rows
by one matrix product.
"""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.svm import SVC

from ..data.dataset import Dataset, Rows
from ..models.model import Model
from ..models.preprocess import Layout, gather
from ..stats.metrics import Prediction
from . import interior_point, newton
from .fitted import Fitted, Needs
from .sample import Encoded, Sample

MAX_CELLS = 2_000_000  # of decision values held at once

#: Each estimator with the parameters that may differ from these. `class_weight`, for one, may not.
_HOLDS_FOR = {
    LogisticRegression: (vars(LogisticRegression()), {"C", "tol", "max_iter", "random_state"}),
    SVC: (vars(SVC(kernel="linear")), {"C", "tol", "random_state", "cache_size", "gamma", "degree", "coef0"}),
    LinearRegression: (vars(LinearRegression()), set()),
}


def holds_for(model: Model, data: Dataset, needs: Needs) -> bool:
    kind = type(model.estimator)
    if kind not in _HOLDS_FOR or data.task == "multiclass" or (kind is SVC and "proba" in needs):
        return False
    if model.transformer is not None or model.preprocess.impute == "none":
        return False
    usual, free = _HOLDS_FOR[kind]
    return all(name in free or value == usual.get(name) for name, value in vars(model.estimator).items())


@dataclass(frozen=True, eq=False)
class Linear:
    """Stands in for the fitted estimator."""

    coef: np.ndarray
    intercept: float


@dataclass(frozen=True, eq=False)
class FittedLinear(Fitted):
    #: An SVM has no probabilities.
    is_logistic: bool = False

    @property
    def is_light(self) -> bool:
        return True

    @property
    def offers(self) -> frozenset[str]:
        if not self.n_classes:
            return frozenset({"value"})
        return frozenset({"value", "rank", "proba"} if self.is_logistic else {"value", "rank"})

    def predict(self, data: Dataset, rows: Rows, needs: Needs = ("value",)) -> Prediction:
        return next(LinearScorer(data, self.encoder.layout, rows).predict([self], needs))

    def fold(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The weight of each raw number, of its being missing, and of each category; and the intercept."""
        encoder, coef = self.encoder, self.estimator.coef
        kept, scaled = len(encoder.kept), len(encoder.scale)
        weights = coef[:scaled] / encoder.scale
        number, missing = np.zeros((2, len(encoder.layout.numeric)))
        number[encoder.kept] = weights[:kept]
        missing[encoder.kept] = weights[:kept] * encoder.fill
        missing[encoder.flagged] += weights[kept:]
        category = np.zeros(encoder.layout.offsets[-1])
        category[encoder.seen] = coef[scaled:]
        return number, missing, category, self.estimator.intercept - weights @ encoder.centre


def family(model: Model) -> None:
    return None


def fit(model: Model, sample: Sample, needs: Needs, shares: bool) -> Fitted:
    return fit_linear(model, sample.encode(model.preprocess, counted=True), len(sample.data.classes))


def fit_linear(model: Model, sample: Encoded, n_classes: int) -> FittedLinear:
    solution = _solve(model, sample)
    if solution is None:
        estimator = copy.copy(model.estimator).fit(sample.X, sample.y, sample_weight=sample.counts)
        solution = np.ravel(estimator.coef_), float(np.ravel(estimator.intercept_)[0])
    is_logistic = type(model.estimator) is LogisticRegression
    return FittedLinear(sample.encoder, Linear(*solution), n_classes=n_classes, is_logistic=is_logistic)


def _solve(model: Model, sample: Encoded) -> Any:
    """Our solvers reach the optimum, so they stand in only where scikit-learn's is asked to, and would."""
    estimator, kind = model.estimator, type(model.estimator)
    if kind is LinearRegression or estimator.tol > _HOLDS_FOR[kind][0]["tol"]:
        return None
    if kind is SVC and interior_point.suits(*sample.X.shape) and np.isfinite(estimator.C):
        return interior_point.solve_svm(sample.X, sample.y, sample.counts, estimator.C)
    converges = model.preprocess.scale == "standard" and estimator.max_iter >= 100
    if kind is LogisticRegression and converges and newton.suits(*sample.X.shape):
        return newton.solve_logistic(sample.X, sample.y, sample.counts, estimator.C)
    return None


class LinearScorer:
    """The raw test rows, laid out once for any number of linear models."""

    def __init__(self, data: Dataset, layout: Layout, rows: Rows) -> None:
        self.n_classes = len(data.classes)
        numbers, self.slots = layout.split(gather(data, rows))
        missing = np.isnan(numbers)
        self.gappy = np.flatnonzero(missing.any(axis=0))
        if len(self.gappy):
            np.copyto(numbers, 0.0, where=missing)
            numbers = np.hstack([numbers, missing.take(self.gappy, axis=1)])
        self.raw = numbers
        self.copies, self.originals = find_copies(numbers)

    def predict(self, models: Sequence[FittedLinear], needs: Needs) -> Iterator[Prediction]:
        step = max(1, MAX_CELLS // max(len(self.raw), 1))
        for start in range(0, len(models), step):
            folded = zip(*(model.fold() for model in models[start : start + step]), strict=True)
            number, missing, category, intercept = map(np.array, folded)
            decisions = np.hstack([number, missing[:, self.gappy]]) @ self.raw.T
            decisions[:, self.copies] = decisions[:, self.originals]
            for slots in self.slots.T:
                decisions += category.take(slots, axis=1)
            for decision, offset in zip(decisions, intercept, strict=True):
                yield self._prediction(decision + offset, needs)

    def _prediction(self, decision: np.ndarray, needs: Needs) -> Prediction:
        if not self.n_classes:
            return Prediction(decision)
        value = (decision > 0).astype(np.intp) if "value" in needs else None
        proba = None
        if "proba" in needs:
            positive = expit(decision)
            proba = np.column_stack([1 - positive, positive])
        return Prediction(value, decision if "rank" in needs else None, proba)


def find_copies(X: np.ndarray) -> tuple[Rows, Rows]:
    """Rows that equal another, and for each the one row that stands for all its equals.

    A matrix product may round equal rows differently, which would break their tie in a ranking.
    """
    key = np.einsum("ij,j->i", X, np.sin(np.arange(1, X.shape[1] + 1)))
    order = key.argsort()
    ascending = key[order]
    later = np.flatnonzero(ascending[1:] == ascending[:-1]) + 1
    copies, originals = order[later], order[ascending.searchsorted(ascending[later])]
    same = (X[copies] == X[originals]).all(axis=1)
    return copies[same], originals[same]
