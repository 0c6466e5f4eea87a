"""Intervals about a procedure at a training size: its expected score over new training and test samples.

The mean over draws errs for three reasons, and only the first fades with more repeats:

- finitely many draws: their variance over their number;
- finite test data: the covariance between the draws' sketches;
- finite training data, which all draws share. With random splits this follows Nadeau and Bengio (2003);
  with one test set, it is inferred from how much the draws differ and how much they overlap.

No unbiased estimate of the third exists (Bengio and Grandvalet, 2004), so four constants are set by
simulation, to serve a linear model and a full-grown tree alike. The intervals are therefore wide for the
difference between two near-identical models, and narrowest for an unstable model on few groups.

A mean over small test sets also keeps their bias, however many there are. Intervals reach past it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..metrics import Metric, Prediction
from .bounds import UNKNOWN, Variance, gain_interval, score_interval, sketch_df, total
from .interval import Interval
from .sketch import sketch

SKETCHED_REPEATS = 25
HALF_REPEATS = 24
#: A jackknife for the bias has up to this many blocks, and fewer where it would score more rows than this.
BIAS_BLOCKS, BIAS_ROWS = 10, 2000
METHOD = "corrected resampled t"

#: Draws that overlap by a share r have r ** ORDER of their variance in common: 1 is exact for a mean of the
#: training rows, 2 for a score at its optimum.
ORDER = 1.25
#: Nadeau and Bengio's term leaves out that a row which is hard to predict also misleads the fits that learn
#: from it. These factors put that back; it weighs more where a loss has no upper limit.
CLASSIFICATION_FACTOR, REGRESSION_FACTOR = 1.2, 1.5
#: Between two classifiers, 1.2 lets equal models differ too often on small tables.
DIFFERENCE_FACTOR = 1.35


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
    #: The cases that the score rests on, where those are fewer than the rows: the positives, for recall.
    evidence: float | None = None
    #: The most degrees of freedom that the sizes of the tested groups allow.
    df: float = np.inf
    #: The first draws' mean `small_test_bias`.
    bias: float = 0.0

    @property
    def units(self) -> float:
        return self.evidence or self.test + (0 if self.fixed_test else self.pool)

    @property
    def uneven(self) -> bool:
        """Whether the groups of random splits count as under half their number."""
        return self.df + 1 < (self.pool + self.test) / 2


class _Parts(NamedTuple):
    #: The draws that did not fail, and the variance between their scores.
    draws: int
    spread: float
    #: The spread that the test rows alone would cause, by the sketches.
    testing: float
    #: The error that all draws have in common, because they share test rows.
    test: Variance

    @property
    def training(self) -> float:
        """The rest of the spread: the fitted models truly differ."""
        return max(self.spread - self.testing, 0)


def needs_half(size: int, pool: int, fixed_test: bool, bootstrap: bool) -> bool:
    """Whether draws of this size overlap too much to show how training samples differ."""
    return fixed_test and size > (pool if bootstrap else pool / 2)


def sketch_and_bias(
    metric: Metric,
    y: np.ndarray,
    prediction: Prediction,
    n_classes: int,
    buckets: np.ndarray,
    count: int,
    *,
    grouped: bool,
    fixed_test: bool,
) -> tuple[np.ndarray, float]:
    """What `Repeats` keeps of one draw beside its score, given the buckets of its test rows."""
    bias = 0 if fixed_test else small_test_bias(metric, y, prediction, n_classes, buckets)
    return sketch(metric.influence(y, prediction, n_classes), buckets, count, grouped), bias


def small_test_bias(
    metric: Metric, y: np.ndarray, prediction: Prediction, n_classes: int, buckets: np.ndarray
) -> float:
    """How far the score on these rows is expected to lie above that on very many.

    By the jackknife of Quenouille (1956), over blocks of whole buckets that weigh by their size.
    """
    if metric.bias_order is None:
        return 0.0
    block = np.unique(buckets, return_inverse=True)[1] % np.clip(BIAS_ROWS // len(y), 2, BIAS_BLOCKS)
    score, rests = metric.score(y, prediction, n_classes), (block != each for each in range(block.max() + 1))
    rises = [
        rest.mean() * (metric.score(y[rest], prediction.take(rest), n_classes) - score) for rest in rests
    ]
    return float(np.nansum(rises)) / metric.bias_order


def expected_score(repeats: Repeats, metric: Metric, level: float, half: Repeats | None = None) -> Interval:
    """The mean score. Where `needs_half`, it has no bounds without `half`: draws of half the pool."""
    variance = _variance(repeats, metric, half)

    def around(mean: float) -> Interval:
        mean = float(np.clip(mean, metric.low, metric.high))
        return score_interval(mean, variance, metric, repeats.units, level, METHOD)

    return _past_bias(repeats, around)


def expected_difference(
    a: Repeats, b: Repeats, metric: Metric, level: float, half: tuple[Repeats, Repeats] | None = None
) -> Interval:
    """The gain of `a` over `b` on the same splits, signed so that more is better."""
    gains = _minus(a, b)
    variance = _variance(gains, metric, _minus(*half) if half else None, paired=True)
    return _past_bias(
        gains,
        lambda mean: gain_interval(metric.sign * mean, variance, metric, a.units, level, f"paired {METHOD}"),
    )


def _past_bias(repeats: Repeats, around: Callable[[float], Interval]) -> Interval:
    """The interval around the mean, joined with that around the mean less its roughly known bias."""
    plain = around(_mean(repeats))
    if not repeats.bias or np.isnan(plain.low):
        return plain
    moved, p = around(_mean(repeats) - repeats.bias), None
    if plain.p is not None and moved.p is not None:
        p = max(plain.p, moved.p) if plain.estimate * moved.estimate > 0 else 1.0
    return replace(plain, low=min(plain.low, moved.low), high=max(plain.high, moved.high), p=p)


def _minus(a: Repeats, b: Repeats) -> Repeats:
    scores, sketches = a.scores - b.scores, a.sketches - b.sketches
    return replace(a, scores=scores, sketches=sketches, size=max(a.size, b.size), bias=a.bias - b.bias)


def _mean(repeats: Repeats) -> float:
    scores = repeats.scores[np.isfinite(repeats.scores)]
    return float(scores.mean()) if len(scores) else np.nan


def _variance(repeats: Repeats, metric: Metric, half: Repeats | None, paired: bool = False) -> Variance:
    """A loss without limit is skewed: when the large groups are easy ones, every part runs low together."""
    found = _sum_of_parts(repeats, metric, half, paired)
    return found._replace(df=min(found.df, repeats.df)) if metric.unbounded else found


def _sum_of_parts(repeats: Repeats, metric: Metric, half: Repeats | None, paired: bool) -> Variance:
    """Of the mean score: from the finite draws, the finite test data and the finite training data."""
    parts = _parts(repeats)
    if parts is None:
        return UNKNOWN
    draws = Variance(parts.spread / parts.draws, parts.draws - 1)
    if not repeats.fixed_test:
        factor, spread = REGRESSION_FACTOR, parts.spread
        if "regression" not in metric.tasks:
            factor = DIFFERENCE_FACTOR if paired else CLASSIFICATION_FACTOR
        # Stratified splits hide the luck of the classes' shares, on which AUC does not depend. An odd group
        # that is large hides its own, since it spoils the score from either side of a split.
        if repeats.uneven or ("regression" not in metric.tasks and metric.name != "roc_auc"):
            spread = max(spread, parts.testing)
        corrected = factor * repeats.test / repeats.pool * spread
        if metric.unbounded and not paired:
            # However few groups a test side holds, it weighs as one of their effective number.
            corrected = max(corrected, factor * spread / repeats.df)
        # What the shared test rows leave of that comes from training rows, of which small draws share fewer.
        shared = max(corrected - parts.test.value, 0) * np.sqrt(_overlap(repeats, distinct=True))
        found = total(Variance(draws.value + shared, draws.df), parts.test)
        return Variance(found.value, min(found.df, repeats.sketches.shape[1] - 1))
    if not needs_half(repeats.size, repeats.pool, True, repeats.bootstrap):
        hidden = _overlap(repeats) ** ORDER
        return total(draws, parts.test, Variance(parts.training * hidden / (1 - hidden), draws.df))
    halves = _parts(half) if half else None
    if halves is None:
        return UNKNOWN
    # Independent samples of half the pool vary this much; the variance is taken to fall as 1 / size.
    between = halves.training / (1 - 0.5**ORDER)
    shared = between / 2 * _overlap(repeats) ** (ORDER - 1)
    return total(draws, parts.test, Variance(shared, halves.draws - 1))


def _overlap(repeats: Repeats, distinct: bool = False) -> float:
    """How alike two draws are: the correlation of their means, or the share of `distinct` units in common."""
    share = repeats.size / repeats.pool
    if not repeats.bootstrap:
        return min(share, 1.0)
    return float(-np.expm1(-share)) if distinct else share / (1 + share)


def _parts(repeats: Repeats) -> _Parts | None:
    scores = repeats.scores[np.isfinite(repeats.scores)]
    sketches = repeats.sketches[np.isfinite(repeats.sketches).all(axis=1)]
    units = min(repeats.test, sketches.shape[1])
    if len(sketches) < 2 or len(scores) < 2 or sketches.shape[1] < 2:
        return None
    # Influence is centred within each test set, which costs that set a degree of freedom.
    centring = units / max(units - 1, 1)
    spread, mean, own = scores.var(ddof=1), sketches.mean(axis=0), sketches.var(axis=0, ddof=1).sum()
    common = max(mean @ mean - own / len(sketches), 0) * centring ** (1 if repeats.fixed_test else 2)
    return _Parts(len(scores), spread, own * centring, Variance(common, min(sketch_df(mean), repeats.df)))
