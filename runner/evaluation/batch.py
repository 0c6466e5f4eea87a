"""What a worker does: fit a batch's models on its draws, score them, and return one small record."""

import itertools
import time
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..data.dataset import Dataset, Rows
from ..data.draws import Draw
from ..engines import families
from ..engines.linear import FittedLinear, LinearScorer
from ..engines.sample import Sample
from ..models.model import Model
from ..models.preprocess import Layout
from ..stats.intervals.resampled import SKETCHED_REPEATS, sketch_and_bias
from ..stats.metrics import Metric, Prediction
from .fitting import FATAL, fit_sample

Cell = tuple[int, int]  # a model's and a draw's position in the batch


@dataclass(frozen=True)
class Scoring:
    """How the draws of one stage are scored, and what is kept beside the scores."""

    metric: Metric
    keep: frozenset[str]
    #: With `influence` kept, each row's bucket and the number of buckets.
    buckets: np.ndarray | None = None
    n_buckets: int = 0

    @property
    def needs(self) -> set[str]:
        return {self.metric.needs} | (self.keep & {"value", "rank", "proba"})


@dataclass(frozen=True)
class Batch:
    models: list[Model]
    draws: list[Draw]


def score_batch(scoring: Scoring, data: Dataset, batch: Batch) -> dict[str, Any]:
    sheet = _Sheet(scoring, data, batch)
    for source, numbered in itertools.groupby(enumerate(batch.draws), lambda pair: pair[1].split):
        split = source.make(data)
        sheet.score_split(split.train, split.test, list(numbered))
    return sheet.record()


class _Sheet:
    """The results of one batch, as they come in."""

    def __init__(self, scoring: Scoring, data: Dataset, batch: Batch) -> None:
        self.scoring, self.data, self.batch = scoring, data, batch
        self.layout = Layout(data.columns)
        self.order = [
            (i, len(family) > 1) for family in families(batch.models, data, scoring.needs) for i in family
        ]
        shape = (len(batch.models), len(batch.draws))
        self.numbers = {
            name: np.full(shape, np.nan) for name in ("scores", "with_seen", "fit_time", "score_time")
        }
        self.rows = np.zeros(len(batch.draws), dtype=np.intp)
        self.checksums = np.zeros(len(batch.draws), dtype=np.uint32)
        self.kept: dict[str, list[Any]] = {"failures": [], "sketches": [], "predictions": []}

    def record(self) -> dict[str, Any]:
        return {"rows": self.rows, "checksums": self.checksums} | self.numbers | self.kept

    def score_split(self, pool: Rows, test: Rows, draws: list[tuple[int, Draw]]) -> None:
        data, needs = self.data, self.scoring.needs
        self.test = test
        has_seen = len(data.seen_test) and data.test is not None and np.array_equal(test, data.test)
        asked = np.concatenate([test, data.seen_test]) if has_seen else test
        self.y = np.asarray(data.y)[asked]
        test_sum = zlib.crc32(test.astype(np.int64).data)
        waiting: dict[Cell, FittedLinear] = {}
        for j, draw in draws:
            rows, seed = draw.take(data, pool)
            self.rows[j], self.checksums[j] = len(rows), zlib.crc32(rows.astype(np.int64).data, test_sum)
            waiting |= self._fit_draw(Sample(data, rows, seed, self.layout), j, asked)
        if waiting:
            predictions = LinearScorer(data, self.layout, asked).predict(list(waiting.values()), needs)
            started = time.perf_counter()
            for cell, prediction in zip(waiting, predictions, strict=True):
                self._score(cell, prediction)
            for cell in waiting:
                self.numbers["score_time"][cell] = (time.perf_counter() - started) / len(waiting)

    def _fit_draw(self, sample: Sample, j: int, asked: Rows) -> dict[Cell, FittedLinear]:
        """Fit and score every model, but return the linear ones to be scored together."""
        needs, waiting = self.scoring.needs, {}
        features: dict[object, np.ndarray] = {}
        for i, shares in self.order:
            try:
                started = time.perf_counter()
                fitted = fit_sample(self.batch.models[i], sample, self.scoring.metric, needs, shares)
                self.numbers["fit_time"][i, j] = time.perf_counter() - started + fitted.reused_seconds
                if isinstance(fitted, FittedLinear):
                    waiting[i, j] = fitted
                    continue
                if fitted.encoder not in features:
                    features[fitted.encoder] = fitted.features(self.data, asked)
                started = time.perf_counter()
                self._score(
                    (i, j), fitted.predict_features(features[fitted.encoder], len(self.data.classes), needs)
                )
                self.numbers["score_time"][i, j] = time.perf_counter() - started
                del fitted  # a large forest must not outlive its turn
            except FATAL:
                raise
            except Exception as error:
                self.kept["failures"].append(
                    [i, j, (str(error) or repr(error)).strip().splitlines()[0][:300]]
                )
        return waiting

    def _score(self, cell: Cell, prediction: Prediction) -> None:
        scoring, metric, n_classes = self.scoring, self.scoring.metric, len(self.data.classes)
        y = self.y[: len(self.test)]
        if len(y) < len(self.y):
            self.numbers["with_seen"][cell] = metric.score(self.y, prediction, n_classes)
            prediction = prediction.take(slice(len(y)))
        if fields := scoring.needs & scoring.keep:
            self.kept["predictions"].append(
                [*cell, {name: getattr(prediction, name) for name in sorted(fields)}]
            )
        score = metric.score(y, prediction, n_classes)
        if not np.isfinite(score):
            one_class = n_classes and len(np.unique(y)) < 2
            reason = "the test rows have only one class" if one_class else f"{metric.label} is undefined"
            self.kept["failures"].append([*cell, reason])
            return
        self.numbers["scores"][cell] = score
        if scoring.buckets is not None and self.batch.draws[cell[1]].repeat < SKETCHED_REPEATS:
            tested = y, prediction, n_classes, scoring.buckets[self.test], scoring.n_buckets
            grouped, fixed_test = self.data.units is not None, self.data.test is not None
            kept = sketch_and_bias(metric, *tested, grouped=grouped, fixed_test=fixed_test)
            self.kept["sketches"].append([*cell, *kept])
