"""Forecast a learning curve beyond its last size, with a band calibrated on real curves."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .curve_forms import EDGES, Posterior, Prior, weigh_shapes
from .forecast_band import Band, Doubt
from .forecast_input import check_level, check_size, tidy_points
from .interval import Interval
from .metrics import Metric, get_metric

# Calibrated by benchmarks/forecast_lcdb.py on LCDB 1.1 (Yan, Mohr and Viering, arXiv:2505.15657, CC BY 4.0).
PRIOR = Prior(0.1, 1.25, 0.05, 1.7, 0.13, 0.09, 0.55, 5, 0.08)
SCORE_BAND = Band(0.2, 0.18, 0.76, 0.82, 0.04, 0.53)
GAIN_BAND = Band(0.23, 0.26, 0.36, 0.01, 0.03, 0.64)

METHOD = "average of curve shapes, calibrated on LCDB"
FEWEST_SIZES = 4
#: `Curve.size_for` looks no further than this multiple of the last size.
HORIZON = 64
BACKTEST_LEVEL = 0.95


@dataclass(frozen=True)
class Backtest:
    """What the points up to `fitted_up_to` predicted for `size`, with a band at `BACKTEST_LEVEL`."""

    size: float
    fitted_up_to: float
    estimate: float
    low: float
    high: float
    actual: float


@dataclass(frozen=True, eq=False)
class Curve:
    """A fitted learning curve, as `fit_curve` makes it. Sizes are distinct and rising."""

    sizes: np.ndarray
    scores: np.ndarray
    metric: Metric
    errors: np.ndarray | None = None
    prior: Prior = PRIOR
    score_band: Band = SCORE_BAND
    gain_band: Band = GAIN_BAND
    #: False for the shorter curve that a back-test fits.
    tests_itself: bool = True

    def at(self, size: float, level: float = 0.95) -> Interval:
        """The expected score at `size`. If the forecast is declined, the last score in a wide band."""
        size = check_size("size", size)
        gain = self.metric.sign * (self.expected(size) - self.scores[-1])
        change = self._interval(gain, self.score_band, self.doubt(size), level)
        scores = self.scores[-1] + self.metric.sign * np.array([change.low, change.estimate, change.high])
        low, estimate, high = np.sort(scores.clip(self.metric.low, self.metric.high)).tolist()
        return Interval(estimate, low, high, level, change.method)

    def gain(self, size: float, level: float = 0.95, start: float | None = None) -> Interval:
        """The gain from `start` (by default the last size) to `size`, signed so that more is better."""
        size = check_size("size", size)
        start = self.sizes[-1] if start is None else check_size("start", start)
        gain = self._unit * (self._loss(start) - self._loss(size))
        change = self._interval(gain, self.gain_band, self.doubt(size, start), level)
        room = self._unit * (self._loss(start) + 2 * self._posterior.height_error)
        span = self.metric.high - self.metric.low
        estimate, low, high = np.clip(
            [change.estimate, change.low, change.high], -span, min(room, span)
        ).tolist()
        return Interval(estimate, low, high, level, change.method)

    def expected(self, size: float) -> float:
        """The fitted curve's score at `size`, whether or not the forecast is declined."""
        score = self._best - self.metric.sign * self._unit * self._loss(size)
        return min(max(score, self.metric.low), self.metric.high)

    def size_for(self, target: float) -> float | None:
        """The size from which the estimate is as good as `target`, and at least the first size.

        None if the forecast is declined, or if that takes over `HORIZON` times the last size.
        """
        wanted = self.metric.sign * (self._best - target) / self._unit
        if self.declined or not self._loss(HORIZON * self.sizes[-1]) <= wanted:
            return None
        path = self._posterior.path
        short = np.flatnonzero(path > wanted)
        if not short.size:
            return float(self.sizes[0])
        crossing = short[-1] + np.array([1, 0])
        return float(
            max(self.sizes[0], self.sizes[-1] * 2 ** np.interp(wanted, path[crossing], EDGES[crossing]))
        )

    @cached_property
    def declined(self) -> str | None:
        """Why the curve cannot be forecast, as a clause; None if it can."""
        losses, noise = self._losses, self._posterior.noise
        if len(losses) < FEWEST_SIZES:
            return f"the curve has fewer than {FEWEST_SIZES} sizes"
        if self.sizes[-1] < 2 * self.sizes[0]:
            return "the largest size is less than twice the smallest"
        wobble = np.median(np.abs(np.diff(losses, 2))) if self.errors is None else noise
        since_best = losses[losses.argmin() :]
        rise = since_best[-2:].mean() - since_best[0]
        if rise > max(0.05, 4 * wobble) and since_best[-1] >= since_best.max() - 2 * wobble:
            return "the score gets worse with more data"
        early, late = np.array_split(losses, 2)
        if noise > 0.25 and early.mean() - late.mean() < noise and np.ptp(losses) > 0.25:
            return "the scores scatter too much to show a trend"
        if self.backtest:
            test = self.backtest[-1]
            shortfall = self.metric.sign * (test.estimate - test.actual)
            if shortfall > 2 * (test.high - test.low) + 3 * noise * self._unit:
                return "its largest size scores far worse than its smaller sizes predict"
        return None

    @cached_property
    def backtest(self) -> tuple[Backtest, ...]:
        """The largest two sizes as predicted from sizes up to a third of the last, or from the first four."""
        kept = max(FEWEST_SIZES, np.count_nonzero(self.sizes <= self.sizes[-1] / 3))
        if not self.tests_itself or kept >= len(self.sizes):
            return ()
        errors = None if self.errors is None else self.errors[:kept]
        past = replace(
            self, sizes=self.sizes[:kept], scores=self.scores[:kept], errors=errors, tests_itself=False
        )
        tests = []
        for size, actual in zip(
            self.sizes[kept:][-2:].tolist(), self.scores[kept:][-2:].tolist(), strict=True
        ):
            said = past.at(size, BACKTEST_LEVEL)
            tests.append(Backtest(size, float(past.sizes[-1]), said.estimate, said.low, said.high, actual))
        return tuple(tests)

    def doubt(self, size: float, start: float | None = None) -> Doubt:
        """What sets the band of the score at `size` or, with `start`, of the gain between the two."""
        begin = start or self.sizes[-1]
        apart = abs(math.log2(size / begin))
        # The noise in a gain vanishes as its two sizes meet; that in a score does not.
        unit = self._unit * (1 if start is None else math.sqrt(apart))
        miss = max((abs(test.actual - test.estimate) for test in self.backtest), default=0)
        return Doubt(
            gain=self._unit * abs(self._loss(begin) - self._loss(size)),
            doublings=max(abs(self._position(size)), abs(self._position(begin))),
            noise=unit * self._posterior.noise,
            height=unit * self._posterior.height_error,
            backtest=miss * apart,
        )

    def _interval(self, gain: float, band: Band, doubt: Doubt, level: float) -> Interval:
        check_level(level)
        if not self.declined:
            worse, better = band.margins(doubt, level)
            return Interval(gain, gain - worse, gain + better, level, METHOD)
        # With no trend to trust, the curve may move either way, and as far as it has been moving.
        recent = self.scores[-max(FEWEST_SIZES, np.count_nonzero(self.sizes >= self.sizes[-1] / 4)) :]
        moving = np.ptp(recent) * math.sqrt(doubt.doublings)
        margin = abs(gain) + max(band.margins(doubt._replace(gain=max(doubt.gain, moving)), level))
        return Interval(0.0, -margin, margin, level, f"no change: forecast declined, as {self.declined}")

    def _position(self, size: float) -> float:
        return math.log2(size / self.sizes[-1])

    def _loss(self, size: float) -> float:
        return max(0.0, float(np.interp(self._position(size), EDGES, self._posterior.path)))

    @property
    def _best(self) -> float:
        return self.metric.high if self.metric.greater_is_better else self.metric.low

    @cached_property
    def _unit(self) -> float:
        """The last loss, kept clear of zero. Losses are in this unit, so the metric's own does not matter."""
        losses = np.abs(self.scores - self._best)
        span = self.metric.high - self.metric.low
        resolution = 1e-3 * span if math.isfinite(span) else 1e-9 * losses.max()
        return float(max(losses[-1], losses[-3:].mean() / 3, resolution)) or 1e-12

    @cached_property
    def _losses(self) -> np.ndarray:
        return (np.abs(self.scores - self._best) / self._unit).clip(max=1e3)

    @cached_property
    def _posterior(self) -> Posterior:
        positions = np.log2(self.sizes / self.sizes[-1])
        near = positions >= EDGES[0]
        errors = None if self.errors is None else (self.errors[near] / self._unit).clip(1e-3, 1e3)
        return weigh_shapes(positions[near], self._losses[near], errors, self.prior)


def fit_curve(sizes: ArrayLike, scores: ArrayLike, metric: str, errors: ArrayLike | None = None) -> Curve:
    """Fit a learning curve. Sizes may come in any order, and the scores of a repeated size are averaged.

    `errors` are the scores' standard errors, less any part that all sizes share (such as one test set's).
    Without them the noise is estimated from the curve.
    """
    measure = get_metric(metric)
    sizes, scores, errors = tidy_points(sizes, scores, errors, measure)
    return Curve(sizes, scores, measure, errors)


def forecast(
    sizes: ArrayLike, scores: ArrayLike, at: float, metric: str = "error", level: float = 0.95
) -> Interval:
    """The score to expect from `at` training rows, with its band, given the `scores` at smaller `sizes`.

    For a curve that cannot be forecast the estimate is the last score, the band is wide, and `method` says why.
    """
    return fit_curve(sizes, scores, metric).at(check_size("at", at), level)
