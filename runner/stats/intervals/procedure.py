"""Intervals about a procedure at a training size: its expected score over new training and test samples."""

import numpy as np

from ..metrics import Metric
from .bounds import UNKNOWN, Variance, gain_interval, score_interval, sketch_df, total
from .evidence import Evidence
from .interval import Interval

METHOD = "cross-validated t"
METHOD_ON_ONE_TEST_SET = "resampled t"
#: The halves that measure a table's luck in full.
HALVES = 16
#: These scores rise with the share of positives in training, a luck that only the halves can see.
FOLLOW_CLASS_SHARES = ("recall", "f1", "balanced_accuracy")


def expected_score(evidence: Evidence, metric: Metric, level: float) -> Interval:
    variance = _variance(evidence, metric)
    found = score_interval(evidence.estimate, variance, metric, evidence.cases, level, _method(evidence))
    return found.lacking(evidence.too_few)


def expected_difference(gap: Evidence, metric: Metric, level: float) -> Interval:
    """From one procedure's evidence less another's: the first one's gain, signed so that more is better."""
    gain, variance = metric.sign * gap.estimate, _variance(gap, metric)
    found = gain_interval(gain, variance, metric, gap.cases, level, f"paired {_method(gap)}")
    return found.lacking(gap.too_few)


def overlap_too_much(size: int, pool: int, bootstrap: bool) -> bool:
    """Whether draws of this size from one pool are too alike to show how training samples differ."""
    return size > (2 * pool if bootstrap else pool / 2)


def _method(evidence: Evidence) -> str:
    return METHOD if evidence.folds > 1 else METHOD_ON_ONE_TEST_SET


def _variance(evidence: Evidence, metric: Metric) -> Variance:
    buckets = evidence.sketches.shape[1]
    if not evidence.sketched or buckets < 2:
        return UNKNOWN
    found = _of_passes(evidence, metric) if evidence.folds > 1 else _of_one_test_set(evidence)
    # A loss without limit is skewed: when the large clusters are easy ones, every part runs low together.
    return found._replace(df=min(found.df, buckets - 1, evidence.df if metric.unbounded else np.inf))


def _of_passes(evidence: Evidence, metric: Metric) -> Variance:
    """Midway between two readings that bracket the variance, and no less than one pass's rows show.

    Taking the held-out rows as independent reads too low: each also trains the fits that the others test,
    which can double the variance (Bengio and Grandvalet, 2004). The scatter of the same estimate over
    halves of the table sees that, and reads too high (Efron and Stein, 1981). A half that is not run counts
    as that double.

    A score that follows the class shares goes by the halves alone. A row can sway it as much by training as
    by being tested, so a half that is not run counts as twice the rows' error, or four times their variance.
    """
    shared, own, df = _rows(evidence)
    one_pass, all_passes = shared + own, shared + own / evidence.sketched
    halves = _known(evidence.halves)
    measured, scatter = (len(halves) / HALVES, halves.var(ddof=1)) if len(halves) > 1 else (0, 0)
    if metric.name in FOLLOW_CLASS_SHARES:
        reading, luck_df = measured * scatter + (1 - measured) * 4 * one_pass, HALVES // 2  # halves are pairs
    else:
        reading, luck_df = (all_passes + measured * scatter + (1 - measured) * 2 * one_pass) / 2, HALVES - 1
    luck = max(reading - one_pass, 0)

    # A small sample shares little with the next one, so its luck shows between the passes instead.
    scores, share = _known(evidence.scores), min(evidence.size / evidence.pool, 1)
    sampling = scores.var(ddof=1) / len(scores) if len(scores) > 1 else one_pass
    return total(Variance(one_pass, df), Variance(share * luck + (1 - share) * sampling, luck_df))


def _of_one_test_set(evidence: Evidence) -> Variance:
    """From the finite test rows, the finite draws and the finite training pool.

    Draws that overlap by a share r have at most r of their variance in common (Hoeffding, 1948).
    """
    scores, (shared, own, df) = _known(evidence.scores), _rows(evidence)
    test = Variance(max(shared, 0), df)
    if len(evidence.scores) == 1:
        return test
    if len(scores) < 2:
        return UNKNOWN
    share, spread = evidence.size / evidence.pool, scores.var(ddof=1)
    if not overlap_too_much(evidence.size, evidence.pool, evidence.bootstrap):
        odds = share if evidence.bootstrap else share / (1 - share)
        pool = Variance(max(spread - own, 0) * odds, len(scores) - 1)
    elif len(gaps := _known(evidence.halves[::2] - evidence.halves[1::2])):
        pool = Variance(np.mean(gaps**2) / 4, len(gaps))
    else:
        return UNKNOWN
    return total(test, Variance(spread / len(scores), len(scores) - 1), pool)


def _rows(evidence: Evidence) -> tuple[float, float, float]:
    """The variance of one pass's score, were its held-out rows independent, and its degrees of freedom.

    It comes in two parts: what all passes share, and what is each one's own.
    """
    (even, odd), count = evidence.sketches, evidence.sketched
    centring = len(even) / (len(even) - 1)
    own = np.square(even - odd).sum() * (count // 2) * (count - count // 2) / count
    return centring * (even @ odd), centring * own, min(sketch_df(even + odd), evidence.df)


def _known(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values)]
