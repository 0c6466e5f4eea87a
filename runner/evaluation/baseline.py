"""Doing nothing: the one constant that scores best in the metric."""

from dataclasses import dataclass

import numpy as np

from ..data.dataset import Dataset, Rows
from ..models.model import Model
from ..stats.metrics import Metric, Prediction


def does_nothing(model: Model) -> bool:
    """Whether it is the kind `baseline`, with no strategy of the user's."""
    return model.kind == "baseline" and not model.given and not model.grid


def learns(model: Model) -> bool:
    """Whether an engine has to fit it, which finished predictions and doing nothing do not need."""
    return model.kind != "given" and not does_nothing(model)


@dataclass(frozen=True)
class Constant:
    """Stands in for a fitted model."""

    row: Prediction

    @property
    def offers(self) -> frozenset[str]:
        return frozenset(name for name in ("value", "rank", "proba") if getattr(self.row, name) is not None)

    def predict(self, data: Dataset, rows: Rows, needs: object = ()) -> Prediction:
        return self.row.take(np.zeros(len(rows), dtype=np.intp))


def best_constant(data: Dataset, metric: Metric) -> Constant:
    """It is taken from the whole pool and not from each draw, so it is the same yardstick on every split."""
    return Constant(metric.best_constant(data.y[data.pool], len(data.classes)))


def baseline_score(data: Dataset, metric: Metric, rows: Rows | None = None) -> float:
    if rows is None:
        rows = data.pool if data.test is None else data.test
    return metric.score(data.y[rows], best_constant(data, metric).predict(data, rows), len(data.classes))
