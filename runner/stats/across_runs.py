"""Differences and winners among finished runs on one table, from what those runs stored."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .intervals.bounds import critical
from .intervals.interval import Interval

SIMULATIONS = 4000


def unpaired_gain(a: Interval, b: Interval, sign: int, level: float) -> Interval:
    """The gain of `a` over `b` from their own intervals (Zou and Donner, 2008).

    It takes their errors to be independent. On one table they go together, so it is wider than it need be.
    """
    first, second = (a, b) if sign > 0 else (b, a)
    gain, scale = first.estimate - second.estimate, critical(level) / critical(a.level)
    below = np.hypot(first.estimate - first.low, second.high - second.estimate)
    above = np.hypot(first.high - first.estimate, second.estimate - second.low)
    return Interval(gain, gain - scale * below, gain + scale * above, level, "unpaired")


def average(intervals: Sequence[Interval]) -> Interval:
    """The mean of estimates from one table. They share its luck, so the mean is taken to be no surer."""
    estimate, low, high = np.mean(
        [(each.estimate, each.low, each.high) for each in intervals], axis=0
    ).tolist()
    return Interval(estimate, low, high, intervals[0].level, too_few=max(each.too_few for each in intervals))


def adjusted_gains(
    merits: np.ndarray, groups: np.ndarray, others: np.ndarray, level: float
) -> list[Interval]:
    """The gain of group 0 over each group, by least squares beside the columns of `others`.

    The intervals tell only how well the runs fit. They have no ends where the runs cannot part the groups
    from the other columns.
    """
    count = int(groups.max())
    design = np.column_stack([groups[:, None] == np.arange(1, count + 1), np.ones(len(merits)), others])
    inverse, rank = np.linalg.pinv(design), np.linalg.matrix_rank(design)
    residuals, df = merits - design @ inverse @ merits, len(merits) - rank
    reach = np.full(count, np.inf)
    if df > 0 and rank == count + np.linalg.matrix_rank(design[:, count:]):
        reach = critical(level, df) * np.sqrt(residuals @ residuals / df * (inverse[:count] ** 2).sum(axis=1))
    gains = zip((-inverse[:count] @ merits).tolist(), reach.tolist(), strict=True)
    return [Interval(0.0, 0.0, 0.0, level), *(Interval(x, x - r, x + r, level) for x, r in gains)]


def widened(interval: Interval, by: Interval) -> Interval:
    """An interval with the error of an independent one added to its own."""
    reaches = [(each.estimate - each.low, each.high - each.estimate) for each in (interval, by)]
    below, above = np.hypot(reaches[0], reaches[1]).tolist()
    low, high = interval.estimate - below, interval.estimate + above
    return replace(interval, low=low, high=high, too_few=interval.too_few or by.too_few)


def standard_error(interval: Interval) -> float:
    return (interval.high - interval.low) / (2 * critical(interval.level))


def winners_luck(merits: np.ndarray, errors: np.ndarray) -> float:
    """How much of the best merit is owed to its having been picked. `errors[i, j]` is that of i less j.

    With noise like the merits' own, merits + noise and merits - noise are independent. So pick by the one and
    score by the other, as BBC-CV does with the rows that it draws and the rest (Leiner et al., 2023). Picking
    is taken to do no harm: the winner is no worse than the mean of the candidates.
    """
    centre = np.eye(len(merits)) - 1 / len(merits)
    variances, axes = np.linalg.eigh(-centre @ errors**2 @ centre / 2)
    draws = np.random.default_rng(0).standard_normal((SIMULATIONS // 2, len(merits)))
    # The symmetric root, since the signs of the axes may differ from one machine to the next.
    noise = np.vstack([draws, -draws]) @ (axes * np.sqrt(variances.clip(0))) @ axes.T
    picked = (merits + noise).argmax(axis=1)
    honest = np.mean(merits[picked] - noise[np.arange(len(noise)), picked])
    return float(merits.max() - np.clip(honest, merits.mean(), merits.max()))
