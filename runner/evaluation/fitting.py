"""From a model and a training sample to predictions: tuned if it has a grid, and reused if it is slow."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import engines
from ..data.dataset import Dataset, Rows
from ..data.splits import Split, folds, stream
from ..engines.fitted import Fitted, Needs
from ..engines.predictor import Predictor
from ..engines.sample import Sample
from ..models.model import Model
from ..stats.choice import first_best
from ..stats.metrics import Metric, Prediction
from ..stats.metrics.passes import score_pass
from .baseline import Constant, best_constant, does_nothing
from .reuse import Reuse

#: What is no fault of the draw, and so ends the run rather than counting as a failed draw.
FATAL = (MemoryError, OSError, ImportError)
#: A fit is worth keeping from this guess at its seconds, and this much more for each row to store.
SLOW_SECONDS, ROW_SECONDS = 0.005, 2e-7


def fit(model: Model, data: Dataset, rows: Rows, metric: Metric, seed: int, needs: Needs = ()) -> Any:
    """Fit `model` and its preprocessing on `rows` alone. A grid is tuned by `metric` inside those rows.

    `needs` names what will be predicted beyond the metric's need. One class raises ValueError.
    """
    if does_nothing(model):
        return Constant(metric.best_constant(data.y[rows], len(data.classes)))
    sample = Sample(data, rows, seed)
    if model.grid:
        model = model.at(**model.settings()[Fitter(data, metric).tune(model, sample)])
    return _fit(model, sample, {metric.needs, *needs}, False)


@dataclass
class Outcome:
    #: Until `Fitter.finish`, a light model stands here in place of its prediction.
    prediction: Prediction | Fitted
    fit_time: float = 0.0
    score_time: float = 0.0
    #: The position of the setting that tuning chose.
    setting: int | None = None


class Fitter:
    def __init__(self, data: Dataset, metric: Metric, reuse: Reuse | None = None) -> None:
        self.data, self.metric, self.reuse = data, metric, reuse

    def predict(self, model: Model, sample: Sample, asked: Predictor, needs: Needs) -> Prediction:
        (prediction,) = self.finish([self.start(model, sample, asked, needs)], asked, needs)
        return prediction

    def start(
        self,
        model: Model,
        sample: Sample,
        asked: Predictor,
        needs: Needs,
        *,
        shares: bool = False,
        extra: Needs = (),
    ) -> Outcome:
        """`shares`: see `engines.fit`. The `extra` fields are predicted too, where the fit offers them."""
        if model.kind == "given":
            return Outcome(self.data.predictions[model.label].take(asked.rows))
        if does_nothing(model):
            return Outcome(best_constant(self.data, self.metric).predict(self.data, asked.rows))
        if model.grid:
            setting = self.tune(model, sample)
            tuned = model.at(**model.settings()[setting])
            return replace(self.start(tuned, sample, asked, needs, extra=extra), setting=setting)
        # Slowness goes by the guess, so that a run takes the same path with and without the store.
        slow = is_slow(model, self.data, len(sample.rows), len(asked.rows))
        reuse = self.reuse if slow else None
        name = reuse.name(model, sample, asked.rows, needs) if reuse else None
        if reuse and name and (record := reuse.store.read(name)):
            return Outcome(Prediction(**record["prediction"]), *record["seconds"])
        started = time.perf_counter()
        fitted = _fit(model, sample, needs, shares)
        outcome = Outcome(fitted, time.perf_counter() - started + fitted.reused_seconds)
        if slow or not fitted.is_light:
            started = time.perf_counter()
            prediction = asked.predict(fitted, fitted.offers if name else _wanted(fitted, needs, extra))
            outcome = Outcome(prediction, outcome.fit_time, time.perf_counter() - started)
            if reuse and name:
                seconds = outcome.fit_time, outcome.score_time
                reuse.store.write(name, {"prediction": prediction.fields(), "seconds": seconds})
        return outcome

    def finish(
        self, outcomes: list[Outcome], asked: Predictor, needs: Needs, extra: Needs = ()
    ) -> Iterator[Prediction]:
        """Each one's prediction, with only the wanted fields. Light models are predicted together."""
        waiting = [each.prediction for each in outcomes if isinstance(each.prediction, Fitted)]
        together = asked.each(waiting, set().union(*(_wanted(each, needs, extra) for each in waiting)))
        for outcome in outcomes:
            started = time.perf_counter()
            found = next(together) if isinstance(outcome.prediction, Fitted) else outcome.prediction
            outcome.score_time += time.perf_counter() - started
            yield Prediction(
                **{name: x for name, x in found.fields().items() if name in needs or name in extra}
            )

    def tune(self, model: Model, sample: Sample) -> int:
        """The grid's best setting by cross-validation inside the sample. The first of tied settings wins."""
        data, metric, needs = sample.data, self.metric, {self.metric.needs}
        candidates = [model.at(**setting) for setting in model.settings()]
        order = in_turn(candidates, data, needs)
        found: list[list[Prediction]] = [[] for _ in candidates]
        tests, reason = [], "the training sample is too small"
        for split in inner_folds(sample):
            inner, asked, outcomes = Sample(data, split.train, sample.seed), Predictor(data, split.test), {}
            for i, shares in order:
                try:
                    outcomes[i] = self.start(candidates[i], inner, asked, needs, shares=shares)
                except ValueError as error:
                    reason = str(error)
            for i, prediction in zip(
                outcomes, self.finish(list(outcomes.values()), asked, needs), strict=True
            ):
                found[i].append(prediction)
            if outcomes:
                tests.append(split.test)
        scores = np.full(len(candidates), np.nan)
        for i, parts in enumerate(found):
            if parts and len(parts) == len(tests):
                y, sizes = data.y[np.concatenate(tests)], list(map(len, tests))
                scores[i] = score_pass(
                    metric, y, Prediction.joined(parts), sizes, len(data.classes), influence=False
                ).score
        if np.isnan(scores).all():
            raise ValueError(f"the grid cannot be tuned: {reason}")
        return first_best(metric.sign * scores)


def is_slow(model: Model, data: Dataset, rows: float, asked: int) -> bool:
    return engines.seconds(model, data, rows) >= SLOW_SECONDS + ROW_SECONDS * asked


def inner_folds(sample: Sample) -> list[Split]:
    """The folds on which anything is chosen inside a training sample."""
    return folds(sample.data, sample.rows, Model.TUNING_FOLDS, stream(sample.seed, "tuning"))


def in_turn(models: list[Model], data: Dataset, needs: Needs) -> list[tuple[int, bool]]:
    """Each model's position, in the order to fit them in, and whether it shares work with its neighbours."""
    return [(i, len(family) > 1) for family in engines.families(models, data, needs) for i in family]


def _wanted(fitted: Fitted, needs: Needs, extra: Needs) -> set[str]:
    return {*needs, *(set(extra) & set(fitted.offers))}


def _fit(model: Model, sample: Sample, needs: Needs, shares: bool) -> Fitted:
    if sample.data.classes and np.ptp(sample.data.y[sample.rows]) == 0:
        raise ValueError("the training sample has only one class")
    return engines.fit(model, sample, needs, shares)
