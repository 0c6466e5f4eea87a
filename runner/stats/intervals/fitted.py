"""Intervals about a fitted model, from one test set. They say nothing of other training samples."""

import numpy as np

from ...errors import InputError, suggest
from ..metrics import Metric, Prediction
from .bounds import UNKNOWN, Variance, critical, gain_interval, score_interval, sketch_df, total, unseen_share
from .cases import clusters_df, count_cases, count_flagged, weighs_classes
from .interval import Interval
from .sketch import assign_buckets, sketch

PROPORTION_METHODS = {"wilson": "Wilson", "wald": "Wald", "exact": "Clopper-Pearson"}
#: With this many rows of each class, DeLong's test takes the normal distribution, as it was published.
MANY = 100


def proportion(p: float, n: float, level: float, method: str = "wilson") -> Interval:
    """The interval for a share `p` of `n` independent rows.

    Wilson's (1927) holds its level on average. Wald's falls far short near 0 and 1. The exact one (Clopper
    and Pearson, 1934) never falls short, and is wider than it need be.
    """
    from scipy.special import betaincinv

    if method not in PROPORTION_METHODS:
        raise InputError(f"interval: there is no method '{method}'. {suggest(method, PROPORTION_METHODS)}")
    if not n > 0 or np.isnan(p):
        return Interval(p, np.nan, np.nan, level, PROPORTION_METHODS[method])
    z = round(critical(level), 3) if method == "wald" else critical(level)  # 1.960, as tables give it
    if method == "exact":
        hits, misses, tail = p * n, (1 - p) * n, (1 - level) / 2
        low = betaincinv(hits, misses + 1, tail) if hits else 0.0
        high = betaincinv(hits + 1, misses, 1 - tail) if misses else 1.0
    else:
        pull = z**2 / n if method == "wilson" else 0.0
        reach = z * np.sqrt((p * (1 - p) + pull / 4) / n)
        low, high = (p + pull / 2 - reach) / (1 + pull), (p + pull / 2 + reach) / (1 + pull)
    return Interval(
        p, float(np.clip(low, 0, p)), float(np.clip(high, p, 1)), level, PROPORTION_METHODS[method]
    )


def fitted_score(
    metric: Metric,
    y: np.ndarray,
    prediction: Prediction,
    n_classes: int,
    level: float,
    clusters: np.ndarray | None = None,
    ordered: bool = False,
    method: str = "wilson",
) -> Interval:
    """The score on new rows: by `method` for a share of independent rows, else from the rows' influence.

    `clusters` says which rows belong together, and `ordered` that they come in time order.
    """
    estimate = metric.score(y, prediction, n_classes)
    trials = _trials(metric, y, prediction, n_classes)
    if trials is not None and trials.any() and _independent(clusters, ordered):
        return proportion(estimate, int(trials.sum()), level, method)
    variance, name = _variance(metric, y, metric.influence(y, prediction, n_classes), clusters, ordered)
    cases = min(count_cases(metric, y, clusters), count_flagged(metric, prediction, n_classes))
    return score_interval(estimate, variance, metric, cases, level, name)


def fitted_difference(
    metric: Metric,
    y: np.ndarray,
    a: Prediction,
    b: Prediction,
    n_classes: int,
    level: float,
    clusters: np.ndarray | None = None,
    ordered: bool = False,
) -> Interval:
    """The gain of `a` over `b` on new rows, signed so that more is better."""
    if metric.name in ("accuracy", "error") and len(y) and _independent(clusters, ordered):
        return _mcnemar(y == a.value, y == b.value, level)
    scores = [metric.score(y, model, n_classes) for model in (a, b)]
    influences = [metric.influence(y, model, n_classes) for model in (a, b)]
    variance, name = _variance(metric, y, influences[0] - influences[1], clusters, ordered)
    cases = min(
        count_cases(metric, y, clusters), *(count_flagged(metric, each, n_classes) for each in (a, b))
    )
    if weighs_classes(metric) and variance.value > 0:
        # A model that treats its few positives all alike shows no variance, though it has some.
        for score, influence in zip(scores, influences, strict=True):
            least = unseen_share(cases, level) * min(score, 1 - score) / critical(level)
            variance = total(variance, Variance(max(least**2 - influence.var() / len(y), 0), np.inf))
    gain = metric.sign * (scores[0] - scores[1])
    return gain_interval(gain, variance, metric, cases, level, f"paired {name}")


def _independent(clusters: np.ndarray | None, ordered: bool) -> bool:
    return not ordered and (clusters is None or len(np.unique(clusters)) == len(clusters))


def _trials(metric: Metric, y: np.ndarray, prediction: Prediction, n_classes: int) -> np.ndarray | None:
    """The rows of which the metric is a plain share, if it is one."""
    if metric.name in ("accuracy", "error"):
        return np.ones(len(y), dtype=bool)
    if n_classes == 2 and metric.name in ("precision", "recall"):
        return np.asarray(y if metric.name == "recall" else prediction.value) == 1
    return None


def _variance(
    metric: Metric, y: np.ndarray, influence: np.ndarray, clusters: np.ndarray | None, ordered: bool
) -> tuple[Variance, str]:
    """The sampling variance of a score in which the rows have this influence, and the method's name.

    To first order a resampled score is a sum of influences, so its variance needs no resampling. All the
    methods run low when only a handful of clusters hold the rarer class.
    """
    if ordered:
        blocks = np.arange(len(y)) if clusters is None else clusters
        return _jackknife(influence, *assign_buckets(blocks, ordered=True)), "linearised block bootstrap"
    if clusters is not None and not _independent(clusters, ordered):
        found = _jackknife(influence, *assign_buckets(clusters))
        # Large groups that happen to be easy make a skewed loss and its variance look small together.
        df = min(found.df, clusters_df(clusters)) if metric.unbounded and len(y) else found.df
        return found._replace(df=df), "cluster jackknife"
    if metric.name == "roc_auc":
        return _delong(y.astype(np.intp), influence), "DeLong"
    return _jackknife(influence, np.arange(len(y)), len(y)), "linearised bootstrap"


def _delong(y: np.ndarray, influence: np.ndarray) -> Variance:
    """DeLong et al. (1988)."""
    peers = np.bincount(y)[y]
    if len(y) < 2 or (peers.min() < 2 and len(np.unique(y)) == 2):
        return UNKNOWN
    value = np.square(influence) @ (peers / np.maximum(peers - 1, 1)) / len(y) ** 2
    return Variance(value, np.inf if peers.min() >= MANY else sketch_df(influence))


def _jackknife(influence: np.ndarray, buckets: np.ndarray, count: int) -> Variance:
    """The variance from leaving out each bucket in turn (CR3), but no less than that of independent rows.

    For equal buckets it is the bootstrap's. That runs far too low where they are few and uneven (MacKinnon,
    Nielsen and Webb, 2023).
    """
    if count < 2:
        return UNKNOWN
    changes = sketch(influence, buckets, count, grouped=True)
    value = np.maximum(changes @ changes * count / (count - 1), influence.var(ddof=1) / len(influence))
    return Variance(float(value), sketch_df(changes))


def _mcnemar(a_right: np.ndarray, b_right: np.ndarray, level: float) -> Interval:
    """McNemar's mid-p test (Fagerland et al., 2013), with the interval of Bonett and Price (2012).

    The two can disagree about zero when p is very near 1 - level. The end that is nearer zero is then the
    one that the test implies (Miettinen, 1976).
    """
    from scipy.special import bdtr, ndtri

    wins, losses, n = int(np.sum(a_right & ~b_right)), int(np.sum(b_right & ~a_right)), len(a_right)
    fewer, differing = min(wins, losses), wins + losses
    p = bdtr(fewer, differing, 0.5) + (bdtr(fewer - 1, differing, 0.5) if fewer else 0)
    centre = (wins - losses) / (n + 2)
    reach = critical(level) * np.sqrt(((differing + 2) / (n + 2) - centre**2) / (n + 2))
    low, high = np.clip([centre - reach, centre + reach], -1, 1).tolist()
    gain, p = (wins - losses) / n, min(float(p), 1.0)
    if (p < 1 - level) != (low > 0 or high < 0):
        end = gain * (1 - critical(level) / float(ndtri(1 - p / 2)))
        low, high = (end, high) if gain > 0 else (low, end)
    return Interval(gain, low, high, level, "mid-p McNemar", p)
