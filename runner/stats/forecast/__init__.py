"""Forecast a learning curve beyond its last size, with a band calibrated on real curves."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..intervals.interval import Interval
from ..metrics import Metric, get_metric
from .band import Band, Doubt
from .decline import FEWEST_SIZES, first_sound_point, reason_to_decline
from .forms import EDGES, Posterior, Prior, weigh_shapes
from .points import check_level, check_size, tidy_points

# Calibrated by benchmarks/forecast_lcdb.py on LCDB 1.1 (Yan, Mohr and Viering, arXiv:2505.15657, CC BY 4.0).
PRIOR = Prior(
    slope=0.184,
    slope_spread=1.67,
    noise=0.024,
    noise_spread=1.73,
    drift=0.101,
    roughness=0.108,
    forgetting=0.522,
    steepest_lately=5.22,
    steepest_now=0.0773,
)
SCORE_BAND = Band(shortfall=0.228, excess=0.184, noise=0.89, backtest=0.0273, tail=0.534)
GAIN_BAND = Band(shortfall=0.184, excess=0.245, noise=0.203, backtest=0.0116, tail=0.69)

METHOD = "average of curve shapes, calibrated on LCDB"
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
        gains = np.clip([change.low, change.estimate, change.high], -span, min(room, span))
        low, estimate, high = gains.tolist()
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
        position = np.interp(wanted, path[crossing], EDGES[crossing])
        return float(max(self.sizes[0], self.sizes[-1] * 2**position))

    @cached_property
    def declined(self) -> str | None:
        """Why the curve cannot be forecast, as a clause; None if it can."""
        # Near a perfect score, a wobble that is large beside the loss is still too small to matter.
        unit = max(self._unit, 0.08 * self._span)
        known_noise = None if self.errors is None else float(self.errors[-3:].mean()) / unit
        miss = width = 0.0
        if self.backtest:
            last = self.backtest[-1]
            miss, width = abs(last.actual - last.estimate) / unit, (last.high - last.low) / unit
        return reason_to_decline(self.sizes, self._losses * self._unit / unit, known_noise, miss, width)

    @cached_property
    def backtest(self) -> tuple[Backtest, ...]:
        """The largest two sizes as predicted from sizes up to a third of the last, or from the first four."""
        kept = max(FEWEST_SIZES, int(np.sum(self.sizes <= self.sizes[-1] / 3)))
        if not self.tests_itself or kept >= len(self.sizes):
            return ()
        past = replace(self._part(slice(kept)), tests_itself=False)
        tests = []
        for size, actual in np.column_stack([self.sizes, self.scores])[kept:][-2:].tolist():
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
            noise=unit * math.hypot(self._posterior.noise, self._posterior.height_error),
            backtest=miss * apart,
        )

    def _interval(self, gain: float, band: Band, doubt: Doubt, level: float) -> Interval:
        check_level(level)
        if not self.declined:
            worse, better = band.margins(doubt, level)
            return Interval(gain, gain - worse, gain + better, level, METHOD)
        # With no trend to trust, the curve may move either way, and as far as it has been moving.
        recent = self.scores[-max(FEWEST_SIZES, int(np.sum(self.sizes >= self.sizes[-1] / 4))) :]
        moving = np.ptp(recent) * math.sqrt(doubt.doublings)
        margin = abs(gain) + max(band.margins(doubt._replace(gain=max(doubt.gain, moving)), level))
        return Interval(0.0, -margin, margin, level, f"no change: forecast declined, as {self.declined}")

    def _part(self, points: slice) -> "Curve":
        errors = None if self.errors is None else self.errors[points]
        return replace(self, sizes=self.sizes[points], scores=self.scores[points], errors=errors)

    def _position(self, size: float) -> float:
        return math.log2(size / self.sizes[-1])

    def _loss(self, size: float) -> float:
        return max(0.0, float(np.interp(self._position(size), EDGES, self._posterior.path)))

    @property
    def _best(self) -> float:
        return self.metric.high if self.metric.greater_is_better else self.metric.low

    @property
    def _span(self) -> float:
        """The width of the metric's range; 0 where it has no end, and so sets no scale."""
        return float(np.nan_to_num(self.metric.high - self.metric.low, posinf=0))

    @cached_property
    def _unit(self) -> float:
        """The last loss, kept clear of zero. Losses are in this unit, so the metric's own does not matter."""
        losses = np.abs(self.scores - self._best)
        resolution = 1e-3 * self._span or 1e-9 * losses.max()
        return float(max(losses[-1], losses[-3:].mean() / 3, resolution)) or 1e-12

    @cached_property
    def _losses(self) -> np.ndarray:
        return np.abs(self.scores - self._best) / self._unit

    @cached_property
    def _posterior(self) -> Posterior:
        positions = np.log2(self.sizes / self.sizes[-1])
        near = positions >= EDGES[0]
        errors = None if self.errors is None else (self.errors[near] / self._unit).clip(1e-3, 1e3)
        return weigh_shapes(positions[near], self._losses[near].clip(max=1e3), errors, self.prior)


def fit_curve(sizes: ArrayLike, scores: ArrayLike, metric: str, errors: ArrayLike | None = None) -> Curve:
    """Fit a learning curve. Sizes may come in any order, and the scores of a repeated size are averaged.

    `errors` are the scores' standard errors, less any part that all sizes share (such as one test set's).
    Without them the noise is estimated from the curve. Wild scores at the smallest sizes are left out.
    """
    measure = get_metric(metric)
    sizes, scores, errors = tidy_points(sizes, scores, errors, measure)
    whole = Curve(sizes, scores, measure, errors)
    return whole._part(slice(first_sound_point(whole._losses), None))


def forecast(
    sizes: ArrayLike, scores: ArrayLike, at: float, metric: str = "error", level: float = 0.95
) -> Interval:
    """The score to expect from `at` training rows, with its band, given the `scores` at smaller `sizes`.

    If the curve cannot be forecast the estimate is the last score, the band is wide, and `method` says why.
    """
    return fit_curve(sizes, scores, metric).at(check_size("at", at), level)
