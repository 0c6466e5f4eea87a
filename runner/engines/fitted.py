"""A fitted model, and its predictions in the form that metrics read."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..data.dataset import Dataset, Rows
from ..stats.metrics import Prediction

#: Which of a Prediction's fields are wanted: "value", "rank", "proba".
Needs = Collection[str]

#: Classifiers whose class and rank follow from their probabilities, and would cost a pass each.
_LIKELIEST = {
    "CatBoostClassifier",
    "ExtraTreesClassifier",
    "HistGradientBoostingClassifier",
    "KNeighborsClassifier",
    "LGBMClassifier",
    "RandomForestClassifier",
    "SubspaceForest",
    "XGBClassifier",
}


@dataclass(frozen=True, eq=False)
class Fitted:
    #: Its `encode(data, rows)` gives rows as the estimator takes them.
    encoder: Any
    estimator: Any
    transformer: Any = None
    #: What the work that it took over from another model would have cost it alone.
    reused_seconds: float = 0.0
    #: The table's classes, of which the sample may lack some.
    n_classes: int = field(default=0, kw_only=True)

    @property
    def is_light(self) -> bool:
        """Whether it is small enough to hold by the hundred, and best predicted together with its like."""
        return False

    @property
    def offers(self) -> frozenset[str]:
        """The fields of a Prediction that it can give."""
        if hasattr(self.estimator, "predict_proba"):
            return frozenset({"value", "rank", "proba"})
        ranks = self.n_classes == 2 and hasattr(self.estimator, "decision_function")
        return frozenset({"value", "rank"} if ranks else {"value"})

    def features(self, data: Dataset, rows: Rows) -> Any:
        """These rows, preprocessed as the training sample was."""
        return self.encoder.encode(data, rows)

    def predict(self, data: Dataset, rows: Rows, needs: Needs = ("value",)) -> Prediction:
        return self.predict_features(self.features(data, rows), len(data.classes), needs)

    def predict_features(self, X: Any, n_classes: int, needs: Needs) -> Prediction:
        estimator = self.estimator
        if self.transformer is not None:
            X = self.transformer.transform(X)
        if not n_classes:
            return Prediction(np.ravel(estimator.predict(X)).astype(float))
        by_proba = type(estimator).__name__ in _LIKELIEST
        by_decision = n_classes == 2 and not by_proba and hasattr(estimator, "decision_function")
        value = rank = proba = np.empty(0)
        if "proba" in needs or ("rank" in needs and not by_decision) or ("value" in needs and by_proba):
            shares = np.asarray(estimator.predict_proba(X))
            proba = np.zeros((len(shares), n_classes))  # a sample may lack a class
            proba[:, np.asarray(estimator.classes_, dtype=np.intp)] = shares
            if shares.dtype == np.float32:
                proba /= proba.sum(axis=1, keepdims=True)
            rank = proba[:, 1] if n_classes == 2 else proba
        if "rank" in needs and by_decision:
            rank = np.ravel(estimator.decision_function(X))
        if "value" in needs:
            value = proba.argmax(axis=1) if by_proba else np.ravel(estimator.predict(X)).astype(np.intp)
        return only(needs, value, rank, proba)


def only(needs: Needs, value: np.ndarray, rank: np.ndarray, proba: np.ndarray) -> Prediction:
    fields = {"value": value, "rank": rank, "proba": proba}
    return Prediction(**{name: output for name, output in fields.items() if name in needs})


@dataclass(frozen=True, eq=False)
class Unlogged(Fitted):
    """A model that learnt log(1 + y), and predicts y. Its `estimator` is that model, fitted."""

    @property
    def is_light(self) -> bool:
        return self.estimator.is_light

    def predict(self, data: Dataset, rows: Rows, needs: Needs = ("value",)) -> Prediction:
        return unlogged(self.estimator.predict(data, rows, needs))


def unlogged(prediction: Prediction) -> Prediction:
    assert prediction.value is not None
    return Prediction(np.expm1(prediction.value.clip(max=300)))  # so that its square is still a number
