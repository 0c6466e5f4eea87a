"""A fitted model, and its predictions in the form that metrics read."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.dataset import Dataset, Rows
from ..models.preprocess import Encoder
from ..stats.metrics import Prediction
from .sample import gather

#: Which of a Prediction's fields are wanted: "value", "rank", "proba".
Needs = Collection[str]

#: Classifiers that predict their likeliest class, and would walk all their trees again to find it.
_VOTING = ("ClassificationForest", "RandomForestClassifier", "SubspaceForest")


@dataclass(frozen=True, eq=False)
class Fitted:
    encoder: Encoder
    estimator: Any
    transformer: Any = None
    #: What the work that it took over from another model would have cost it alone.
    reused_seconds: float = 0.0

    def features(self, data: Dataset, rows: Rows) -> np.ndarray:
        """These rows, preprocessed as the training sample was."""
        X = self.encoder.transform(gather(data, rows))
        X.flags.writeable = False
        return X

    def predict(self, data: Dataset, rows: Rows, needs: Needs = ("value",)) -> Prediction:
        return self.predict_features(self.features(data, rows), len(data.classes), needs)

    def predict_features(self, X: np.ndarray, n_classes: int, needs: Needs) -> Prediction:
        estimator = self.estimator
        if self.transformer is not None:
            X = self.transformer.transform(X)
        by_decision = n_classes == 2 and hasattr(estimator, "decision_function")
        value = rank = proba = None
        if "proba" in needs or ("rank" in needs and not by_decision):
            proba = np.zeros((len(X), n_classes))  # a sample may lack a class
            proba[:, np.asarray(estimator.classes_, dtype=np.intp)] = estimator.predict_proba(X)
        if "rank" in needs:
            assert by_decision or proba is not None
            rank = np.ravel(estimator.decision_function(X)) if proba is None or by_decision else proba
            rank = rank[:, 1] if n_classes == 2 and rank.ndim == 2 else rank
        if "value" in needs and proba is not None and type(estimator).__name__ in _VOTING:
            value = proba.argmax(axis=1)
        elif "value" in needs:
            value = np.ravel(estimator.predict(X)).astype(np.intp if n_classes else float)
        return Prediction(value, rank, proba if "proba" in needs else None)
