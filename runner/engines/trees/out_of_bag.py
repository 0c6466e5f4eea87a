"""What a worker does in an out-of-bag search: score one family of forests, and predict with its best."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...data.dataset import Dataset, Rows
from ...models.model import Model
from ...models.subspace_forest import SubspaceForest
from ...stats.choice import first_best
from ...stats.metrics import Metric, Prediction
from ..fitted import Fitted
from ..plain import seeded
from ..sample import Sample
from .forest_grid import GrownFamily, Setting

Record = dict[str, Any]

THINNINGS = 4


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
            fitted = Fitted(encoded.encoder, forest)
            X = fitted.features(data, self.asked)
            prediction = fitted.predict_features(X, n_classes, {"value", self.metric.needs})
            if "failure" not in records[best]:
                thinned = _thinned(forest, X, np.random.default_rng(self.seed))
                records[best]["thinned"] = [self._read(shares, present, n_classes)[1] for shares in thinned]
            records[best] |= {"curve": [forest.oob_errors_, forest.oob_covered_], "asked": vars(prediction)}
        return records

    def _score(self, y: np.ndarray, shares: np.ndarray, present: np.ndarray, n_classes: int) -> Record:
        covered = ~np.isnan(shares[:, 0])
        if not covered.any():
            return {"failure": "no row is out of bag"}
        value, output = self._read(shares, present, n_classes)
        score = self.metric.score(y[covered], Prediction(**{self.metric.needs: output[covered]}), n_classes)
        wrong = np.mean(value[covered] != y[covered])
        return {"error": wrong, "score": score, "covered": covered, "output": output}

    def _read(self, shares: np.ndarray, present: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
        """From the probabilities of the classes `present`: the likeliest, and what the metric reads."""
        proba = np.zeros((len(shares), n_classes))
        proba[:, present] = shares
        value = proba.argmax(axis=1).astype(np.min_scalar_type(-n_classes))
        prediction = Prediction(value, proba[:, 1] if n_classes == 2 else proba, proba)
        return value, getattr(prediction, self.metric.needs)


def _thinned(forest: SubspaceForest, X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Several times over, each row's probabilities from the trees that left out a random training row."""
    X, covered = np.asarray(X, np.float32), ~np.isnan(forest.oob_probabilities_[:, 0])
    lenders = rng.choice(np.flatnonzero(covered), (THINNINGS, len(X), 1))
    sums, voters = np.zeros((THINNINGS, len(X), len(forest.classes_))), np.zeros(lenders.shape)
    for tree, features, rows in zip(
        forest.estimators_, forest.estimators_features_, forest.oob_rows_, strict=True
    ):
        votes = np.bincount(rows, minlength=len(covered))[lenders]
        sums += votes * tree.tree_.predict(X[:, features])
        voters += votes
    return sums / voters
