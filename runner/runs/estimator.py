"""A run's model as a scikit-learn estimator, which reads a raw DataFrame as the run read its table."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from ..data.dataset import Dataset
from ..data.familiar import Familiar
from ..data.new_rows import new_rows
from ..errors import InputError
from ..evaluation.fitting import fit
from ..models.model import Model
from ..parallel.isolation import one_thread
from ..read.finding import Finding
from ..read.frames import from_frame
from ..read.table import Notes
from ..read.words import key_of, listed
from ..stats.metrics import Prediction, get_metric


@dataclass(frozen=True, eq=False, repr=False)
class Recipe:
    """All that a run settled about one model, but for the estimator's own parameters."""

    model: Model
    #: The run's table without its rows.
    outline: Dataset
    metric: str
    seed: int
    #: What follows the model, such as the run's cut or recalibration.
    adjustment: Callable[[Prediction], Prediction] | None

    def __repr__(self) -> str:
        return f"<{self.model.label} on {self.outline.name}>"


class TableEstimator(BaseEstimator):
    """`estimator` behind the run's reading and preprocessing. `Run.fit` makes one."""

    def __init__(self, estimator: Any, recipe: Recipe) -> None:
        self.estimator, self.recipe = estimator, recipe

    def fit_rows(self, data: Dataset, rows: np.ndarray) -> Self:
        recipe, metric = self.recipe, get_metric(self.recipe.metric)
        model = replace(recipe.model, estimator=self.estimator)
        needs = {"value", "proba"} if data.classes and hasattr(self.estimator, "predict_proba") else {"value"}
        with one_thread():
            self.fitted_ = fit(model, data, rows, metric, recipe.seed, needs)
        self.feature_names_in_ = np.array([column.name for column in data.columns], dtype=object)
        self.n_features_in_ = len(data.columns)
        self.familiar_ = Familiar.of(data.columns, data.X, rows)
        self.outline_ = replace(recipe.outline, classes=data.classes, task=data.task)
        return self

    def predict_rows(self, data: Dataset) -> Prediction:
        """Every field that the model offers, for rows that `new_rows` has read."""
        needs = self.fitted_.offers if data.classes else {"value"}
        prediction = self.fitted_.predict(data, np.arange(len(data.X)), needs)
        return self.recipe.adjustment(prediction) if self.recipe.adjustment else prediction

    def mismatch(self, data: Dataset) -> Finding | None:
        if not (names := self.familiar_.unlike(data.X)):
            return None
        text = (
            f"In {listed(names)}, most new cells are unlike any in training (other values, or blanks), so "
            "the run's scores may not hold. If they use other spellings or units, mend them."
        )
        return Finding("test_mismatch", text, "warning")

    def _training(self, X: pd.DataFrame, y: Any) -> tuple[Dataset, np.ndarray]:
        y = column_or_1d(y)
        check_consistent_length(X, y)
        if pd.isna(y).any():
            raise InputError("y has missing values. Leave out those rows.")
        return _read(X, self.recipe.outline), y

    def _predict(self, X: pd.DataFrame) -> Prediction:
        check_is_fitted(self)
        data = _read(X, self.outline_)
        if finding := self.mismatch(data):
            warnings.warn(f"[{finding.code}] {finding.text}", stacklevel=3)
        return self.predict_rows(data)


def _read(X: pd.DataFrame, outline: Dataset) -> Dataset:
    if not isinstance(X, pd.DataFrame):
        raise InputError(f"Columns are matched by name, so X must be a DataFrame, not {type(X).__name__}.")
    if not len(X):
        raise InputError("X has no rows. Give one or more.")
    return new_rows(outline, from_frame(X), Notes())


class TableRegressor(RegressorMixin, TableEstimator):
    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        data, y = self._training(X, y)
        return self.fit_rows(replace(data, y=y.astype(float)), data.pool)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self._predict(X).value)


def _offers(classifier: "TableClassifier", field: str, method: str) -> bool:
    if hasattr(classifier, "fitted_"):
        return field in classifier.fitted_.offers
    return hasattr(classifier.estimator, method)


def _has_probabilities(classifier: "TableClassifier") -> bool:
    return _offers(classifier, "proba", "predict_proba")


def _only_ranks(classifier: "TableClassifier") -> bool:
    return _offers(classifier, "rank", "decision_function") and not _has_probabilities(classifier)


class TableClassifier(ClassifierMixin, TableEstimator):
    """`classes_` is sorted, as scikit-learn expects, while `labels_` is in the order of the run."""

    def fit(self, X: pd.DataFrame, y: Any) -> Self:
        data, y = self._training(X, y)
        check_classification_targets(y)
        labels, codes = np.unique(self._joined(y), return_inverse=True)
        if self.recipe.adjustment and len(labels) != 2:
            raise InputError(f"The run's cut or recalibration is for two classes, but y has {len(labels)}.")
        keys, known = [key_of(label) for label in labels], [key_of(name) for name in data.classes]
        if sorted(keys) == sorted(known):  # The run's cut and class weights count on its order of classes.
            order = np.argsort([known.index(key) for key in keys])
            labels, codes = labels[order], np.argsort(order)[codes]
        task: Any = "binary" if len(labels) == 2 else "multiclass"
        data = replace(data, y=codes, classes=tuple(map(str, labels)), task=task)
        return self.fit_rows(data, data.pool).named(labels)

    def score(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> float:
        return super().score(X, self._joined(column_or_1d(y)), sample_weight)

    def _joined(self, y: np.ndarray) -> np.ndarray:
        """Where `data.positive` made two classes of several, those two in place of the table's own labels."""
        outline, (codes, labels) = self.recipe.outline, pd.factorize(y)
        positive = {key_of(value) for value in outline.schema.settings.positive} if outline.schema else set()
        if not positive or len(labels) <= 2:
            return y
        return np.array([outline.classes[key_of(label) in positive] for label in labels], dtype=object)[codes]

    def named(self, labels: np.ndarray) -> Self:
        """Take these for the values of the fitted classes."""
        self.labels_, self.classes_ = labels, np.sort(labels)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        codes = np.asarray(self._predict(X).value)
        return self.labels_[codes]

    @available_if(_has_probabilities)
    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return np.asarray(self._predict(X).proba)[:, np.argsort(self.labels_)]

    @available_if(_only_ranks)
    def decision_function(self, X: pd.DataFrame) -> np.ndarray:
        rank = np.asarray(self._predict(X).rank)
        return rank if self.labels_[1] == self.classes_[1] else -rank
