"""The metrics: each one's direction, range, score, and the influence of each row on that score."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

import numpy as np

from ...errors import InputError, suggest
from . import losses, ranking
from .confusion import HitRate
from .losses import MeanLoss, RootMeanSquare, RSquared

FIELDS = ("value", "rank", "proba")


@dataclass(frozen=True, eq=False)
class Prediction:
    """What a model says about some rows. Only the field that the metric `needs` has to be there."""

    #: Class codes 0..k-1, or numbers.
    value: np.ndarray | None = None
    #: For two classes (n,) decision values or probabilities, more being positive; for more, (n, k).
    rank: np.ndarray | None = None
    #: (n, k) probabilities of all k classes.
    proba: np.ndarray | None = None

    @classmethod
    def joined(cls, parts: Sequence["Prediction"]) -> "Prediction":
        """One after the other, with the fields that all of them have."""
        fields = {name: [getattr(part, name) for part in parts] for name in FIELDS}
        return cls(
            **{
                name: np.concatenate(each)
                for name, each in fields.items()
                if all(x is not None for x in each)
            }
        )

    def fields(self) -> dict[str, np.ndarray]:
        return {name: output for name, output in vars(self).items() if output is not None}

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
    #: What it means, in a sentence for a reader who has not met it.
    meaning: str = ""
    #: For a number: the constant that scores best on some targets.
    centre: Callable[[np.ndarray], float] = np.mean

    @staticmethod
    def named(name: str) -> "Metric":
        return get_metric(name)

    @classmethod
    def mean_loss(
        cls,
        label: str,
        per_row: Callable[[np.ndarray, np.ndarray], np.ndarray],
        needs: Literal["value", "rank", "proba"] = "value",
        high: float = np.inf,
    ) -> "Metric":
        """The mean over rows of `per_row(y, output)`, a loss from 0 to `high`."""
        tasks = ("binary", "multiclass") if np.isfinite(high) else ("binary", "multiclass", "regression")
        return cls(label, label, MeanLoss(per_row), needs, greater_is_better=False, high=high, tasks=tasks)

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

    def objection(self, y: np.ndarray) -> str | None:
        """Why these targets cannot be scored, if they cannot."""
        if self.name == "rmsle" and (y < 0).any():
            return f"RMSLE takes the target's logarithm, but {np.sum(y < 0):,} of its values are below zero"
        if self.name == "mape" and (y == 0).any():
            return f"MAPE divides by the target, but {np.sum(y == 0):,} of its values are zero"
        return None

    def best_constant(self, y: np.ndarray, n_classes: int) -> Prediction:
        """Doing nothing: the one row of prediction that scores best if it is given for all of `y`."""
        if not n_classes:
            return Prediction(np.array([self.centre(y)], dtype=float))
        shares = np.bincount(y, minlength=n_classes) / len(y)
        label = int(shares.argmax())
        if n_classes == 2 and self.needs == "value":
            common, rare = (self.score(y, Prediction(np.full(len(y), c)), 2) for c in (label, 1 - label))
            label = 1 - label if self.sign * (rare - common) > 0 else label
        return Prediction(np.array([label]), np.zeros(1 if n_classes == 2 else (1, n_classes)), shares[None])

    def _output(self, prediction: Prediction) -> np.ndarray:
        output = getattr(prediction, self.needs)
        if output is None:
            raise ValueError(f"{self.name} needs Prediction.{self.needs}")
        return np.asarray(output)


def _error_of_a_number(name: str, formula: Formula, meaning: str, **more: Any) -> Metric:
    return Metric(
        name,
        name.upper(),
        formula,
        greater_is_better=False,
        high=np.inf,
        tasks=("regression",),
        meaning=f"{meaning} Lower is better.",
        **more,
    )


METRICS = {
    metric.name: metric
    for metric in (
        Metric(
            "roc_auc",
            "AUC",
            OneAgainstRest(ranking.auc, ranking.auc_influence),
            "rank",
            meaning="AUC is the chance that a positive row is ranked above a negative one: 0.5 is "
            "guessing and 1 is perfect.",
        ),
        Metric(
            "accuracy",
            "accuracy",
            MeanLoss(losses.correct),
            meaning="Accuracy is the share of rows predicted right.",
        ),
        Metric(
            "error",
            "error",
            MeanLoss(losses.wrong),
            greater_is_better=False,
            meaning="Error is the share of rows predicted wrong.",
        ),
        Metric(
            "balanced_accuracy",
            "balanced accuracy",
            HitRate(1.0, balanced=True),
            meaning="Balanced accuracy is the share of each class that is predicted right, averaged over the "
            "classes.",
        ),
        Metric(
            "precision",
            "precision",
            HitRate(0.0),
            meaning="Precision is the share of the rows flagged as a class that truly belong to it.",
        ),
        Metric(
            "recall", "recall", HitRate(1.0), meaning="Recall is the share of a class's rows that are found."
        ),
        Metric(
            "f1",
            "F1",
            HitRate(0.5),
            meaning="F1 joins the share of a class that is found with the share of its flags that are "
            "right: 1 is perfect.",
        ),
        Metric(
            "average_precision",
            "average precision",
            OneAgainstRest(ranking.average_precision, ranking.average_precision_influence),
            "rank",
            meaning="Average precision is how pure the top of the ranking is: guessing scores the share of "
            "positives, and 1 is perfect.",
        ),
        Metric(
            "log_loss",
            "log loss",
            MeanLoss(losses.log_loss),
            "proba",
            greater_is_better=False,
            high=np.inf,
            meaning="Log loss is how surprised the model is by the true class, on average. Lower is better.",
        ),
        Metric(
            "brier",
            "Brier score",
            MeanLoss(losses.brier),
            "proba",
            greater_is_better=False,
            high=2.0,  # 1 for two classes
            meaning="The Brier score is the mean squared error of the probabilities. Lower is better.",
        ),
        _error_of_a_number(
            "rmse",
            RootMeanSquare(),
            "RMSE is the typical size of an error in the target's units, with large errors counting more.",
            in_target_units=True,
        ),
        _error_of_a_number(
            "mae",
            MeanLoss(losses.absolute),
            "MAE is the mean size of an error, in the target's units.",
            in_target_units=True,
            centre=np.median,
        ),
        _error_of_a_number(
            "rmsle",
            RootMeanSquare(losses.squared_log),
            "RMSLE is the typical error on a log scale: 0.1 is off by about 10%.",
            centre=losses.log_centre,
        ),
        _error_of_a_number(
            "mape",
            MeanLoss(losses.relative),
            "MAPE is the mean error as a share of the true value: 0.1 is off by 10%.",
            centre=losses.relative_centre,
        ),
        Metric(
            "r2",
            "R²",
            RSquared(),
            low=-np.inf,
            tasks=("regression",),
            meaning="R² is the share of the target's variation that is explained: 0 is none and 1 is all.",
        ),
    )
}


def get_metric(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(f"metric: there is no metric '{name}'. {suggest(name, METRICS)}")
    return METRICS[name]
