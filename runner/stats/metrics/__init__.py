"""The metrics: each one's direction, range, score, and the influence of each row on that score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from ...errors import InputError, suggest
from . import ranking
from .confusion import HitRate
from .losses import MeanLoss, RootMeanSquare, RSquared, absolute, brier, correct, log_loss, wrong


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a model says about some rows. Only the field that the metric `needs` has to be there."""

    #: Class codes 0..k-1, or numbers.
    value: np.ndarray | None = None
    #: For two classes (n,) decision values or probabilities, more being positive; for more, (n, k).
    rank: np.ndarray | None = None
    #: (n, k) probabilities of all k classes.
    proba: np.ndarray | None = None

    def take(self, rows: np.ndarray | slice) -> "Prediction":
        return Prediction(*(None if x is None else x[rows] for x in (self.value, self.rank, self.proba)))


class Formula(Protocol):
    def score(self, y: np.ndarray, output: np.ndarray, n_classes: int, /) -> float: ...

    def influence(self, y: np.ndarray, output: np.ndarray, n_classes: int, /) -> np.ndarray: ...


@dataclass(frozen=True)
class OneAgainstRest:
    """A score of a ranking: of the positive class of two, or the mean over the classes that occur."""

    binary_score: Callable[[np.ndarray, np.ndarray], float]
    binary_influence: Callable[[np.ndarray, np.ndarray], np.ndarray]

    def score(self, y: np.ndarray, rank: np.ndarray, n_classes: int) -> float:
        if n_classes == 2:
            return self.binary_score(y == 1, rank)
        return float(np.mean([self.binary_score(y == c, rank[:, int(c)]) for c in np.unique(y)]))

    def influence(self, y: np.ndarray, rank: np.ndarray, n_classes: int) -> np.ndarray:
        if n_classes == 2:
            return self.binary_influence(y == 1, rank)
        return np.mean([self.binary_influence(y == c, rank[:, int(c)]) for c in np.unique(y)], axis=0)


@dataclass(frozen=True)
class Metric:
    """Scores equal scikit-learn's: of the positive class of two, and the macro average of more."""

    name: str
    label: str
    formula: Formula
    needs: Literal["value", "rank", "proba"] = "value"
    greater_is_better: bool = True
    low: float = 0.0
    high: float = 1.0
    tasks: tuple[str, ...] = ("binary", "multiclass")
    in_target_units: bool = False
    #: For a ratio that is far off on small test sets: its bias is taken to fall as rows ** -bias_order.
    bias_order: float | None = None

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1

    @property
    def unbounded(self) -> bool:
        """Whether one row can cost any amount, which skews the score."""
        return bool(np.isinf(self.high - self.low))

    def score(self, y: np.ndarray, prediction: Prediction, n_classes: int) -> float:
        """NaN where undefined, as AUC is with one class. `n_classes` is 0 for regression."""
        return self.formula.score(y, self._output(prediction), n_classes) if len(y) else np.nan

    def influence(self, y: np.ndarray, prediction: Prediction, n_classes: int) -> np.ndarray:
        """A number for each row, centred: the score's sampling error is about their mean (Hampel, 1974)."""
        if np.isnan(self.score(y, prediction, n_classes)):
            return np.full(len(y), np.nan)
        return self.formula.influence(y, self._output(prediction), n_classes)

    def _output(self, prediction: Prediction) -> np.ndarray:
        output = getattr(prediction, self.needs)
        if output is None:
            raise ValueError(f"{self.name} needs Prediction.{self.needs}")
        return np.asarray(output)


def _target_error(name: str, formula: Formula) -> Metric:
    return Metric(
        name,
        name.upper(),
        formula,
        greater_is_better=False,
        high=np.inf,
        tasks=("regression",),
        in_target_units=True,
    )


METRICS = {
    metric.name: metric
    for metric in (
        Metric("roc_auc", "AUC", OneAgainstRest(ranking.auc, ranking.auc_influence), "rank"),
        Metric("accuracy", "accuracy", MeanLoss(correct)),
        Metric("error", "error", MeanLoss(wrong), greater_is_better=False),
        Metric("balanced_accuracy", "balanced accuracy", HitRate(1.0, balanced=True)),
        Metric("precision", "precision", HitRate(0.0), bias_order=1),
        Metric("recall", "recall", HitRate(1.0)),
        Metric("f1", "F1", HitRate(0.5), bias_order=1),
        Metric(
            "average_precision",
            "average precision",
            OneAgainstRest(ranking.average_precision, ranking.average_precision_influence),
            "rank",
            bias_order=0.5,  # it falls as log(rows) / rows, which is near this on a few dozen rows
        ),
        Metric("log_loss", "log loss", MeanLoss(log_loss), "proba", greater_is_better=False, high=np.inf),
        # At most 1 for two classes and 2 for more.
        Metric("brier", "Brier score", MeanLoss(brier), "proba", greater_is_better=False, high=2.0),
        _target_error("rmse", RootMeanSquare()),
        _target_error("mae", MeanLoss(absolute)),
        Metric("r2", "R²", RSquared(), low=-np.inf, tasks=("regression",), bias_order=1),
    )
}


def get_metric(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(f"metric: there is no metric '{name}'. {suggest(name, METRICS)}")
    return METRICS[name]
