"""The score of a search's winner, without the luck that made it win."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..metrics import Metric, Prediction
from .bounds import UNKNOWN, Variance, critical, score_interval, sketch_df
from .cases import count_cases
from .interval import Interval
from .sketch import assign_buckets, sketch

METHOD = "BBC-CV"
RESAMPLES = 500


class Gap(NamedTuple):
    """The winner's score less that of the weaker stand-in whose held-out predictions were searched."""

    value: float
    variance: Variance


def score_gap(
    metric: Metric,
    y: np.ndarray,
    winner: Prediction,
    stand_ins: list[Prediction],
    n_classes: int,
    clusters: np.ndarray,
) -> Gap:
    """Paired, on rows that played no part in the search. Unknown where the metric is undefined on them."""
    both = [winner, *stand_ins]
    weights = np.array([1, *[-1 / len(stand_ins)] * len(stand_ins)])
    value = float(weights @ [metric.score(y, each, n_classes) for each in both])
    buckets, count = assign_buckets(clusters)
    if np.isnan(value) or count < 2:
        return Gap(np.nan_to_num(value), UNKNOWN)
    noise = sketch(weights @ [metric.influence(y, each, n_classes) for each in both], buckets, count, True)
    return Gap(value, Variance(noise @ noise * count / (count - 1), sketch_df(noise)))


def corrected_winner(
    metric: Metric,
    y: np.ndarray,
    predictions: list[Prediction],
    n_classes: int,
    level: float,
    rng: np.random.Generator,
    clusters: np.ndarray | None = None,
    gap: Gap | None = None,
) -> Interval:
    """Bootstrap bias-corrected cross-validation (Tsamardinos et al., 2018).

    `predictions` holds each setting's out-of-fold or out-of-bag predictions of the same rows. Each resample
    chooses a setting on the clusters it drew, the first of any tied, and scores it on the rest. Both go by
    the rows' influence, so that one matrix product serves all settings and resamples: that is exact for a
    mean of losses, and right to first order otherwise.

    Nothing is refitted, so it is a little low for a winner that is then refitted on all rows, unless
    `gap` makes that up.
    """
    buckets, count = assign_buckets(np.arange(len(y)) if clusters is None else clusters)
    scores = np.array([metric.score(y, prediction, n_classes) for prediction in predictions])
    usable = np.flatnonzero(np.isfinite(scores))
    if count < 2 or not len(usable):
        return Interval(np.nan, np.nan, np.nan, level, METHOD)
    sketches = np.array(
        [sketch(metric.influence(y, predictions[i], n_classes), buckets, count) for i in usable]
    )
    weights = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES)
    shares = np.bincount(buckets) / len(y)

    def resampled(times: np.ndarray) -> np.ndarray:
        return scores[usable] + times @ sketches.T / (times @ shares)[:, None]

    weights = weights[(weights == 0).any(axis=1)]
    drawn = metric.sign * resampled(weights)
    tied_for_best = np.isclose(drawn, drawn.max(axis=1, keepdims=True), rtol=1e-10, atol=1e-14)
    values = resampled(weights == 0)[np.arange(len(weights)), tied_for_best.argmax(axis=1)]
    estimate = float(np.clip(values.mean(), metric.low, metric.high))
    variance = Variance(values.var(ddof=1), count - 1)
    found = score_interval(estimate, variance, metric, count_cases(metric, y, clusters), level, METHOD)
    return found if gap is None else _plus(found, gap, metric)


def _plus(score: Interval, gap: Gap, metric: Metric) -> Interval:
    """The sum of two independent estimates: on each side, their reaches add in squares."""
    reach = critical(score.level, gap.variance.df) * np.sqrt(gap.variance.value)
    below, above = np.hypot([score.estimate - score.low, score.high - score.estimate], reach)
    moved = np.clip(score.estimate + gap.value, metric.low, metric.high) + np.array([0, -below, above])
    estimate, low, high = np.clip(moved, metric.low, metric.high).tolist()
    return replace(score, estimate=estimate, low=low, high=high)
