"""What a worker does in an out-of-bag search: score one family of forests, and predict with its best."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.dataset import Dataset, Rows
from ..models.model import Model
from ..stats.choice import first_best
from ..stats.metrics import Metric, Prediction
from .fitted import Fitted
from .fitting import seeded
from .forest_grid import GrownFamily, Setting
from .sample import Sample

Record = dict[str, Any]


@dataclass(frozen=True)
class Search:
    model: Model
    metric: Metric
    seed: int
    train: Rows
    #: What each family's best forest predicts, in case it wins.
    asked: Rows | None

    def __call__(self, data: Dataset, family: Sequence[Setting]) -> list[Record]:
        """Each setting's error, score and covered rows, and what the metric reads of its predictions."""
        encoded = Sample(data, self.train, self.seed).encode(self.model.preprocess)
        units = None if data.units is None else data.units[self.train]
        try:
            grown = GrownFamily(encoded.X, encoded.y, units, seeded(self.model.estimator, self.seed), family)
        except ValueError as error:
            return [{"failure": str(error).splitlines()[0]}] * len(family)
        present, n_classes = np.unique(encoded.y), len(data.classes)
        records = [self._score(encoded.y, shares, present, n_classes) for shares in grown.probabilities()]
        if self.asked is not None:
            best = first_best(self.metric.sign * np.array([each.get("score", np.nan) for each in records]))
            forest = grown.cut_to(best)
            prediction = Fitted(encoded.encoder, forest).predict(
                data, self.asked, {"value", self.metric.needs}
            )
            records[best] |= {"curve": [forest.oob_errors_, forest.oob_covered_], "asked": vars(prediction)}
        return records

    def _score(self, y: np.ndarray, shares: np.ndarray, present: np.ndarray, n_classes: int) -> Record:
        covered, proba = ~np.isnan(shares[:, 0]), np.zeros((len(y), n_classes))
        if not covered.any():
            return {"failure": "no row is out of bag"}
        proba[:, present] = shares
        value = proba.argmax(axis=1).astype(np.min_scalar_type(-n_classes))
        output = getattr(
            Prediction(value, proba[:, 1] if n_classes == 2 else proba, proba), self.metric.needs
        )
        score = self.metric.score(y[covered], Prediction(**{self.metric.needs: output[covered]}), n_classes)
        wrong = np.mean(value[covered] != y[covered])
        return {"error": wrong, "score": score, "covered": covered, "output": output}
