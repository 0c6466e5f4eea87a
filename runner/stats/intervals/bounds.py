"""From an estimate and its variance to an interval that respects the metric's range."""

from typing import NamedTuple

import numpy as np

from ..metrics import Metric
from .interval import Interval


class Variance(NamedTuple):
    value: float
    #: Degrees of freedom: how well the variance itself is known.
    df: float


UNKNOWN = Variance(np.nan, np.nan)
#: Close to a limit, the logit would stretch one arm of an interval over the whole range. The exact interval
#: for a count of one, which is as skewed as they come, has an arm of 2.3 times the plain one.
MOST_SKEW = 3


def total(*parts: Variance) -> Variance:
    """The sum, with the degrees of freedom of Satterthwaite (1946)."""
    value = sum(part.value for part in parts)
    if not value > 0:
        return Variance(value, np.inf)
    unsureness = sum((part.value / value) ** 2 / part.df for part in parts if part.value)
    return Variance(value, 1 / unsureness if unsureness else np.inf)


def sketch_df(sketch: np.ndarray) -> float:
    """Degrees of freedom of a sum of squares: few where a few buckets carry it, as with a rare class."""
    squares = np.square(sketch)
    if not squares.sum() > 0:
        return len(sketch) - 1
    unevenness = np.square(squares / squares.sum() - 1 / len(sketch)).sum()
    return 2 / max(unevenness, 2 / (len(sketch) - 1))


def critical(level: float, df: float = np.inf) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(df, (1 + level) / 2))


def unseen_share(cases: float, level: float) -> float:
    """The share of all cases that a sample of this many could miss altogether: Wilson's bound for 0 of n."""
    return critical(level) ** 2 / (cases + critical(level) ** 2)


def score_interval(
    estimate: float, variance: Variance, metric: Metric, cases: float, level: float, method: str
) -> Interval:
    """A t interval on the scale where the score is least skewed: logit between two limits, log beside one.

    A classifier's always leaves room for cases that so few `cases` could have missed, and that might score
    anything at all. Without that, a model that gets five positives all right, or all wrong, seems sure.
    """
    from scipy.special import expit, logit

    if np.isnan(estimate + variance.value):
        return Interval(estimate, np.nan, np.nan, level, method)
    reach = np.array([-1, 1]) * critical(level, variance.df) * np.sqrt(variance.value)
    above, below, span = estimate - metric.low, metric.high - estimate, metric.high - metric.low
    with np.errstate(over="ignore"):
        if min(above, below) <= 0 or variance.value == 0:
            low, high = np.clip(estimate + reach, metric.low, metric.high)
        elif np.isfinite(span):
            low, high = metric.low + span * expit(logit(above / span) + reach * span / (above * below))
        elif np.isfinite(above):
            low, high = metric.low + above * np.exp(reach / above)
        else:
            low, high = metric.high - below * np.exp(-reach / below)
    low, high = np.clip([low, high], *(estimate + MOST_SKEW * reach))
    if "regression" not in metric.tasks:
        unseen = unseen_share(cases, level)
        # A missed case that turns into a hit counts twice in F1.
        rise = 2 * unseen / (1 + unseen) if metric.name == "f1" else unseen
        low, high = (
            min(low, estimate * (1 - unseen)),
            max(high, estimate + (_one_case(metric) - estimate) * rise),
        )
    return Interval(estimate, float(low), float(high), level, method)


def gain_interval(
    gain: float, variance: Variance, metric: Metric, cases: float, level: float, method: str
) -> Interval:
    """A t interval and test. Classifiers that seldom or never differed may still differ on unseen cases."""
    from scipy.special import stdtr

    if np.isnan(gain + variance.value):
        return Interval(gain, np.nan, np.nan, level, method, np.nan)
    error, df = np.sqrt(variance.value), variance.df
    if "regression" not in metric.tasks:
        if error <= 1e-12 * abs(gain):
            error, df = _one_case(metric) * unseen_share(cases, level) / critical(level), np.inf
        if metric.needs == "value":  # labels move a score in steps of a whole case
            error = max(error, _one_case(metric) / max(cases, 1))
    p = 2 * stdtr(df, -abs(gain) / error) if error else gain == 0
    reach, span = critical(level, df) * error, metric.high - metric.low
    return Interval(
        gain, float(max(gain - reach, -span)), float(min(gain + reach, span)), level, method, float(p)
    )


def _one_case(metric: Metric) -> float:
    """From a classifier's best case to its worst. A probability that is plainly wrong costs about 1."""
    return 1.0 if metric.name in ("brier", "log_loss") else metric.high - metric.low
