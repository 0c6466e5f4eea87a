"""Intervals about a procedure at a training size: its expected score over new training and test samples."""

from dataclasses import dataclass, replace

import numpy as np

from .bounds import UNKNOWN, Variance, gain_interval, score_interval, sketch_df, total
from .interval import Interval
from .metrics import Metric

SKETCHED_REPEATS = 25
HALF_REPEATS = 24
METHOD = "variance components"


@dataclass(frozen=True, eq=False)
class Repeats:
    """One model's draws at one size. Sizes count groups where there are groups, else rows."""

    #: (J,), NaN for a failed draw.
    scores: np.ndarray
    #: (min(J, SKETCHED_REPEATS), K), of the first draws; a row of NaN for a failed one.
    sketches: np.ndarray
    size: int
    #: The training side of the split, from which each draw came.
    pool: int
    test: int
    #: One test set for all repeats, rather than a random split for each.
    fixed_test: bool
    bootstrap: bool = False


def needs_half(size: int, pool: int, fixed_test: bool, bootstrap: bool) -> bool:
    """Whether draws of this size overlap too much to show how training samples differ."""
    return fixed_test and size > (pool if bootstrap else pool / 2)


def expected_score(repeats: Repeats, metric: Metric, level: float, half: Repeats | None = None) -> Interval:
    units = repeats.test + (0 if repeats.fixed_test else repeats.pool)
    return score_interval(_mean(repeats), _variance(repeats, half), metric, units, level, METHOD)


def expected_difference(
    a: Repeats, b: Repeats, metric: Metric, level: float, half: tuple[Repeats, Repeats] | None = None
) -> Interval:
    """The gain of `a` over `b` on the same splits, signed so that more is better."""
    gains = _minus(a, b)
    variance = _variance(gains, _minus(*half) if half else None)
    units = a.test + (0 if a.fixed_test else a.pool)
    return gain_interval(metric.sign * _mean(gains), variance, metric, units, level, f"paired {METHOD}")


def _minus(a: Repeats, b: Repeats) -> Repeats:
    return replace(a, scores=a.scores - b.scores, sketches=a.sketches - b.sketches, size=max(a.size, b.size))


def _mean(repeats: Repeats) -> float:
    scores = repeats.scores[np.isfinite(repeats.scores)]
    return float(scores.mean()) if len(scores) else np.nan


def _variance(repeats: Repeats, half: Repeats | None) -> Variance:
    scores = repeats.scores[np.isfinite(repeats.scores)]
    sketches = repeats.sketches[np.isfinite(repeats.sketches).all(axis=1)]
    if len(scores) < 2 or len(sketches) < 2 or sketches.shape[1] < 2:
        return UNKNOWN
    spread, df = scores.var(ddof=1), len(scores) - 1
    mean, own = sketches.mean(axis=0), sketches.var(axis=0, ddof=1).sum()
    test = Variance(max(mean @ mean - own / len(sketches), 0), sketch_df(mean))
    training = max(spread - own, 0) * min(repeats.size / repeats.pool, 1)
    if half is not None:
        training = float(np.nanvar(half.scores)) / 2
    return total(Variance(spread / len(scores) + training, df), test)
