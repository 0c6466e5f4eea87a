"""Fit one model on one sample: by a shortcut where one holds, else by the plain path."""

import numpy as np

from .. import engines
from ..data.dataset import Dataset, Rows
from ..data.splits import folds, stream
from ..engines.fitted import Fitted, Needs
from ..engines.sample import Sample
from ..models.model import Model
from ..stats.choice import first_best, scored_folds
from ..stats.metrics import Metric

#: What is no fault of the draw, and so ends the run rather than counting as a failed draw.
FATAL = (MemoryError, OSError)


def fit(model: Model, data: Dataset, rows: Rows, metric: Metric, seed: int, needs: Needs = ()) -> Fitted:
    """Fit `model` and its preprocessing on `rows` alone. A grid is tuned by `metric` inside those rows.

    `needs` names what will be predicted beyond the metric's need. One class raises ValueError.
    """
    return fit_sample(model, Sample(data, rows, seed), metric, {metric.needs, *needs})


def fit_sample(model: Model, sample: Sample, metric: Metric, needs: Needs, shares: bool = False) -> Fitted:
    """`shares`: the model is one of a family (see `families`), whose members are fitted in turn."""
    data = sample.data
    if data.classes and np.ptp(data.y[sample.rows]) == 0:
        raise ValueError("the training sample has only one class")
    if model.grid:
        model = _tuned(model, sample, metric)
    return engines.fit(model, sample, needs, shares)


def _tuned(model: Model, sample: Sample, metric: Metric) -> Model:
    """The grid's best setting by cross-validation inside the sample. The first of tied settings wins."""
    data = sample.data
    candidates = [model.at(**setting) for setting in model.settings()]
    splits = folds(data, sample.rows, Model.TUNING_FOLDS, stream(sample.seed, "tuning"))
    scores = np.full((len(candidates), len(splits)), np.nan)
    reason = "the training sample is too small"
    order = [
        (j, len(family) > 1) for family in engines.families(candidates, data, {metric.needs}) for j in family
    ]
    for i, split in enumerate(splits):
        inner = Sample(data, split.train, sample.seed, sample.layout)
        for j, shares in order:
            try:
                fitted = fit_sample(candidates[j], inner, metric, {metric.needs}, shares)
                prediction = fitted.predict(data, split.test, {metric.needs})
            except ValueError as error:
                reason = str(error)
                continue
            scores[j, i] = metric.score(data.y[split.test], prediction, len(data.classes))
    usable = scored_folds(scores)
    if not usable.size:
        raise ValueError(f"the grid cannot be tuned: {reason}")
    return candidates[first_best(metric.sign * usable.mean(axis=1))]
