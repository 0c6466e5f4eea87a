"""Forecast a learning curve beyond its last size, with a band."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .curve_forms import EDGES, Array, Posterior
from .interval import Interval
from .metrics import get_metric

#: `Curve.size_for` looks no further than this multiple of the last size.
HORIZON = 64
METHOD = "average of learning-curve shapes"


@dataclass(frozen=True)
class Backtest:
    """What the points up to `fitted_up_to` predicted for `size`, with a 95% band."""

    size: float
    fitted_up_to: float
    estimate: float
    low: float
    high: float
    actual: float


class Curve:
    def __init__(self, sizes: Array, scores: Array, metric: str) -> None:
        self.sizes, self.scores, self.metric = sizes, scores, get_metric(metric)
        self.sign = 1 if self.metric.greater_is_better else -1
        losses = np.abs(scores - (self.metric.high if self.sign > 0 else self.metric.low))
        self.unit = float(losses[-1] + 0.02 * np.ptp(losses)) or 1e-9
        positions = np.log2(sizes / sizes[-1]).clip(EDGES[0])
        self.posterior = Posterior(positions, losses / self.unit, 2 ** (-0.2 * positions))
        self.declined = "it has fewer than four sizes" if len(sizes) < 4 else None
        self.backtest: tuple[Backtest, ...] = ()

    def _gain(self, start: float | None, size: float, level: float) -> Interval:
        begin = None if start is None else math.log2(start / self.sizes[-1])
        mean, variance = self.posterior.fall(begin, math.log2(size / self.sizes[-1]))
        half = math.sqrt(variance) * 0.65 * math.log((1 + level) / (1 - level))
        low, high = self.unit * (mean - half), self.unit * (mean + half)
        if self.declined:
            return Interval(0.0, min(low, 0), max(high, 0), level, f"declined: {self.declined}")
        return Interval(self.unit * mean, low, high, level, METHOD)

    def gain(self, size: float, level: float = 0.95, start: float | None = None) -> Interval:
        """The gain from `start` (by default the last size) to `size`, signed so that more is better."""
        return self._gain(start or self.sizes[-1], size, level)

    def at(self, size: float, level: float = 0.95) -> Interval:
        """The expected score at `size`."""
        gain = self._gain(None, size, level)
        scores = self.scores[-1] + self.sign * np.array([gain.low, gain.estimate, gain.high])
        low, estimate, high = np.sort(scores.clip(self.metric.low, self.metric.high)).tolist()
        return Interval(estimate, low, high, level, gain.method)

    def size_for(self, target: float) -> float | None:
        """The size at which the estimate reaches `target`; None if not within `HORIZON`."""
        sizes = np.geomspace(self.sizes[0], HORIZON * self.sizes[-1], 60)
        return next((float(n) for n in sizes if self.sign * (self.at(n).estimate - target) >= 0), None)


def fit_curve(sizes: ArrayLike, scores: ArrayLike, metric: str, errors: ArrayLike | None = None) -> Curve:
    """Fit a learning curve to the mean score at each size."""
    distinct, index = np.unique(np.asarray(sizes, float), return_inverse=True)
    return Curve(distinct, np.bincount(index, np.asarray(scores, float)) / np.bincount(index), metric)


def forecast(
    sizes: ArrayLike, scores: ArrayLike, at: float, metric: str = "error", level: float = 0.95
) -> Interval:
    """The score to expect at training size `at`, with its band."""
    return fit_curve(sizes, scores, metric).at(at, level)
