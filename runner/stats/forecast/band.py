"""How far forecasts miss: the band's width and shape, to be learnt from the misses on real curves."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Doubt(NamedTuple):
    """What a forecast's band depends on, in the metric's units. Calibration puts an array in each field."""

    #: The gain that is forecast, and how many doublings beyond the last size it looks.
    gain: float
    doublings: float
    #: The standard error of a new point at the last size about the fitted curve.
    noise: float
    #: The back-test's miss, carried over the doublings ahead.
    backtest: float


@dataclass(frozen=True)
class Band:
    """A miss has two parts: the gain is out by a factor, and noise adds to that."""

    #: The logistic scale of the factor's log at one doubling, when the gain is less, and more, than forecast.
    shortfall: float
    excess: float
    #: The weights of the other parts of a `Doubt`, and how much heavier than logistic their tails are.
    noise: float
    backtest: float
    tail: float

    def margins(self, doubt: Doubt, level: float) -> tuple[float, float]:
        """How much worse, and how much better, than the estimate the truth may be."""
        logit = math.log((1 + level) / (1 - level))
        scale = np.hypot(self.noise * doubt.noise, self.backtest * doubt.backtest)
        added = scale * math.sinh(self.tail * logit) / self.tail
        reach = logit * np.sqrt(doubt.doublings)
        return (
            np.hypot(added, doubt.gain * np.expm1(-self.shortfall * reach)),
            np.hypot(added, doubt.gain * np.expm1(self.excess * reach)),
        )
