"""What a worker does in a search of subspace forests: score a family of them, or test one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...data.dataset import Dataset, Rows
from ...models.model import Model
from ...stats.metrics import Metric, Prediction
from ..sample import Sample
from . import READ_OFF
from .parameters import with_seed
from .subspace_forest import out_of_bag_error

if TYPE_CHECKING:
    from .forest import Forest

Setting = Mapping[str, Any]
Record = dict[str, Any]
#: A forest's number of trees and depth.
Shape = tuple[int, int | None]

THINNINGS = 4


def group_settings(settings: Sequence[Setting]) -> list[list[int]]:
    """The settings' positions, grouped so that a group's settings differ only in trees and depth."""
    groups: dict[str, list[int]] = {}
    for position, setting in enumerate(settings):
        # By repr, because max_features=1 and max_features=1.0 are equal but mean different things.
        rest = repr(sorted(item for item in setting.items() if item[0] not in READ_OFF))
        groups.setdefault(rest, []).append(position)
    return list(groups.values())


@dataclass(frozen=True)
class Search:
    model: Model
    metric: Metric
    seed: int
    #: The rows that the searched forests are grown on.
    train: Rows
    #: The rows that score them. Without any, the training rows do, out of bag.
    later: Rows | None = None

    @property
    def scored(self) -> Rows:
        return self.train if self.later is None else self.later

    def __call__(self, data: Dataset, family: Sequence[Setting]) -> list[Record]:
        """Each setting's error, score and covered rows, and what the metric reads of its predictions."""
        try:
            largest, shapes = self._largest(family)
            forest, encoder = self._grow(largest, data, self.train)
        except ValueError as error:
            return [{"failure": str(error).splitlines()[0]}] * len(family)
        records = self._score_shapes(forest, shapes, encoder.encode(data, self.scored), data.y[self.scored])
        return [records[shape] for shape in shapes]

    def test(self, setting: Setting, data: Dataset, train: Rows, test: Rows) -> tuple[Prediction, Record]:
        """The predictions of `test` at one setting, with its errors by tree and thinned predictions."""
        estimator = self._largest([setting])[0]
        forest, encoder = self._grow(estimator, data, self.train)
        stops, y = range(1, forest.n_trees + 1), data.y[self.scored]
        votes = forest.running_votes(encoder.encode(data, self.scored), stops, out_of_bag=self.later is None)
        errors, covered = zip(*(out_of_bag_error(shares, y) for shares in votes), strict=True)
        notes: Record = {"errors": np.array(errors), "covered": np.array(covered)}
        if self.later is not None:
            forest, encoder = self._grow(estimator, data, train)
        X, rng = encoder.encode(data, test), np.random.default_rng(self.seed)
        if self.later is None:
            notes["thinned"] = np.array([self._read(_thinned(forest, X, rng)) for _ in range(THINNINGS)])
        return _as_prediction(forest.predict(X)), notes

    def _grow(self, estimator: Any, data: Dataset, rows: Rows) -> tuple["Forest", Any]:
        from .fitting import grow, inputs_for

        sample = Sample(data, rows, self.seed)
        inputs = inputs_for(self.model, sample)
        return grow(estimator, inputs, sample), inputs.encoder

    def _largest(self, family: Sequence[Setting]) -> tuple[Any, list[Shape]]:
        """The estimator with the family's most and deepest trees, and each setting's shape."""
        estimator, shapes = with_seed(self.model.estimator, self.seed), []
        for setting in family:
            vars(estimator).update(setting)
            estimator.check_parameters()
            shapes.append((estimator.n_estimators, estimator.max_depth))
        trees, depths = zip(*shapes, strict=True)
        estimator.n_estimators, estimator.max_depth = max(trees), None if None in depths else max(depths)
        return estimator, shapes

    def _score_shapes(
        self, forest: "Forest", shapes: Sequence[Shape], X: np.ndarray, y: np.ndarray
    ) -> dict[Shape, Record]:
        scored: dict[Shape, Record] = {}
        for depth in {depth for _, depth in shapes}:
            stops = sorted({trees for trees, own in shapes if own == depth})
            votes = forest.cut(stops[-1], depth).running_votes(X, stops, out_of_bag=self.later is None)
            scored |= {(trees, depth): self._score(y, each) for trees, each in zip(stops, votes, strict=True)}
        return scored

    def _score(self, y: np.ndarray, shares: np.ndarray) -> Record:
        covered, output = ~np.isnan(shares[:, 0]), self._read(shares)
        if not covered.any():
            return {"failure": "no row is out of bag"}
        prediction = Prediction(**{self.metric.needs: output[covered]})
        score = self.metric.score(y[covered], prediction, shares.shape[1])
        return {"error": out_of_bag_error(shares, y)[0], "score": score, "covered": covered, "output": output}

    def _read(self, shares: np.ndarray) -> np.ndarray:
        """What the metric reads of these probabilities."""
        return getattr(_as_prediction(shares), self.metric.needs)


def _as_prediction(shares: np.ndarray) -> Prediction:
    value = shares.argmax(axis=1).astype(np.min_scalar_type(-shares.shape[1]))
    return Prediction(value, shares[:, 1] if shares.shape[1] == 2 else shares, shares)


def _thinned(forest: "Forest", X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each row's probabilities from only the trees that left out a random training row."""
    left_out, sums = forest.left_out(), np.zeros((len(X), forest.width))
    voters = left_out[:, rng.choice(np.flatnonzero(left_out.any(axis=0)), len(X))]
    forest.add_votes(X, sums, range(forest.n_trees), voters)
    return sums / voters.sum(axis=0)[:, None]
