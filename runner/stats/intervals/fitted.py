"""Intervals about a fitted model, from one test set. They say nothing of other training samples."""

from collections.abc import Callable

import numpy as np

from ...errors import InputError, suggest
from ..metrics import Metric, Prediction
from .bounds import (
    UNKNOWN,
    Variance,
    critical,
    gain_interval,
    score_interval,
    sketch_df,
    total,
    units_df,
    unseen_share,
)
from .interval import Interval
from .sketch import assign_buckets, sketch

PROPORTION_METHODS = {"wilson": "Wilson", "wald": "Wald", "exact": "Clopper-Pearson"}
RESAMPLES = 500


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
    units: np.ndarray | None = None,
    ordered: bool = False,
    method: str = "wilson",
) -> Interval:
    """The score on new rows: by `method` for a share of independent rows, else by DeLong or resampling.

    `units` says which rows belong together, and `ordered` that they come in time order.
    """
    estimate = metric.score(y, prediction, n_classes)
    trials = _trials(metric, y, prediction, n_classes)
    if trials is not None and _independent(units, ordered):
        return proportion(estimate, int(trials.sum()), level, method)
    variance, name = _variance(
        metric,
        y,
        lambda rows: metric.score(y[rows], prediction.take(rows), n_classes),
        metric.influence(y, prediction, n_classes),
        units,
        ordered,
    )
    return score_interval(estimate, variance, metric, evidence(metric, y, units), level, name)


def fitted_difference(
    metric: Metric,
    y: np.ndarray,
    a: Prediction,
    b: Prediction,
    n_classes: int,
    level: float,
    units: np.ndarray | None = None,
    ordered: bool = False,
) -> Interval:
    """The gain of `a` over `b` on new rows, signed so that more is better."""
    if metric.name in ("accuracy", "error") and _independent(units, ordered):
        return _mcnemar(y == a.value, y == b.value, level)

    def gain(rows: np.ndarray) -> float:
        first, second = (metric.score(y[rows], model.take(rows), n_classes) for model in (a, b))
        return metric.sign * (first - second)

    influences = [metric.influence(y, model, n_classes) for model in (a, b)]
    variance, name = _variance(metric, y, gain, influences[0] - influences[1], units, ordered)
    count = evidence(metric, y, units)
    if n_classes and variance.value > 0:
        # A model that treats its few positives all alike shows no variance, though it has some.
        for model, influence in zip((a, b), influences, strict=True):
            score = metric.score(y, model, n_classes)
            least = unseen_share(count, level) * max(min(score, 1 - score), 0) / critical(level)
            variance = total(variance, Variance(max(least**2 - influence.var() / len(y), 0), np.inf))
    return gain_interval(gain(np.arange(len(y))), variance, metric, count, level, f"paired {name}")


def evidence(metric: Metric, y: np.ndarray, units: np.ndarray | None) -> float:
    """The independent cases that a score rests on: for a metric that weighs classes, the rarest class's.

    A unit's rows are neither one case nor all separate ones, so this is the geometric mean of the two counts.
    """
    units = np.arange(len(y)) if units is None else units
    pooled = "regression" in metric.tasks or metric.needs == "proba" or metric.name in ("accuracy", "error")
    sets = [units] if pooled else [units[y == label] for label in np.unique(y)]
    counts = np.sqrt([len(np.unique(each)) * len(each) for each in sets])
    if len(counts) > 2:  # Each class is only its part of an average, and could miss about 4 / (count + 4).
        return float(1 / np.mean(1 / (counts + 4)) - 4)
    return float(min(counts, default=0.0))


def _independent(units: np.ndarray | None, ordered: bool) -> bool:
    return not ordered and (units is None or len(np.unique(units)) == len(units))


def _trials(metric: Metric, y: np.ndarray, prediction: Prediction, n_classes: int) -> np.ndarray | None:
    """The rows of which the metric is a plain share, if it is one."""
    if metric.name in ("accuracy", "error"):
        return np.ones(len(y), dtype=bool)
    if n_classes == 2 and metric.name in ("precision", "recall"):
        return np.asarray(y if metric.name == "recall" else prediction.value) == 1
    return None


def _variance(
    metric: Metric,
    y: np.ndarray,
    statistic: Callable[[np.ndarray], float],
    influence: np.ndarray,
    units: np.ndarray | None,
    ordered: bool,
) -> tuple[Variance, str]:
    """The sampling variance of `statistic(rows)`, and its method's name.

    DeLong et al. (1988) for the AUC of independent rows, and a jackknife for groups. Otherwise a bootstrap of
    buckets of rows, or of blocks in time (Carlstein, 1986). All run low when only a handful of units hold the
    rarer class.
    """
    independent = _independent(units, ordered)
    delong = independent and metric.name == "roc_auc"
    name = "bootstrap" if independent else "block bootstrap" if ordered else "cluster jackknife"
    buckets, count = assign_buckets(np.arange(len(y)) if units is None else units, ordered)
    if count < 2 or np.isnan(influence).any():
        return UNKNOWN, "DeLong" if delong else name
    if units is not None and not independent and not ordered:
        found = _jackknife(statistic, influence, buckets, count)
        # Large groups that happen to be easy make a skewed loss and its variance look small together.
        return found._replace(df=min(found.df, units_df(units))) if metric.unbounded else found, name
    df = sketch_df(sketch(influence, buckets, count))
    if delong:
        peers = np.bincount(y.astype(np.intp))[y.astype(np.intp)]
        if peers.min() < 2 and len(np.unique(y)) == 2:
            return UNKNOWN, "DeLong"
        return Variance(np.square(influence) @ (peers / np.maximum(peers - 1, 1)) / len(y) ** 2, df), "DeLong"
    rows = np.arange(len(y))
    weights = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    values = [statistic(rows.repeat(weight[buckets])) for weight in weights]
    return Variance(float(np.nanvar(values, ddof=1)) * count / (count - 1), df), name


def _jackknife(
    statistic: Callable[[np.ndarray], float], influence: np.ndarray, buckets: np.ndarray, count: int
) -> Variance:
    """The variance from leaving out each bucket in turn (CR3), but no less than that of independent rows.

    A bootstrap runs far too low where groups are few or uneven (MacKinnon, Nielsen and Webb, 2023). A bucket
    without which the score is undefined counts by its influence.
    """
    n, without = len(buckets), [statistic(np.flatnonzero(buckets != each)) for each in range(count)]
    changes = statistic(np.arange(n)) - np.array(without)
    linear = np.bincount(buckets, influence) / (n - np.bincount(buckets))
    changes = np.where(np.isnan(changes), linear, changes)
    value = max(changes @ changes * (count - 1) / count, influence.var(ddof=1) / n)
    return Variance(float(value), sketch_df(changes))


def _mcnemar(a_right: np.ndarray, b_right: np.ndarray, level: float) -> Interval:
    """McNemar's mid-p test (Fagerland et al., 2013), with the interval of Bonett and Price (2012).

    The two are separate approximations, and can disagree when p is very near 1 - level.
    """
    from scipy.special import bdtr

    wins, losses, n = int(np.sum(a_right & ~b_right)), int(np.sum(b_right & ~a_right)), len(a_right)
    fewer, differing = min(wins, losses), wins + losses
    p = bdtr(fewer, differing, 0.5) + (bdtr(fewer - 1, differing, 0.5) if fewer else 0)
    centre = (wins - losses) / (n + 2)
    reach = critical(level) * np.sqrt(((differing + 2) / (n + 2) - centre**2) / (n + 2))
    low, high = np.clip([centre - reach, centre + reach], -1, 1).tolist()
    return Interval((wins - losses) / n, low, high, level, "mid-p McNemar", min(float(p), 1.0))
