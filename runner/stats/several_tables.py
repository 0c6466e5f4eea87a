"""Models compared over several tables, as Demšar (2006) and Benavoli et al. (2016) advise.

Merits have a row for each table and a column for each model, and are signed so that more is better.
"""

import itertools
import math
from typing import NamedTuple

import numpy as np

from .intervals.interval import Interval
from .intervals.multiple import holm


class Friedman(NamedTuple):
    statistic: float
    p: float


def ranks(merits: np.ndarray) -> np.ndarray:
    """Within each table, 1 for the best. Tied models share the mean of their ranks."""
    from scipy.stats import rankdata

    return rankdata(-merits, axis=1)


def friedman(merits: np.ndarray) -> Friedman | None:
    """Whether the models differ at all. Two models need no such test."""
    from scipy.stats import friedmanchisquare

    if merits.shape[1] < 3:
        return None
    if not np.ptp(merits, axis=1).any():
        return Friedman(0.0, 1.0)
    return Friedman(*map(float, friedmanchisquare(*merits.T)))


def signed_rank_pairs(merits: np.ndarray, level: float) -> dict[tuple[int, int], Interval]:
    """Each pair's typical difference, with Wilcoxon's p-value after Holm's correction.

    Each interval is at the level at which Holm's method tests its pair, so that it leaves out zero just when
    the corrected p-value is significant. With too few tables to reach that level, it has no ends.
    """
    from scipy.stats import wilcoxon

    pairs = list(itertools.combinations(range(merits.shape[1]), 2))
    gaps = [merits[:, a] - merits[:, b] for a, b in pairs]
    raw = np.array([wilcoxon(gap).pvalue if gap.any() else 1.0 for gap in gaps])
    corrected, alpha = holm(raw), 1 - level
    steps = np.minimum(np.searchsorted(np.sort(raw), raw), np.count_nonzero(corrected < alpha))
    found = {}
    for pair, gap, p, step in zip(pairs, gaps, corrected.tolist(), steps, strict=True):
        estimate, low, high = _hodges_lehmann(gap, alpha / (len(pairs) - step))
        # The interval takes no account of ties and zeros, which the test does. The test has the last word.
        if p >= alpha:
            low, high = min(low, 0), max(high, 0)
        elif estimate > 0:
            low = max(low, 0)
        else:
            high = min(high, 0)
        found[pair] = Interval(estimate, low, high, level, "Wilcoxon-Holm", p)
    return found


def fewest_tables(pairs: int, level: float) -> int:
    """The tables that it takes to set any of so many pairs apart, even if one model wins on all of them."""
    return math.floor(math.log2(2 * pairs / (1 - level))) + 1


def cliques(apart: np.ndarray) -> list[tuple[int, int]]:
    """The first and last of each longest run of two or more models, in rank order, with no pair `apart`."""
    found: list[tuple[int, int]] = []
    for first in range(len(apart)):
        last = first
        while last + 1 < len(apart) and not apart[first : last + 1, last + 1].any():
            last += 1
        if last > first and (not found or last > found[-1][1]):
            found.append((first, last))
    return found


def _hodges_lehmann(gaps: np.ndarray, alpha: float) -> tuple[float, float, float]:
    """The median of the means of all pairs of gaps, and the shifts that the signed-rank test lets stand."""
    means = np.sort(np.add.outer(gaps, gaps)[np.triu_indices(len(gaps))] / 2)
    chances = np.zeros(len(means) + 1)  # of each sum of ranks, when every sign is a coin's toss
    chances[0] = 1
    for rank in range(1, len(gaps) + 1):
        chances = (chances + np.roll(chances, rank)) / 2
    cut = np.count_nonzero(chances.cumsum() < alpha / 2)
    low, high = (means[cut - 1], means[-cut]) if cut else (-np.inf, np.inf)
    return float(np.median(means)), float(low), float(high)
