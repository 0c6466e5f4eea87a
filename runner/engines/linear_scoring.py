"""Predictions of linear models. Preprocessing is folded into their coefficients, so that any number of them
are scored on the raw test rows by one matrix product.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from ..data.dataset import Dataset, Rows
from ..models.preprocess import Layout, gather
from ..stats.metrics import Prediction
from .fitted import Fitted, Needs, only

MAX_CELLS = 2_000_000  # of decision values held at once
MAX_LIGHT_COEFFICIENTS = 10_000


@dataclass(frozen=True, eq=False)
class Linear:
    """Stands in for the fitted estimator. For more than two `classes`, `coef` has a row for each."""

    coef: np.ndarray
    intercept: Any
    #: The classes that the sample has. None for a number.
    classes: np.ndarray | None = None
    is_logistic: bool = False


@dataclass(frozen=True, eq=False)
class FittedLinear(Fitted):
    """A linear model that is given encoded rows: such as one of many classes, or one that reads text."""

    @property
    def offers(self) -> frozenset[str]:
        if not self.n_classes:
            return frozenset({"value"})
        return frozenset({"value", "rank", "proba"} if self.estimator.is_logistic else {"value", "rank"})

    def predict_features(self, X: Any, n_classes: int, needs: Needs) -> Prediction:
        linear = self.estimator
        decisions = X @ linear.coef.T + linear.intercept
        if isinstance(X, np.ndarray):
            copies, originals = find_copies(X)
            decisions[copies] = decisions[originals]
        if n_classes <= 2:
            return from_decision(decisions, n_classes, needs)
        if decisions.ndim == 1:
            decisions = np.column_stack([np.zeros(len(decisions)), decisions])
        proba = np.zeros((len(decisions), n_classes))
        proba[:, linear.classes] = softmax(decisions, axis=1)
        return only(needs, linear.classes[decisions.argmax(axis=1)], proba, proba)


@dataclass(frozen=True, eq=False)
class FoldedLinear(FittedLinear):
    """A linear model of two classes or a number, which is given the raw rows."""

    @property
    def is_light(self) -> bool:
        return len(self.estimator.coef) <= MAX_LIGHT_COEFFICIENTS

    def predict(self, data: Dataset, rows: Rows, needs: Needs = ("value",)) -> Prediction:
        return next(LinearScorer(data, self.encoder.layout, rows).predict([self], needs))

    def fold(self, origin: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The weights of the numbers less `origin`, of their gaps and of the slots; and the intercept."""
        encoder, coef = self.encoder, self.estimator.coef
        kept, scaled = len(encoder.kept), len(encoder.scale)
        weights, origin = coef[:scaled] / encoder.scale, origin[encoder.kept]
        number, missing = np.zeros((2, len(encoder.layout.numeric)))
        number[encoder.kept] = weights[:kept]
        missing[encoder.kept] = weights[:kept] * (encoder.fill - origin)
        missing[encoder.flagged] += weights[kept:]
        category = np.zeros(encoder.layout.offsets[-1])
        category[encoder.seen] = coef[scaled:]
        shift = -encoder.centre
        shift[:kept] += origin
        return number, missing, category, self.estimator.intercept + weights @ shift


class LinearScorer:
    """The raw test rows, laid out once for any number of linear models."""

    def __init__(self, data: Dataset, layout: Layout, rows: Rows) -> None:
        self.n_classes, self.n_slots = len(data.classes), layout.offsets[-1]
        numbers, self.slots = layout.split(gather(data, rows))
        self.origin = _origin(numbers)
        numbers -= self.origin
        missing = np.isnan(numbers)
        self.gappy = np.flatnonzero(missing.any(axis=0))
        if len(self.gappy):
            np.copyto(numbers, 0.0, where=missing)
            numbers = np.hstack([numbers, missing.take(self.gappy, axis=1)])
        self.raw = numbers
        self.copies, self.originals = find_copies(numbers)

    def predict(self, models: Sequence[FoldedLinear], needs: Needs) -> Iterator[Prediction]:
        step = max(1, MAX_CELLS // max(len(self.raw), self.n_slots, 1))
        for start in range(0, len(models), step):
            folded = zip(*(model.fold(self.origin) for model in models[start : start + step]), strict=True)
            number, missing, category, intercept = map(np.array, folded)
            decisions = np.hstack([number, missing[:, self.gappy]]) @ self.raw.T
            decisions[:, self.copies] = decisions[:, self.originals]
            for slots in self.slots.T:
                decisions += category.take(slots, axis=1)
            for decision, offset in zip(decisions, intercept, strict=True):
                yield from_decision(decision + offset, self.n_classes, needs)


def _origin(numbers: np.ndarray) -> np.ndarray:
    """Where each column's first rows come nearest to zero. Measured from there, it keeps its digits."""
    first = numbers[:32]
    low, high = np.fmin.reduce(first, initial=np.nan), np.fmax.reduce(first, initial=np.nan)
    return np.nan_to_num(np.clip(0.0, low, high))


def from_decision(decision: np.ndarray, n_classes: int, needs: Needs) -> Prediction:
    if not n_classes:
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
