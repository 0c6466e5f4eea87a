"""Intervals about a procedure at a training size: its expected score over new training and test samples."""

import numpy as np

from ..metrics import Metric
from .bounds import UNKNOWN, Variance, gain_interval, score_interval, sketch_df, total
from .evidence import Evidence
from .interval import Interval

METHOD = "corrected resampled t"
#: Draws that overlap by a share r have r ** ORDER of their variance in common: 1 is exact for a mean of the
#: training rows, 2 for a score at its optimum.
ORDER = 1.25


def expected_score(evidence: Evidence, metric: Metric, level: float) -> Interval:
    return score_interval(evidence.estimate, _variance(evidence), metric, evidence.cases, level, METHOD)


def expected_difference(gap: Evidence, metric: Metric, level: float) -> Interval:
    """From one procedure's evidence less another's: the first one's gain, signed so that more is better."""
    return gain_interval(
        metric.sign * gap.estimate, _variance(gap), metric, gap.cases, level, f"paired {METHOD}"
    )


def _variance(evidence: Evidence) -> Variance:
    found = _of_one_test_set(evidence) if evidence.folds == 1 else _of_passes(evidence)
    return found._replace(df=min(found.df, evidence.df))


def _of_passes(evidence: Evidence) -> Variance:
    """The largest of three readings: over the rows, over the splits (Nadeau and Bengio, 2003), and between
    disjoint halves of the table."""
    splits, sketch = evidence.splits[np.isfinite(evidence.splits)], evidence.sketches.mean(axis=0)
    if len(splits) < 2 or np.isnan(sketch).any():
        return UNKNOWN
    readings = [
        Variance(sketch @ sketch, sketch_df(sketch)),
        Variance(splits.var(ddof=1) * (1 / len(splits) + 1 / (evidence.folds - 1)), len(splits) - 1),
    ]
    if len(gaps := _gaps(evidence)):
        readings.append(Variance(np.mean(gaps**2) / 4, readings[1].df))
    return max(readings)


def _of_one_test_set(evidence: Evidence) -> Variance:
    """From the finite test rows, the finite draws and the finite training pool."""
    scores, (even, odd) = evidence.scores[np.isfinite(evidence.scores)], evidence.sketches
    if not len(scores) or len(even) < 2 or np.isnan(even).any():
        return UNKNOWN
    test = Variance(max(even @ odd, 0) * len(even) / (len(even) - 1), sketch_df(even + odd))
    if len(evidence.scores) == 1:
        return test
    if len(scores) < 2:
        return UNKNOWN
    share, spread = evidence.size / evidence.pool, scores.var(ddof=1)
    overlap = share / (1 + share) if evidence.bootstrap else share
    if len(gaps := _gaps(evidence)):
        pool = Variance(np.mean(gaps**2) / 4 * overlap ** (ORDER - 1), len(gaps))
    elif overlap < 1:
        pool = Variance(spread * overlap**ORDER / (1 - overlap**ORDER), len(scores) - 1)
    else:
        return UNKNOWN
    return total(test, Variance(spread / len(scores), len(scores) - 1), pool)


def _gaps(evidence: Evidence) -> np.ndarray:
    gaps = evidence.halves[::2] - evidence.halves[1::2]
    return gaps[np.isfinite(gaps)]
