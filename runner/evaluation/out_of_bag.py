"""What a worker does in an out-of-bag search: score one family of forests, or test the one that won."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.dataset import Dataset, Rows
from ..models.model import Model
from ..stats.metrics import Metric, Prediction
from .fitted import Fitted
from .fitting import seeded
from .forest_grid import Setting, search_forests, searched_forest
from .sample import Sample


@dataclass(frozen=True)
class Family:
    """Settings of one model that are read off one forest, grown on `rows`."""

    model: Model
    settings: Sequence[Setting]
    rows: Rows
    seed: int

    def inputs(self, data: Dataset) -> tuple[Any, tuple[Any, ...]]:
        """The fitted preprocessing, and what the functions of `forest_grid` take."""
        encoded = Sample(data, self.rows, self.seed).encode(self.model.preprocess)
        units = None if data.units is None else data.units[self.rows]
        base = seeded(self.model.estimator, self.seed)
        return encoded.encoder, (encoded.X, encoded.y, units, base, self.settings)


def score_family(metric: Metric, data: Dataset, family: Family) -> list[dict[str, Any]]:
    """For each setting its error, score and covered rows, and what `metric` reads of its predictions."""
    y, n_classes = data.y[family.rows], len(data.classes)
    try:
        found = search_forests(*family.inputs(data)[1])
    except ValueError as error:
        return [{"failure": str(error).splitlines()[0]}] * len(family.settings)
    records: list[dict[str, Any]] = []
    present = np.unique(y)
    for shares in found:
        covered, proba = ~np.isnan(shares[:, 0]), np.zeros((len(y), n_classes))
        if not covered.any():
            records.append({"failure": "no row is out of bag"})
            continue
        proba[:, present] = shares
        value = proba.argmax(axis=1).astype(np.min_scalar_type(-n_classes))
        prediction = Prediction(value, proba[:, 1] if n_classes == 2 else proba, proba)
        output = getattr(prediction, metric.needs)
        score = metric.score(y[covered], Prediction(**{metric.needs: output[covered]}), n_classes)
        wrong = np.mean(value[covered] != y[covered])
        records.append({"error": wrong, "score": score, "covered": covered, "output": output})
    return records


def refit_winner(metric: Metric, asked: Rows, data: Dataset, task: tuple[Family, int]) -> dict[str, Any]:
    """The very forest that was scored at this position in its family: its curve and its predictions."""
    family, position = task
    encoder, (X, y, units, base, settings) = family.inputs(data)
    forest = searched_forest(X, y, units, base, settings, position)
    prediction = Fitted(encoder, forest).predict(data, asked, {"value", metric.needs})
    return {"errors": forest.oob_errors_, "covered": forest.oob_covered_, "prediction": vars(prediction)}
